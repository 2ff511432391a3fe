//! GStreamer's video frames as the library's.

use gridfx::frame::{Frame, FrameBuf, FrameInfo, FrameMut, FrameRef, MAX_SIDE, PixelFormat, Plane, v210};
use gridfx::{Error, Workers};
use gst_video::prelude::*;
use gst_video::{VideoFormat, VideoFrameRef, VideoInfo, VideoMeta};

use crate::base::{Failure, info};

pub const FORMATS: [(VideoFormat, PixelFormat); 23] = [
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
    (VideoFormat::P01010le, PixelFormat::P010),
    (VideoFormat::I42010le, PixelFormat::I420_10),
    (VideoFormat::I42210le, PixelFormat::I422_10),
    (VideoFormat::V210, PixelFormat::I422_10),
];

/// The types of the memory that cameras, hardware decoders and displays own.
const DEVICE_MEMORY: [&str; 6] =
    ["dmabuf", "V4l2Memory", "VAMemory", "GstVaapiVideoMemory", "KMSMemory", "DRMDumbMemory"];

pub fn pixel_format(caps: &VideoInfo) -> PixelFormat {
    FORMATS.iter().find(|(format, _)| *format == caps.format()).expect("one of the template's").1
}

/// All that a buffer holds, which may be more than its caps say.
pub fn describe(buffer: &gst::BufferRef, caps: &VideoInfo) -> Result<FrameInfo, Failure> {
    let described = info::describe(caps, pixel_format(caps), info::is_interlaced(buffer, caps));
    let Some(meta) = buffer.meta::<VideoMeta>() else { return Ok(described) };
    let (width, height) = (meta.width() as usize, meta.height() as usize);
    let fault = if meta.stride().iter().any(|&stride| stride < 0) {
        "bottom-up rows are not supported; add videoconvert".into()
    } else if meta.format() != caps.format() || width < described.width || height < described.height {
        format!("the buffer holds {width}x{height} {}, which does not match its caps", meta.format())
    } else if width.max(height) > MAX_SIDE {
        format!("the buffer holds {width}x{height}, and the limit is {MAX_SIDE} a side")
    } else {
        return Ok(FrameInfo { width, height, ..described });
    };
    Err(Error::Frame(fault).into())
}

fn planes<Data>(data: impl IntoIterator<Item = Data>, strides: &[i32]) -> Vec<Plane<Data>> {
    data.into_iter().zip(strides).map(|(data, &stride)| Plane { data, stride: stride as usize }).collect()
}

/// The frame where it lies; or in `copy`, if it is v210 or may be read only `once`.
pub fn read<'a>(
    frame: &'a VideoFrameRef<&gst::BufferRef>,
    whole: FrameInfo,
    once: bool,
    copy: &'a mut Option<FrameBuf>,
    workers: Workers,
) -> Result<FrameRef<'a>, Failure> {
    let (planes, packed) =
        (planes(frame.planes_data(), frame.plane_stride()), frame.format() == VideoFormat::V210);
    if !packed && !once {
        return Ok(Frame::new(whole, planes)?);
    }
    let copy = FrameBuf::reuse(copy, &whole);
    if packed {
        v210::unpack(&planes[0], &mut copy.view_mut(), workers)?;
    } else {
        copy.copy_from(&Frame::new(whole, planes)?, workers);
    }
    Ok(copy.view())
}

/// Has `work` write a picture at the start of a buffer: where it lies or, for v210, by way of `copy`.
pub fn write(
    buffer: &mut gst::BufferRef,
    caps: &VideoInfo,
    picture: &FrameInfo,
    copy: &mut Option<FrameBuf>,
    workers: Workers,
    work: impl FnOnce(&mut FrameMut) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut frame = VideoFrameRef::from_buffer_ref_writable(buffer, caps)?;
    let strides = frame.plane_stride().to_vec();
    let mut planes = planes(frame.planes_data_mut(), &strides);
    if caps.format() == VideoFormat::V210 {
        let copy = FrameBuf::reuse(copy, picture);
        work(&mut copy.view_mut())?;
        v210::pack(&copy.view(), &mut planes[0], workers)?;
    } else {
        work(&mut Frame::new(*picture, planes)?)?;
    }
    Ok(())
}

/// Whether the caps alone say where the buffer's rows are.
pub fn has_default_layout(buffer: &gst::BufferRef, info: &VideoInfo) -> bool {
    buffer
        .meta::<VideoMeta>()
        .is_none_or(|meta| meta.stride() == info.stride() && meta.offset() == info.offset())
}

/// Such memory may be uncached, which makes every read after the first a waste.
pub fn is_device_memory(buffer: &gst::BufferRef) -> bool {
    buffer.iter_memories().any(|memory| DEVICE_MEMORY.iter().any(|&name| memory.is_type(name)))
}
