//! GStreamer's video frames as the library's.

use gridfx::frame::{Frame, FrameInfo, FrameMut, FrameRef, Matrix, PixelFormat, Plane, Range};
use gst_video::prelude::*;
use gst_video::{VideoChromaSite, VideoColorRange, VideoFormat, VideoFrameRef, VideoInfo};

pub const FORMATS: [(VideoFormat, PixelFormat); 19] = [
    (VideoFormat::I420, PixelFormat::I420),
    (VideoFormat::Yv12, PixelFormat::Yv12),
    (VideoFormat::Nv12, PixelFormat::Nv12),
    (VideoFormat::Nv21, PixelFormat::Nv21),
    (VideoFormat::Yuy2, PixelFormat::Yuy2),
    (VideoFormat::Uyvy, PixelFormat::Uyvy),
    (VideoFormat::Y42b, PixelFormat::Y42b),
    (VideoFormat::Y444, PixelFormat::Y444),
    (VideoFormat::Bgrx, PixelFormat::Bgra),
    (VideoFormat::Rgbx, PixelFormat::Rgba),
    (VideoFormat::Xrgb, PixelFormat::Argb),
    (VideoFormat::Xbgr, PixelFormat::Abgr),
    (VideoFormat::Bgra, PixelFormat::Bgra),
    (VideoFormat::Rgba, PixelFormat::Rgba),
    (VideoFormat::Argb, PixelFormat::Argb),
    (VideoFormat::Abgr, PixelFormat::Abgr),
    (VideoFormat::Rgb, PixelFormat::Rgb),
    (VideoFormat::Bgr, PixelFormat::Bgr),
    (VideoFormat::Gray8, PixelFormat::Gray8),
];

fn describe(frame: &impl VideoFrameExt) -> gridfx::Result<FrameInfo> {
    let info = frame.info();
    let unsupported = |what: &str| gridfx::Error::Frame(format!("{what} not supported; add videoconvert"));
    let &(_, format) = FORMATS
        .iter()
        .find(|(format, _)| *format == info.format())
        .ok_or_else(|| unsupported("its format is"))?;
    if frame.plane_stride().iter().any(|&stride| stride < 0) {
        return Err(unsupported("bottom-up rows are"));
    }
    let defaults = FrameInfo::new(format, info.width() as usize, info.height() as usize);
    let colorimetry = info.colorimetry();
    Ok(FrameInfo {
        matrix: colorimetry
            .matrix()
            .kr_kb()
            .map_or(defaults.matrix, |(kr, kb)| Matrix { kr: kr as f32, kb: kb as f32 }),
        range: match colorimetry.range() {
            VideoColorRange::Range0_255 => Range::Full,
            VideoColorRange::Range16_235 => Range::Limited,
            _ => defaults.range,
        },
        cosited: [VideoChromaSite::H_COSITED, VideoChromaSite::V_COSITED]
            .map(|site| info.chroma_site().contains(site)),
        pixel_aspect: info.par().numer() as f32 / info.par().denom() as f32,
        interlaced: frame.is_interlaced(),
        ..defaults
    })
}

pub fn readable<'a>(frame: &'a VideoFrameRef<&gst::BufferRef>) -> gridfx::Result<FrameRef<'a>> {
    let info = describe(frame)?;
    let planes = frame.planes_data().into_iter().zip(frame.plane_stride());
    Frame::new(info, planes.map(|(data, &stride)| Plane { data, stride: stride as usize }).collect())
}

pub fn writable<'a>(frame: &'a mut VideoFrameRef<&mut gst::BufferRef>) -> gridfx::Result<FrameMut<'a>> {
    let (info, strides) = (describe(frame)?, frame.plane_stride().to_vec());
    let planes = frame.planes_data_mut().into_iter().zip(strides);
    Frame::new(info, planes.map(|(data, stride)| Plane { data, stride: stride as usize }).collect())
}

/// Whether the caps alone say where the buffer's rows are.
pub fn has_default_layout(buffer: &gst::BufferRef, info: &VideoInfo) -> bool {
    buffer
        .meta::<gst_video::VideoMeta>()
        .is_none_or(|meta| meta.stride() == info.stride() && meta.offset() == info.offset())
}

/// Such memory may be uncached, which makes every read after the first a waste.
pub fn is_device_memory(buffer: &gst::BufferRef) -> bool {
    buffer.iter_memories().any(|memory| memory.is_type("dmabuf") || memory.is_type("V4l2Memory"))
}
