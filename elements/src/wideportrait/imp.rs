use std::sync::Mutex;

use gridfx::portrait::{self, Settings};
use gst::glib;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::{Interpolation, Lens, Method, Overlay};
use crate::base;
use crate::properties::{getter, setter};

const DEFAULT: &Settings = &Settings::DEFAULT;

#[derive(Default, glib::Properties)]
#[properties(wrapper_type = super::WidePortrait)]
pub struct WidePortrait {
    #[property(name = "method", type = Method, get = getter!(method: Method), set = setter!(method: Method),
        mutable_ready,
        nick = "Method", blurb = "How faces are corrected", builder(Method::from(DEFAULT.method)))]
    #[property(name = "fov", type = f32, member = fov, get, set,
        minimum = 10.0, maximum = 220.0, default = DEFAULT.fov, mutable_playing, controllable,
        nick = "Field of view", blurb = "The camera's diagonal field of view, in degrees")]
    #[property(name = "strength", type = f32, member = strength, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.strength, mutable_playing, controllable,
        nick = "Strength", blurb = "How much of the correction to apply")]
    #[property(name = "temporal-smoothing", type = f32, member = temporal_smoothing, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.temporal_smoothing, mutable_playing, controllable,
        nick = "Temporal smoothing", blurb = "Share of the previous mesh that is kept over 1/30 s")]
    #[property(name = "interpolation", type = Interpolation, get = getter!(interpolation: Interpolation),
        set = setter!(interpolation: Interpolation), mutable_playing,
        nick = "Interpolation", blurb = "How pixels are resampled", builder(Interpolation::from(DEFAULT.interpolation)))]
    #[property(name = "lens", type = Lens, get = getter!(lens: Lens), set = setter!(lens: Lens),
        mutable_playing,
        nick = "Lens", blurb = "The model that fov, k1 and k2 describe", builder(Lens::from(DEFAULT.lens)))]
    #[property(name = "k1", type = f32, member = k1, get, set,
        minimum = -2.0, maximum = 2.0, default = DEFAULT.k1, mutable_playing, controllable,
        nick = "k1", blurb = "First radial distortion coefficient; negative for a barrel lens")]
    #[property(name = "k2", type = f32, member = k2, get, set,
        minimum = -2.0, maximum = 2.0, default = DEFAULT.k2, mutable_playing, controllable,
        nick = "k2", blurb = "Second radial distortion coefficient")]
    #[property(name = "overlay", type = Overlay, get = getter!(overlay: Overlay), set = setter!(overlay: Overlay),
        mutable_playing,
        nick = "Overlay", blurb = "What to draw over the picture", builder(Overlay::from(DEFAULT.overlay)))]
    #[property(name = "model-file", type = Option<String>, get = getter!(path model_file),
        set = setter!(path model_file), mutable_playing,
        nick = "Model file", blurb = "The method's network as an ONNX file, in place of the installed one")]
    settings: Mutex<Settings>,
}

base::filter!(WidePortrait {
    type_name: "GstWidePortrait",
    effect: portrait::WidePortrait,
    name: "Wide-angle portrait correction",
    description: "Undoes a wide lens's stretching of faces, and keeps lines straight",
});
