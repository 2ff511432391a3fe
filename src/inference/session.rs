//! A model opened on one provider.

use std::path::Path;
use std::sync::RwLock;

use once_cell::sync::OnceCell;
use ort::ep::cuda::ConvAlgorithmSearch;
use ort::ep::{CUDA, TensorRT};
use ort::logging::LogLevel;
use ort::session::builder::SessionBuilder;

use super::engine::Placement;
use super::model::Source;
use super::provider::{OnDevice, Provider};
use super::runtime::Runtime;
use super::tensorrt;

const WEBGPU: &str = "WebGpuExecutionProvider";

/// All that a session depends on, but its provider.
#[derive(Clone, PartialEq)]
pub struct Options {
    pub source: Source,
    pub device_id: u32,
    pub threads: usize,
    /// The inputs' shapes, for TensorRT, which builds an engine for them. Empty until they are known.
    pub shapes: Vec<Vec<usize>>,
}

/// A model's weights and threads, which streams share.
pub struct Session {
    /// Read for a bound run on the CPU, and written for any other.
    pub inner: OnDevice<RwLock<ort::session::Session>>,
    pub placement: Placement,
}

impl Session {
    /// Opens the model. On a GPU that has not passed the probe, this can abort the process.
    pub fn open(runtime: &Runtime, options: &Options, provider: Provider) -> ort::Result<Self> {
        let source = &options.source;
        let unreadable = |error: std::io::Error| ort::Error::new(error.to_string());
        // Other streams wait for WebGPU's lock, so a slow file is read before it is taken.
        let in_memory = provider == Provider::WebGpu || source.built_in.is_some();
        let bytes = in_memory.then(|| source.read()).transpose().map_err(unreadable)?;
        let engines = match provider {
            Provider::TensorRt => tensorrt::engine_folder(source, &options.shapes).map_err(unreadable)?,
            _ => None,
        };
        let commit = |partial: bool| -> ort::Result<Self> {
            let builder = ort::session::Session::builder(&runtime.environment)?
                .with_intra_threads(options.threads)?
                // Between layers a thread that spins saves a tenth of the time. Between frames it must not.
                .with_config_entry("session.force_spinning_stop", "1")?
                .with_log_level(LogLevel::Fatal)?;
            let forbidden = if provider == Provider::Cpu || partial { "0" } else { "1" };
            let mut builder = builder.with_config_entry("session.disable_cpu_ep_fallback", forbidden)?;
            if let Some(folder) = source.folder().filter(|_| in_memory) {
                let key = "session.model_external_initializers_file_folder_path";
                builder = builder.with_config_entry(key, folder.to_string_lossy())?;
            }
            let _device = provider.lock();
            let mut builder = configure(builder, runtime, provider, options.device_id, engines.as_deref())?;
            let session = match &bytes {
                Some(bytes) => builder.commit_from_memory(bytes)?,
                None => builder.commit_from_file(&source.path)?,
            };
            let (network, reason) = (source.path.display().to_string(), "it was asked for".into());
            let placement = Placement { network, provider, partial, reason };
            Ok(Self { inner: OnDevice::new(provider, session.into()), placement })
        };
        // The runtime hands operators to the CPU in silence, so the only way to learn of it is to forbid it first.
        let session = commit(false)
            .or_else(|error| if provider == Provider::Cpu { Err(error) } else { commit(true) })?;
        if let Some(engines) = engines.filter(|_| !source.is_current()) {
            // The folder may now hold an engine of other weights than those that it is named for.
            drop(std::fs::remove_dir_all(engines));
            return Err(ort::Error::new("the model's file has been replaced since it was set"));
        }
        Ok(session)
    }
}

/// Adds a provider to a session. `engines` is TensorRT's cache.
fn configure(
    builder: SessionBuilder,
    runtime: &Runtime,
    provider: Provider,
    device_id: u32,
    engines: Option<&Path>,
) -> ort::Result<SessionBuilder> {
    let cuda = || {
        // The default search times every algorithm, which holds up the first frame for seconds.
        let cuda = CUDA::default().with_conv_algorithm_search(ConvAlgorithmSearch::Heuristic);
        cuda.with_device_id(device_id as i32).build().error_on_failure()
    };
    Ok(match provider {
        Provider::Auto | Provider::Cpu => builder,
        Provider::Cuda => builder.with_execution_providers([cuda()])?,
        Provider::TensorRt => {
            let mut tensorrt = TensorRT::default().with_device_id(device_id as i32);
            if let Some(folder) = engines {
                std::fs::create_dir_all(folder)
                    .map_err(|error| ort::Error::new(format!("cannot make {}: {error}", folder.display())))?;
                tensorrt = tensorrt.with_engine_cache(true).with_engine_cache_path(folder.display());
            }
            builder.with_execution_providers([tensorrt.build().error_on_failure(), cuda()])?
        }
        Provider::WebGpu => configure_webgpu(builder, runtime, device_id)?,
    })
}

fn configure_webgpu(
    builder: SessionBuilder,
    runtime: &Runtime,
    device_id: u32,
) -> ort::Result<SessionBuilder> {
    static ADAPTER: OnceCell<u32> = OnceCell::new();
    let environment = &runtime.environment;
    let adapter = *ADAPTER.get_or_try_init(|| {
        let library = runtime.required_library(Provider::WebGpu)?;
        environment.register_ep_library("webgpu", library).map(|()| device_id)
    })?;
    if adapter != device_id {
        return Err(ort::Error::new(format!("this process has device {adapter}, and can have no other")));
    }
    let device = environment.devices().find(|device| device.ep().is_ok_and(|name| name == WEBGPU));
    let device = device.ok_or_else(|| ort::Error::new("no GPU was found"))?;
    // Its own `deviceId` names a context, not a card. In its default layout, version 0.5 gets
    // convolutions wrong whose input channels are a multiple of 3, such as hdrnetenhance's 6.
    let options = [("adapterIndex", device_id.to_string()), ("preferredLayout", "NCHW".into())];
    Ok(builder
        .with_devices([device], Some(&options.map(|(key, value)| (format!("{WEBGPU}.{key}"), value))))?)
}
