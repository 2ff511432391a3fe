//! Neural networks, run by ONNX Runtime. No other module names `ort`.
//!
//! Imports run one way: `network`, `request`, `probe`, `binding`, `session`, `runtime`, `locate`, and then
//! the modules that import none of these.

mod binding;
mod engine;
mod locate;
mod mappings;
mod model;
mod network;
#[cfg_attr(not(target_os = "linux"), path = "probe/unsupported.rs")]
mod probe;
mod provider;
mod request;
mod runtime;
mod session;
mod spec;
mod stamp;
mod tensorrt;
#[cfg(test)]
mod tests;

pub use engine::{Engine, Placement};
pub(crate) use model::Model;
pub(crate) use network::Network;
pub use provider::Provider;
pub(crate) use spec::{Signature, Size, TensorSpec};
