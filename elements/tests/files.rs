//! Missing and bad files, at the start and while playing.

mod support;

use std::process::Command;

use gst::prelude::*;
use gst_video::VideoFormat;
use support::*;

fn pipeline(element: &str) -> String {
    format!("videotestsrc num-buffers=2 ! {element} ! fakesink")
}

#[test]
fn a_bad_file_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("empty-file"), "").unwrap();
    std::fs::write(folder.path().join("foreign-file"), "some text\n".repeat(50)).unwrap();
    for Subject { description, file_property } in subjects() {
        for name in ["missing-file", "empty-file", "foreign-file"] {
            let element = format!("{description} {file_property}={name}");
            let message = clean_error(gst_launch(folder.path(), &pipeline(&element)).output().unwrap());
            assert!(message.contains(name), "{element}: {message}");
        }
    }
}

#[test]
fn only_networks_need_the_runtime() {
    let folder = tempfile::tempdir().unwrap();
    let run = |element: &str| {
        gst_launch(folder.path(), &pipeline(element)).env("GRIDFX_DATA_DIR", folder.path()).output().unwrap()
    };
    assert!(run("wideportrait method=none k1=-0.1").status.success());
    let message = clean_error(run("wideportrait"));
    assert!(message.contains("face-detector.onnx") && message.contains("GRIDFX_DATA_DIR"), "{message}");

    std::fs::write(folder.path().join("face-detector.onnx"), "").unwrap();
    for _missing_then_foreign in 0..2 {
        let message = clean_error(run("wideportrait"));
        assert!(message.contains("libonnxruntime") && message.contains("GRIDFX_DATA_DIR"), "{message}");
        std::fs::write(folder.path().join("libonnxruntime.so"), "some text").unwrap();
    }
}

#[test]
fn the_advice_for_a_missing_file_fits_the_installer() {
    let home = tempfile::tempdir().unwrap();
    let (plugins, dpkg) = (home.path().join("gstreamer-1.0/plugins"), home.path().join("dpkg"));
    std::fs::create_dir_all(&plugins).unwrap();
    std::fs::create_dir_all(dpkg.join("info")).unwrap();
    let built = std::env::current_exe().unwrap().with_file_name("libgstgridfx.so");
    let plugin = plugins.join("libgstgridfx.so");
    std::fs::copy(built, &plugin).unwrap();
    let check = |user_data: &std::path::Path, advice: &str| {
        // The first lacks its model, and the second the runtime.
        for element in ["wideportrait", "hdrnetenhance"] {
            let mut command = gst_launch(home.path(), &pipeline(element));
            command
                .env("GRIDFX_DATA_DIR", home.path())
                .env("XDG_DATA_HOME", user_data)
                .env("DPKG_ADMINDIR", &dpkg);
            command.env("GST_PLUGIN_PATH", &plugins).env("GST_REGISTRY", home.path().join("registry.bin"));
            let message = clean_error(command.output().unwrap());
            assert!(message.contains(advice), "{message}");
            assert_eq!(message.contains("./dev"), advice.contains("./dev"), "{message}");
        }
    };
    check(home.path(), "./dev install");
    check(&dpkg, "Install gridfx's runtime and models");
    std::fs::write(dpkg.join("info/gstreamer1.0-gridfx.list"), format!("/.\n{}\n", plugin.display()))
        .unwrap();
    check(&dpkg, "gstreamer1.0-gridfx");
}

#[test]
fn a_slow_or_bad_new_file_does_not_stop_the_stream() {
    let (info, picture) = (info(VideoFormat::I420, 320, 180), scene(320, 180));
    for Subject { description, file_property } in subjects() {
        // Opening a named pipe blocks until its other end is opened.
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("slow-file");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let [mut rig, mut undisturbed] = [(); 2].map(|()| Rig::new(&description, &info));
        let mut keeps_working =
            |rig: &mut Rig| assert!(rig.filter(&picture) == undisturbed.filter(&picture), "{description}");
        keeps_working(&mut rig);
        rig.element.set_property(file_property, pipe.to_str().unwrap());
        (0..3).for_each(|_| keeps_working(&mut rig));

        drop(std::fs::File::create(&pipe).unwrap());
        let warning = (0..500).find_map(|_| {
            keeps_working(&mut rig);
            rig.bus.timed_pop_filtered(10 * gst::ClockTime::MSECOND, &[gst::MessageType::Warning])
        });
        let error: gst::glib::Error = warning.unwrap().structure().unwrap().get("gerror").unwrap();
        assert!(error.message().contains("slow-file"));
        keeps_working(&mut rig);
    }
}
