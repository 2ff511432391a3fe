//! A model as one stream uses it.

use std::sync::Arc;

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::binding::Binding;
use super::engine::Engine;
use super::model::Model;
use super::provider::Provider;
use super::request::Request;
use super::session::Session;
use super::spec::Signature;
use crate::{Error, Result};

/// The length of each side that a model leaves open, until its input is reshaped.
const FIRST_SIDE: usize = 64;

/// A model whose tensors have been checked, with inputs and outputs of its own. They are numbered as in
/// the signature, and the inputs start at zero.
pub struct Network {
    binding: Binding,
    session: Arc<Session>,
    request: Request,
    signature: &'static Signature,
}

impl Network {
    pub fn load(engine: &Engine, model: Model, signature: &'static Signature) -> Result<Self> {
        Self::load_one_of(engine, model, &[signature])
    }

    /// The model may have any of `signatures`, which are of one size and differ in their numbers of inputs.
    pub fn load_one_of(engine: &Engine, model: Model, signatures: &[&'static Signature]) -> Result<Self> {
        let request = Request::new(engine, model, signatures[0].size)?;
        let (session, signature) = request.session(signatures)?;
        let binding = Binding::new(&session, signature, FIRST_SIDE)
            .map_err(|error| request.options.source.unusable(error))?;
        let mut network = Self { binding, session, request, signature };
        // TensorRT would take minutes over an engine for a shape that no frame has.
        if !network.needs_engine_per_shape() {
            network.warm_up()?;
        }
        engine.record(&network.session.placement);
        Ok(network)
    }

    /// Readies a GPU for the inputs' present shapes, so that the first frame does not wait for it. A GPU
    /// compiles its programs at the first run, and may find only then that it cannot. The CPU needs nothing.
    pub fn warm_up(&mut self) -> Result<()> {
        let provider = self.session.placement.provider;
        if provider == Provider::Cpu || self.binding.is_bound() {
            return Ok(());
        }
        self.renew_session()?;
        self.binding
            .run(&self.session)
            .map_err(|error| Error::Provider { provider, cause: error.to_string() })
    }

    /// Whether each new shape costs an engine, which can take minutes to build.
    pub fn needs_engine_per_shape(&self) -> bool {
        self.session.placement.provider == Provider::TensorRt
            && !self.signature.has_fixed_shapes(&self.session.inner.read().unwrap())
    }

    /// Takes another session if this one is a parent process's, or has an engine for other shapes. Building
    /// a second engine in it would stall the streams that use the first.
    fn renew_session(&mut self) -> Result<()> {
        let mut request = None;
        if self.session.inner.is_inherited() {
            request = Some(self.request.clone());
        } else if !self.binding.is_bound() && self.needs_engine_per_shape() {
            request.insert(self.request.clone()).options.shapes = self.binding.shapes();
        }
        if let Some(request) = request {
            self.binding.unbind();
            self.session = request.session(&[self.signature])?.0;
            self.request = request;
        }
        Ok(())
    }

    pub fn input_count(&self) -> usize {
        self.signature.inputs.len()
    }

    pub fn unusable(&self, cause: String) -> Error {
        self.request.options.source.unusable(cause)
    }

    fn failed(&self, error: &ort::Error) -> Error {
        Error::Inference { name: self.session.placement.network.clone(), cause: error.to_string() }
    }

    /// The width and height of an input image, if the model fixes them.
    pub fn fixed_size(&self, input: usize) -> Option<[usize; 2]> {
        match self.signature.inputs[input].find(self.session.inner.read().unwrap().inputs()) {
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

    /// Runs the network. A large one on the CPU uses the threads that it was loaded with, and any other only
    /// the caller's.
    pub fn run(&mut self) -> Result<()> {
        self.renew_session()?;
        self.binding.run(&self.session).map_err(|error| self.failed(&error))
    }
}
