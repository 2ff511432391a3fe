//! The ONNX Runtime library and its providers' libraries.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use once_cell::sync::OnceCell;
use ort::environment::Environment;
use ort::logging::LogLevel;

use super::locate::{Installer, data_folders, find};
use super::provider::Provider;
use crate::{Error, Result};

/// The process's ONNX Runtime.
pub struct Runtime {
    pub environment: Environment,
    pub library: PathBuf,
}

impl Runtime {
    /// Loads it on first use. A failure is not remembered, so installing it cures a live process.
    pub fn get() -> Result<&'static Self> {
        static RUNTIME: OnceCell<Runtime> = OnceCell::new();
        RUNTIME.get_or_try_init(|| {
            let name = format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}");
            let expected = || data_folders().into_iter().next().unwrap_or_default().join(&name);
            Self::load(&find(&name).unwrap_or_else(expected))
        })
    }

    /// Loads the library at `path`. A process can do so only once.
    pub fn load(path: &Path) -> Result<Self> {
        let failed = |cause: String| Error::Runtime {
            path: path.into(),
            cause,
            advice: Installer::detect().runtime_advice(),
        };
        let library = path.canonicalize().map_err(|error| failed(error.to_string()))?;
        let builder = ort::init_from(&library).map_err(|error| failed(error.to_string()))?;
        let builder = builder.with_name("gridfx").with_telemetry(false);
        let environment = builder.build().map_err(|error| failed(error.to_string()))?;
        // Failures come back as errors. It would print them too, even those that `auto` expects.
        environment.set_log_level(LogLevel::Fatal);
        Ok(Self { environment, library })
    }

    /// A GPU provider's library. The runtime looks for CUDA's and TensorRT's beside itself. WebGPU's may
    /// be in a data folder too.
    pub fn provider_library(&self, provider: Provider) -> Option<PathBuf> {
        let beside = self.beside(provider);
        let elsewhere = || find(beside.file_name()?.to_str()?).filter(|_| provider == Provider::WebGpu);
        Some(beside.clone()).filter(|path| path.exists()).or_else(elsewhere)
    }

    /// The same, or a message that says how to get it.
    pub fn required_library(&self, provider: Provider) -> ort::Result<PathBuf> {
        self.provider_library(provider).ok_or_else(|| {
            let installer = Installer::detect();
            let advice = if provider == Provider::WebGpu {
                installer.runtime_advice()
            } else {
                installer.cuda_advice()
            };
            ort::Error::new(format!("{} is missing. {advice}", self.beside(provider).display()))
        })
    }

    fn beside(&self, provider: Provider) -> PathBuf {
        self.library.with_file_name(format!("{DLL_PREFIX}onnxruntime_providers_{provider}{DLL_SUFFIX}"))
    }
}
