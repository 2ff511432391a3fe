//! The choice of a session for a model. Streams that ask for the same one share it.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;

use super::binding::Binding;
use super::engine::Engine;
use super::model::{Model, Source};
use super::probe;
use super::provider::Provider;
use super::runtime::Runtime;
use super::session::{Options, Session};
use super::spec::{Signature, Size};
use crate::per_process::{Owner, PerProcess};
use crate::{Error, Result};

/// The length of each side that a model leaves open, when providers are timed.
const TIMED_SIDE: usize = 512;

/// The process that first opened a GPU. A driver's state does not survive a fork.
static GPU_OWNER: OnceCell<Owner> = OnceCell::new();

/// A model, and where it is asked to run.
#[derive(Clone, PartialEq)]
pub struct Request {
    pub options: Options,
    provider: Provider,
}

/// A request's session, while any network has it. It is locked during a load.
type Slot = Arc<Mutex<Weak<Session>>>;

impl Request {
    pub fn new(engine: &Engine, model: Model, size: Size) -> Result<Self> {
        let threads = if size == Size::Large { engine.workers().threads() } else { 1 };
        let source = Source::find(model)?;
        let options = Options { source, device_id: engine.device_id, threads, shapes: Vec::new() };
        Ok(Self { options, provider: engine.provider })
    }

    /// The session that is in use for this request, or else a new one, and which of `signatures` it has. They
    /// differ in their numbers of inputs.
    pub fn session(&self, signatures: &[&'static Signature]) -> Result<(Arc<Session>, &'static Signature)> {
        // A slow file holds up only those who want it.
        let slot = self.slot();
        let mut slot = slot.lock().unwrap();
        let session =
            slot.upgrade().map_or_else(|| self.load(Runtime::get()?, signatures[0]).map(Arc::new), Ok)?;
        *slot = Arc::downgrade(&session);
        let inner = session.inner.read().unwrap();
        let signature =
            signatures.iter().find(|it| it.inputs.len() == inner.inputs().len()).unwrap_or(&signatures[0]);
        signature.check(&inner).map_err(|cause| self.options.source.unusable(cause))?;
        Ok((session.clone(), signature))
    }

    fn slot(&self) -> Slot {
        static SLOTS: PerProcess<Mutex<Vec<(Request, Slot)>>> = PerProcess::new();
        let mut slots = SLOTS.get().lock().unwrap();
        slots.retain(|(_, slot)| {
            Arc::strong_count(slot) > 1 || slot.lock().is_ok_and(|session| session.strong_count() > 0)
        });
        let known = slots.iter().find(|(request, _)| request == self).map(|(_, slot)| slot.clone());
        known.unwrap_or_else(|| {
            let slot = Slot::default();
            slots.push((self.clone(), slot.clone()));
            slot
        })
    }

    fn load(&self, runtime: &Runtime, signature: &'static Signature) -> Result<Session> {
        let on_cpu = || {
            Session::open(runtime, &self.options, Provider::Cpu)
                .map_err(|error| self.options.source.unusable(error))
        };
        match self.provider {
            Provider::Auto => Ok(self.fastest(runtime, on_cpu()?, signature)),
            Provider::Cpu => on_cpu(),
            provider => self.open_on_gpu(runtime, provider).or_else(|error| {
                // If the CPU cannot open it either, the model is to blame.
                on_cpu()?;
                Err(Error::Provider { provider, cause: error.to_string() })
            }),
        }
    }

    fn open_on_gpu(&self, runtime: &Runtime, provider: Provider) -> ort::Result<Session> {
        if GPU_OWNER.get().is_some_and(|owner| !owner.is_current()) {
            return Err(ort::Error::new("this process was forked from one that had opened a GPU"));
        }
        runtime.required_library(provider)?;
        let by_name = self.provider != Provider::Auto;
        probe::approve(runtime, provider, self.options.device_id, by_name).map_err(ort::Error::new)?;
        GPU_OWNER.get_or_init(Owner::current);
        Session::open(runtime, &self.options, provider)
    }

    fn fastest(&self, runtime: &Runtime, mut on_cpu: Session, signature: &'static Signature) -> Session {
        if signature.size == Size::Small {
            on_cpu.placement.reason = "it is too small to gain from a GPU".into();
            return on_cpu;
        }
        on_cpu.placement.reason = "no GPU was found".into();
        // TensorRT is not tried unasked: it can take minutes to build an engine.
        for provider in [Provider::Cuda, Provider::WebGpu]
            .into_iter()
            .filter(|&it| probe::may_have_device(it) && runtime.provider_library(it).is_some())
        {
            let race = self
                .open_on_gpu(runtime, provider)
                .and_then(|on_gpu| Ok(([time(&on_gpu, signature)?, time(&on_cpu, signature)?], on_gpu)));
            match race {
                Ok(([gpu, cpu], mut on_gpu)) => {
                    on_cpu.placement.reason = format!("{provider} took {gpu:.1?} and the CPU {cpu:.1?}");
                    if gpu < cpu {
                        on_gpu.placement.reason = on_cpu.placement.reason.clone();
                        return on_gpu;
                    }
                }
                Err(error) => on_cpu.placement.reason = format!("{provider} did not start: {error}"),
            }
        }
        on_cpu
    }
}

/// The time of a session's second run. The first compiles a GPU's programs.
fn time(session: &Session, signature: &'static Signature) -> ort::Result<Duration> {
    signature.check(&session.inner.read().unwrap()).map_err(ort::Error::new)?;
    let mut binding = Binding::new(session, signature, TIMED_SIDE)?;
    binding.run(session)?;
    let start = Instant::now();
    binding.run(session).map(|()| start.elapsed())
}
