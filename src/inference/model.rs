//! Models, and where their bytes come from.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::locate;
use super::stamp::Stamp;
use crate::{Error, Result};

/// An ONNX model, as an effect names it.
#[derive(Clone, Copy)]
pub enum Model<'a> {
    File(&'a Path),
    /// A file in the data folder.
    Installed(&'static str),
    BuiltIn {
        name: &'static str,
        bytes: &'static [u8],
    },
}

/// A model that has been looked up. Two are equal if they have the same bytes.
#[derive(Clone, PartialEq)]
pub(super) struct Source {
    /// The file, or the name of a built-in model.
    pub path: PathBuf,
    pub built_in: Option<&'static [u8]>,
    stamp: Option<Stamp>,
}

impl Source {
    pub fn find(model: Model) -> Result<Self> {
        let file = |path: PathBuf| Self { stamp: Stamp::of(&path), path, built_in: None };
        Ok(match model {
            Model::File(path) => file(path.to_owned()),
            Model::Installed(name) => file(locate::installed_model(name)?),
            Model::BuiltIn { name, bytes } => Self { path: name.into(), built_in: Some(bytes), stamp: None },
        })
    }

    /// Whether the file is still the one that was looked up.
    pub fn is_current(&self) -> bool {
        self.built_in.is_some() || self.stamp == Stamp::of(&self.path)
    }

    pub fn read(&self) -> std::io::Result<Cow<'static, [u8]>> {
        self.built_in.map_or_else(|| std::fs::read(&self.path).map(Cow::from), |bytes| Ok(bytes.into()))
    }

    /// The folder of the model's file, where it may keep its weights in other files.
    pub fn folder(&self) -> Option<PathBuf> {
        let path = std::path::absolute(&self.path).ok().filter(|_| self.built_in.is_none())?;
        path.parent().map(Path::to_owned)
    }

    pub fn unusable(&self, cause: impl ToString) -> Error {
        Error::Model { name: self.path.display().to_string(), cause: cause.to_string() }
    }
}
