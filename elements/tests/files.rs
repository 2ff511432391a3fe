//! Missing and bad files, at the start and while playing.

mod support;

use std::path::Path;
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

fn animator(source: &Path) -> Rig {
    Rig::new(
        &format!("motionanimate strength=0 source-image=\"{}\"", source.display()),
        &info(VideoFormat::Rgb, 160, 120),
    )
}

/// Plays until a frame is grey, or until there is a warning, and says whether it was the first.
fn turns_grey(rig: &mut Rig) -> bool {
    let ended = (0..6000).find_map(|_| {
        let shown = rig.filter(&scene(160, 120));
        let is_grey =
            difference(&shown, &image::DynamicImage::from(shown.clone()).grayscale().into_rgb8()) < 1.0;
        let warning = rig.bus.timed_pop_filtered(10 * gst::ClockTime::MSECOND, &[gst::MessageType::Warning]);
        (is_grey || warning.is_some()).then_some(is_grey)
    });
    ended.expect("nothing was loaded")
}

fn write_grey_portrait(path: &Path) {
    image::imageops::grayscale(&gridfx_scenes::picture("astronaut.png")).save(path).unwrap();
}

#[test]
fn a_file_that_never_opens_holds_up_neither_a_later_one_nor_the_stop() {
    let folder = tempfile::tempdir().unwrap();
    let [pipe, grey] = ["pipe", "grey.png"].map(|name| folder.path().join(name));
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    write_grey_portrait(&grey);
    let (done, finished) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut rig = animator(&gridfx_scenes::picture_path("astronaut.png"));
        for path in [&pipe, &grey, &pipe] {
            rig.filter(&scene(160, 120));
            rig.element.set_property("source-image", path.to_str());
            rig.filter(&scene(160, 120));
            assert!(path == &pipe || turns_grey(&mut rig));
        }
        rig.element.set_state(gst::State::Null).unwrap();

        // Here the first frame is waiting for the file.
        let text = format!(
            "appsrc name=source is-live=true ! motionanimate name=filter source-image=\"{}\" ! fakesink",
            grey.display()
        );
        let pipeline: gst::Bin = gst::parse::launch(&text).unwrap().downcast().unwrap();
        pipeline.set_state(gst::State::Playing).unwrap();
        let (source, filter): (gst_app::AppSrc, _) =
            (pipeline.by_name("source").and_downcast().unwrap(), pipeline.by_name("filter").unwrap());
        filter.set_property("source-image", pipe.to_str());
        let (arrived, arrival) = std::sync::mpsc::channel();
        filter.static_pad("sink").unwrap().add_probe(gst::PadProbeType::BUFFER, move |_, _| {
            arrived.send(()).unwrap();
            gst::PadProbeReturn::Ok
        });
        source.set_caps(Some(&rig.info.to_caps().unwrap()));
        source.push_buffer(encode(&scene(160, 120), &rig.info)).unwrap();
        arrival.recv().unwrap();
        pipeline.set_state(gst::State::Null).unwrap();
        done.send(()).unwrap();
    });
    assert_eq!(finished.recv_timeout(std::time::Duration::from_secs(300)), Ok(()));
}

#[test]
fn the_same_path_again_loads_a_replaced_or_repaired_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("me.png");
    std::fs::copy(gridfx_scenes::picture_path("astronaut.png"), &path).unwrap();
    let mut rig = animator(&path);
    rig.filter(&scene(160, 120));
    std::fs::write(&path, "half a download").unwrap();
    rig.element.set_property("source-image", path.to_str());
    assert!(!turns_grey(&mut rig));
    write_grey_portrait(&path);
    rig.element.set_property("source-image", path.to_str());
    assert!(turns_grey(&mut rig));
}
