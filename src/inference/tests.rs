//! Networks on the CPU and on WebGPU. A software driver stands in for the GPU.

use std::path::{Path, PathBuf};

use glam::vec2;
use gridfx_scenes::{colour, hash, picture};
use ndarray::{ArrayD, IxDyn};
use ort::session::Session;
use ort::value::Outlet;

use super::runtime::Runtime;
use super::{Engine, Model, Network, Provider, Signature, Size, TensorSpec};
use crate::Workers;

fn shipped_models() -> Vec<PathBuf> {
    let installed = std::fs::read_dir(std::env::var("GRIDFX_DATA_DIR").unwrap()).unwrap();
    let mut paths: Vec<_> = installed.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "onnx"));
    paths.push(Path::new(env!("CARGO_MANIFEST_DIR")).join("models/enhance/enhance.onnx"));
    paths
}

fn own_signature(path: &Path) -> &'static Signature {
    let session =
        Session::builder(&Runtime::get().unwrap().environment).unwrap().commit_from_file(path).unwrap();
    let spec = |outlet: &Outlet| TensorSpec {
        name: outlet.name().to_owned().leak(),
        shape: outlet.dtype().tensor_shape().unwrap().to_vec().leak(),
    };
    let [inputs, outputs] =
        [session.inputs(), session.outputs()].map(|all| all.iter().map(spec).collect::<Vec<_>>().leak());
    Box::leak(Box::new(Signature { inputs, outputs, size: Size::Large }))
}

/// The outputs for a face in each input that is a picture, and for small numbers in the others.
fn outputs(path: &Path, provider: Provider) -> Vec<ArrayD<f32>> {
    let (signature, engine) = (own_signature(path), Engine::new(provider, 0, Workers::default()));
    let mut network = Network::load(&engine, Model::File(path), signature).unwrap();
    let placement = &engine.placements()[0];
    assert_eq!((placement.provider, placement.partial), (provider, false), "{}", path.display());
    let photo = picture("astronaut.png");
    // A model that takes a lens wants a face at the side of a wide view, and the others a close-up.
    let wide = signature.inputs.iter().any(|spec| spec.name == "lens");
    let (corner, size) = if wide { (vec2(0.3, 0.0), 0.7) } else { (vec2(0.27, 0.07), 0.34) };
    for index in 0..signature.inputs.len() {
        let mut input = network.input::<IxDyn>(index);
        let shape = input.shape().to_vec();
        for (count, (at, value)) in input.indexed_iter_mut().enumerate() {
            let small = 0.2 * (hash(index as u32, count as i32, 0) - 0.5);
            *value = match shape[..] {
                [1, 3, rows, columns] => {
                    let place = vec2(at[3] as f32 / columns as f32, at[2] as f32 / rows as f32);
                    colour(&photo, corner + place * size)[at[1]]
                }
                [1, 2] => 1.2,
                // Mattes and shares are never negative.
                [1] | [1, 1, _, _] => 0.5 + small,
                // A Jacobian must have an inverse.
                [1, _, 2, 2] if at[2] == at[3] => 1.0 + small,
                _ => small,
            };
        }
    }
    network.run().unwrap();
    (0..signature.outputs.len()).map(|index| network.output::<IxDyn>(index).to_owned()).collect()
}

#[test]
fn webgpu_runs_all_of_each_model_and_agrees_with_the_cpu() {
    let models = shipped_models();
    assert!(models.len() >= 6);
    for path in models {
        for (gpu, cpu) in outputs(&path, Provider::WebGpu).iter().zip(outputs(&path, Provider::Cpu)) {
            let errors = (gpu - &cpu).abs();
            println!("{}: {:e}", path.display(), errors.fold(0.0, |most, &error| error.max(most)));
            assert!(errors.iter().all(|&error| error <= 1e-3), "{}", path.display());
            assert!(cpu.iter().any(|value| value.abs() > 0.01), "{} shows nothing", path.display());
        }
    }
}

fn edge_model(quality: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("models/edges/edges-{quality}.onnx"))
}

fn load(path: &Path, provider: Provider) -> crate::Result<Network> {
    let engine = Engine::new(provider, 0, Workers::new(2));
    Network::load(&engine, Model::File(path), own_signature(&edge_model("fast")))
}

/// The output for an input of noise.
fn infer(network: &mut Network, seed: u32) -> ArrayD<f32> {
    network.input::<IxDyn>(0).iter_mut().zip(0..).for_each(|(value, at)| *value = hash(seed, at, 0));
    network.run().unwrap();
    network.output::<IxDyn>(0).to_owned()
}

#[test]
fn warming_up_runs_a_gpu_at_the_new_shape() {
    let mut network = load(&edge_model("fast"), Provider::WebGpu).unwrap();
    network.reshape(0, &[1, 3, 32, 48]).unwrap();
    network.warm_up().unwrap();
    assert_eq!(network.output::<IxDyn>(0).shape(), [1, 1, 32, 48]);
}

#[test]
fn a_replaced_file_is_loaded_again_even_with_the_same_size_and_time() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.onnx");
    let write = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        std::fs::File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    let mut bytes = std::fs::read(edge_model("fast")).unwrap();
    write(&bytes);
    let mut old = load(&path, Provider::Cpu).unwrap();
    let expected = infer(&mut old, 1);
    // The middle of the file is weights.
    let middle = bytes.len() / 2;
    bytes[middle..middle + 64].fill(0);
    write(&bytes);
    assert!(infer(&mut load(&path, Provider::Cpu).unwrap(), 1) != expected);
    assert!(infer(&mut old, 1) == expected);
}

#[test]
fn a_slow_file_does_not_stall_other_webgpu_streams() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("slow.onnx");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut live = load(&edge_model("fast"), Provider::WebGpu).unwrap();
    std::thread::scope(|scope| {
        let loading = scope.spawn(|| load(&pipe, Provider::WebGpu));
        // This returns once the loader has opened the pipe, and is waiting for its bytes.
        let mut writer = std::fs::File::create(&pipe).unwrap();
        let (sender, frames) = std::sync::mpsc::channel();
        scope.spawn(move || sender.send(infer(&mut live, 1)));
        let frame = frames.recv_timeout(std::time::Duration::from_secs(120));
        std::io::Write::write_all(&mut writer, &std::fs::read(edge_model("fast")).unwrap()).unwrap();
        drop(writer);
        assert_eq!(frame.unwrap(), infer(&mut loading.join().unwrap().unwrap(), 1));
    });
}

#[test]
fn only_webgpu_takes_turns() {
    for provider in [Provider::Cpu, Provider::Cuda, Provider::TensorRt] {
        assert!(provider.lock().is_none(), "{provider}");
    }
}
