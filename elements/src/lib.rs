//! The `gridfx` GStreamer plugin. An application can link it in with [`plugin_register_static`]:
//!
//! ```
//! gst::init()?;
//! gstgridfx::plugin_register_static()?;
//! let element = gst::ElementFactory::make("wideportrait").property("fov", 90.0f32).build()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::sync::LazyLock;

use gst::glib;

mod allocation;
mod base;
mod camera;
mod cpu;
mod edgedetect;
#[cfg(feature = "gl")]
mod gl;
mod hdrnetenhance;
mod kind;
mod metas;
mod motionanimate;
mod properties;
mod topology;
mod wideportrait;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new("gridfx", gst::DebugColorFlags::empty(), Some("gridfx video filters"))
});

fn plugin_init(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    metas::scene::register();
    edgedetect::register_elements(plugin)?;
    edgedetect::replace_stock_element(plugin)?;
    hdrnetenhance::register_elements(plugin)?;
    motionanimate::register_elements(plugin)?;
    wideportrait::register_elements(plugin)
}

gst::plugin_define!(
    gridfx,
    env!("CARGO_PKG_DESCRIPTION"),
    plugin_init,
    concat!(env!("CARGO_PKG_VERSION"), "-", env!("COMMIT_ID")),
    "MPL-2.0",
    env!("CARGO_PKG_NAME"),
    env!("CARGO_PKG_NAME"),
    "Unknown package origin",
    env!("BUILD_REL_DATE")
);
