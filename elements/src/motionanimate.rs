//! `motionanimate` replaces each frame with a still portrait that moves as the person on camera does.

use gridfx::animate;
use gst::glib;

use crate::kind::{Action, Kind, class, register};
use crate::properties::{Property, mirror_enum};

class!(cpu, MotionAnimate, "GstMotionAnimate");
class!(gl, MotionAnimate, "GstGLMotionAnimate");

pub fn register_elements(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    #[cfg(feature = "gl")]
    register::<gl::Class>(plugin, "glmotionanimate")?;
    register::<cpu::Class>(plugin, "motionanimate")
}

pub struct MotionAnimate;

impl Kind for MotionAnimate {
    type Effect = animate::MotionAnimate;
    const TITLE: &str = "Portrait animation";
    const DESCRIPTION: &str =
        "Replaces each frame with a still portrait that moves as the person on camera does";
    const ACTIONS: &[Action<Self>] =
        &[("take-neutral", |it| it.neutral_requests = it.neutral_requests.wrapping_add(1))];

    fn properties() -> Vec<Property<animate::Settings>> {
        type Row = Property<animate::Settings>;
        vec![
            Row::path(
                ["source-image", "Source image", "The portrait to animate: a JPEG, PNG or WebP file"],
                |it| &mut it.source_image,
            ),
            Row::choice(["method", "Method", "What moves the portrait"], |it| &mut it.method),
            Row::path(
                [
                    "model-file",
                    "Model file",
                    "A folder of ONNX files for method=fomm, in place of the installed ones",
                ],
                |it| &mut it.model_file,
            ),
            Row::choice(["mode", "Mode", "How the driver's face steers the portrait"], |it| &mut it.mode),
            Row::choice(
                ["neutral", "Neutral", "Which of the driver's faces leaves the portrait at rest"],
                |it| &mut it.neutral,
            ),
            Row::float(
                [
                    "strength",
                    "Strength",
                    "How much of the driver's movement to show (0 = the resting portrait)",
                ],
                |it| &mut it.strength,
                0.0..=1.0,
            ),
            Row::float(
                [
                    "temporal-smoothing",
                    "Temporal smoothing",
                    "Share of the previous pose that is kept over 1/30 s while the driver is still",
                ],
                |it| &mut it.temporal_smoothing,
                0.0..=1.0,
            ),
            Row::choice(["fit", "Fit", "How the portrait is placed in the frame"], |it| &mut it.fit),
            Row::choice(["mouth", "Mouth", "Where the inside of an open mouth comes from"], |it| {
                &mut it.mouth
            }),
            Row::choice(["overlay", "Overlay", "What to draw over the picture"], |it| &mut it.overlay),
        ]
    }
}

mirror_enum!(Method("GstMotionAnimateMethod") for animate::Method {
    Landmarks("landmarks", "Warp it at its own resolution, by tracked landmarks"),
    Fomm("fomm", "Redraw the head with the First Order Motion Model"),
});

mirror_enum!(Mode("GstMotionAnimateMode") for animate::Mode {
    Relative("relative", "Move by the driver's change from neutral, and keep the portrait's face"),
    Absolute("absolute", "Take the driver's angle, expression and proportions"),
});

mirror_enum!(Neutral("GstMotionAnimateNeutral") for animate::Neutral {
    Estimated("estimated", "Learn it as the stream goes"),
    FirstFrame("first-frame", "The first face seen"),
});

mirror_enum!(Fit("GstMotionAnimateFit") for animate::Fit {
    Contain("contain", "Show all of the portrait, between black bars"),
    Cover("cover", "Fill the frame, and crop around the face"),
});

mirror_enum!(Mouth("GstMotionAnimateMouth") for animate::Mouth {
    Synthetic("synthetic", "Paint teeth and a tongue"),
    Driver("driver", "Copy it from the camera's picture"),
});

mirror_enum!(Overlay("GstMotionAnimateOverlay") for animate::Overlay {
    None("none", "Nothing"),
    Keypoints("keypoints", "The keypoints that steer the portrait"),
    Motion("motion", "How far each point has moved"),
});
