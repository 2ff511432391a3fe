//! ONNX Runtime's execution providers.

use std::fmt::{self, Display};
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::per_process::Owner;

/// The kind of device that runs networks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Provider {
    /// A real GPU for each network that it speeds up, and otherwise the CPU.
    #[default]
    Auto,
    Cpu,
    Cuda,
    TensorRt,
    WebGpu,
}

impl Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Provider {
    /// The lock to hold for every call on the provider's sessions, if it needs one. WebGPU's sessions share
    /// one command encoder, so two calls at once crash the process. CUDA's and TensorRT's are independent.
    pub(super) fn lock(self) -> Option<MutexGuard<'static, ()>> {
        static WEBGPU: Mutex<()> = Mutex::new(());
        (self == Self::WebGpu).then(|| WEBGPU.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A value that may own a provider's memory or threads. It is dropped under the provider's lock, and never
/// in a forked child, which would wait for threads that it does not have.
pub(super) struct OnDevice<T> {
    provider: Provider,
    owner: Owner,
    value: Option<T>,
}

impl<T> OnDevice<T> {
    pub fn new(provider: Provider, value: T) -> Self {
        Self { provider, owner: Owner::current(), value: Some(value) }
    }

    pub fn is_inherited(&self) -> bool {
        !self.owner.is_current()
    }
}

impl<T> Deref for OnDevice<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("there until dropped")
    }
}

impl<T> DerefMut for OnDevice<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("there until dropped")
    }
}

impl<T> Drop for OnDevice<T> {
    fn drop(&mut self) {
        if self.is_inherited() {
            return std::mem::forget(self.value.take());
        }
        let _device = self.provider.lock();
        self.value = None;
    }
}
