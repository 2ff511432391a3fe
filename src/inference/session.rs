//! Loaded models. Streams that ask for the same one share its weights and its threads.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock, Weak};
use std::time::{Duration, Instant, SystemTime};

use once_cell::sync::OnceCell;
use ort::logging::LogLevel;
use ort::session::Session;

use super::binding::Binding;
use super::locate::{self, Runtime};
use super::provider::OnDevice;
use super::{Engine, Placement, Provider, Signature, Size};
use crate::{Error, Result};

/// What the sizes that a model leaves open are taken to be when providers are timed.
const TIMED_SIDE: usize = 512;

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

/// All that a session depends on.
#[derive(Clone, PartialEq)]
pub struct Request {
    path: PathBuf,
    built_in: Option<&'static [u8]>,
    /// Tells a file from the one that it has replaced, and from a namesake in another working directory.
    version: Option<(PathBuf, u64, SystemTime)>,
    provider: Provider,
    device_id: u32,
    pub threads: usize,
}

pub struct Loaded {
    /// Written for a binding's first run, and read for the rest.
    pub session: OnDevice<RwLock<Session>>,
    pub placement: Placement,
}

#[derive(Clone)]
pub struct Shared(Arc<OnceCell<Loaded>>);

impl std::ops::Deref for Shared {
    type Target = Loaded;

    fn deref(&self) -> &Loaded {
        self.0.get().expect("shared once it is loaded")
    }
}

fn version(path: &Path) -> std::io::Result<(PathBuf, u64, SystemTime)> {
    let metadata = path.metadata()?;
    Ok((path.canonicalize()?, metadata.len(), metadata.modified()?))
}

impl Request {
    pub fn new(engine: &Engine, model: Model, size: Size) -> Result<Self> {
        let (path, built_in) = match model {
            Model::File(path) => (path.to_owned(), None),
            Model::Installed(name) => (locate::installed_model(name)?, None),
            Model::BuiltIn { name, bytes } => (name.into(), Some(bytes)),
        };
        Ok(Self {
            version: version(&path).ok().filter(|_| built_in.is_none()),
            path,
            built_in,
            provider: engine.provider,
            device_id: engine.device_id,
            threads: if size == Size::Large { engine.workers().threads() } else { 1 },
        })
    }

    /// Whether loading it now would give the model that was asked for.
    pub fn is_current(&self) -> bool {
        self.built_in.is_some() || self.version == version(&self.path).ok()
    }

    pub fn unusable(&self, cause: impl ToString) -> Error {
        Error::Model { name: self.path.display().to_string(), cause: cause.to_string() }
    }

    pub fn share(&self, signature: &'static Signature) -> Result<Shared> {
        static IN_USE: Mutex<Vec<(Request, Weak<OnceCell<Loaded>>)>> = Mutex::new(Vec::new());
        let mut in_use = IN_USE.lock().unwrap();
        in_use.retain(|(_, cell)| cell.strong_count() > 0);
        let known = in_use.iter().filter(|(request, _)| request == self).find_map(|(_, cell)| cell.upgrade());
        let cell = known.unwrap_or_else(|| {
            let cell = Arc::default();
            in_use.push((self.clone(), Arc::downgrade(&cell)));
            cell
        });
        // A slow file holds up only those who want it.
        drop(in_use);
        let loaded = cell.get_or_try_init(|| self.load(Runtime::get()?, signature))?;
        signature.check(&loaded.session.read().unwrap()).map_err(|cause| self.unusable(cause))?;
        Ok(Shared(cell))
    }

    fn load(&self, runtime: &Runtime, signature: &'static Signature) -> Result<Loaded> {
        let on_cpu = || self.open(runtime, Provider::Cpu).map_err(|error| self.unusable(error));
        match self.provider {
            Provider::Auto => Ok(self.fastest(runtime, on_cpu()?, signature)),
            Provider::Cpu => on_cpu(),
            provider => self.open(runtime, provider).or_else(|error| {
                // If the CPU cannot open it either, the model is to blame.
                on_cpu()?;
                Err(Error::Provider { provider, cause: error.to_string() })
            }),
        }
    }

    fn fastest(&self, runtime: &Runtime, mut on_cpu: Loaded, signature: &'static Signature) -> Loaded {
        if signature.size == Size::Small {
            on_cpu.placement.reason = "it is too small to gain from a GPU".into();
            return on_cpu;
        }
        on_cpu.placement.reason = "no GPU was found".into();
        for provider in [Provider::Cuda, Provider::WebGpu]
            .into_iter()
            .filter(|it| it.has_hardware(runtime, self.device_id))
        {
            let race = self
                .open(runtime, provider)
                .and_then(|on_gpu| Ok(([on_gpu.time(signature)?, on_cpu.time(signature)?], on_gpu)));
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

    fn open(&self, runtime: &Runtime, provider: Provider) -> ort::Result<Loaded> {
        let _device = provider.lock();
        let commit = |partial: bool| {
            let builder = Session::builder(&runtime.environment)?
                .with_intra_threads(self.threads)?
                // Between layers a thread that spins saves a tenth of the time. Between frames it must not.
                .with_config_entry("session.force_spinning_stop", "1")?
                .with_log_level(LogLevel::Fatal)?;
            let forbidden = if provider == Provider::Cpu || partial { "0" } else { "1" };
            let builder = builder.with_config_entry("session.disable_cpu_ep_fallback", forbidden)?;
            let mut builder = provider.configure(runtime, builder, self.device_id)?;
            let session = match self.built_in {
                Some(bytes) => builder.commit_from_memory(bytes)?,
                None => builder.commit_from_file(&self.path)?,
            };
            let (network, reason) = (self.path.display().to_string(), "it was asked for".into());
            let placement = Placement { network, provider, partial, reason };
            Ok(Loaded { session: OnDevice::new(provider, session.into()), placement })
        };
        // The runtime hands operators to the CPU in silence, so the only way to learn of it is to forbid it first.
        commit(false).or_else(|error| if provider == Provider::Cpu { Err(error) } else { commit(true) })
    }
}

impl Loaded {
    /// The first run, which compiles a GPU's programs, does not count.
    fn time(&self, signature: &'static Signature) -> ort::Result<Duration> {
        signature.check(&self.session.read().unwrap()).map_err(ort::Error::new)?;
        let mut binding = Binding::new(self, signature, TIMED_SIDE)?;
        binding.run(self)?;
        let start = Instant::now();
        binding.run(self).map(|()| start.elapsed())
    }
}
