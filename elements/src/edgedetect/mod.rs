//! `edgedetect` finds edges, by Canny's method or by a network. It replaces gst-plugins-bad's.

use gridfx::edges;
use gst::glib;
use gst::prelude::*;

use crate::properties::mirror_enum;

mod imp;

const STOCK_NAME: &str = "edgedetect";

glib::wrapper! {
    pub struct EdgeDetect(ObjectSubclass<imp::EdgeDetect>)
        @extends crate::base::Filter, gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

mirror_enum!(Method("GstRsEdgeDetectMethod") for edges::Method {
    Canny("canny", "Canny's method"),
    Hed("hed", "A holistically-nested network"),
    Fused("fused", "The network, with the gradient blended in"),
    Gated("gated", "Canny's edges where the network sees a boundary"),
});

mirror_enum!(Output("GstRsEdgeDetectOutput") for edges::Output {
    Edges("edges", "The edges on black"),
    Overlay("overlay", "The edges in a colour over the picture"),
    Probability("probability", "The strength before thinning, as grey"),
});

mirror_enum!(Quality("GstRsEdgeDetectQuality") for edges::Quality {
    Fast("fast", "The small network"),
    Best("best", "The large network"),
});

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let register = |plugin: &gst::Plugin, name| {
        gst::Element::register(Some(plugin), name, gst::Rank::NONE, EdgeDetect::static_type())
    };
    register(plugin, "rsedgedetect")?;
    register(plugin, STOCK_NAME)?;

    // A name goes to whoever registered it last, whatever the ranks. So this plugin is scanned again
    // whenever the stock one is, and takes the name back whenever that registers it.
    let variables =
        ["GST_PLUGIN_PATH", "GST_PLUGIN_PATH_1_0", "GST_PLUGIN_SYSTEM_PATH", "GST_PLUGIN_SYSTEM_PATH_1_0"];
    let stock_file = format!("{}gstopencv{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    plugin.add_dependency(
        &variables,
        &[env!("GSTREAMER_PLUGINS_DIR")],
        &[&stock_file],
        gst::PluginDependencyFlags::empty(),
    );
    let plugin = plugin.clone();
    gst::Registry::get().connect_feature_added(move |_, feature| {
        if feature.name() == STOCK_NAME && feature.plugin_name().is_some_and(|name| name == "opencv") {
            // On failure the stock element keeps the name, which is all that can be done.
            let _ = register(&plugin, STOCK_NAME);
        }
    });
    Ok(())
}
