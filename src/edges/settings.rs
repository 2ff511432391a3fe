use std::path::PathBuf;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Equal to OpenCV's, and needs no ONNX Runtime.
    #[default]
    Canny,
    /// The network's boundaries.
    Hed,
    /// The network's boundaries with the gradient blended in.
    Fused,
    /// Canny's edges where the network sees a boundary.
    Gated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// The edges on black.
    #[default]
    Edges,
    /// The edges in a colour over the picture.
    Overlay,
    /// The strength before thinning, as grey.
    Probability,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    #[default]
    Fast,
    Best,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub method: Method,
    /// The hysteresis thresholds, in either order: for the gradient of full-range levels, or for a
    /// network's probability in 255ths.
    pub threshold1: i32,
    pub threshold2: i32,
    /// The Sobel kernel's size: 3, 5 or 7.
    pub aperture: i32,
    /// Whether edges keep the picture's colour, or are white.
    pub mask: bool,
    /// The Gaussian blur before the gradient, in pixels.
    pub sigma: f32,
    pub l2_gradient: bool,
    /// Whether the gradient's thresholds scale with the lighting.
    pub auto_threshold: bool,
    /// The share of the previous evidence that is kept over 1/30 s.
    pub temporal_smoothing: f32,
    /// How much of the result to show over the picture, from 0 to 1.
    pub strength: f32,
    pub output: Output,
    /// The overlay's colour, as 0xRRGGBB.
    pub edge_colour: u32,
    pub quality: Quality,
    /// The longest side that the network sees, in pixels.
    pub max_resolution: u32,
    /// The gradient's share in [`Method::Fused`].
    pub canny_weight: f32,
    /// The probability from which [`Method::Gated`] keeps an edge.
    pub gate: f32,
    /// A network in place of the installed ones.
    pub model_file: Option<PathBuf>,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        method: Method::Canny,
        threshold1: 50,
        threshold2: 150,
        aperture: 3,
        mask: true,
        sigma: 0.0,
        l2_gradient: false,
        auto_threshold: false,
        temporal_smoothing: 0.0,
        strength: 1.0,
        output: Output::Edges,
        edge_colour: 0xff_0000,
        quality: Quality::Fast,
        max_resolution: 960,
        canny_weight: 0.3,
        gate: 0.4,
        model_file: None,
    };

    pub fn check(&self) -> Result<()> {
        if ![3, 5, 7].contains(&self.aperture) {
            return Err(Error::Setting(format!("aperture must be 3, 5 or 7, not {}", self.aperture)));
        }
        Ok(())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}
