//! Meshes, and resampling a frame through one.

mod kernel;
mod lanes;
mod mesh;
mod remap;

pub(crate) use mesh::Mesh;
pub use remap::Interpolation;
pub(crate) use remap::Remapper;
