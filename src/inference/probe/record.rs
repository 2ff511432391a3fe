//! Verdicts on disk. A cache that cannot be read or written costs only another trial.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use super::trial::Trial;
use super::verdict::Verdict;
use crate::inference::locate::cache_folder;

/// The file for a device. Each program has its own, since its libraries can change what a driver does.
fn path(trial: &Trial) -> Option<PathBuf> {
    let program = BuildHasherDefault::<DefaultHasher>::new().hash_one(std::env::current_exe().ok());
    let name = format!("{}-{}-{program:016x}", trial.provider, trial.device_id);
    Some(cache_folder()?.join("devices").join(name))
}

pub fn read(trial: &Trial, fingerprint: u64) -> Option<Verdict> {
    let text = std::fs::read_to_string(path(trial)?).ok()?;
    Verdict::parse(text.strip_prefix(&format!("{fingerprint:016x} "))?)
}

pub fn write(trial: &Trial, fingerprint: u64, verdict: &Verdict) {
    let Some(path) = path(trial) else { return };
    // It is renamed into place, so that no other process reads half of it.
    let draft = path.with_extension(std::process::id().to_string());
    let written = std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| std::fs::write(&draft, format!("{fingerprint:016x} {verdict}\n")))
        .and_then(|()| std::fs::rename(&draft, &path));
    if written.is_err() {
        drop(std::fs::remove_file(draft));
    }
}
