//! Drives elements in this process and through gst-launch-1.0.
#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Once;

use gridfx::vec2;
pub use gridfx_scenes::difference;
use gridfx_scenes::{Person, RgbImage, Room};
use gst_video::prelude::*;
use gst_video::{VideoConverter, VideoFormat, VideoFrameRef, VideoInfo};

pub const FRAME_TIME: gst::ClockTime = gst::ClockTime::from_nseconds(33_333_333);

/// An element, set so that it changes [`scene`].
pub struct Subject {
    pub description: String,
    /// A property that names a file which the element then needs.
    pub file_property: &'static str,
}

pub fn subjects() -> Vec<Subject> {
    let subject =
        |description: &str, file_property| Subject { description: description.into(), file_property };
    let animate =
        format!("motionanimate source-image=\"{}\"", gridfx_scenes::picture_path("astronaut.png").display());
    vec![
        subject("wideportrait fov=100", "model-file"),
        subject("wideportrait fov=100 method=network", "model-file"),
        subject("hdrnetenhance", "model-file"),
        subject("rsedgedetect method=fused temporal-smoothing=0.8 threshold2=100", "model-file"),
        subject(&animate, "source-image"),
        subject(&format!("{animate} method=fomm"), "source-image"),
    ]
}

pub fn init() {
    static INIT: Once = Once::new();
    INIT.call_once(|| {
        gst::init().unwrap();
        // `./dev test gstreamer` names the release that it means to test.
        if let Ok(wanted) = std::env::var("GRIDFX_TEST_GSTREAMER") {
            let (major, minor, micro, _) = gst::version();
            assert!(
                format!("{major}.{minor}.{micro}.").starts_with(&format!("{wanted}.")),
                "{}",
                gst::version_string()
            );
        }
        gstgridfx::plugin_register_static().unwrap();
    });
}

/// Every format that the elements take in system memory.
pub fn formats() -> Vec<VideoFormat> {
    init();
    let template = gst::ElementFactory::make("wideportrait").build().unwrap().pad_template("sink").unwrap();
    let list = template.caps().structure(0).unwrap().get::<gst::List>("format").unwrap();
    list.iter().map(|name| VideoFormat::from_string(name.get().unwrap())).collect()
}

/// Someone at the side of a wide view of a dim room.
pub fn scene(width: u32, height: u32) -> RgbImage {
    drifting(width, height, 0)
}

/// Frame `index` of a clip in which that person drifts to the right.
pub fn drifting(width: u32, height: u32, index: u32) -> RgbImage {
    let person = Person { at: vec2(0.2 + 0.004 * index as f32, 0.35), size: 0.09 };
    let mut picture = Room { width, height, fov: 100.0 }.render(&[person]);
    picture.iter_mut().for_each(|level| *level /= 2);
    picture
}

pub fn info(format: VideoFormat, width: u32, height: u32) -> VideoInfo {
    init();
    VideoInfo::builder(format, width, height).fps((30, 1)).build().unwrap()
}

/// The same description, with `padding` more bytes in each row.
pub fn padded(info: &VideoInfo, padding: i32) -> VideoInfo {
    let strides: Vec<_> = info.stride().iter().map(|stride| stride + padding).collect();
    let plane = strides[0] as usize * (info.height() as usize + 4);
    let offsets: Vec<_> = (0..strides.len()).map(|index| index * plane).collect();
    VideoInfo::builder_from_info(info)
        .stride(&strides)
        .offset(&offsets)
        .size(strides.len() * plane)
        .build()
        .unwrap()
}

pub fn convert(buffer: &gst::BufferRef, from: &VideoInfo, to: &VideoInfo) -> gst::Buffer {
    let mut result = gst::Buffer::from_mut_slice(vec![0; to.size()]);
    let source = VideoFrameRef::from_buffer_ref_readable(buffer, from).unwrap();
    let mut target = VideoFrameRef::from_buffer_ref_writable(result.make_mut(), to).unwrap();
    let mut config = gst_video::VideoConverterConfig::new();
    config.set_dither_method(gst_video::VideoDitherMethod::None);
    VideoConverter::new(source.info(), to, Some(config)).unwrap().frame_ref(&source, &mut target);
    drop(target);
    result
}

/// RGB with the same size, rate and fields.
fn packed_rgb(like: &VideoInfo) -> VideoInfo {
    VideoInfo::builder(VideoFormat::Rgb, like.width(), like.height())
        .fps(like.fps())
        .interlace_mode(like.interlace_mode())
        .stride(&[3 * like.width() as i32])
        .size((3 * like.width() * like.height()) as usize)
        .build()
        .unwrap()
}

/// A buffer laid out as `info` says, and with a meta that says so.
pub fn encode(picture: &RgbImage, info: &VideoInfo) -> gst::Buffer {
    let rgb = gst::Buffer::from_slice(picture.to_vec());
    let mut buffer = convert(&rgb, &packed_rgb(info), info);
    let flags = gst_video::VideoFrameFlags::empty();
    gst_video::VideoMeta::add_full(
        buffer.make_mut(),
        flags,
        info.format(),
        info.width(),
        info.height(),
        info.offset(),
        info.stride(),
    )
    .unwrap();
    buffer
}

pub fn decode(buffer: &gst::BufferRef, info: &VideoInfo) -> RgbImage {
    let rgb = convert(buffer, info, &packed_rgb(info));
    RgbImage::from_raw(info.width(), info.height(), rgb.map_readable().unwrap().to_vec()).unwrap()
}

/// One element, playing at 30 frames a second.
pub struct Rig {
    pub harness: gst_check::Harness,
    pub element: gst::Element,
    pub bus: gst::Bus,
    pub info: VideoInfo,
    /// The number of the next frame, which gives its timestamp.
    pub frames: u64,
}

impl Rig {
    pub fn new(description: &str, info: &VideoInfo) -> Self {
        Self::around(gst::parse::launch(description).unwrap(), info)
    }

    pub fn around(element: gst::Element, info: &VideoInfo) -> Self {
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        let mut harness = gst_check::Harness::with_element(&element, Some("sink"), Some("src"));
        harness.set_src_caps(info.to_caps().unwrap());
        Self { harness, element, bus, info: info.clone(), frames: 0 }
    }

    /// Several elements in a bin.
    pub fn chain(description: &str, info: &VideoInfo) -> Self {
        Self::around(gst::parse::bin_from_description(description, true).unwrap().upcast(), info)
    }

    /// The element of a chain that has this name.
    pub fn part(&self, name: &str) -> gst::Element {
        self.element.downcast_ref::<gst::Bin>().unwrap().by_name(name).unwrap()
    }

    pub fn tag_orientation(&mut self, orientation: &str) {
        let mut tags = gst::TagList::new();
        tags.make_mut().add::<gst::tags::ImageOrientation>(&orientation, gst::TagMergeMode::Replace);
        assert!(self.harness.push_event(gst::event::Tag::new(tags)));
    }

    /// Reports, as a sink does, that the last frame was this many milliseconds late.
    pub fn report_lateness(&mut self, milliseconds: i64) {
        let time = (self.frames - 1) * FRAME_TIME;
        let report = gst::event::Qos::new(gst::QOSType::Underflow, 1.0, milliseconds * 1_000_000, time);
        assert!(self.harness.push_upstream_event(report));
    }

    pub fn change_to(&mut self, info: &VideoInfo) {
        assert!(self.harness.push_event(gst::event::Caps::new(&info.to_caps().unwrap())));
        self.info = info.clone();
    }

    pub fn stat(&self, name: &str) -> u64 {
        stat(&self.element, name)
    }

    /// Those posted since the last call.
    pub fn warnings(&self) -> Vec<String> {
        let text = |message: gst::Message| {
            message.structure().unwrap().get::<gst::glib::Error>("gerror").unwrap().to_string()
        };
        self.bus.iter_filtered(&[gst::MessageType::Warning]).map(text).collect()
    }

    pub fn output_info(&self) -> VideoInfo {
        VideoInfo::from_caps(&self.element.static_pad("src").unwrap().current_caps().unwrap()).unwrap()
    }

    pub fn push(&mut self, mut buffer: gst::Buffer) -> gst::Buffer {
        buffer.make_mut().set_pts(self.frames * FRAME_TIME);
        self.frames += 1;
        self.harness.push(buffer).unwrap();
        self.harness.try_pull().expect("each frame comes out at once")
    }

    pub fn filter(&mut self, picture: &RgbImage) -> RgbImage {
        let output = self.push(encode(picture, &self.info));
        decode(&output, &self.output_info())
    }
}

/// Has the element's downstream propose `pool`, and say that it holds `min` buffers.
pub fn propose_pool(element: &gst::Element, pool: Option<gst::BufferPool>, min: u32) {
    let pad = element.static_pad("src").unwrap();
    pad.add_probe(gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PUSH, move |_, probed| {
        let gst::QueryViewMut::Allocation(query) = probed.query_mut().unwrap().view_mut() else {
            return gst::PadProbeReturn::Ok;
        };
        let size = VideoInfo::from_caps(query.get().0.unwrap()).unwrap().size();
        query.add_allocation_pool(pool.as_ref(), size as u32, min, 0);
        gst::PadProbeReturn::Handled
    });
    pad.mark_reconfigure();
}

/// The buffers that the element asks upstream for, if it proposes a pool.
pub fn proposed_minimum(element: &gst::Element) -> Option<u32> {
    let pad = element.static_pad("sink").unwrap();
    let mut query = gst::query::Allocation::new(pad.current_caps().as_ref(), true);
    assert!(pad.query(&mut query));
    query.allocation_pools().next().map(|(_, _, min, _)| min)
}

pub fn stat(element: &gst::Element, name: &str) -> u64 {
    element.property::<gst::Structure>("stats").get(name).unwrap()
}

/// An element's result for one picture.
pub fn filter(description: &str, format: VideoFormat, picture: &RgbImage) -> RgbImage {
    Rig::new(description, &info(format, picture.width(), picture.height())).filter(picture)
}

/// gst-launch-1.0, in `folder`, so that a pipeline can name files there without quoting.
pub fn gst_launch(folder: &Path, pipeline: &str) -> Command {
    let mut command = Command::new("gst-launch-1.0");
    command.current_dir(folder).arg("-q").args(pipeline.split_whitespace());
    command
}

/// The message of a command that failed cleanly.
pub fn clean_error(output: Output) -> String {
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(
        matches!(output.status.code(), Some(1 | 255)) && !message.contains("anic"),
        "{}: {message}",
        output.status
    );
    message
}
