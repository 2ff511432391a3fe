//! What is in a frame, worked out once for every effect.
//!
//! Places in a scene are in fractions of its [`Picture`]: upright, and inside any black bars.

mod analyser;
mod bars;
pub(crate) mod miniature;
mod people;
mod picture;
mod shots;
mod value;

pub(crate) use analyser::{Analyser, Models, Needs, Source};
pub(crate) use picture::Picture;
pub(crate) use shots::Change;
#[cfg(test)]
pub(crate) use shots::ShotDetector;
pub use value::Scene;
#[cfg(test)]
pub(crate) use value::Step;
