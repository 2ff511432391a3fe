//! Neural networks, run by ONNX Runtime. No other module names `ort`.

mod binding;
mod engine;
mod locate;
mod network;
mod provider;
mod session;
mod spec;
#[cfg(test)]
mod tests;
#[cfg(target_os = "linux")]
mod vulkan;

pub use engine::{Engine, Placement};
pub(crate) use network::Network;
pub use provider::Provider;
pub(crate) use session::Model;
pub(crate) use spec::{Signature, Size, TensorSpec};
