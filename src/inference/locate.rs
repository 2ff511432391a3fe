//! The folders that gridfx is installed in, and what to do when a file is missing from them.

use std::path::{Path, PathBuf};

use super::mappings::own_file;
use crate::{Error, Result};

/// A data folder that is not a standard one, named by an installer at build time.
const INSTALLED_DATA: Option<&str> = option_env!("GRIDFX_INSTALLED_DATA");

/// `GRIDFX_DATA_DIR` alone if it is set; else the user's data folder, the installer's, then the system's.
pub fn data_folders() -> Vec<PathBuf> {
    if let Some(folder) = std::env::var_os("GRIDFX_DATA_DIR") {
        return vec![folder.into()];
    }
    let system: &[&str] = if cfg!(unix) { &["/usr/local/share/gridfx", "/usr/share/gridfx"] } else { &[] };
    let shared = INSTALLED_DATA.into_iter().chain(system.iter().copied());
    dirs::data_dir()
        .map(|folder| folder.join("gridfx"))
        .into_iter()
        .chain(shared.map(PathBuf::from))
        .collect()
}

/// The user's cache. With no home there is none: what others can write to must not be trusted.
pub fn cache_folder() -> Option<PathBuf> {
    dirs::cache_dir().map(|folder| folder.join("gridfx"))
}

pub fn find(name: &str) -> Option<PathBuf> {
    data_folders().into_iter().map(|folder| folder.join(name)).find(|path| path.exists())
}

pub fn installed_model(name: &str) -> Result<PathBuf> {
    find(name).ok_or_else(|| {
        let folders: Vec<_> = data_folders().iter().map(|folder| folder.display().to_string()).collect();
        let advice = Installer::detect().model_advice();
        Error::ModelNotInstalled { name: name.into(), searched: folders.join(", "), advice }
    })
}

/// What put this copy of gridfx where it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Installer {
    /// `./dev install`.
    Dev,
    Dpkg,
    /// Meson, another system's package, or an application that links gridfx in.
    Other,
}

impl Installer {
    pub fn detect() -> Self {
        let Some(own) = own_file() else { return Self::Other };
        let is_own = |path: &Path| path.canonicalize().is_ok_and(|path| path == own);
        let dpkg = PathBuf::from(std::env::var_os("DPKG_ADMINDIR").unwrap_or("/var/lib/dpkg".into()));
        let packaged =
            std::fs::read_to_string(dpkg.join("info/gstreamer1.0-gridfx.list")).unwrap_or_default();
        if packaged.lines().any(|line| is_own(line.as_ref())) {
            Self::Dpkg
        } else if dirs::data_dir().is_some_and(|it| is_own(&it.join("gstreamer-1.0/plugins/libgstgridfx.so")))
        {
            Self::Dev
        } else {
            Self::Other
        }
    }

    pub fn runtime_advice(self) -> &'static str {
        match self {
            Self::Dev => "Run `./dev install` again",
            Self::Dpkg => "Reinstall the package gstreamer1.0-gridfx",
            Self::Other => "Install gridfx's runtime and models",
        }
    }

    fn model_advice(self) -> &'static str {
        match self {
            Self::Dpkg => "Install its package (gridfx-models-non-commercial, or gstreamer1.0-gridfx again)",
            _ => self.runtime_advice(),
        }
    }

    pub fn cuda_advice(self) -> &'static str {
        match self {
            Self::Dev => "Run `GRIDFX_CUDA=1 ./dev install`",
            _ => "Set GRIDFX_DATA_DIR to a folder with the models and ONNX Runtime's build for CUDA",
        }
    }
}
