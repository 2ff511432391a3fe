//! ONNX Runtime's execution providers.

use std::fmt::{self, Display};
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use once_cell::sync::OnceCell;
use ort::device::Device;
use ort::ep::cuda::ConvAlgorithmSearch;
use ort::ep::{CUDA, TensorRT};
use ort::memory::DeviceType;
use ort::session::builder::SessionBuilder;

use super::locate::Runtime;
#[cfg(target_os = "linux")]
use super::vulkan::is_hardware_adapter;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Provider {
    /// A real GPU for each network that it speeds up, and otherwise the CPU.
    #[default]
    Auto,
    Cpu,
    Cuda,
    TensorRt,
    WebGpu,
}

impl Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Linux's own, and WSL's.
const NVIDIA_DRIVERS: [&str; 2] = ["/dev/nvidiactl", "/dev/dxg"];
const WEBGPU: &str = "WebGpuExecutionProvider";

impl Provider {
    /// Whether it is worth trying unasked. TensorRT is not: it can take minutes to build an engine.
    pub(super) fn has_hardware(self, runtime: &Runtime, device_id: u32) -> bool {
        match self {
            // CUDA's libraries take 100 ms to load, and only then find that there is no driver.
            Self::Cuda => {
                runtime.provider_library(self).is_ok()
                    && (!cfg!(target_os = "linux")
                        || NVIDIA_DRIVERS.iter().any(|node| Path::new(node).exists()))
            }
            Self::WebGpu => {
                webgpu_device(runtime).is_ok_and(|device| device.hardware_device().ty() == DeviceType::GPU)
                    && is_hardware_adapter(device_id) == Ok(true)
            }
            _ => false,
        }
    }

    pub(super) fn configure(
        self,
        runtime: &Runtime,
        builder: SessionBuilder,
        device_id: u32,
    ) -> ort::Result<SessionBuilder> {
        let cuda = || -> ort::Result<_> {
            runtime.provider_library(self)?;
            // The default search times every algorithm, which holds up the first frame for seconds.
            let cuda = CUDA::default().with_conv_algorithm_search(ConvAlgorithmSearch::Heuristic);
            Ok(cuda.with_device_id(device_id as i32).build().error_on_failure())
        };
        Ok(match self {
            Self::Auto | Self::Cpu => builder,
            Self::Cuda => builder.with_execution_providers([cuda()?])?,
            Self::TensorRt => {
                let cuda = cuda()?;
                let cache = dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("gridfx/tensorrt");
                std::fs::create_dir_all(&cache)
                    .map_err(|error| ort::Error::new(format!("cannot make {}: {error}", cache.display())))?;
                let tensorrt = (TensorRT::default().with_device_id(device_id as i32))
                    .with_engine_cache(true)
                    .with_engine_cache_path(cache.display());
                builder.with_execution_providers([tensorrt.build().error_on_failure(), cuda])?
            }
            Self::WebGpu => {
                static ADAPTER: OnceCell<u32> = OnceCell::new();
                let device = webgpu_device(runtime)?;
                let adapter = ADAPTER
                    .get_or_try_init(|| is_hardware_adapter(device_id).map(|_| device_id))
                    .map_err(ort::Error::new)?;
                if *adapter != device_id {
                    return Err(ort::Error::new(format!(
                        "this process has device {adapter}, and can have no other"
                    )));
                }
                // Its own `deviceId` names a context, not a card. In its default layout, version 0.5 gets
                // convolutions wrong whose input channels are a multiple of 3, such as hdrnetenhance's 6.
                let options = [("adapterIndex", device_id.to_string()), ("preferredLayout", "NCHW".into())];
                builder.with_devices(
                    [device],
                    Some(&options.map(|(key, value)| (format!("{WEBGPU}.{key}"), value))),
                )?
            }
        })
    }

    /// To be held for every call on a GPU's sessions: two WebGPU runs at once crash the process.
    pub(super) fn lock(self) -> Option<MutexGuard<'static, ()>> {
        static GPU: Mutex<()> = Mutex::new(());
        (self != Self::Cpu).then(|| GPU.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(not(target_os = "linux"))]
fn is_hardware_adapter(_index: u32) -> Result<bool, String> {
    Ok(true)
}

fn webgpu_device(runtime: &Runtime) -> ort::Result<Device<'_>> {
    static REGISTERED: OnceCell<()> = OnceCell::new();
    let environment = &runtime.environment;
    REGISTERED.get_or_try_init(|| {
        environment.register_ep_library("webgpu", runtime.provider_library(Provider::WebGpu)?)
    })?;
    let device = environment.devices().find(|device| device.ep().is_ok_and(|name| name == WEBGPU));
    device.ok_or_else(|| ort::Error::new("no GPU was found"))
}

/// A value that may own memory on a provider's device, and is dropped under its lock.
pub(super) struct OnDevice<T> {
    provider: Provider,
    value: Option<T>,
}

impl<T> OnDevice<T> {
    pub fn new(provider: Provider, value: T) -> Self {
        Self { provider, value: Some(value) }
    }
}

impl<T> Deref for OnDevice<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("there until dropped")
    }
}

impl<T> DerefMut for OnDevice<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("there until dropped")
    }
}

impl<T> Drop for OnDevice<T> {
    fn drop(&mut self) {
        let _device = self.provider.lock();
        self.value = None;
    }
}
