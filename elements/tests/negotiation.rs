//! How every element settles on caps, and what it tells its neighbours.

mod support;

use gst::prelude::*;
use gst_video::VideoFormat;
use support::*;

fn caps(text: &str) -> gst::Caps {
    text.parse().unwrap()
}

/// v4l2src asks with no filter, and takes the first mode that fits, if none is 4K.
fn mode_chosen(element: &str, camera: &str) -> gst::Caps {
    init();
    let element = gst::parse::launch(element).unwrap();
    let offered = element.static_pad("sink").unwrap().query_caps(None);
    let mut modes = offered.intersect_with_mode(&caps(camera), gst::CapsIntersectMode::First);
    modes.truncate();
    modes
}

#[test]
fn a_usb_camera_is_steered_to_a_fluid_mode() {
    let mode = |height: u32, fps: u32| {
        format!("video/x-raw,format=YUY2,width={},height={height},framerate={fps}/1;", height * 4 / 3)
    };
    for subject in subjects() {
        let chosen = |modes: &[(u32, u32)]| {
            mode_chosen(&subject.description, &modes.iter().map(|&(h, fps)| mode(h, fps)).collect::<String>())
        };
        assert_eq!(chosen(&[(1080, 5), (720, 10), (480, 30), (240, 30)]), caps(&mode(480, 30)));
        assert_eq!(chosen(&[(1080, 5), (720, 15)]), caps(&mode(720, 15)));
        assert_eq!(chosen(&[(1080, 5)]), caps(&mode(1080, 5)));
    }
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
fn system_memory_is_chosen_over_dmabuf() {
    for subject in subjects() {
        let camera = "video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=YUYV; video/x-raw(memory:DMABuf),format=YUY2; video/x-raw,format=YUY2";
        assert!(mode_chosen(&subject.description, camera).is_subset(&caps("video/x-raw,format=YUY2")));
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
fn no_latency_is_added() {
    for subject in subjects() {
        let mut rig = Rig::new(&subject.description, &info(VideoFormat::I420, 64, 48));
        rig.harness.set_upstream_latency(FRAME_TIME);
        rig.filter(&scene(64, 48));
        assert_eq!(rig.harness.query_latency(), Some(FRAME_TIME));
    }
}
