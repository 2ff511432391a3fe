//! GStreamer's descriptions of video, and the library's.

use gridfx::frame::{FrameInfo, Matrix, PixelFormat, Range, Transfer};
use gst_video::prelude::*;
use gst_video::{
    VideoBufferFlags, VideoChromaSite, VideoColorRange, VideoColorimetry, VideoInfo, VideoInterlaceMode,
    VideoTransferFunction,
};

pub fn transfer(colorimetry: &VideoColorimetry) -> Transfer {
    match colorimetry.transfer() {
        VideoTransferFunction::Smpte2084 => Transfer::Pq,
        VideoTransferFunction::AribStdB67 => Transfer::Hlg,
        _ => Transfer::Sdr,
    }
}

pub fn is_interlaced(buffer: &gst::BufferRef, info: &VideoInfo) -> bool {
    match info.interlace_mode() {
        VideoInterlaceMode::Progressive => false,
        VideoInterlaceMode::Mixed => buffer.video_flags().contains(VideoBufferFlags::INTERLACED),
        _ => true,
    }
}

/// A ratio of 0/1 means that the shape is unknown, and is taken as square.
fn pixel_aspect(info: &VideoInfo) -> f32 {
    let ratio = info.par();
    if ratio.numer() > 0 { ratio.numer() as f32 / ratio.denom() as f32 } else { 1.0 }
}

pub fn describe(info: &VideoInfo, format: PixelFormat, interlaced: bool) -> FrameInfo {
    let defaults = FrameInfo::new(format, info.width() as usize, info.height() as usize);
    let colorimetry = info.colorimetry();
    FrameInfo {
        matrix: colorimetry
            .matrix()
            .kr_kb()
            .map_or(defaults.matrix, |(kr, kb)| Matrix { kr: kr as f32, kb: kb as f32 }),
        range: match colorimetry.range() {
            VideoColorRange::Range0_255 => Range::Full,
            VideoColorRange::Range16_235 => Range::Limited,
            _ => defaults.range,
        },
        transfer: transfer(&colorimetry),
        cosited: [VideoChromaSite::H_COSITED, VideoChromaSite::V_COSITED]
            .map(|site| info.chroma_site().contains(site)),
        pixel_aspect: pixel_aspect(info),
        interlaced,
        ..defaults
    }
}

/// What the other pad, whose template is `template`, can be: unconverted caps first.
pub fn other_caps(caps: &gst::Caps, template: &gst::Caps, filter: Option<&gst::Caps>) -> gst::Caps {
    let mut converted = caps.clone();
    for structure in converted.make_mut().iter_mut() {
        structure.remove_fields(["format", "colorimetry", "chroma-site"]);
    }
    let mut both = caps.clone();
    both.merge(converted);
    let both = both.intersect_with_mode(template, gst::CapsIntersectMode::First);
    filter.map_or_else(
        || both.clone(),
        |filter| filter.intersect_with_mode(&both, gst::CapsIntersectMode::First),
    )
}

pub fn pad_templates(sink: &gst::Caps, source: &gst::Caps) -> [gst::PadTemplate; 2] {
    [("sink", gst::PadDirection::Sink, sink), ("src", gst::PadDirection::Src, source)].map(
        |(name, direction, caps)| {
            gst::PadTemplate::new(name, direction, gst::PadPresence::Always, caps)
                .expect("the names are valid")
        },
    )
}
