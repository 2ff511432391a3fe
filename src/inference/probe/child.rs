//! The process that runs a trial.
//!
//! It needs no installed helper. It is a new program with gridfx loaded, in which a constructor finds the
//! trial in the environment, runs it and exits before `main`. That program is the host's own if gridfx is
//! linked into it, and otherwise the shell with gridfx's library preloaded.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::trial::Trial;
use super::verdict::Verdict;
use crate::inference::mappings::{code_files, own_file};
use crate::inference::provider::Provider;

const MAX_TIME: Duration = Duration::from_secs(30);
/// The variables that carry a trial to the child: its provider and device, and its runtime.
const DEVICE: &str = "GRIDFX_TRIAL_DEVICE";
const RUNTIME: &str = "GRIDFX_TRIAL_RUNTIME";
/// The child's first line, and the start of its last. Drivers may print others.
const STARTED: &str = "gridfx-trial-started";
const VERDICT: &str = "gridfx-trial-verdict ";

#[used]
// SAFETY: the section holds pointers to C functions, which the loader calls once.
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = take_over_if_child;

extern "C" fn take_over_if_child() {
    if std::env::var_os(DEVICE).is_none() {
        return;
    }
    // SAFETY: it ends the process, and runs no destructor of a program that never started.
    let exit = || -> ! { unsafe { libc::_exit(0) } };
    let Some(trial) = requested_trial() else { exit() };
    // SAFETY: no other thread reads the environment before `main`, and the rest changes only this process.
    unsafe {
        // A program that a driver starts must not run the trial again.
        std::env::remove_var(DEVICE);
        std::env::remove_var("LD_PRELOAD");
        // The child must not outlive its parent, or leave a core file.
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    drop(writeln!(io::stdout(), "\n{STARTED}"));
    let verdict = trial.run().unwrap_or_else(|error| Verdict::Failed(error.to_string()));
    drop(writeln!(io::stdout(), "\n{VERDICT}{verdict}"));
    exit()
}

/// Whether the program is set-user-id or the like, and so must not load what the environment names.
fn is_privileged() -> bool {
    // SAFETY: it only reads what the kernel gave the process.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

fn requested_trial() -> Option<Trial> {
    let device = std::env::var(DEVICE).ok().filter(|_| !is_privileged())?;
    let (name, device_id) = device.split_once(' ')?;
    let provider = [Provider::Cuda, Provider::WebGpu].into_iter().find(|it| it.to_string() == name)?;
    Some(Trial { provider, device_id: device_id.parse().ok()?, runtime: std::env::var_os(RUNTIME)?.into() })
}

/// The child's verdict. It is an error if the child did not get as far as the trial.
pub fn run(trial: &Trial) -> io::Result<Verdict> {
    let mut command = command()?;
    command.env(DEVICE, format!("{} {}", trial.provider, trial.device_id)).env(RUNTIME, &trial.runtime);
    watch(command, MAX_TIME)
}

/// A command whose process has the constructor in it.
fn command() -> io::Result<Command> {
    // This use keeps the constructor in a static link.
    std::hint::black_box(&CONSTRUCTOR);
    let own = own_file().ok_or_else(|| io::Error::other("gridfx's own file is not known"))?;
    if std::env::current_exe()?.to_string_lossy().trim_end_matches(" (deleted)") == own.to_string_lossy() {
        let mut command = Command::new("/proc/self/exe");
        command.stdin(Stdio::null());
        return Ok(command);
    }
    // `LD_PRELOAD` cannot hold a path with a space or a colon, so the library is the child's standard input.
    let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preload.push(" /proc/self/fd/0");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ":"]).stdin(File::open(own)?);
    command.env("LD_PRELOAD", preload).env("LD_LIBRARY_PATH", library_path());
    Ok(command)
}

/// The folders of the host's libraries, but for the system's own. A host may bring its own GStreamer.
fn library_path() -> OsString {
    let files: Vec<_> = code_files().into_iter().map(|(_, path)| path).collect();
    let is_libc = |path: &&PathBuf| path.file_name().is_some_and(|name| name == "libc.so.6");
    let system = files.iter().find(is_libc).and_then(|path| path.parent());
    let given = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&given).filter(|it| it != Path::new("")).collect();
    for folder in files.iter().filter_map(|path| path.parent()) {
        if Some(folder) != system && !folders.iter().any(|known| known == folder) {
            folders.push(folder.into());
        }
    }
    std::env::join_paths(folders).unwrap_or(given)
}

/// Runs a child, and reads its verdict from its output. Its exit status would not do: a host that ignores or
/// handles SIGCHLD takes that away.
fn watch(mut command: Command, limit: Duration) -> io::Result<Verdict> {
    let (socket, childs_end) = UnixStream::pair()?;
    let childs_end = OwnedFd::from(childs_end);
    let mut child = command.stdout(childs_end.try_clone()?).stderr(childs_end).spawn()?;
    drop(command);
    let (output, timed_out) = read_until_verdict(socket, Instant::now() + limit);
    if timed_out {
        drop(child.kill());
    }
    // A process that is stuck in a driver does not end even when it is killed.
    drop(std::thread::Builder::new().name("gridfx-trial".into()).spawn(move || child.wait()));

    let last_line = output.lines().map(str::trim).rfind(|line| !line.is_empty() && *line != STARTED);
    let last_words = last_line.map(|line| format!(" ({line})")).unwrap_or_default();
    match verdict_in(&output) {
        Some(verdict) => Ok(verdict),
        None if timed_out => Ok(Verdict::Failed(format!("the device did not answer in {limit:?}"))),
        None if output.contains(STARTED) => {
            Ok(Verdict::Failed(format!("the device crashed the process that tried it{last_words}")))
        }
        None => Err(io::Error::other(format!("it did not load gridfx{last_words}"))),
    }
}

fn verdict_in(output: &str) -> Option<Verdict> {
    Verdict::parse(output.split_once(VERDICT)?.1.split_once('\n')?.0)
}

/// The child's output, and whether the time ran out.
fn read_until_verdict(mut socket: UnixStream, deadline: Instant) -> (String, bool) {
    let (mut output, mut chunk) = (String::new(), [0; 4096]);
    while verdict_in(&output).is_none() {
        // A timeout of zero is an error.
        let left = deadline.saturating_duration_since(Instant::now());
        match socket.set_read_timeout(Some(left)).and_then(|()| socket.read(&mut chunk)) {
            Ok(0) => break,
            Ok(count) => output += &String::from_utf8_lossy(&chunk[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(_) => return (output, true),
        }
    }
    (output, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watch_script(script: &str, limit: Duration) -> io::Result<Verdict> {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        watch(command, limit)
    }

    #[test]
    fn a_child_that_hangs_has_failed() {
        let verdict = watch_script(&format!("echo {STARTED}; exec sleep 1000"), Duration::from_millis(100));
        assert_eq!(verdict.unwrap(), Verdict::Failed("the device did not answer in 100ms".into()));
    }

    #[test]
    fn only_a_verdict_counts_as_success() {
        let run = |script: &str| watch_script(script, MAX_TIME);
        assert!(run("echo no such library").unwrap_err().to_string().contains("no such library"));
        assert!(matches!(run(&format!("echo {STARTED}")), Ok(Verdict::Failed(_))));
        assert_eq!(
            run(&format!("echo noise; echo {VERDICT}hardware; echo noise")).unwrap(),
            Verdict::Hardware
        );
    }
}
