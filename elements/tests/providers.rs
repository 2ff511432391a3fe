//! Execution providers. A software Vulkan driver stands in for the GPU.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use gst::prelude::*;
use gst_video::VideoFormat;
use support::*;

const HED: &str = "rsedgedetect method=hed output=probability";

fn launch(element: &str) -> Command {
    gst_launch(
        &std::env::temp_dir(),
        &format!("videotestsrc num-buffers=2 ! video/x-raw,width=64,height=48 ! {element} ! fakesink"),
    )
}

#[test]
fn four_webgpu_streams_run_at_once_and_match_the_cpu() {
    let (info, picture) = (info(VideoFormat::Rgb, 96, 64), scene(96, 64));
    std::thread::scope(|scope| {
        for description in [HED, HED, HED, "hdrnetenhance"] {
            let (info, picture) = (&info, &picture);
            scope.spawn(move || {
                let expected =
                    filter(&format!("{description} execution-provider=cpu"), VideoFormat::Rgb, picture);
                let mut rig = Rig::new(&format!("{description} execution-provider=webgpu"), info);
                assert_eq!(rig.element.property::<String>("active-provider"), "webgpu");
                for _ in 0..6 {
                    let error = difference(&rig.filter(picture), &expected);
                    assert!(error < 0.1, "{description}: {error}");
                }
                assert_eq!(rig.stat("frames-analysed"), 6);
            });
        }
    });
}

#[test]
fn auto_never_takes_a_software_gpu() {
    let info = info(VideoFormat::Rgb, 64, 48);
    let provider = |description| Rig::new(description, &info).element.property::<String>("active-provider");
    assert_eq!([HED, "hdrnetenhance", "rsedgedetect"].map(provider), ["cpu", "cpu", "none"]);
}

#[test]
fn with_no_gpu_auto_says_nothing_but_logs_its_choice() {
    let without_gpu = || {
        let mut command = launch(HED);
        command.env_remove("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER").env("VK_DRIVER_FILES", "/nonexistent");
        command
    };
    let quiet = without_gpu().output().unwrap();
    assert!(quiet.status.success() && quiet.stderr.is_empty() && quiet.stdout.is_empty(), "{quiet:?}");
    let log = without_gpu().env("GST_DEBUG", "gridfx:4").output().unwrap().stderr;
    assert!(String::from_utf8(log).unwrap().contains("edges-fast.onnx runs on cpu: "));
}

#[test]
fn a_provider_that_cannot_start_is_an_error_that_says_why() {
    let failure = |properties: &str| launch(&format!("hdrnetenhance {properties}"));
    for provider in ["cuda", "tensorrt"] {
        let message =
            clean_error(failure(&format!("execution-provider={provider} device-id=99")).output().unwrap());
        assert!(message.contains(&format!("Cannot start the {provider} execution provider")), "{message}");
    }
    let message = clean_error(failure("execution-provider=webgpu device-id=99").output().unwrap());
    assert!(message.contains("webgpu") && message.contains("99"), "{message}");
    let message = clean_error(
        failure("execution-provider=webgpu").env("VK_DRIVER_FILES", "/nonexistent").output().unwrap(),
    );
    assert!(message.contains("Cannot start the webgpu execution provider"), "{message}");
    let message = clean_error(failure("execution-provider=webgpu model-file=absent").output().unwrap());
    assert!(message.contains("Cannot use the model absent"), "{message}");
}

/// Builds C code as `library.so` in `folder`.
fn compile(folder: &Path, code: &str) -> PathBuf {
    std::fs::write(folder.join("library.c"), code).unwrap();
    let options = ["-shared", "-fPIC", "-o", "library.so", "library.c"];
    assert!(Command::new("cc").current_dir(folder).args(options).status().unwrap().success());
    folder.join("library.so")
}

/// A Vulkan driver that notes each process that loads it, and then does `action`.
struct FaultyDriver(tempfile::TempDir);

impl FaultyDriver {
    fn new(action: &str) -> Self {
        let driver = Self(tempfile::tempdir().unwrap());
        driver.install(action);
        driver
    }

    fn install(&self, action: &str) {
        let folder = self.0.path();
        let code = format!(
            "#include <stdio.h>\n#include <stdlib.h>\n__attribute__((constructor)) static void start(void) {{
                FILE *log = fopen({:?}, \"a\"); fputc('.', log); fclose(log); {action}; }}",
            folder.join("loads")
        );
        compile(folder, &code);
        let manifest = r#"{"file_format_version": "1.0.0", "ICD": {"library_path": "./library.so", "api_version": "1.3.0"}}"#;
        std::fs::write(folder.join("driver.json"), manifest).unwrap();
    }

    fn launch(&self, element: &str) -> Command {
        let mut command = launch(element);
        command
            .env("VK_DRIVER_FILES", self.0.path().join("driver.json"))
            .env("XDG_CACHE_HOME", self.0.path());
        command
    }

    fn loads(&self) -> usize {
        std::fs::read(self.0.path().join("loads")).map_or(0, |log| log.len())
    }
}

/// The log of a command that succeeds.
fn log_of(mut command: Command) -> String {
    let output = command.env("GST_DEBUG", "gridfx:4").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_driver_that_crashes_never_takes_the_host_with_it() {
    for action in ["abort()", "*(volatile int *)0 = 0", "exit(0)"] {
        let driver = FaultyDriver::new(action);
        let log = log_of(driver.launch(HED));
        assert!(log.contains("runs on cpu: webgpu did not start: the device crashed"), "{log}");
        let message = clean_error(driver.launch("hdrnetenhance execution-provider=webgpu").output().unwrap());
        assert!(message.contains("Cannot start the webgpu") && message.contains("crashed"), "{message}");
    }
}

#[test]
fn a_verdict_is_kept_until_the_driver_changes() {
    let driver = FaultyDriver::new("abort()");
    let loads_after = |command| {
        log_of(command);
        driver.loads()
    };
    assert_eq!(loads_after(driver.launch(HED)), 1);
    assert_eq!(loads_after(driver.launch(HED)), 1);
    driver.install("abort()");
    // With no cache to write to, a process still tries only once for its two models.
    let mut uncached = driver.launch(&format!("{HED} ! {HED} quality=best"));
    uncached.env("XDG_CACHE_HOME", "/dev/null");
    assert_eq!(loads_after(uncached), 2);
    assert_eq!(loads_after(driver.launch(HED)), 3);
    assert_eq!(loads_after(driver.launch(&format!("{HED} device-id=1"))), 4);
}

#[test]
fn small_networks_and_machines_with_no_gpu_start_no_trial() {
    let driver = FaultyDriver::new("abort()");
    log_of(driver.launch("hdrnetenhance"));
    assert_eq!(driver.loads(), 0);
    let mut command = driver.launch(HED);
    command.env_remove("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER");
    log_of(command);
    let has_gpu =
        ["/dev/dri/renderD128", "/dev/nvidiactl", "/dev/dxg"].iter().any(|it| Path::new(it).exists());
    assert_eq!(driver.loads(), usize::from(has_gpu));
}

#[test]
fn a_host_that_ignores_sigchld_gets_its_verdict() {
    let cache = tempfile::tempdir().unwrap();
    let pipeline = launch("hdrnetenhance execution-provider=webgpu");
    let mut command = Command::new("env");
    command.arg("--ignore-signal=CHLD").arg(pipeline.get_program()).args(pipeline.get_args());
    command.env("XDG_CACHE_HOME", cache.path());
    assert!(log_of(command).contains("runs on webgpu"));
    assert_eq!(cache.path().join("gridfx/devices").read_dir().unwrap().count(), 1);
}

#[test]
fn with_no_child_process_auto_keeps_to_the_cpu() {
    // As a sandbox would, this library forbids new processes.
    let folder = tempfile::tempdir().unwrap();
    let sandbox = compile(folder.path(), "int posix_spawnp() { return 1; }");
    let launch = |element| {
        let mut command = launch(element);
        command.env("LD_PRELOAD", &sandbox).env("XDG_CACHE_HOME", folder.path());
        command
    };
    let message = clean_error(launch("hdrnetenhance execution-provider=webgpu").output().unwrap());
    assert!(message.contains("cannot run the process"), "{message}");
    let log = log_of(launch(HED));
    assert!(log.contains("runs on cpu: webgpu did not start: cannot run the process"), "{log}");
}
