//! Each element's properties, and its table of them in the manual.

mod support;

use std::fmt::Write;

use gst::glib::{self, ParamSpec};
use gst::prelude::*;
use support::*;

fn own_properties(description: &str) -> (String, Vec<ParamSpec>) {
    init();
    let element = gst::parse::launch(description).unwrap();
    let base = element.type_().parent().unwrap();
    let mut properties: Vec<_> =
        element.list_properties().iter().filter(|spec| spec.owner_type().is_a(base)).cloned().collect();
    properties.sort_by_key(|spec| spec.owner_type() == base);
    (element.factory().unwrap().name().trim_start_matches("rs").into(), properties)
}

fn values(spec: &ParamSpec) -> String {
    if let Some(spec) = spec.downcast_ref::<glib::ParamSpecEnum>() {
        spec.enum_class()
            .values()
            .iter()
            .map(|value| format!("`{}`", value.nick()))
            .collect::<Vec<_>>()
            .join(", ")
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecFloat>() {
        format!("{} to {}", spec.minimum(), spec.maximum())
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecInt>() {
        format!("{} to {}", spec.minimum(), spec.maximum())
    } else if spec.is::<glib::ParamSpecUInt>() {
        "whole number".into()
    } else if !spec.flags().contains(glib::ParamFlags::WRITABLE) {
        "read-only".into()
    } else if spec.is::<glib::ParamSpecBoolean>() {
        "`true`, `false`".into()
    } else {
        "path".into()
    }
}

fn text(value: &glib::Value) -> String {
    match value.get::<f32>() {
        Ok(number) => number.to_string(),
        Err(_) => value.serialize().map_or("unset".into(), Into::into),
    }
}

#[test]
fn properties_say_when_they_can_be_set_and_start_at_their_defaults() {
    for subject in subjects() {
        let (_, properties) = own_properties(&subject.description);
        let fresh = gst::parse::launch(subject.description.split(' ').next().unwrap()).unwrap();
        for spec in properties.iter().filter(|spec| spec.flags().contains(glib::ParamFlags::WRITABLE)) {
            let numeric = spec.is::<glib::ParamSpecFloat>()
                || spec.is::<glib::ParamSpecInt>()
                || spec.is::<glib::ParamSpecUInt>();
            let live = spec.flags().contains(gst::PARAM_FLAG_MUTABLE_PLAYING);
            assert_eq!(
                spec.flags().contains(gst::PARAM_FLAG_CONTROLLABLE),
                numeric && live,
                "{}",
                spec.name()
            );
            assert!(
                spec.flags().intersects(gst::PARAM_FLAG_MUTABLE_PLAYING | gst::PARAM_FLAG_MUTABLE_READY),
                "{}",
                spec.name()
            );
            assert_eq!(text(&fresh.property_value(spec.name())), text(spec.default_value()));
        }
    }
}

fn table(properties: &[ParamSpec]) -> String {
    let mut table = String::from("| Property | Values | Default | Meaning |\n|---|---|---|---|\n");
    for spec in properties {
        let when =
            if spec.flags().contains(gst::PARAM_FLAG_MUTABLE_READY) { " Set it before playing." } else { "" };
        let default = if spec.flags().contains(glib::ParamFlags::WRITABLE) {
            text(spec.default_value())
        } else {
            String::new()
        };
        writeln!(
            table,
            "| `{}` | {} | {default} | {}.{when} |",
            spec.name(),
            values(spec),
            spec.blurb().unwrap()
        )
        .unwrap();
    }
    table
}

/// With `GRIDFX_UPDATE_DOCS` set, it rewrites the tables.
#[test]
fn the_manual_lists_the_properties() {
    for subject in subjects() {
        let (name, properties) = own_properties(&subject.description);
        let (own, shared): (Vec<_>, Vec<_>) =
            properties.iter().cloned().partition(|spec| spec.owner_type() == properties[0].owner_type());
        for (name, table) in [(&*name, table(&own)), ("pipelines", table(&shared))] {
            let path = format!("{}/../docs/{name}.md", env!("CARGO_MANIFEST_DIR"));
            let page = std::fs::read_to_string(&path).unwrap();
            let start = page.find("| Property |").expect("the page has a table of properties");
            let found = page[start..].split_inclusive("\n\n").next().unwrap();
            if std::env::var_os("GRIDFX_UPDATE_DOCS").is_some() {
                std::fs::write(&path, page.replace(found, &format!("{table}\n"))).unwrap();
            } else {
                assert!(found == format!("{table}\n"), "docs/{name}.md should hold:\n\n{table}");
            }
        }
    }
}
