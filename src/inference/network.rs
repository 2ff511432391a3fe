use std::fmt::Display;
use std::path::{Path, PathBuf};

use ndarray::{ArrayD, ArrayView, Dimension};
use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::{Outlet, TensorElementType, TensorRef};

use super::locate;
use crate::{Error, Result, Workers};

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

/// A model with one input, whose tensors have been checked. It runs on the calling thread alone,
/// unless it is [prepared](Self::prepare) for more.
pub struct Network {
    name: String,
    /// Where to load it from again, unless it is built in.
    file: Option<PathBuf>,
    session: Session,
    threads: usize,
    input_shape: Option<Vec<usize>>,
    input: &'static TensorSpec,
    outputs: &'static [TensorSpec],
}

impl Network {
    pub fn load(model: Model, input: &'static TensorSpec, outputs: &'static [TensorSpec]) -> Result<Self> {
        let path = match model {
            Model::File(path) => path.to_owned(),
            Model::Installed(name) => locate::installed_model(name)?,
            Model::BuiltIn { name, .. } => name.into(),
        };
        let name = path.display().to_string();
        let unusable = |cause: &dyn Display| Error::Model { name: name.clone(), cause: cause.to_string() };
        let session = open(locate::runtime()?, model, &path, 1).map_err(|error| unusable(&error))?;
        let file = Some(path).filter(|_| !matches!(model, Model::BuiltIn { .. }));
        let network = Self { name, file, session, threads: 1, input_shape: None, input, outputs };
        network.check()?;
        Ok(network)
    }

    fn check(&self) -> Result<()> {
        let input = self.input;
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

    /// The width and height of the input image, if the model fixes them.
    pub fn fixed_input_size(&self) -> Option<[usize; 2]> {
        match self.session.inputs()[0].dtype().tensor_shape().map(|shape| &shape[..]) {
            Some(&[.., height @ 1..=i64::MAX, width @ 1..=i64::MAX]) => {
                Some([width as usize, height as usize])
            }
            _ => None,
        }
    }

    /// For a large network: runs it on the workers' number of threads, and starts it afresh for a new
    /// input shape, since a session keeps the memory of each that it has seen.
    pub fn prepare(&mut self, input_shape: &[usize], workers: Workers) -> Result<()> {
        let reshaped = self.input_shape.replace(input_shape.to_vec()).is_some_and(|old| old != input_shape);
        let rethreaded = std::mem::replace(&mut self.threads, workers.threads()) != workers.threads();
        // If the file has gone or changed, the session that there is still works.
        if let Some(file) = self.file.as_ref().filter(|_| reshaped || rethreaded)
            && let Ok(session) = open(locate::runtime()?, Model::File(file), file, self.threads)
        {
            let old = std::mem::replace(&mut self.session, session);
            if self.check().is_err() {
                self.session = old;
            }
        }
        Ok(())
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

fn open(runtime: &Environment, model: Model, path: &Path, threads: usize) -> ort::Result<Session> {
    let mut builder = Session::builder(runtime)?
        .with_intra_threads(threads)?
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
