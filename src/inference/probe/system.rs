//! What can be learned of the machine's GPUs without loading a driver.

use std::env::{split_paths, var_os};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use crate::inference::provider::Provider;
use crate::inference::runtime::Runtime;
use crate::inference::stamp::Stamp;

/// The device nodes of NVIDIA's driver, and of WSL's.
const CUDA_NODES: [&str; 2] = ["/dev/nvidiactl", "/dev/dxg"];
/// The starts of the names of the variables that choose or configure a driver.
const DRIVER_VARIABLES: [&str; 11] =
    ["VK_", "MESA_", "DRI_", "RADV_", "AMD_", "CUDA_", "NVIDIA_", "__NV_", "__VK_", "ORT_", "LD_"];

/// Whether a provider is worth a trial unasked.
pub fn may_have_device(provider: Provider) -> bool {
    let is_render_node = |node: &PathBuf| node.to_string_lossy().contains("renderD");
    CUDA_NODES.iter().any(|node| Path::new(node).exists())
        || provider == Provider::WebGpu
            && (contents("/dev/dri".into()).iter().any(is_render_node)
                || var_os("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER").is_some())
}

/// A number that changes when the runtime, a device, a driver or a driver's settings do.
pub fn fingerprint(runtime: &Runtime, provider: Provider, device_id: u32) -> u64 {
    // The kernel's drivers and the cards are the same until the next boot, or until their nodes are remade.
    let boot = std::fs::read("/proc/sys/kernel/random/boot_id").ok();
    let nodes = CUDA_NODES.map(PathBuf::from).into_iter().chain(contents("/dev/dri".into()));
    // Installing any system library rewrites the linker's cache.
    let libraries = [runtime.library.clone(), "/etc/ld.so.cache".into()];
    let libraries = libraries.into_iter().chain(runtime.provider_library(provider));
    let library_folders = paths_in("LD_LIBRARY_PATH", "");
    let files: Vec<_> = (nodes.chain(libraries).chain(library_folders).chain(vulkan_manifests()))
        .map(|path| (Stamp::of(&path), path))
        .collect();
    let mut variables: Vec<_> = std::env::vars_os()
        .filter(|(name, _)| DRIVER_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start)))
        .collect();
    variables.sort();
    let trial = (env!("CARGO_PKG_VERSION"), provider.to_string(), device_id);
    BuildHasherDefault::<DefaultHasher>::new().hash_one((trial, boot, files, variables))
}

/// The files in which the Vulkan loader finds its drivers and layers. Each is installed with its library.
fn vulkan_manifests() -> impl Iterator<Item = PathBuf> {
    let roots = [dirs::config_dir(), dirs::data_dir(), Some("/etc".into())].into_iter().flatten();
    let roots = roots
        .chain(paths_in("XDG_CONFIG_DIRS", "/etc/xdg"))
        .chain(paths_in("XDG_DATA_DIRS", "/usr/local/share:/usr/share"));
    let standard = roots.flat_map(|root| ["vulkan/icd.d", "vulkan/implicit_layer.d"].map(|it| root.join(it)));
    let named = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"].map(|name| paths_in(name, ""));
    standard.chain(named.into_iter().flatten()).flat_map(contents)
}

fn paths_in(variable: &str, default: &str) -> Vec<PathBuf> {
    split_paths(&var_os(variable).filter(|value| !value.is_empty()).unwrap_or(default.into())).collect()
}

/// A folder's entries in order, or else the path itself.
fn contents(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path] };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
