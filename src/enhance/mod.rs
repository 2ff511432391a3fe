//! Fixes bad lighting with a learned bilateral grid of colour affines (HDRNet, Gharbi et al. 2017).

mod detail;
mod enhancement;
#[cfg(feature = "gl")]
mod gl;
mod grid;
mod mask;
mod predictor;
mod region;
mod render;
mod renderer;
mod settings;
mod slice;

pub use self::settings::{Region, Settings};

pub type HdrNetEnhance = crate::Filter<enhancement::Enhancement>;
