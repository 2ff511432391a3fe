//! Finds edges, by Canny's method or by a holistically-nested network (Xie and Tu 2015).

mod boundaries;
mod detection;
mod evidence;
#[cfg(feature = "gl")]
mod gl;
mod grey;
mod link;
mod maps;
mod network;
mod paint;
mod plan;
mod ridge;
mod settings;
mod sobel;
mod thin;

pub use self::settings::{Method, Output, Quality, Settings};

pub type EdgeDetect = crate::Filter<detection::Detection>;
