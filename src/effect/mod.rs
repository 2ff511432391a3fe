//! The interface that users call, and the one implementation of it that every effect shares.

mod algorithm;
mod api;
mod filter;
#[cfg(feature = "gl")]
mod gl;

pub(crate) use algorithm::{Algorithm, Analysis, Rendering};
pub use api::{Context, Effect, Outcome, Report, StreamFormat};
pub use filter::Filter;
#[cfg(feature = "gl")]
pub(crate) use gl::GlAlgorithm;
#[cfg(feature = "gl")]
pub use gl::GlEffect;
