//! Every model that is shipped, on WebGPU beside the CPU. A software driver stands in for the GPU.

use std::path::{Path, PathBuf};

use glam::vec2;
use gridfx_scenes::{colour, hash, picture};
use ndarray::{ArrayD, IxDyn};
use ort::session::Session;
use ort::value::Outlet;

use super::locate::Runtime;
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
                // A Jacobian must have an inverse.
                [1, _, 2, 2] if at[2] == at[3] => 1.0 + small,
                _ => small,
            };
        }
    }
    network.run(Workers::default()).unwrap();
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
