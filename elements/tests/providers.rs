//! Execution providers. A software Vulkan driver stands in for the GPU.

mod support;

use gst::prelude::*;
use gst_video::VideoFormat;
use support::*;

const HED: &str = "rsedgedetect method=hed output=probability";

fn launch(element: &str) -> std::process::Command {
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
