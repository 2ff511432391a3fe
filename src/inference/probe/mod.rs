//! The proof, in a child process, that a GPU provider starts.
//!
//! A driver can crash or hang as it starts. And WebGPU reports a device that it cannot use with a C++
//! exception from inside `call_once`, which aborts a process that links libunwind, as GStreamer does.

mod child;
mod record;
mod system;
mod trial;
mod verdict;

use std::collections::HashMap;
use std::sync::Mutex;

pub use system::may_have_device;
use trial::Trial;
use verdict::Verdict;

use super::provider::Provider;
use super::runtime::Runtime;
use crate::per_process::PerProcess;

/// Whether this process may start a provider, and if not, why. One that is asked for `by_name` may be a
/// software driver, and is tried again after a failure, which the user may have mended.
pub fn approve(runtime: &Runtime, provider: Provider, device_id: u32, by_name: bool) -> Result<(), String> {
    /// The verdict for each fingerprint of the system. It is locked during a trial, so that only one runs.
    static VERDICTS: PerProcess<Mutex<HashMap<u64, Verdict>>> = PerProcess::new();
    // TensorRT runs on CUDA's driver, and would take long to build even a small engine.
    let provider = if provider == Provider::TensorRt { Provider::Cuda } else { provider };
    let trial = Trial { provider, device_id, runtime: runtime.library.clone() };
    let fingerprint = system::fingerprint(runtime, provider, device_id);
    let mut verdicts = VERDICTS.get().lock().unwrap();
    let known = verdicts.get(&fingerprint).cloned().or_else(|| record::read(&trial, fingerprint));
    let verdict = match known.filter(|verdict| !(by_name && matches!(verdict, Verdict::Failed(_)))) {
        Some(verdict) => verdict,
        None => {
            let verdict = child::run(&trial)
                .map_err(|error| format!("cannot run the process that tries the device first: {error}"))?;
            record::write(&trial, fingerprint, &verdict);
            verdict
        }
    };
    verdicts.insert(fingerprint, verdict.clone());
    match verdict {
        Verdict::Failed(cause) => Err(cause),
        Verdict::Software if !by_name => Err(format!("device {device_id} is a software driver")),
        Verdict::Hardware | Verdict::Software => Ok(()),
    }
}
