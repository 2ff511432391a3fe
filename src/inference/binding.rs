//! One stream's tensors for a session. They are made and bound once, and again only for a new shape.

use ort::AsPointer;
use ort::memory::Allocator;
use ort::session::{IoBinding, RunOptions};
use ort::value::{Tensor, TensorElementType};

use super::provider::OnDevice;
use super::session::Loaded;
use super::spec::describe;
use super::{Provider, Signature};

pub struct Input {
    pub tensor: Tensor<f32>,
    /// Binding is what copies an input to a GPU, so one that has not changed stays there.
    pub changed: bool,
}

pub struct Binding {
    signature: &'static Signature,
    pub inputs: Vec<Input>,
    /// Empty until a run has shown their shapes.
    pub outputs: Vec<Tensor<f32>>,
    io: Option<OnDevice<IoBinding>>,
}

impl Input {
    fn zeros(shape: &[usize]) -> ort::Result<Self> {
        let mut tensor = Tensor::new(&Allocator::default(), shape.to_vec())?;
        tensor.extract_tensor_mut().1.fill(0.0);
        Ok(Self { tensor, changed: true })
    }
}

impl Binding {
    /// `side` stands for each size that the model leaves open.
    pub fn new(loaded: &Loaded, signature: &'static Signature, side: usize) -> ort::Result<Self> {
        let shapes = signature.input_shapes(&loaded.session.read().unwrap(), side);
        let inputs = shapes.iter().map(|shape| Input::zeros(shape)).collect::<ort::Result<_>>()?;
        Ok(Self { signature, inputs, outputs: Vec::new(), io: None })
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

    pub fn run(&mut self, loaded: &Loaded) -> ort::Result<()> {
        let provider = loaded.placement.provider;
        let _device = provider.lock();
        let Some(io) = &mut self.io else {
            self.io = Some(OnDevice::new(provider, self.run_first(loaded)?));
            return Ok(());
        };
        for (input, spec) in
            self.inputs.iter_mut().zip(self.signature.inputs).filter(|(input, _)| input.changed)
        {
            io.bind_input(spec.name, &input.tensor)?;
            input.changed = false;
        }
        let session = loaded.session.read().unwrap();
        // SAFETY: the session made the binding, and both are alive. `ort` wants a session to itself, for the
        // sake of GPU providers, whose lock is held. On the CPU, ONNX Runtime allows runs at the same time.
        unsafe {
            let status = (ort::api().RunWithBinding)(session.ptr().cast_mut(), std::ptr::null(), io.ptr());
            ort::Error::result_from_status(status)
        }
    }

    fn run_first(&mut self, loaded: &Loaded) -> ort::Result<IoBinding> {
        let mut session = loaded.session.write().unwrap();
        let (mut io, mut options) = (session.create_binding()?, RunOptions::new()?);
        if loaded.placement.provider == Provider::Cpu {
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
