//! `wideportrait` undoes a wide lens's stretching of faces, and keeps lines straight.

use gridfx::portrait;
use gst::glib;

use crate::kind::{Kind, class, register};
use crate::properties::{Property, mirror_enum};

class!(cpu, WidePortrait, "GstWidePortrait");
class!(gl, WidePortrait, "GstGLWidePortrait");

pub fn register_elements(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    #[cfg(feature = "gl")]
    register::<gl::Class>(plugin, "glwideportrait")?;
    register::<cpu::Class>(plugin, "wideportrait")
}

pub struct WidePortrait;

impl Kind for WidePortrait {
    type Effect = portrait::WidePortrait;
    const TITLE: &str = "Wide-angle portrait correction";
    const DESCRIPTION: &str = "Undoes a wide lens's stretching of faces, and keeps lines straight";

    fn properties() -> Vec<Property<portrait::Settings>> {
        type Row = Property<portrait::Settings>;
        vec![
            Row::choice(["method", "Method", "How faces are corrected"], |it| &mut it.method)
                .before_playing(),
            Row::float(
                ["fov", "Field of view", "The camera's diagonal field of view, in degrees"],
                |it| &mut it.fov,
                10.0..=220.0,
            ),
            Row::float(
                ["strength", "Strength", "How much of the correction to apply (0 = passthrough)"],
                |it| &mut it.strength,
                0.0..=1.0,
            ),
            Row::float(
                [
                    "close-up",
                    "Close-up",
                    "With method=mesh, how much of a near face's foreshortening to remove",
                ],
                |it| &mut it.close_up,
                0.0..=1.0,
            ),
            Row::float(
                [
                    "temporal-smoothing",
                    "Temporal smoothing",
                    "Share of the previous mesh that is kept over 1/30 s",
                ],
                |it| &mut it.temporal_smoothing,
                0.0..=1.0,
            ),
            Row::choice(["interpolation", "Interpolation", "How pixels are resampled"], |it| {
                &mut it.interpolation
            }),
            Row::choice(["lens", "Lens", "The model that fov, k1 and k2 describe"], |it| &mut it.lens),
            Row::float(
                ["k1", "k1", "First radial distortion coefficient; negative for a barrel lens"],
                |it| &mut it.k1,
                -2.0..=2.0,
            ),
            Row::float(["k2", "k2", "Second radial distortion coefficient"], |it| &mut it.k2, -2.0..=2.0),
            Row::choice(["overlay", "Overlay", "What to draw over the picture"], |it| &mut it.overlay),
            Row::path(
                [
                    "model-file",
                    "Model file",
                    "The method's network as an ONNX file, in place of the installed one",
                ],
                |it| &mut it.model_file,
            ),
        ]
    }
}

mirror_enum!(Method("GstWidePortraitMethod") for portrait::Method {
    Mesh("mesh", "Find faces and solve for a mesh that restores their shape"),
    Network("network", "Predict the mesh with a neural network, and no face detector"),
    None("none", "Correct the lens alone"),
});

mirror_enum!(Interpolation("GstWidePortraitInterpolation") for portrait::Interpolation {
    Bilinear("bilinear", "Fastest"),
    Bicubic("bicubic", "Sharper"),
});

mirror_enum!(Lens("GstWidePortraitLens") for portrait::LensModel {
    Perspective("perspective", "OpenCV's standard camera model"),
    Fisheye("fisheye", "OpenCV's fisheye model, equidistant when k1 and k2 are 0"),
});

mirror_enum!(Overlay("GstWidePortraitOverlay") for portrait::Overlay {
    None("none", "Nothing"),
    Faces("faces", "A box around each face"),
    Mesh("mesh", "The warped mesh"),
    Arrows("arrows", "How far each point has moved"),
});
