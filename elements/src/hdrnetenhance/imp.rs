use std::sync::Mutex;

use gridfx::enhance::{self, Settings};
use gst::glib;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::Region;
use crate::base;
use crate::properties::{getter, setter};

const DEFAULT: &Settings = &Settings::DEFAULT;

#[derive(Default, glib::Properties)]
#[properties(wrapper_type = super::HdrNetEnhance)]
pub struct HdrNetEnhance {
    #[property(name = "strength", type = f32, member = strength, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.strength, mutable_playing, controllable,
        nick = "Strength", blurb = "How much of the effect to apply (0 = passthrough)")]
    #[property(name = "temporal-smoothing", type = f32, member = temporal_smoothing, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.temporal_smoothing, mutable_playing, controllable,
        nick = "Temporal smoothing",
        blurb = "Share of the previous grid that is kept over 1/30 s while the light is steady")]
    #[property(name = "detail-split", type = bool, member = detail_split, get, set,
        default = DEFAULT.detail_split, mutable_playing,
        nick = "Detail split", blurb = "Enhance the picture's base layer, and add its detail back")]
    #[property(name = "detail", type = f32, member = detail, get, set,
        minimum = 0.0, maximum = 16.0, default = DEFAULT.detail, mutable_playing, controllable,
        nick = "Detail", blurb = "Gain of the detail, with detail-split")]
    #[property(name = "region", type = Region, get = getter!(region: Region), set = setter!(region: Region),
        mutable_playing, nick = "Region", blurb = "Where the effect applies",
        builder(Region::from(DEFAULT.region)))]
    #[property(name = "mask-file", type = Option<String>, get = getter!(path mask_file),
        set = setter!(path mask_file), mutable_playing,
        nick = "Mask file", blurb = "A grey image that is white where the effect applies")]
    #[property(name = "model-file", type = Option<String>, get = getter!(path model_file),
        set = setter!(path model_file), mutable_playing,
        nick = "Model file", blurb = "A network as an ONNX file, in place of the built-in one")]
    settings: Mutex<Settings>,
}

base::filter!(HdrNetEnhance {
    type_name: "GstHdrNetEnhance",
    effect: enhance::HdrNetEnhance,
    name: "HDRNet enhancement",
    description: "Fixes bad lighting with a learned bilateral grid",
});
