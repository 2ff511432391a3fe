use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::binding::Binding;
use super::session::{Request, Shared};
use super::{Engine, Model, Provider, Signature, Size};
use crate::{Error, Result, Workers};

/// What the sizes that a model leaves open are until an input is reshaped.
const FIRST_SIDE: usize = 64;

/// A model whose tensors have been checked, with inputs and outputs of its own. They are numbered as in
/// the signature, and the inputs start at zero.
pub struct Network {
    binding: Binding,
    shared: Shared,
    request: Request,
    signature: &'static Signature,
}

impl Network {
    pub fn load(engine: &Engine, model: Model, signature: &'static Signature) -> Result<Self> {
        let request = Request::new(engine, model, signature.size)?;
        let shared = request.share(signature)?;
        let mut binding =
            Binding::new(&shared, signature, FIRST_SIDE).map_err(|error| request.unusable(error))?;
        let provider = shared.placement.provider;
        if provider != Provider::Cpu {
            // A GPU compiles its programs at the first run, and may find only then that it cannot.
            binding.run(&shared).map_err(|error| Error::Provider { provider, cause: error.to_string() })?;
        }
        engine.record(&shared.placement);
        Ok(Self { binding, shared, request, signature })
    }

    pub fn unusable(&self, cause: String) -> Error {
        self.request.unusable(cause)
    }

    fn failed(&self, error: &ort::Error) -> Error {
        Error::Inference { name: self.shared.placement.network.clone(), cause: error.to_string() }
    }

    /// The width and height of an input image, if the model fixes them.
    pub fn fixed_size(&self, input: usize) -> Option<[usize; 2]> {
        match self.signature.inputs[input].find(self.shared.session.read().unwrap().inputs()) {
            Some(&[.., height @ 1..=i64::MAX, width @ 1..=i64::MAX]) => {
                Some([width as usize, height as usize])
            }
            _ => None,
        }
    }

    pub fn reshape(&mut self, input: usize, shape: &[usize]) -> Result<()> {
        self.binding.reshape(input, shape).map_err(|error| self.failed(&error))
    }

    /// An input to write to. It keeps its values from run to run.
    pub fn input<D: Dimension>(&mut self, index: usize) -> ArrayViewMut<'_, f32, D> {
        let input = &mut self.binding.inputs[index];
        input.changed = true;
        input.tensor.extract_array_mut().into_dimensionality().expect("as many axes as its spec")
    }

    /// An output of the last run, which must have succeeded.
    pub fn output<D: Dimension>(&self, index: usize) -> ArrayView<'_, f32, D> {
        self.binding.outputs[index].extract_array().into_dimensionality().expect("as many axes as its spec")
    }

    /// Only a large network on the CPU uses more than the calling thread.
    pub fn run(&mut self, workers: Workers) -> Result<()> {
        if self.signature.size == Size::Large
            && self.shared.placement.provider == Provider::Cpu
            && std::mem::replace(&mut self.request.threads, workers.threads()) != workers.threads()
            && self.request.is_current()
            && let Ok(shared) = self.request.share(self.signature)
        {
            self.binding.unbind();
            self.shared = shared;
        }
        self.binding.run(&self.shared).map_err(|error| self.failed(&error))
    }
}
