use std::fmt::Display;
use std::path::Path;

use ndarray::{ArrayD, ArrayView, Dimension};
use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::{Outlet, TensorElementType, TensorRef};

use super::locate;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Model<'a> {
    File(&'a Path),
    /// A file in the data folder.
    Installed(&'static str),
    BuiltIn {
        name: &'static str,
        bytes: &'static [u8],
    },
}

/// A float tensor that a model must have.
pub struct TensorSpec {
    pub name: &'static str,
    /// [`Self::ANY`] leaves a size to the model.
    pub shape: &'static [i64],
}

impl TensorSpec {
    pub const ANY: i64 = -1;

    fn fits(&self, shape: &[i64]) -> bool {
        shape.len() == self.shape.len()
            && shape.iter().zip(self.shape).all(|(&a, &b)| a == b || a == Self::ANY || b == Self::ANY)
    }

    fn matches(&self, outlet: &Outlet) -> bool {
        outlet.name() == self.name
            && outlet.dtype().tensor_type() == Some(TensorElementType::Float32)
            && outlet.dtype().tensor_shape().is_some_and(|shape| self.fits(shape))
    }
}

/// A model with one input, whose tensors have been checked.
pub struct Network {
    name: String,
    session: Session,
    outputs: &'static [TensorSpec],
}

impl Network {
    pub fn load(model: Model, input: &TensorSpec, outputs: &'static [TensorSpec]) -> Result<Self> {
        let path = match model {
            Model::File(path) => path.to_owned(),
            Model::Installed(name) => locate::installed_model(name)?,
            Model::BuiltIn { name, .. } => name.into(),
        };
        let name = path.display().to_string();
        let unusable = |cause: &dyn Display| Error::Model { name: name.clone(), cause: cause.to_string() };
        let session = open(locate::runtime()?, model, &path).map_err(|error| unusable(&error))?;
        let network = Self { name, session, outputs };
        network.check(input)?;
        Ok(network)
    }

    fn check(&self, input: &TensorSpec) -> Result<()> {
        let (inputs, outputs) = (self.session.inputs(), self.session.outputs());
        if matches!(inputs, [only] if input.matches(only))
            && self.outputs.iter().all(|spec| outputs.iter().any(|outlet| spec.matches(outlet)))
        {
            return Ok(());
        }
        let wanted = |specs: &[TensorSpec]| {
            specs
                .iter()
                .map(|spec| describe(spec.name, &TensorElementType::Float32, spec.shape))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let found = |outlets: &[Outlet]| {
            let describe =
                |outlet: &Outlet| match (outlet.dtype().tensor_type(), outlet.dtype().tensor_shape()) {
                    (Some(element), Some(shape)) => describe(outlet.name(), &element, shape),
                    _ => format!("{} (not a tensor)", outlet.name()),
                };
            outlets.iter().map(describe).collect::<Vec<_>>().join(", ")
        };
        let (input, output) = (wanted(std::slice::from_ref(input)), wanted(self.outputs));
        Err(self.unusable(format!(
            "expected {input} -> {output}, but found {} -> {}",
            found(inputs),
            found(outputs)
        )))
    }

    pub fn unusable(&self, cause: String) -> Error {
        Error::Model { name: self.name.clone(), cause }
    }

    /// The outputs, in the order and of the shapes that they were asked for.
    pub fn run<const OUTPUTS: usize>(
        &mut self,
        input: ArrayView<f32, impl Dimension + 'static>,
    ) -> Result<[ArrayD<f32>; OUTPUTS]> {
        let failed = |cause: String| Error::Inference { name: self.name.clone(), cause };
        let input = TensorRef::from_array_view(input).map_err(|error| failed(error.to_string()))?;
        let results = self.session.run(ort::inputs![input]).map_err(|error| failed(error.to_string()))?;
        let mut outputs = std::array::from_fn(|_| ArrayD::zeros(vec![]));
        for (output, spec) in outputs.iter_mut().zip(self.outputs) {
            let result =
                results[spec.name].try_extract_array::<f32>().map_err(|error| failed(error.to_string()))?;
            let shape: Vec<_> = result.shape().iter().map(|&size| size as i64).collect();
            if result.is_empty() || !spec.fits(&shape) {
                return Err(failed(format!(
                    "it gave {}",
                    describe(spec.name, &TensorElementType::Float32, &shape)
                )));
            }
            *output = result.to_owned();
        }
        Ok(outputs)
    }
}

/// One thread: the networks are small, and run beside other work on the caller's own threads.
fn open(runtime: &Environment, model: Model, path: &Path) -> ort::Result<Session> {
    let mut builder = Session::builder(runtime)?
        .with_intra_threads(1)?
        .with_intra_op_spinning(false)?
        .with_log_level(LogLevel::Fatal)?;
    match model {
        Model::BuiltIn { bytes, .. } => builder.commit_from_memory(bytes),
        _ => builder.commit_from_file(path),
    }
}

fn describe(name: &str, element: &TensorElementType, shape: &[i64]) -> String {
    let sizes: Vec<_> =
        shape.iter().map(|&size| if size < 0 { "?".into() } else { size.to_string() }).collect();
    format!("{name} {element}[{}]", sizes.join("x"))
}
