use std::sync::Mutex;

use gridfx::edges::{self, Settings};
use gst::glib;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::{Method, Output, Quality};
use crate::base;
use crate::properties::{getter, setter};

const DEFAULT: &Settings = &Settings::DEFAULT;

#[derive(Default, glib::Properties)]
#[properties(wrapper_type = super::EdgeDetect)]
pub struct EdgeDetect {
    #[property(name = "threshold1", type = i32, member = threshold1, get, set,
        minimum = 0, maximum = 1000, default = DEFAULT.threshold1, mutable_playing, controllable,
        nick = "Threshold 1", blurb = "An edge is above the lower threshold all along")]
    #[property(name = "threshold2", type = i32, member = threshold2, get, set,
        minimum = 0, maximum = 1000, default = DEFAULT.threshold2, mutable_playing, controllable,
        nick = "Threshold 2", blurb = "An edge is above the higher threshold somewhere")]
    #[property(name = "aperture", type = i32, member = aperture, get, set = Self::set_aperture,
        minimum = 3, maximum = 7, default = DEFAULT.aperture, mutable_playing,
        nick = "Aperture", blurb = "Size of the Sobel kernel: 3, 5 or 7")]
    #[property(name = "mask", type = bool, member = mask, get, set, default = DEFAULT.mask, mutable_playing,
        nick = "Mask", blurb = "Edges keep the picture's colour, and are not white")]
    #[property(name = "method", type = Method, get = getter!(method: Method), set = setter!(method: Method),
        mutable_ready, nick = "Method", blurb = "How edges are found",
        builder(Method::from(DEFAULT.method)))]
    #[property(name = "output", type = Output, get = getter!(output: Output), set = setter!(output: Output),
        mutable_playing, nick = "Output", blurb = "What is drawn",
        builder(Output::from(DEFAULT.output)))]
    #[property(name = "edge-color", type = u32, member = edge_colour, get, set,
        default = DEFAULT.edge_colour, mutable_playing,
        nick = "Edge color", blurb = "Color of the overlay, as 0xRRGGBB")]
    #[property(name = "sigma", type = f32, member = sigma, get, set,
        minimum = 0.0, maximum = 10.0, default = DEFAULT.sigma, mutable_playing, controllable,
        nick = "Sigma", blurb = "Gaussian blur before the gradient, in pixels")]
    #[property(name = "l2-gradient", type = bool, member = l2_gradient, get, set,
        default = DEFAULT.l2_gradient, mutable_playing,
        nick = "L2 gradient", blurb = "Use the gradient's length, and not the sum of its parts")]
    #[property(name = "auto-threshold", type = bool, member = auto_threshold, get, set,
        default = DEFAULT.auto_threshold, mutable_playing,
        nick = "Automatic thresholds", blurb = "Scale the gradient's thresholds with the lighting")]
    #[property(name = "temporal-smoothing", type = f32, member = temporal_smoothing, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.temporal_smoothing, mutable_playing, controllable,
        nick = "Temporal smoothing", blurb = "Share of the previous evidence that is kept over 1/30 s")]
    #[property(name = "quality", type = Quality, get = getter!(quality: Quality), set = setter!(quality: Quality),
        mutable_ready, nick = "Quality", blurb = "Which installed network is used",
        builder(Quality::from(DEFAULT.quality)))]
    #[property(name = "max-resolution", type = u32, member = max_resolution, get, set,
        minimum = 16, maximum = 4096, default = DEFAULT.max_resolution, mutable_playing,
        nick = "Maximum resolution", blurb = "Longest side that the network sees, in pixels, up to 4096")]
    #[property(name = "canny-weight", type = f32, member = canny_weight, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.canny_weight, mutable_playing, controllable,
        nick = "Canny weight", blurb = "The gradient's share, with method=fused")]
    #[property(name = "gate", type = f32, member = gate, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.gate, mutable_playing, controllable,
        nick = "Gate", blurb = "Probability from which an edge is kept, with method=gated")]
    #[property(name = "model-file", type = Option<String>, get = getter!(path model_file),
        set = setter!(path model_file), mutable_playing,
        nick = "Model file", blurb = "A network as an ONNX file, in place of the installed ones")]
    settings: Mutex<Settings>,
}

impl EdgeDetect {
    /// A bad size stops the element from starting, but is no reason to stop a stream.
    fn set_aperture(&self, aperture: i32) {
        let started = self.obj().current_state() > gst::State::Ready;
        let checked = Settings { aperture, ..Settings::DEFAULT }.check();
        match checked {
            Err(error) if started => {
                gst::element_imp_warning!(self, gst::LibraryError::Settings, ("{error}"))
            }
            _ => self.settings.lock().unwrap().aperture = aperture,
        }
    }
}

base::filter!(EdgeDetect {
    type_name: "GstRsEdgeDetect",
    effect: edges::EdgeDetect,
    name: "Edge detection",
    description: "Finds edges, by Canny's method or by a network",
});
