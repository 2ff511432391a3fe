//! Finds the runtime, its providers and the installed models.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use once_cell::sync::OnceCell;
use ort::environment::Environment;
use ort::logging::LogLevel;

use super::Provider;
use crate::{Error, Result};

/// An installer names, at build time, a data folder that is not a standard one.
const INSTALLED_DATA: Option<&str> = option_env!("GRIDFX_INSTALLED_DATA");

/// `GRIDFX_DATA_DIR` alone if it is set; else the user's data folder, the installer's, then the system's.
fn data_folders() -> Vec<PathBuf> {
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

fn find(name: &str) -> Option<PathBuf> {
    data_folders().into_iter().map(|folder| folder.join(name)).find(|path| path.exists())
}

pub fn installed_model(name: &str) -> Result<PathBuf> {
    find(name).ok_or_else(|| {
        let folders: Vec<_> = data_folders().iter().map(|folder| folder.display().to_string()).collect();
        Error::ModelNotInstalled { name: name.into(), searched: folders.join(", ") }
    })
}

pub struct Runtime {
    pub environment: Environment,
    library: PathBuf,
}

impl Runtime {
    /// Loads it on first use. A failure is not remembered, so installing it cures a live process.
    pub fn get() -> Result<&'static Self> {
        static RUNTIME: OnceCell<Runtime> = OnceCell::new();
        RUNTIME.get_or_try_init(|| {
            let name = format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}");
            let path = find(&name)
                .unwrap_or_else(|| data_folders().into_iter().next().unwrap_or_default().join(name));
            let failed = |cause: String| Error::Runtime { path: path.clone(), cause };
            let library = path.canonicalize().map_err(|error| failed(error.to_string()))?;
            let builder = ort::init_from(&library).map_err(|error| failed(error.to_string()))?;
            let builder = builder.with_name("gridfx").with_telemetry(false);
            let environment = builder.build().map_err(|error| failed(error.to_string()))?;
            // Failures come back as errors. It would print them too, even those that `auto` expects.
            environment.set_log_level(LogLevel::Fatal);
            Ok(Self { environment, library })
        })
    }

    /// The runtime looks for CUDA's and TensorRT's beside itself. WebGPU's may be in a data folder too.
    pub fn provider_library(&self, provider: Provider) -> ort::Result<PathBuf> {
        let name = format!("{DLL_PREFIX}onnxruntime_providers_{provider}{DLL_SUFFIX}");
        let beside = self.library.with_file_name(&name);
        let found = Some(beside.clone()).filter(|path| path.exists());
        found.or_else(|| find(&name).filter(|_| provider == Provider::WebGpu)).ok_or_else(|| {
            let option = if provider == Provider::WebGpu { "" } else { "GRIDFX_CUDA=1 " };
            ort::Error::new(format!("{} is missing; `{option}./dev install` installs it", beside.display()))
        })
    }
}
