use std::path::PathBuf;

use super::lens::LensModel;
use crate::warp::Interpolation;

/// What to draw over the result, to show what the effect is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overlay {
    #[default]
    None,
    /// A box around each face.
    Faces,
    /// A square grid on the camera's picture, as it is after the warp.
    Mesh,
    /// From where points were to where they are.
    Arrows,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Finds faces and solves for a mesh that restores their shape.
    #[default]
    Mesh,
    /// Predicts the mesh from a thumbnail, with no face detector.
    Network,
    /// Corrects the lens alone, and needs no ONNX Runtime.
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub method: Method,
    /// The diagonal field of view, in degrees.
    pub fov: f32,
    /// How much of the correction to apply, from 0 to 1.
    pub strength: f32,
    /// With [`Method::Mesh`], how much of a near face's foreshortening to remove, from 0 to 1.
    pub close_up: f32,
    /// The share of the previous mesh that is kept over 1/30 s.
    pub temporal_smoothing: f32,
    pub interpolation: Interpolation,
    pub lens: LensModel,
    /// Radial distortion, as OpenCV's calibration gives it for the lens model.
    pub k1: f32,
    pub k2: f32,
    pub overlay: Overlay,
    /// The method's network, in place of the installed one.
    pub model_file: Option<PathBuf>,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        method: Method::Mesh,
        fov: 78.0,
        strength: 1.0,
        close_up: 0.0,
        temporal_smoothing: 0.5,
        interpolation: Interpolation::Bilinear,
        lens: LensModel::Perspective,
        k1: 0.0,
        k2: 0.0,
        overlay: Overlay::None,
        model_file: None,
    };
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}
