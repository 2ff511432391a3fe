//! Seeded abuse: any buffer and any property values, and an application that changes everything at once.

mod support;

use std::sync::mpsc;
use std::time::Duration;

use gridfx_scenes::{hash, picture_path};
use gst::glib::{self, ParamSpec};
use gst::prelude::*;
use gst_video::{VideoFormat, VideoFrameRef, VideoInfo, VideoInterlaceMode, prelude::*};
use proptest::prelude::*;
use support::*;

/// Those that can be set while playing, and name no file.
fn live_properties(element: &gst::Element) -> Vec<ParamSpec> {
    let live = |spec: &&ParamSpec| {
        spec.flags().contains(gst::PARAM_FLAG_MUTABLE_PLAYING) && !spec.is::<glib::ParamSpecString>()
    };
    element.list_properties().iter().filter(live).cloned().collect()
}

/// `draw` is in 0..1. A fifth of the time it picks an end of the range.
fn set_randomly(element: &gst::Element, spec: &ParamSpec, draw: f32) {
    let between =
        |least: f64, most: f64| least + (most - least) * (1.25 * f64::from(draw) - 0.125).clamp(0.0, 1.0);
    let value = if let Some(spec) = spec.downcast_ref::<glib::ParamSpecFloat>() {
        (between(spec.minimum().into(), spec.maximum().into()) as f32).to_value()
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecInt>() {
        (between(spec.minimum().into(), spec.maximum().into()) as i32).to_value()
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
        (between(spec.minimum().into(), spec.maximum().into()) as u32).to_value()
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecEnum>() {
        let class = spec.enum_class();
        class.values()[(draw * class.values().len() as f32) as usize].to_value(&class)
    } else {
        (draw < 0.5).to_value()
    };
    element.set_property_from_value(spec.name(), &value);
}

/// The bytes of a buffer that are not in a row of its picture.
fn surroundings(buffer: &gst::BufferRef, info: &VideoInfo, row_bytes: &[i32]) -> Vec<u8> {
    let mut bytes = buffer.map_readable().unwrap().to_vec();
    let frame = VideoFrameRef::from_buffer_ref_readable(buffer, info).unwrap();
    for (plane, &length) in row_bytes.iter().enumerate() {
        for row in 0..frame.plane_height(plane as u32) as usize {
            bytes[info.offset()[plane] + row * info.stride()[plane] as usize..][..length as usize].fill(0);
        }
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn no_buffer_or_value_panics_or_writes_outside_the_planes(
        seed: u32,
        layouts in prop::collection::vec((prop::sample::select(formats()), prop_oneof![1..6u32, 1..330u32], prop_oneof![1..6u32, 1..190u32], 1..40i32, any::<bool>()), 5),
    ) {
        for Subject { description, .. } in subjects() {
            let mut rig = Rig::new(&description, &info(VideoFormat::I420, 16, 16));
            rig.harness.add_propose_allocation_meta(gst_video::VideoMeta::meta_api(), None);
            for (step, &(format, width, height, padding, woven)) in (0..).zip(&layouts) {
                let mode = if woven { VideoInterlaceMode::Interleaved } else { VideoInterlaceMode::Progressive };
                let packed = VideoInfo::builder(format, width, height).fps((30, 1)).interlace_mode(mode).build().unwrap();
                let loose = padded(&packed, 4 * padding);
                rig.change_to(&packed);
                for frame in 0..2 {
                    for (index, spec) in (0..).zip(live_properties(&rig.element)) {
                        set_randomly(&rig.element, &spec, hash(seed, index, 2 * step + frame));
                    }
                    let input = encode(&scene(width, height), &loose);
                    let (address, before) = (input.as_ptr(), surroundings(&input, &loose, packed.stride()));
                    let output = rig.push(input);
                    if output.as_ptr() == address {
                        prop_assert!(surroundings(&output, &loose, packed.stride()) == before, "{description}");
                    }
                }
            }
            prop_assert_eq!(rig.stat("frames-failed"), 0);
        }
    }
}

/// Does one of its kind of thing to the pipeline, chosen by draws in 0..1.
type Meddler = fn(&gst::Pipeline, [f32; 2]);

fn filters(pipeline: &gst::Pipeline) -> Vec<gst::Element> {
    pipeline.children().into_iter().filter(|element| element.has_property("active-provider")).collect()
}

fn pick<T>(mut items: Vec<T>, draw: f32) -> T {
    items.swap_remove((draw * items.len() as f32) as usize)
}

fn move_about(pipeline: &gst::Pipeline, [what, draw]: [f32; 2]) {
    use gst::State::{Null, Paused, Playing, Ready};
    if what < 0.06 {
        pipeline.set_state(pick(vec![Null, Ready], draw)).unwrap();
    }
    if what < 0.4 {
        pipeline.set_state(pick(vec![Paused, Playing, Playing], draw)).unwrap();
    } else if what < 0.8 {
        let [start, stop] = [draw, draw + 1.0].map(|share| gst::ClockTime::from_seconds_f32(1000.0 * share));
        let rate = if what < 0.55 { -1.0 } else { 1.0 };
        // It is refused while a change of state is under way.
        let _ =
            pipeline.seek(rate, gst::SeekFlags::FLUSH, gst::SeekType::Set, start, gst::SeekType::Set, stop);
    } else {
        let _ = pipeline.seek_simple(gst::SeekFlags::FLUSH, gst::ClockTime::ZERO);
    }
}

fn change_caps(pipeline: &gst::Pipeline, [size, format]: [f32; 2]) {
    let caps =
        info(pick(formats(), format), 2 + (size * 160.0) as u32, 2 + (format * 97.0 % 1.0 * 120.0) as u32);
    let caps = gst_video::VideoCapsBuilder::new()
        .format(caps.format())
        .width(caps.width() as i32)
        .height(caps.height() as i32);
    pipeline.by_name("caps").unwrap().set_property("caps", caps.build());
}

fn change_property(pipeline: &gst::Pipeline, [which, draw]: [f32; 2]) {
    let element = pick(filters(pipeline), which);
    let _: gst::Structure = element.property("stats");
    if draw < 0.05 && element.has_property("source-image") {
        return element.set_property("source-image", picture_path("./astronaut.png").to_str());
    }
    let mut properties = live_properties(&element);
    properties.retain(|spec| spec.name() != "aperture");
    set_randomly(&element, &pick(properties, which * 61.0 % 1.0), draw);
}

#[test]
fn a_thousand_changes_from_three_threads_neither_hang_nor_crash() {
    init();
    let chain: Vec<_> = subjects().into_iter().map(|subject| subject.description).collect();
    let text = format!("videotestsrc pattern=ball ! capsfilter name=caps ! {} ! fakesink", chain.join(" ! "));
    let pipeline: gst::Pipeline = gst::parse::launch(&text).unwrap().downcast().unwrap();
    let (errors, bus) = (mpsc::channel(), pipeline.bus().unwrap());
    let entrance = pipeline.by_name("caps").unwrap().static_pad("src").unwrap();
    bus.set_sync_handler(move |_, message| {
        // The test source gives up if its caps change while it negotiates. It reports a refusal by the
        // filters in the same words, but only that one has come back through their entrance.
        let refused = entrance.last_flow_result() == Err(gst::FlowError::NotNegotiated);
        if let gst::MessageView::Error(error) = message.view()
            && (refused || !format!("{error:?}").contains("not-negotiated"))
        {
            errors.0.send(format!("{error:?}")).unwrap();
        }
        gst::BusSyncReply::Drop
    });
    let (done, finished) = mpsc::channel();
    std::thread::spawn(move || {
        pipeline.set_state(gst::State::Playing).unwrap();
        let (meddlers, round): ([Meddler; 3], _) =
            ([move_about, change_caps, change_property], std::sync::Barrier::new(3));
        std::thread::scope(|scope| {
            for (seed, meddle) in (0..).zip(meddlers) {
                let (pipeline, round) = (&pipeline, &round);
                scope.spawn(move || {
                    for step in 0..334 {
                        round.wait();
                        std::thread::sleep(Duration::from_secs_f32(0.02 * hash(seed, step, 2)));
                        meddle(pipeline, [0, 1].map(|draw| hash(seed, step, draw)));
                    }
                });
            }
        });
        pipeline.set_state(gst::State::Null).unwrap();
        pipeline.set_state(gst::State::Paused).unwrap();
        pipeline.state(None).0.unwrap();
        let still_working = filters(&pipeline)
            .iter()
            .all(|filter| filter.property::<gst::Structure>("stats").get("frames") == Ok(1u64));
        pipeline.set_state(gst::State::Null).unwrap();
        done.send(still_working).unwrap();
    });
    assert_eq!(finished.recv_timeout(Duration::from_secs(600)), Ok(true));
    assert_eq!(errors.1.try_iter().collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_leak_tracer_finds_nothing() {
    let chain: Vec<_> = subjects()
        .into_iter()
        .map(|it| it.description.replace(&picture_path("").display().to_string(), ""))
        .collect();
    let source = |format, side| {
        format!("videotestsrc num-buffers=5 ! video/x-raw,format={format},width={side},height={side} ! both.")
    };
    let pipeline = format!(
        "concat name=both ! {} ! video/x-raw,format=BGRx ! fakesink {} {}",
        chain.join(" ! "),
        source("v210", 96),
        source("NV12", 64)
    );
    let mut command = gst_launch(&picture_path(""), &pipeline.replace('"', ""));
    let output = command.env("GST_TRACERS", "leaks").env("GST_DEBUG", "GST_TRACER:7").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.contains("object-alive.class"), "{log}");
    assert!(!log.contains("object-alive, type-name=(string)G"), "{log}");
}
