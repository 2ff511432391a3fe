//! `edgedetect` finds edges, by Canny's method or by a network. It replaces gst-plugins-bad's.

use gridfx::edges;
use gst::glib;
use gst::prelude::*;

use crate::kind::{Kind, class, register};
use crate::properties::{Property, mirror_enum};

class!(cpu, EdgeDetect, "GstRsEdgeDetect");
class!(gl, EdgeDetect, "GstGLEdgeDetect");

pub fn register_elements(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    #[cfg(feature = "gl")]
    register::<gl::Class>(plugin, "gledgedetect")?;
    register::<cpu::Class>(plugin, "rsedgedetect")
}

pub struct EdgeDetect;

impl Kind for EdgeDetect {
    type Effect = edges::EdgeDetect;
    const TITLE: &str = "Edge detection";
    const DESCRIPTION: &str = "Finds edges, by Canny's method or by a network";

    fn properties() -> Vec<Property<edges::Settings>> {
        type Row = Property<edges::Settings>;
        vec![
            Row::int(
                ["threshold1", "Threshold 1", "An edge is above the lower threshold all along"],
                |it| &mut it.threshold1,
                0..=1000,
            ),
            Row::int(
                ["threshold2", "Threshold 2", "An edge is above the higher threshold somewhere"],
                |it| &mut it.threshold2,
                0..=1000,
            ),
            Row::int(
                ["aperture", "Aperture", "Size of the Sobel kernel: 3, 5 or 7"],
                |it| &mut it.aperture,
                3..=7,
            ),
            Row::boolean(["mask", "Mask", "Edges keep the picture's colour, and are not white"], |it| {
                &mut it.mask
            }),
            Row::choice(["method", "Method", "How edges are found"], |it| &mut it.method).before_playing(),
            Row::choice(["output", "Output", "What is drawn"], |it| &mut it.output),
            Row::unsigned(
                ["edge-color", "Edge color", "Color of the overlay, as 0xRRGGBB"],
                |it| &mut it.edge_colour,
                0..=u32::MAX,
            ),
            Row::float(
                ["strength", "Strength", "How much of the result to show over the picture (0 = passthrough)"],
                |it| &mut it.strength,
                0.0..=1.0,
            ),
            Row::float(
                ["sigma", "Sigma", "Gaussian blur before the gradient, in pixels"],
                |it| &mut it.sigma,
                0.0..=10.0,
            ),
            Row::boolean(
                ["l2-gradient", "L2 gradient", "Use the gradient's length, and not the sum of its parts"],
                |it| &mut it.l2_gradient,
            ),
            Row::boolean(
                [
                    "auto-threshold",
                    "Automatic thresholds",
                    "Scale the gradient's thresholds with the lighting",
                ],
                |it| &mut it.auto_threshold,
            ),
            Row::float(
                [
                    "temporal-smoothing",
                    "Temporal smoothing",
                    "Share of the previous evidence that is kept over 1/30 s",
                ],
                |it| &mut it.temporal_smoothing,
                0.0..=1.0,
            ),
            Row::choice(["quality", "Quality", "Which installed network is used"], |it| &mut it.quality)
                .before_playing(),
            Row::unsigned(
                [
                    "max-resolution",
                    "Maximum resolution",
                    "Longest side that the network sees, in pixels, up to 4096",
                ],
                |it| &mut it.max_resolution,
                16..=4096,
            ),
            Row::float(
                ["canny-weight", "Canny weight", "The gradient's share, with method=fused"],
                |it| &mut it.canny_weight,
                0.0..=1.0,
            ),
            Row::float(
                ["gate", "Gate", "Probability from which an edge is kept, with method=gated"],
                |it| &mut it.gate,
                0.0..=1.0,
            ),
            Row::path(
                ["model-file", "Model file", "A network as an ONNX file, in place of the installed ones"],
                |it| &mut it.model_file,
            ),
        ]
    }

    fn check(settings: &edges::Settings) -> gridfx::Result<()> {
        settings.check()
    }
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

pub fn replace_stock_element(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    const STOCK_NAME: &str = "edgedetect";
    register::<cpu::Class>(plugin, STOCK_NAME)?;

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
            let _ = register::<cpu::Class>(&plugin, STOCK_NAME);
        }
    });
    Ok(())
}
