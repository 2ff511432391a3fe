//! The child's work: it starts a provider and runs one convolution there.

use std::error::Error;
use std::path::PathBuf;

use ash::vk;
use ort::value::Tensor;

use super::verdict::Verdict;
use crate::inference::model::{Model, Source};
use crate::inference::provider::Provider;
use crate::inference::runtime::Runtime;
use crate::inference::session::{Options, Session};

/// A device to try.
pub struct Trial {
    pub provider: Provider,
    pub device_id: u32,
    /// The parent's ONNX Runtime.
    pub runtime: PathBuf,
}

impl Trial {
    /// Runs the trial in this process, which it may crash.
    pub fn run(&self) -> Result<Verdict, Box<dyn Error>> {
        let is_hardware = self.provider != Provider::WebGpu || is_vulkan_hardware(self.device_id)?;
        let source = Source::find(Model::BuiltIn { name: "trial", bytes: model().leak() })?;
        let options = Options { source, device_id: self.device_id, threads: 1, shapes: Vec::new() };
        let runtime = Runtime::load(&self.runtime)?;
        let session = Session::open(&runtime, &options, self.provider)
            .map_err(|error| format!("device {} does not open ({error})", self.device_id))?;
        let input = Tensor::from_array(([1, 1, 2, 2], vec![1f32, 2.0, 3.0, 4.0]))?;
        let mut session = session.inner.write().unwrap();
        let outputs = session.run(ort::inputs![input])?;
        match outputs[0].try_extract_tensor::<f32>()?.1 {
            [sum] if (sum - 30.0).abs() < 0.1 => {
                Ok(if is_hardware { Verdict::Hardware } else { Verdict::Software })
            }
            found => Err(format!("device {} computed {found:?} in place of 30", self.device_id).into()),
        }
    }
}

/// An ONNX model that convolves a 2×2 input with itself, which sums its squares. The numbers are those of
/// the fields in `onnx.proto`.
fn model() -> Vec<u8> {
    let number = |field: u8, value: u8| vec![field << 3, value];
    let bytes = |field: u8, value: &[u8]| [&[field << 3 | 2, value.len() as u8], value].concat();
    let floats = |name: &[u8], shape: [u8; 4]| {
        let shape = shape.map(|size| bytes(1, &number(1, size))).concat();
        [bytes(1, name), bytes(2, &bytes(1, &[number(1, 1), bytes(2, &shape)].concat()))].concat()
    };
    let node = [bytes(1, b"x"), bytes(1, b"x"), bytes(2, b"y"), bytes(4, b"Conv")].concat();
    let (input, output) = (floats(b"x", [1, 1, 2, 2]), floats(b"y", [1; 4]));
    let graph = [bytes(1, &node), bytes(2, b"trial"), bytes(11, &input), bytes(12, &output)].concat();
    let (version, operator_set) = (number(1, 8), bytes(8, &number(2, 17)));
    [version, bytes(7, &graph), operator_set].concat()
}

/// Whether the device that WebGPU numbers `index` is a real GPU. Software drivers come last.
fn is_vulkan_hardware(index: u32) -> Result<bool, String> {
    // SAFETY: this loads the system's own Vulkan loader.
    let entry =
        unsafe { ash::Entry::load() }.map_err(|error| format!("there is no Vulkan loader ({error})"))?;
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    // SAFETY: the structures are valid, each device is the instance's own, and none outlives it.
    let kinds: Vec<_> = unsafe {
        let instance = (entry
            .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None))
        .map_err(|error| format!("there is no Vulkan driver ({error:?})"))?;
        let devices = instance.enumerate_physical_devices().unwrap_or_default();
        let kinds =
            devices.iter().map(|&it| instance.get_physical_device_properties(it).device_type).collect();
        instance.destroy_instance(None);
        kinds
    };
    if index as usize >= kinds.len() {
        return Err(format!("there is no device {index}: Vulkan has {}", kinds.len()));
    }
    Ok((index as usize) < kinds.iter().filter(|&&kind| kind != vk::PhysicalDeviceType::CPU).count())
}
