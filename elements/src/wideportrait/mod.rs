//! `wideportrait` undoes a wide lens's stretching of faces, and keeps lines straight.

use gridfx::portrait;
use gst::glib;
use gst::prelude::*;

use crate::properties::mirror_enum;

mod imp;

glib::wrapper! {
    pub struct WidePortrait(ObjectSubclass<imp::WidePortrait>)
        @extends crate::base::Filter, gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

mirror_enum!(Method("GstWidePortraitMethod") for portrait::Method {
    Mesh("mesh", "Find faces and solve for a mesh that restores their shape"),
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

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    gst::Element::register(Some(plugin), "wideportrait", gst::Rank::NONE, WidePortrait::static_type())
}
