mod support;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use gridfx::vec2;
use gridfx_scenes::{Person, RgbImage, Room};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoRegionOfInterestMeta};
use support::*;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_headline_pipeline_puts_a_corrected_picture_on_the_screen() {
    let folder = tempfile::tempdir().unwrap();
    let picture =
        Room { width: 640, height: 480, fov: 78.0 }.render(&[Person { at: vec2(0.18, 0.28), size: 0.12 }]);
    let camera = info(VideoFormat::Yuy2, 640, 480);
    std::fs::write(folder.path().join("camera"), encode(&picture, &camera).map_readable().unwrap()).unwrap();

    let xvfb = Command::new("Xvfb")
        .args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "640x480x24"])
        .stdout(Stdio::piped())
        .spawn();
    let mut xvfb = Running(xvfb.expect("Xvfb is installed"));
    let number = BufReader::new(xvfb.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let on_screen = |pipeline: &str| {
        let mut command = gst_launch(folder.path(), pipeline);
        command.env("DISPLAY", format!(":{number}"));
        // Of the sinks that autovideosink may pick, this is the one that takes no YUY2.
        command.env("GST_PLUGIN_FEATURE_RANK", "ximagesink:MAX");
        command
    };
    let source = "filesrc location=camera ! rawvideoparse format=yuy2 width=640 height=480 framerate=30/1 ! imagefreeze is-live=true";
    let _headline = Running(on_screen(&format!("{source} ! wideportrait ! autovideosink")).spawn().unwrap());

    let mut rig = Rig::new("wideportrait", &camera);
    rig.harness.set_sink_caps_str("video/x-raw,format=BGRx");
    let expected = rig.filter(&picture);
    let screenshot =
        "ximagesrc num-buffers=1 show-pointer=false ! videoconvert ! video/x-raw,format=RGB ! fdsink";
    let screen = (0..100).find_map(|_| {
        std::thread::sleep(Duration::from_millis(200));
        let screen = RgbImage::from_raw(640, 480, on_screen(screenshot).output().unwrap().stdout)?;
        (difference(&screen, &expected) < 0.2).then_some(screen)
    });
    assert!(difference(&screen.expect("the result reaches the screen"), &picture) > 3.0);
}

#[test]
fn regions_are_in_output_coordinates() {
    let info = info(VideoFormat::I420, 960, 540);
    let face_in = |description: &str, buffer: gst::Buffer| {
        let output = Rig::new(description, &info).push(buffer);
        let centres = output.iter_meta::<VideoRegionOfInterestMeta>().map(|meta| {
            assert_eq!(meta.roi_type(), "face");
            let (x, y, width, height) = meta.rect();
            (vec2(x as f32 + width as f32 / 2.0, y as f32 + height as f32 / 2.0), width)
        });
        (centres.collect::<Vec<_>>(), output.copy())
    };
    let (found, mut marked) = face_in("wideportrait fov=10", encode(&scene(960, 540), &info));
    let &[(centre, width)] = &found[..] else { panic!("{found:?}") };
    assert!(centre.distance(vec2(0.2 * 960.0, 0.35 * 540.0)) < 20.0);

    let place = marked.meta::<VideoRegionOfInterestMeta>().unwrap().rect();
    VideoRegionOfInterestMeta::add(marked.make_mut(), "face", place);
    let (both, _) = face_in("wideportrait fov=120", marked);
    assert_eq!(both.len(), 2, "another detector's, and the one of gridfx's");
    assert!(
        both[0].0.distance(both[1].0) < 2.0 && both.iter().all(|moved| moved.1 < width * 9 / 10),
        "{both:?}"
    );
}

#[test]
fn a_property_takes_effect_on_the_next_frame() {
    let picture = scene(640, 360);
    let mut rig = Rig::new("wideportrait fov=100", &info(VideoFormat::Rgb, 640, 360));
    let mut description = String::from("wideportrait fov=100");
    let mut previous = rig.filter(&picture);
    for setting in [
        "fov=115",
        "strength=0.6",
        "interpolation=bicubic",
        "k1=-0.1",
        "k2=0.02",
        "lens=fisheye",
        "overlay=faces",
        "overlay=mesh",
        "overlay=arrows",
    ] {
        let (name, value) = setting.split_once('=').unwrap();
        rig.element.set_property_from_str(name, value);
        description = format!("{description} {setting}");
        let result = rig.filter(&picture);
        assert!(
            result != previous && result == filter(&description, VideoFormat::Rgb, &picture),
            "{setting}"
        );
        previous = result;
    }
}

#[test]
fn a_frame_with_nothing_to_correct_is_passed_on_as_it_is() {
    let (room, info) = (Room { width: 640, height: 360, fov: 78.0 }, info(VideoFormat::Nv12, 640, 360));
    let central = room.render(&[Person { at: vec2(0.5, 0.45), size: 0.15 }]);
    for (description, picture) in [
        ("wideportrait", room.render(&[])),
        ("wideportrait", central),
        ("wideportrait method=network", room.render(&[])),
        ("wideportrait fov=100 strength=0", scene(640, 360)),
    ] {
        let (mut rig, buffer) = (Rig::new(description, &info), encode(&picture, &info));
        for _ in 0..10 {
            assert_eq!(
                rig.push(buffer.clone()).map_readable().unwrap().as_ptr(),
                buffer.map_readable().unwrap().as_ptr()
            );
        }
    }
}

#[test]
fn the_network_and_close_up_draw_alike_in_any_format_and_on_any_threads() {
    let picture = scene(640, 360);
    let solved = filter("wideportrait fov=100", VideoFormat::Rgb, &picture);
    for description in ["wideportrait fov=100 method=network", "wideportrait fov=100 close-up=1"] {
        let on =
            |threads: u32, format| filter(&format!("{description} n-threads={threads}"), format, &picture);
        let result = on(1, VideoFormat::Rgb);
        assert!(result != picture && result != solved && result == on(2, VideoFormat::Rgb), "{description}");
        for format in [VideoFormat::Nv12, VideoFormat::P01010le] {
            let apart = difference(&on(1, format), &result);
            assert!(apart < 0.5 * difference(&picture, &result), "{description} {format}: {apart}");
        }
    }
}

#[test]
fn close_up_can_be_turned_on_and_off_while_playing() {
    let picture = scene(640, 360);
    let mut rig = Rig::new("wideportrait fov=100", &info(VideoFormat::Rgb, 640, 360));
    rig.filter(&picture);
    for close_up in ["0.5", "1", "0"] {
        rig.element.set_property_from_str("close-up", close_up);
        let expected =
            filter(&format!("wideportrait fov=100 close-up={close_up}"), VideoFormat::Rgb, &picture);
        // The landmark model may load beside the stream.
        let arrives = |_| {
            std::thread::sleep(Duration::from_millis(20));
            rig.filter(&picture) == expected
        };
        assert!((0..500).any(arrives), "{close_up}");
    }
}
