//! Negotiation: keep the input's format when downstream takes it, and convert when it does not.

use gridfx::frame::Transfer;
use gst_video::{VideoCapsBuilder, VideoColorimetry, VideoFormat, VideoFormatInfo, VideoInfo};

use super::frames::FORMATS;
use crate::base::info::transfer;

pub fn template() -> gst::Caps {
    let sides = 1..=gridfx::frame::MAX_SIDE as i32;
    VideoCapsBuilder::new()
        .format_list(FORMATS.map(|(format, _)| format))
        .width_range(sides.clone())
        .height_range(sides)
        .build()
}

/// The candidates that lose the least of `caps`.
pub fn closest(caps: &gst::Caps, candidates: gst::Caps) -> gst::Caps {
    let format = caps.structure(0).and_then(|structure| structure.get::<&str>("format").ok());
    let format = format.map_or(VideoFormat::Unknown, VideoFormat::from_string);
    let has_alpha = |format| VideoFormatInfo::from_format(format).has_alpha();
    let is_deep = |format| VideoFormatInfo::from_format(format).bits() > 8;
    let those = |keep: &dyn Fn(VideoFormat) -> bool| {
        VideoCapsBuilder::new()
            .format_list(FORMATS.into_iter().map(|(format, _)| format).filter(|&other| keep(other)))
            .build()
    };
    [
        caps.clone(),
        VideoCapsBuilder::new().format(format).build(),
        those(&|other| {
            other != VideoFormat::Gray8
                && (has_alpha(other), is_deep(other)) == (has_alpha(format), is_deep(format))
        }),
        those(&|other| other != VideoFormat::Gray8 && has_alpha(other) == has_alpha(format)),
        those(&|other| other != VideoFormat::Gray8),
    ]
    .iter()
    .map(|wish| candidates.intersect_with_mode(wish, gst::CapsIntersectMode::First))
    .find(|caps| !caps.is_empty())
    .unwrap_or(candidates)
}

/// A conversion changes neither transfer nor primaries, so HDR must not come out labelled as SDR by default.
pub fn keep_hdr(caps: &gst::Caps, mut fixed: gst::Caps) -> gst::Caps {
    if let (Ok(from), Ok(to)) = (VideoInfo::from_caps(caps), VideoInfo::from_caps(&fixed))
        && transfer(&from.colorimetry()) != Transfer::Sdr
        && fixed.iter().all(|structure| !structure.has_field("colorimetry"))
    {
        let (hdr, codes) =
            (from.colorimetry(), if from.is_yuv() == to.is_yuv() { from } else { to }.colorimetry());
        let kept = VideoColorimetry::new(codes.range(), codes.matrix(), hdr.transfer(), hdr.primaries());
        fixed.make_mut().set("colorimetry", kept.to_string());
    }
    fixed
}
