//! No byte of the camera comes out of `motionanimate`, wherever in the buffer it was.
//!
//! The cameras here are one byte throughout, so there is no face and the portrait rests. The outputs for
//! two such cameras must then be the same in every byte that they own.

mod support;

use gridfx_scenes::picture_path;
use gst::prelude::*;
use gst_video::{VideoCropMeta, VideoFormat, VideoFrameFlags, VideoInfo, VideoMeta};
use support::*;

const CAMERAS: [u8; 2] = [0x5a, 0xa5];

fn animate(info: &VideoInfo) -> Rig {
    let description = format!("motionanimate source-image=\"{}\"", picture_path("astronaut.png").display());
    let mut rig = Rig::new(&description, info);
    rig.harness.add_propose_allocation_meta(VideoMeta::meta_api(), None);
    rig
}

/// System memory full of `byte`, with `margin` more bytes before and after its size.
fn memory(byte: u8, size: usize, margin: usize) -> gst::Memory {
    let mut memory = gst::Memory::with_size(size + 2 * margin);
    let owned = memory.get_mut().unwrap();
    owned.resize_maxsize(..);
    owned.map_writable().unwrap().fill(byte);
    owned.resize(margin..margin + size);
    memory
}

fn buffer(memories: impl IntoIterator<Item = gst::Memory>, layout: Option<&VideoInfo>) -> gst::Buffer {
    let mut buffer = gst::Buffer::new();
    memories.into_iter().for_each(|memory| buffer.make_mut().append_memory(memory));
    if let Some(info) = layout {
        let (format, flags) = (info.format(), VideoFrameFlags::empty());
        VideoMeta::add_full(
            buffer.make_mut(),
            flags,
            format,
            info.width(),
            info.height(),
            info.offset(),
            info.stride(),
        )
        .unwrap();
    }
    buffer
}

/// The bytes within the buffer's size, and whether all the others that it owns are zero.
fn contents(mut buffer: gst::Buffer) -> (Vec<u8>, bool) {
    assert!(buffer.meta::<gst::ParentBufferMeta>().is_none(), "it keeps another buffer alive");
    let shown = buffer.map_readable().unwrap().to_vec();
    let clean = (0..buffer.n_memory()).all(|index| {
        let memory = buffer.get_mut().unwrap().peek_memory_mut(index).unwrap();
        let (size, offset, _) = memory.sizes();
        memory.resize_maxsize(..);
        let all = memory.map_readable().unwrap().to_vec();
        memory.resize(offset..offset + size);
        all[..offset].iter().chain(&all[offset + size..]).all(|&byte| byte == 0)
    });
    (shown, clean)
}

#[track_caller]
fn assert_concealed(case: &str, outputs: [gst::Buffer; 2]) {
    let [(first, first_clean), (second, second_clean)] = outputs.map(contents);
    let leaked = first.iter().zip(&second).filter(|(a, b)| a != b).count();
    assert!(leaked == 0 && first.len() == second.len(), "{case}: {leaked} bytes of the camera");
    assert!(first_clean && second_clean, "{case}: bytes are left beyond the buffer's size");
}

#[test]
fn nothing_is_left_around_the_picture_in_any_format() {
    let mut rig = animate(&info(VideoFormat::I420, 64, 48));
    for (format, (width, height)) in
        formats().into_iter().flat_map(|format| [(64, 48), (66, 47), (61, 45)].map(|size| (format, size)))
    {
        let caps = info(format, width, height);
        let (size, larger, loose) = (caps.size(), info(format, 80, 64), padded(&caps, 48));
        let whole = |byte, info: &VideoInfo| buffer([memory(byte, info.size(), 0)], Some(info));
        let cropped = |mut buffer: gst::Buffer, rect| {
            VideoCropMeta::add(buffer.make_mut(), rect);
            buffer
        };
        let cases: [(&str, &dyn Fn(u8) -> gst::Buffer); 9] = [
            ("plain", &|byte| whole(byte, &caps)),
            ("a larger meta", &|byte| whole(byte, &larger)),
            ("padded rows", &|byte| whole(byte, &loose)),
            ("oversized", &|byte| buffer([memory(byte, size + 999, 0)], None)),
            ("shrunk", &|byte| buffer([memory(byte, size, 256)], None)),
            ("an extra memory", &|byte| buffer([memory(byte, size, 0), memory(byte, 999, 0)], Some(&caps))),
            ("cropped within", &|byte| cropped(whole(byte, &caps), (8, 8, 32, 24))),
            ("cropped out", &|byte| cropped(whole(byte, &larger), (8, 8, width, height))),
            ("with a parent", &|byte| {
                let mut child = whole(byte, &caps);
                gst::ParentBufferMeta::add(child.make_mut(), &whole(byte, &caps));
                child
            }),
        ];
        rig.change_to(&caps);
        for (case, make) in cases {
            assert_concealed(
                &format!("{format} {width}x{height}, {case}"),
                CAMERAS.map(|byte| rig.push(make(byte))),
            );
        }
    }
}

#[test]
fn nothing_is_left_in_a_pool_that_the_camera_once_filled() {
    let caps = info(VideoFormat::Yuy2, 61, 45);
    for format in [VideoFormat::Yuy2, VideoFormat::I420, VideoFormat::Rgb, VideoFormat::V210] {
        let outputs = CAMERAS.map(|byte| {
            let mut rig = animate(&caps);
            rig.harness.set_sink_caps_str(&format!("video/x-raw,format={format}"));
            let pool = gst_video::VideoBufferPool::new().upcast::<gst::BufferPool>();
            propose_pool(&rig.element, Some(pool.clone()), 0);
            let camera = buffer([memory(byte, caps.size(), 0)], None);
            let mut used = rig.push(camera.clone());
            let address = used.as_ptr();
            used.get_mut().unwrap().map_writable().unwrap().fill(byte);
            drop(used);
            let output = rig.push(camera.clone());
            assert!(pool.is_active() && output.as_ptr() == address, "the pool's buffer is used again");
            output
        });
        assert_concealed(format.to_str(), outputs);
    }
}
