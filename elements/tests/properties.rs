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
        for spec in properties {
            assert!(
                spec.flags().intersects(gst::PARAM_FLAG_MUTABLE_PLAYING | gst::PARAM_FLAG_MUTABLE_READY),
                "{}",
                spec.name()
            );
            assert_eq!(text(&fresh.property_value(spec.name())), text(spec.default_value()));
        }
    }
}

#[test]
fn the_manual_lists_the_properties() {
    for subject in subjects() {
        let (name, properties) = own_properties(&subject.description);
        let mut table = String::from("| Property | Values | Default | Meaning |\n|---|---|---|---|\n");
        for spec in properties {
            let when = if spec.flags().contains(gst::PARAM_FLAG_MUTABLE_PLAYING) {
                ""
            } else {
                " Set it before playing."
            };
            writeln!(
                table,
                "| `{}` | {} | {} | {}.{when} |",
                spec.name(),
                values(&spec),
                text(spec.default_value()),
                spec.blurb().unwrap()
            )
            .unwrap();
        }
        let page = std::fs::read_to_string(format!("{}/../docs/{name}.md", env!("CARGO_MANIFEST_DIR")))
            .unwrap_or_default();
        assert!(page.contains(&format!("{table}\n")), "docs/{name}.md should hold:\n\n{table}");
    }
}
