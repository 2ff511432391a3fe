//! Undoes a wide lens's stretching of faces, and its bending of lines.

mod close_up;
mod correction;
#[cfg(feature = "gl")]
mod gl;
mod heads;
mod lens;
mod network;
mod overlay;
mod settings;
mod sheet;
mod solver;
mod warping;

pub use self::lens::LensModel;
pub use self::settings::{Method, Overlay, Settings};
pub use crate::warp::Interpolation;

pub type WidePortrait = crate::Filter<warping::Warping>;
