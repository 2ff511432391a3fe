//! `motionanimate` replaces each frame with a still portrait that moves as the person on camera does.

use gridfx::animate;
use gst::glib;
use gst::prelude::*;

use crate::properties::mirror_enum;

mod imp;

glib::wrapper! {
    pub struct MotionAnimate(ObjectSubclass<imp::MotionAnimate>)
        @extends crate::base::Filter, gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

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
    Keypoints("keypoints", "The landmarks that steer the skin"),
    Motion("motion", "How far each point has moved"),
});

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    gst::Element::register(Some(plugin), "motionanimate", gst::Rank::NONE, MotionAnimate::static_type())
}
