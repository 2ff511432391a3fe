//! Finds the runtime and the installed models.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use once_cell::sync::OnceCell;
use ort::environment::Environment;

use crate::{Error, Result};

/// `GRIDFX_DATA_DIR` alone if it is set; else the user's data folder, then the system's.
fn data_folders() -> Vec<PathBuf> {
    if let Some(folder) = std::env::var_os("GRIDFX_DATA_DIR") {
        return vec![folder.into()];
    }
    let system = ["/usr/local/share", "/usr/share"].map(PathBuf::from);
    dirs::data_dir().into_iter().chain(system).map(|folder| folder.join("gridfx")).collect()
}

fn find(name: &str) -> Option<PathBuf> {
    data_folders().into_iter().map(|folder| folder.join(name)).find(|path| path.exists())
}

pub fn installed_model(name: &str) -> Result<PathBuf> {
    find(name).ok_or_else(|| {
        let folders: Vec<_> = data_folders().iter().map(|folder| folder.display().to_string()).collect();
        Error::ModelNotInstalled { name: name.into(), searched: folders.join(", ") }
    })
}

/// Loads the runtime on first use. A failure is not remembered, so installing it cures a live process.
pub fn runtime() -> Result<&'static Environment> {
    static RUNTIME: OnceCell<Environment> = OnceCell::new();
    RUNTIME.get_or_try_init(|| {
        let name = format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}");
        let path = find(&name).unwrap_or_else(|| data_folders()[0].join(name));
        let failed = |cause: String| Error::Runtime { path: path.clone(), cause };
        let library = path.canonicalize().map_err(|error| failed(error.to_string()))?;
        let builder = ort::init_from(library).map_err(|error| failed(error.to_string()))?;
        builder.with_name("gridfx").with_telemetry(false).build().map_err(|error| failed(error.to_string()))
    })
}
