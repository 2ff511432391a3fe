use std::path::PathBuf;

use crate::Provider;

pub type Result<T> = std::result::Result<T, Error>;

/// Each message names what is wrong and what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "Cannot load ONNX Runtime from {path}: {cause}. {advice}, or set GRIDFX_DATA_DIR to a folder \
         that holds it"
    )]
    Runtime { path: PathBuf, cause: String, advice: &'static str },

    #[error(
        "Cannot find the model {name} in {searched}. {advice}, or set GRIDFX_DATA_DIR to a folder \
         that holds it"
    )]
    ModelNotInstalled { name: String, searched: String, advice: &'static str },

    #[error(
        "Cannot use the model {name}: {cause}. Set model-file to a suitable ONNX file, or leave it \
         unset for the default"
    )]
    Model { name: String, cause: String },

    #[error("Cannot start the {provider} execution provider: {cause}. Set execution-provider to auto or cpu")]
    Provider { provider: Provider, cause: String },

    #[error("The model {name} failed to run: {cause}")]
    Inference { name: String, cause: String },

    #[error("Cannot use the image {path}: {cause}")]
    Image { path: PathBuf, cause: String },

    #[error("Invalid setting: {0}")]
    Setting(String),

    #[error("There is no portrait to animate. Set source-image to a photo of a face")]
    NoSourceImage,

    #[error("Invalid frame: {0}")]
    Frame(String),

    #[error("Cannot enhance PQ or HLG video, since the model knows only SDR. Tone-map it first")]
    HighDynamicRange,

    #[error("Cannot draw with OpenGL: {0}")]
    Gl(String),
}
