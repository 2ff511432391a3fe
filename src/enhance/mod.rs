//! Fixes bad lighting with a learned bilateral grid of colour affines (HDRNet, Gharbi et al. 2017).

mod adaptation;
mod average;
mod cells;
mod denoise;
mod detail;
mod enhancement;
#[cfg(feature = "gl")]
mod gl;
mod grid;
mod lift;
mod mask;
mod network;
mod noise;
mod predictor;
mod region;
mod render;
mod renderer;
mod samples;
mod settings;
mod slice;

pub use self::settings::{Region, Settings};

pub type HdrNetEnhance = crate::Filter<enhancement::Enhancement>;
