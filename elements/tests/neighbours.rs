//! Real encoders, decoders and transports around an element, on this machine's loopback.

mod support;

use gridfx_scenes::RgbImage;
use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo};
use support::*;

const EFFECT: &str = "wideportrait fov=110 ! hdrnetenhance";
const ENCODE: &str = "videoconvert ! video/x-raw,format=I420 ! x264enc tune=zerolatency speed-preset=ultrafast key-int-max=5 pass=qual quantizer=15";
const RECEIVE: &str = "videoconvert ! appsink name=out caps=video/x-raw,format=RGB sync=false";

/// A folder that holds the scene as a picture.
struct Studio(tempfile::TempDir);

impl Studio {
    fn new() -> Self {
        init();
        let folder = tempfile::tempdir().unwrap();
        scene(480, 270).save(folder.path().join("scene.png")).unwrap();
        Self(folder)
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn camera(&self, properties: &str) -> String {
        format!(
            "filesrc location=\"{}\" ! pngdec ! imagefreeze {properties} ! video/x-raw,framerate=15/1",
            self.path("scene.png")
        )
    }
}

struct Playing(gst::Element);

impl Playing {
    fn start(pipeline: gst::Element) -> Self {
        pipeline.set_state(gst::State::Playing).unwrap();
        Self(pipeline)
    }

    fn new(text: &str) -> Self {
        Self::start(gst::parse::launch(text).unwrap())
    }

    fn fifth_frame(&self) -> RgbImage {
        let sink: gst_app::AppSink =
            self.0.downcast_ref::<gst::Bin>().unwrap().by_name("out").unwrap().downcast().unwrap();
        let sample = std::iter::from_fn(|| sink.try_pull_sample(60 * gst::ClockTime::SECOND)).nth(4);
        let sample = sample.unwrap_or_else(|| {
            panic!("{:?}", self.0.bus().unwrap().pop_filtered(&[gst::MessageType::Error]))
        });
        decode(sample.buffer().unwrap(), &VideoInfo::from_caps(sample.caps().unwrap()).unwrap())
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        self.0.set_state(gst::State::Null).unwrap();
    }
}

#[track_caller]
fn assert_filtered(received: &RgbImage) {
    let plain = scene(480, 270);
    let expected = EFFECT
        .split(" ! ")
        .fold(plain.clone(), |picture, element| filter(element, VideoFormat::Rgb, &picture));
    let (error, effect) = (difference(received, &expected), difference(&plain, &expected));
    assert!(error < effect / 3.0, "off by {error}, where the effect is {effect}");
}

fn free_port() -> u16 {
    std::net::UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A camera sends to a relay, which filters and sends on to a receiver.
fn relay(send: impl Fn(u16) -> String, receive: impl Fn(u16) -> String) {
    let (studio, onward) = (Studio::new(), free_port());
    let receiver = Playing::new(&format!("{} ! avdec_h264 ! {RECEIVE}", receive(onward)));
    let inward = free_port();
    let _relay =
        Playing::new(&format!("{} ! avdec_h264 ! {EFFECT} ! {ENCODE} ! {}", receive(inward), send(onward)));
    let _camera = Playing::new(&format!("{} ! {ENCODE} ! {}", studio.camera("is-live=true"), send(inward)));
    assert_filtered(&receiver.fifth_frame());
}

#[test]
fn h264_over_rtp_in_and_out() {
    relay(
        |port| format!("rtph264pay config-interval=-1 ! udpsink host=127.0.0.1 port={port}"),
        |port| {
            format!(
                "udpsrc address=127.0.0.1 port={port} buffer-size=1000000 caps=application/x-rtp,media=video,encoding-name=H264,clock-rate=90000 ! rtpjitterbuffer ! rtph264depay wait-for-keyframe=true"
            )
        },
    );
}

#[test]
fn h264_over_srt_in_and_out() {
    relay(
        |port| {
            format!(
                "h264parse config-interval=-1 ! mpegtsmux alignment=7 ! srtsink uri=srt://127.0.0.1:{port}?mode=caller"
            )
        },
        |port| format!("srtsrc uri=srt://127.0.0.1:{port}?mode=listener ! tsdemux ! h264parse"),
    );
}

#[test]
fn after_decodebin_and_as_playbins_filter() {
    let studio = Studio::new();
    let file = studio.path("clip.mp4");
    let recorder = Playing::new(&format!(
        "{} ! {ENCODE} ! mp4mux ! filesink location=\"{file}\"",
        studio.camera("num-buffers=10")
    ));
    recorder
        .0
        .bus()
        .unwrap()
        .timed_pop_filtered(60 * gst::ClockTime::SECOND, &[gst::MessageType::Eos])
        .unwrap();
    drop(recorder);
    assert_filtered(
        &Playing::new(&format!("filesrc location=\"{file}\" ! decodebin ! {EFFECT} ! {RECEIVE}"))
            .fifth_frame(),
    );

    let bin = |text| gst::parse::bin_from_description(text, true).unwrap();
    let playbin = gst::ElementFactory::make("playbin")
        .property("uri", gst::glib::filename_to_uri(&file, None).unwrap())
        .property("video-filter", bin(EFFECT))
        .property("video-sink", bin(RECEIVE));
    let playbin = Playing::start(playbin.build().unwrap());
    playbin.0.state(None).0.unwrap();
    assert_filtered(&playbin.fifth_frame());
}
