//! `hdrnetenhance` fixes bad lighting with a learned bilateral grid.

use gridfx::enhance;
use gst::glib;
use gst::prelude::*;

use crate::properties::mirror_enum;

mod imp;

glib::wrapper! {
    pub struct HdrNetEnhance(ObjectSubclass<imp::HdrNetEnhance>)
        @extends crate::base::Filter, gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

mirror_enum!(Region("GstHdrNetEnhanceRegion") for enhance::Region {
    All("all", "The whole frame"),
    OfInterest("roi", "The buffer's regions of interest"),
});

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    gst::Element::register(Some(plugin), "hdrnetenhance", gst::Rank::NONE, HdrNetEnhance::static_type())
}
