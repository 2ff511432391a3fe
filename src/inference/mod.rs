//! Neural networks, run by ONNX Runtime. No other module names `ort`.

mod locate;
mod network;

pub(crate) use network::{Model, Network, TensorSpec};
