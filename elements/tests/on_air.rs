//! Live control, failures, QoS and statistics.

mod support;

use gridfx_scenes::RgbImage;
use gst::prelude::*;
use gst_controller::prelude::*;
use gst_video::{VideoBufferFlags, VideoFormat, prelude::*};
use support::*;

fn small() -> gst_video::VideoInfo {
    info(VideoFormat::Rgb, 320, 180)
}

#[test]
fn a_controller_fades_an_effect_in_from_true_passthrough() {
    let picture = scene(320, 180);
    for Subject { description, .. } in subjects().into_iter().filter(|it| !it.description.contains("animate"))
    {
        let mut rig = Rig::new(&description, &small());
        let ramp = gst_controller::InterpolationControlSource::new();
        ramp.set_mode(gst_controller::InterpolationMode::Linear);
        for (frame, strength) in [(0, 0.0), (1, 0.0), (5, 1.0)] {
            ramp.set(frame * FRAME_TIME, strength);
        }
        let binding = gst_controller::DirectControlBinding::new_absolute(&rig.element, "strength", &ramp);
        rig.element.add_control_binding(&binding).unwrap();
        for _ in 0..2 {
            let input = encode(&picture, &rig.info);
            let (address, metas) = (input.as_ptr(), input.iter_meta::<gst::Meta>().count());
            let output = rig.push(input);
            assert_eq!((output.as_ptr(), output.iter_meta::<gst::Meta>().count()), (address, metas));
            assert!(decode(&output, &rig.info) == picture);
        }
        assert_eq!(rig.stat("frames-analysed"), 0);
        let changes: Vec<_> = (0..4).map(|_| difference(&rig.filter(&picture), &picture)).collect();
        assert!(changes[0] > 0.0 && changes.is_sorted_by(|a, b| a < b), "{description}: {changes:?}");
    }
}

#[test]
fn a_failed_inference_warns_once_and_passes_frames_until_it_ends() {
    let model = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/enhance/fails-on-blue.onnx");
    let mut rig = Rig::new(&format!("hdrnetenhance temporal-smoothing=0 model-file=\"{model}\""), &small());
    let flat = |rgb| RgbImage::from_pixel(320, 180, image::Rgb(rgb));
    for _ in 0..3 {
        assert!(rig.filter(&flat([50; 3])) == flat([100; 3]));
        assert!(rig.filter(&flat([10, 10, 250])) == flat([10, 10, 250]));
    }
    let warnings = rig.warnings();
    assert!(warnings.len() == 1 && warnings[0].contains("fails-on-blue.onnx failed to run"), "{warnings:?}");
    assert_eq!(["frames", "frames-analysed", "frames-failed"].map(|name| rig.stat(name)), [6, 3, 3]);
}

#[test]
fn flags_and_timecodes_pass_whichever_way_a_buffer_goes() {
    let info = info(VideoFormat::I420, 320, 180);
    let code = gst_video::ValidVideoTimeCode::new(
        (30, 1).into(),
        None,
        gst_video::VideoTimeCodeFlags::empty(),
        1,
        2,
        3,
        4,
        0,
    )
    .unwrap();
    for Subject { description, .. } in subjects() {
        for (format, shared) in [("I420", false), ("I420", true), ("v210", false)] {
            let (mut rig, mut buffer) = (Rig::new(&description, &info), encode(&scene(320, 180), &info));
            rig.harness.set_sink_caps_str(&format!("video/x-raw,format={format}"));
            buffer.make_mut().set_flags(gst::BufferFlags::MARKER);
            buffer.make_mut().set_video_flags(VideoBufferFlags::TFF);
            buffer.make_mut().set_offset(7);
            gst_video::VideoTimeCodeMeta::add(buffer.make_mut(), &code);
            let _other_holder = shared.then(|| buffer.clone());
            let output = rig.push(buffer);
            assert!(
                output.flags().contains(gst::BufferFlags::MARKER)
                    && output.video_flags().contains(VideoBufferFlags::TFF)
            );
            assert_eq!(
                (output.offset(), output.meta::<gst_video::VideoTimeCodeMeta>().unwrap().tc()),
                (7, code.clone())
            );
        }
    }
}

#[test]
fn under_overload_analysis_thins_out_before_frames_are_dropped_and_then_recovers() {
    for Subject { description, .. } in subjects() {
        let (mut rig, picture) = (Rig::new(&description, &small()), encode(&scene(320, 180), &small()));
        let mut frames = 1;
        // How many frames came out, and how many were analysed.
        let mut play = |count: u64, lateness: i64| {
            let before = rig.stat("frames-analysed");
            let shown = (0..count).filter(|_| {
                let (mut buffer, time) = (picture.clone(), frames * FRAME_TIME);
                buffer.make_mut().set_pts(time);
                frames += 1;
                rig.harness.push(buffer).unwrap();
                let shown = rig.harness.try_pull().is_some();
                let report = gst::event::Qos::new(gst::QOSType::Underflow, 1.0, lateness * 1_000_000, time);
                shown && rig.harness.push_upstream_event(report)
            });
            (shown.count() as u64, rig.stat("frames-analysed") - before)
        };
        assert_eq!(play(4, -5), (4, 4), "{description}");
        assert_eq!(play(6, 50), (6, 2), "{description}");
        assert!(play(12, 50).0 < 9, "{description}");
        play(70, -5);
        assert_eq!(play(4, -5), (4, 4), "{description}");
    }
}

/// What an element shows of a moving picture on the frames that it does not analyse, beside what it would have shown.
#[test]
fn under_overload_nothing_of_an_earlier_frame_shows() {
    let wide = scene(480, 180);
    let pan = |frame: u32| image::imageops::crop_imm(&wide, 5 * frame, 0, 320, 180).to_image();
    for description in [
        "rsedgedetect threshold2=100",
        "rsedgedetect method=hed threshold2=80 temporal-smoothing=0.5",
        "hdrnetenhance detail-split=true detail=0",
        "wideportrait k1=-0.2 fov=10",
    ] {
        let [mut late, mut on_time] = [(); 2].map(|()| Rig::new(description, &small()));
        let mut previous = pan(0);
        for frame in 0..12 {
            let (shown, expected) = (late.filter(&pan(frame)), on_time.filter(&pan(frame)));
            let (error, step) = (difference(&shown, &expected), difference(&previous, &expected));
            assert!(error <= 0.3 * step, "{description}, frame {frame}: {error} where a step is {step}");
            previous = expected;
            if frame < 3 {
                late.report_lateness(5);
            }
        }
        assert!(late.stat("frames-analysed") <= 4, "{description}");
    }
}

#[test]
fn a_cut_is_analysed_however_late_the_stream() {
    let other =
        image::imageops::crop_imm(&gridfx_scenes::picture("coffee.png"), 100, 100, 320, 180).to_image();
    for description in ["wideportrait fov=100", "hdrnetenhance"] {
        let mut rig = Rig::new(description, &small());
        rig.filter(&other);
        rig.report_lateness(5);
        assert!(
            rig.filter(&scene(320, 180)) == filter(description, VideoFormat::Rgb, &scene(320, 180)),
            "{description}"
        );
    }
}

#[test]
fn stats_count_frames_faces_and_cuts() {
    let mut rig = Rig::new("wideportrait fov=100", &small());
    let other =
        image::imageops::crop_imm(&gridfx_scenes::picture("coffee.png"), 100, 100, 320, 180).to_image();
    for picture in [&other, &other, &scene(320, 180), &scene(320, 180)] {
        rig.filter(picture);
    }
    let stats: gst::Structure = rig.element.property("stats");
    assert_eq!((rig.stat("frames"), rig.stat("cuts"), stats.get("faces")), (4, 1, Ok(1u32)));
    assert_eq!(stats.get("execution-provider"), Ok("cpu"));
    assert!(["analysis-time", "apply-time", "last-frame-time"].iter().all(|name| rig.stat(name) > 0));
}

#[test]
fn reverse_playback_and_gaps_are_filtered_like_any_stream() {
    let wide = scene(340, 180);
    let clip: Vec<_> =
        (0..6).map(|x| image::imageops::crop_imm(&wide, 3 * x, 0, 320, 180).to_image()).collect();
    for Subject { description, .. } in subjects() {
        let [mut forward, mut backward] = [(); 2].map(|()| Rig::new(&description, &small()));
        let mut segment = gst::FormattedSegment::<gst::ClockTime>::new();
        segment.set_rate(-1.0);
        segment.set_stop(6 * FRAME_TIME);
        assert!(backward.harness.push_event(gst::event::Segment::new(&segment)));
        for (picture, frame) in clip.iter().zip((0..6).rev()) {
            backward.frames = frame;
            assert!(backward.filter(picture) == forward.filter(picture), "{description}");
        }

        let gap = gst::event::Gap::builder(6 * FRAME_TIME).duration(60 * FRAME_TIME).build();
        assert!(forward.harness.push_event(gap));
        assert!(
            std::iter::from_fn(|| forward.harness.try_pull_event())
                .any(|event| event.type_() == gst::EventType::Gap)
        );
        let mut empty = gst::Buffer::new();
        empty.make_mut().set_flags(gst::BufferFlags::GAP);
        assert_eq!(forward.push(empty).size(), 0);
        forward.frames = 66;
        assert!(
            difference(&forward.filter(&clip[0]), &filter(&description, VideoFormat::Rgb, &clip[0])) < 1.0,
            "{description}"
        );
        assert!(forward.warnings().is_empty());
    }
}
