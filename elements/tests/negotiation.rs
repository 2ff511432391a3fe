//! How every element settles on caps, and what it tells its neighbours.

mod support;

use gst::prelude::*;
use gst_video::VideoFormat;
use support::*;

fn caps(text: &str) -> gst::Caps {
    text.parse().unwrap()
}

#[test]
fn a_slow_stream_is_not_sped_up() {
    for subject in subjects() {
        init();
        let source = "videotestsrc num-buffers=2 ! video/x-raw,width=64,height=48,framerate=10/1 ! videorate";
        let pipeline =
            gst::parse::launch(&format!("{source} ! {} ! fakesink name=sink", subject.description)).unwrap();
        pipeline.set_state(gst::State::Paused).unwrap();
        pipeline.state(None).0.unwrap();
        let sink = pipeline.downcast_ref::<gst::Bin>().unwrap().by_name("sink").unwrap();
        assert!(
            sink.static_pad("sink")
                .unwrap()
                .current_caps()
                .unwrap()
                .is_subset(&caps("video/x-raw,framerate=10/1"))
        );
        pipeline.set_state(gst::State::Null).unwrap();
    }
}

#[test]
fn the_format_is_kept_when_it_can_be_and_colour_when_it_cannot() {
    for subject in subjects() {
        for (accepted, expected) in
            [("{BGRx,I420,YUY2}", VideoFormat::Yuy2), ("{GRAY8,BGRx}", VideoFormat::Bgrx)]
        {
            let mut rig = Rig::new(&subject.description, &info(VideoFormat::Yuy2, 64, 48));
            rig.harness.set_sink_caps_str(&format!("video/x-raw,format={accepted}"));
            rig.filter(&scene(64, 48));
            assert_eq!(rig.output_info().format(), expected);
        }
    }
}

#[test]
fn frames_above_8k_are_refused() {
    for subject in subjects() {
        init();
        let element = gst::parse::launch(&subject.description).unwrap();
        let pad = element.static_pad("sink").unwrap();
        let accepts = |width| {
            pad.query_caps(None).can_intersect(&info(VideoFormat::I420, width, 16).to_caps().unwrap())
        };
        assert!(accepts(8192) && !accepts(8194));
    }
}

#[test]
fn after_a_caps_change_or_a_flush_the_stream_starts_afresh() {
    for subject in subjects() {
        let mut rig = Rig::new(&subject.description, &info(VideoFormat::I420, 320, 240));
        for (format, width, height) in
            [(VideoFormat::I420, 320, 240), (VideoFormat::Yuy2, 640, 360), (VideoFormat::Bgrx, 322, 242)]
        {
            rig.change_to(&info(format, width, height));
            assert!(
                rig.filter(&scene(width, height))
                    == filter(&subject.description, format, &scene(width, height))
            );
        }
        let nudged = image::imageops::crop_imm(&scene(330, 242), 8, 0, 322, 242).to_image();
        assert!(rig.harness.push_event(gst::event::FlushStart::new()));
        assert!(rig.harness.push_event(gst::event::FlushStop::new(true)));
        assert!(
            rig.harness.push_event(gst::event::Segment::new(&gst::FormattedSegment::<gst::ClockTime>::new()))
        );
        assert!(rig.filter(&nudged) == filter(&subject.description, VideoFormat::Bgrx, &nudged));
    }
}

#[test]
fn an_unknown_pixel_shape_is_taken_as_square() {
    let picture = scene(320, 180);
    for subject in subjects() {
        let mut rig = Rig::new(&subject.description, &info(VideoFormat::I420, 320, 180));
        let mut unknown = rig.info.to_caps().unwrap();
        unknown.make_mut().set("pixel-aspect-ratio", gst::Fraction::new(0, 1));
        assert!(rig.harness.push_event(gst::event::Caps::new(&unknown)));
        assert!(rig.filter(&picture) == filter(&subject.description, VideoFormat::I420, &picture));
    }
}
