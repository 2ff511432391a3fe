//! Looks at a Vulkan device before WebGPU does.
//!
//! The provider reports a device that it cannot start with a C++ exception from inside `call_once`. In a
//! process that links libunwind, as GStreamer does, that aborts. So it is given only a device that will start.

use ash::vk::{self, PhysicalDeviceType};

/// What WebGPU's core level asks of a device, where Vulkan's own minimum is less.
fn is_usable(properties: &vk::PhysicalDeviceProperties, features: &vk::PhysicalDeviceFeatures) -> bool {
    let limits = &properties.limits;
    let needed = [
        features.robust_buffer_access,
        features.texture_compression_bc
            | (features.texture_compression_etc2 & features.texture_compression_astc_ldr),
        features.shader_uniform_buffer_array_dynamic_indexing,
        features.shader_storage_buffer_array_dynamic_indexing,
        features.shader_sampled_image_array_dynamic_indexing,
        features.shader_storage_image_array_dynamic_indexing,
        features.depth_bias_clamp,
        features.fragment_stores_and_atomics,
        features.full_draw_index_uint32,
        features.image_cube_array,
        features.independent_blend,
        features.sample_rate_shading,
    ];
    properties.api_version >= vk::API_VERSION_1_1
        && !needed.contains(&vk::FALSE)
        && limits.max_image_dimension2_d >= 8192
        && limits.max_image_dimension3_d >= 2048
        && limits.max_color_attachments >= 8
        && limits.max_per_stage_descriptor_storage_buffers >= 8
        && limits.max_compute_work_group_invocations >= 256
}

/// Opens and closes the device that WebGPU numbers `index`: discrete GPUs come first, and software last.
pub fn is_hardware_adapter(index: u32) -> Result<bool, String> {
    // SAFETY: this loads the system's own Vulkan loader.
    let entry =
        unsafe { ash::Entry::load() }.map_err(|error| format!("there is no Vulkan loader ({error})"))?;
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    // SAFETY: the structures are valid, and the instance is destroyed after all that was made from it.
    unsafe {
        let instance = (entry
            .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None))
        .map_err(|error| format!("there is no Vulkan driver ({error:?})"))?;
        let adapter = open(&instance, index);
        instance.destroy_instance(None);
        adapter
    }
}

fn open(instance: &ash::Instance, index: u32) -> Result<bool, String> {
    const ORDER: [PhysicalDeviceType; 3] =
        [PhysicalDeviceType::DISCRETE_GPU, PhysicalDeviceType::INTEGRATED_GPU, PhysicalDeviceType::CPU];
    // SAFETY: each handle is the instance's own, every device has a queue family 0, and the device is unused.
    unsafe {
        let all = instance.enumerate_physical_devices().unwrap_or_default();
        let described = all.iter().map(|&device| (device, instance.get_physical_device_properties(device)));
        let mut usable: Vec<_> = described
            .filter(|(device, properties)| {
                is_usable(properties, &instance.get_physical_device_features(*device))
            })
            .collect();
        usable.sort_by_key(|(_, properties)| {
            ORDER.iter().position(|&kind| kind == properties.device_type).unwrap_or(ORDER.len())
        });
        let &(device, properties) = usable.get(index as usize).ok_or_else(|| {
            format!("there is no device {index}: {} of Vulkan's {} can run WebGPU", usable.len(), all.len())
        })?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        (instance.create_device(device, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None))
            .map_err(|error| format!("device {index} does not open ({error:?})"))?
            .destroy_device(None);
        Ok(properties.device_type != PhysicalDeviceType::CPU)
    }
}
