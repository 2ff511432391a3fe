//! One stream's tensors for a session. They are made and bound once, and again only for a new shape.

use std::sync::Mutex;

use ort::AsPointer;
use ort::memory::Allocator;
use ort::session::{IoBinding, RunOptions};
use ort::value::{Tensor, TensorElementType};

use super::provider::{OnDevice, Provider};
use super::session::Session;
use super::spec::{Signature, describe};

pub struct Input {
    pub tensor: Tensor<f32>,
    /// Whether it must be bound again. Binding copies an input to a GPU, so an unchanged one stays there.
    pub changed: bool,
}

pub struct Binding {
    signature: &'static Signature,
    pub inputs: Vec<Input>,
    /// The results. There are none until a run has shown their shapes.
    pub outputs: Vec<Tensor<f32>>,
    /// The bound tensors. The mutex is never locked: it lets threads share a network that they only copy.
    io: Option<OnDevice<Mutex<IoBinding>>>,
}

impl Input {
    fn zeros(shape: &[usize]) -> ort::Result<Self> {
        let mut tensor = Tensor::new(&Allocator::default(), shape.to_vec())?;
        tensor.extract_tensor_mut().1.fill(0.0);
        Ok(Self { tensor, changed: true })
    }
}

impl Binding {
    /// Inputs of zeros. `side` stands for each size that the model leaves open.
    pub fn new(session: &Session, signature: &'static Signature, side: usize) -> ort::Result<Self> {
        let shapes = signature.input_shapes(&session.inner.read().unwrap(), side);
        let inputs = shapes.iter().map(|shape| Input::zeros(shape)).collect::<ort::Result<_>>()?;
        Ok(Self { signature, inputs, outputs: Vec::new(), io: None })
    }

    pub fn shapes(&self) -> Vec<Vec<usize>> {
        self.inputs.iter().map(|input| input.tensor.extract_array().shape().to_vec()).collect()
    }

    pub fn is_bound(&self) -> bool {
        self.io.is_some()
    }

    pub fn reshape(&mut self, index: usize, shape: &[usize]) -> ort::Result<()> {
        if self.inputs[index].tensor.extract_array().shape() != shape {
            self.unbind();
            self.inputs[index] = Input::zeros(shape)?;
        }
        Ok(())
    }

    pub fn unbind(&mut self) {
        self.io = None;
        self.outputs.clear();
        self.inputs.iter_mut().for_each(|input| input.changed = true);
    }

    pub fn run(&mut self, session: &Session) -> ort::Result<()> {
        let provider = session.placement.provider;
        let _device = provider.lock();
        let Some(io) = &mut self.io else {
            self.io = Some(OnDevice::new(provider, self.run_first(session)?.into()));
            return Ok(());
        };
        let io = io.get_mut().unwrap();
        for (input, spec) in
            self.inputs.iter_mut().zip(self.signature.inputs).filter(|(input, _)| input.changed)
        {
            io.bind_input(spec.name, &input.tensor)?;
            input.changed = false;
        }
        let (reader, writer);
        let session = if provider == Provider::Cpu {
            reader = session.inner.read().unwrap();
            &*reader
        } else {
            writer = session.inner.write().unwrap();
            &*writer
        };
        // SAFETY: the session made the binding, and both are alive. `ort` wants a session to itself, for the
        // sake of GPU providers, which have it so. On the CPU, ONNX Runtime allows runs at the same time.
        unsafe {
            let status = (ort::api().RunWithBinding)(session.ptr().cast_mut(), std::ptr::null(), io.ptr());
            ort::Error::result_from_status(status)
        }
    }

    fn run_first(&mut self, session: &Session) -> ort::Result<IoBinding> {
        let provider = session.placement.provider;
        let mut session = session.inner.write().unwrap();
        let (mut io, mut options) = (session.create_binding()?, RunOptions::new()?);
        if provider == Provider::Cpu {
            // A session would keep the memory of every shape that it has seen.
            options.set("memory.enable_memory_arena_shrinkage", "cpu:0")?;
        }
        let inputs =
            self.signature.inputs.iter().zip(&self.inputs).map(|(spec, input)| (spec.name, &input.tensor));
        let results = session.run_with_options(inputs.collect::<Vec<_>>(), &options)?;
        self.outputs.clear();
        for spec in self.signature.outputs {
            let (shape, values) = results[spec.name].try_extract_tensor::<f32>()?;
            if values.is_empty() || !spec.fits(shape) {
                return Err(ort::Error::new(format!(
                    "it gave {}",
                    describe(spec.name, TensorElementType::Float32, shape)
                )));
            }
            let mut output = Tensor::<f32>::new(&Allocator::default(), shape.clone())?;
            output.extract_tensor_mut().1.copy_from_slice(values);
            io.bind_output(spec.name, &mut output)?;
            self.outputs.push(output);
        }
        Ok(io)
    }
}
