//! Finds a model's ONNX files, and runs them. The tensors have the names that Qualcomm's export gives them.

use std::array::from_fn;
use std::path::{Path, PathBuf};

use glam::{Affine2, Mat2, vec2};
use ndarray::{ArrayView3, ArrayViewMut3, Axis, Ix3, Ix4};

use super::keypoints::{KEYPOINTS, Keypoints};
use crate::inference::{Model, Network, Signature, Size, TensorSpec};
use crate::{Engine, Error, Result};

pub const SIDE: usize = 256;

const PICTURE: &[i64] = &[1, 3, SIDE as i64, SIDE as i64];
const MAPS: &[i64] = &[1, TensorSpec::ANY, TensorSpec::ANY, TensorSpec::ANY];
const PLACES: &[i64] = &[1, KEYPOINTS as i64, 2];
const JACOBIANS: &[i64] = &[1, KEYPOINTS as i64, 2, 2];

const fn tensor(name: &'static str, shape: &'static [i64]) -> TensorSpec {
    TensorSpec { name, shape }
}

const GENERATOR_INPUTS: &[TensorSpec] = &[
    tensor("image", PICTURE),
    tensor("source_keypoint_values", PLACES),
    tensor("source_keypoint_jacobians", JACOBIANS),
    tensor("kp_norm_values", PLACES),
    tensor("kp_norm_jacobians", JACOBIANS),
    tensor("features", MAPS),
    tensor("thumbnail", MAPS),
];
/// Where the source's keypoints, the driving ones and the encoder's outputs start among those.
const SOURCE: usize = 1;
const DRIVING: usize = 3;
const ENCODING: usize = 5;

static DETECTOR: Signature = Signature {
    inputs: &[tensor("image", PICTURE)],
    outputs: &[tensor("keypoints", PLACES), tensor("jacobian", JACOBIANS)],
    size: Size::Large,
};
/// It runs once, so a GPU would take longer to get ready than it saved.
static ENCODER: Signature =
    Signature { outputs: GENERATOR_INPUTS.split_at(ENCODING).1, size: Size::Small, ..DETECTOR };
static GENERATOR: Signature =
    Signature { inputs: GENERATOR_INPUTS, outputs: &[tensor("output_image", PICTURE)], size: Size::Large };
static SELF_ENCODING_GENERATOR: Signature =
    Signature { inputs: GENERATOR_INPUTS.split_at(ENCODING).0, ..GENERATOR };

/// The ONNX file in `folder` whose name holds `role`, if there is one.
fn find(folder: &Path, role: &str) -> Result<Option<PathBuf>> {
    let entries = folder.read_dir().map_err(|error| unsuitable(folder, &error.to_string()))?;
    let mut paths = entries.flatten().map(|entry| entry.path()).filter(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains(role) && name.ends_with(".onnx") && !name.starts_with('.')
    });
    match [paths.next(), paths.next()] {
        [path, None] => Ok(path),
        _ => Err(unsuitable(folder, &format!("it holds more than one *{role}*.onnx"))),
    }
}

fn unsuitable(folder: &Path, cause: &str) -> Error {
    Error::Setting(format!(
        "model-file={}: {cause}. Set it to a folder that holds one model, as `./dev convert-fomm` writes, or \
         leave it unset for the default",
        folder.display()
    ))
}

pub struct Networks {
    pub(super) folder: Option<PathBuf>,
    pub(super) detector: Detector,
    pub(super) generator: Generator,
}

impl Networks {
    /// With no `folder`, the installed model.
    pub fn load(engine: &Engine, folder: Option<&Path>) -> Result<Self> {
        let from = |detector: Model, encoder: Option<Model>, generator: Model| {
            let detector = Detector(Network::load(engine, detector, &DETECTOR)?);
            let encoder = encoder.map(|model| Network::load(engine, model, &ENCODER)).transpose()?;
            let signature = if encoder.is_some() { &GENERATOR } else { &SELF_ENCODING_GENERATOR };
            let generator = Generator { network: Network::load(engine, generator, signature)?, encoder };
            Ok(Self { folder: folder.map(Path::to_owned), detector, generator })
        };
        let Some(folder) = folder else {
            let [detector, encoder, generator] =
                ["fomm-detector.onnx", "fomm-encoder.onnx", "fomm-generator.onnx"].map(Model::Installed);
            return from(detector, Some(encoder), generator);
        };
        let needed = |role| {
            find(folder, role)?.ok_or_else(|| unsuitable(folder, &format!("it holds no *{role}*.onnx")))
        };
        let (detector, encoder, generator) =
            (needed("detector")?, find(folder, "encoder")?, needed("generator")?);
        from(Model::File(&detector), encoder.as_deref().map(Model::File), Model::File(&generator))
    }
}

fn image_of(network: &mut Network) -> ArrayViewMut3<'_, f32> {
    network.input::<Ix4>(0).index_axis_move(Axis(0), 0)
}

pub struct Detector(Network);

impl Detector {
    pub fn image(&mut self) -> ArrayViewMut3<'_, f32> {
        image_of(&mut self.0)
    }

    pub fn detect(&mut self) -> Result<Keypoints> {
        self.0.run()?;
        let (places, jacobians) = (self.0.output::<Ix3>(0), self.0.output::<Ix4>(1));
        if !places.iter().chain(&jacobians).all(|value| value.abs() < 1e4) {
            return Err(self.0.unusable("it gave keypoints that are vast or not numbers".into()));
        }
        let keypoints = Keypoints(from_fn(|index| {
            let columns = from_fn(|column| from_fn(|row| jacobians[[0, index, row, column]]));
            let place = vec2(places[[0, index, 0]], places[[0, index, 1]]);
            Affine2::from_mat2_translation(Mat2::from_cols_array_2d(&columns), place)
        }));
        Ok(keypoints.invertible())
    }
}

pub struct Generator {
    network: Network,
    /// Until it has encoded the source. Without one, the generator encodes the source for each frame.
    encoder: Option<Network>,
}

impl Generator {
    pub fn set_source(&mut self, image: ArrayView3<f32>, keypoints: &Keypoints) -> Result<()> {
        image_of(&mut self.network).assign(&image);
        self.set_keypoints(SOURCE, keypoints);
        let Some(mut encoder) = self.encoder.take() else { return Ok(()) };
        image_of(&mut encoder).assign(&image);
        encoder.run()?;
        for (output, input) in (ENCODING..GENERATOR_INPUTS.len()).enumerate() {
            let (maps, mut target) = (encoder.output::<Ix4>(output), self.network.input::<Ix4>(input));
            if maps.shape() != target.shape() {
                return Err(encoder.unusable(format!(
                    "its {} are {:?}, but the generator takes {:?}",
                    GENERATOR_INPUTS[input].name,
                    maps.shape(),
                    target.shape()
                )));
            }
            target.assign(&maps);
        }
        Ok(())
    }

    /// `[channel, row, column]`, as RGB in 0..1.
    pub fn draw(&mut self, keypoints: &Keypoints) -> Result<ArrayView3<'_, f32>> {
        self.set_keypoints(DRIVING, keypoints);
        self.network.run()?;
        let picture = self.network.output::<Ix4>(0).index_axis_move(Axis(0), 0);
        if !picture.sum().is_finite() {
            return Err(self.network.unusable("it gave a picture that is not numbers".into()));
        }
        Ok(picture)
    }

    fn set_keypoints(&mut self, first_input: usize, Keypoints(keypoints): &Keypoints) {
        for ((_, index, axis), value) in self.network.input::<Ix3>(first_input).indexed_iter_mut() {
            *value = keypoints[index].translation[axis];
        }
        for ((_, index, row, column), value) in self.network.input::<Ix4>(first_input + 1).indexed_iter_mut()
        {
            *value = keypoints[index].matrix2.col(column)[row];
        }
    }
}
