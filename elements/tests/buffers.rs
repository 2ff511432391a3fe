//! What every element does with the buffers of real pipelines.

mod support;

use std::io::Write;

use gridfx_scenes::noisy;
use gst_allocators::prelude::*;
use gst_video::{VideoFormat, VideoRegionOfInterestMeta};
use support::*;

fn address(buffer: &gst::Buffer) -> *const u8 {
    buffer.map_readable().unwrap().as_ptr()
}

#[test]
fn padded_rows_give_the_picture_that_packed_rows_give() {
    let picture = scene(322, 181);
    for subject in subjects() {
        for format in formats() {
            let info = info(format, 322, 181);
            let expected = filter(&subject.description, format, &picture);
            assert!(
                difference(&expected, &decode(&encode(&picture, &info), &info)) > 0.3,
                "{} {format}",
                subject.description
            );
            let output = Rig::new(&subject.description, &info).push(encode(&picture, &padded(&info, 44)));
            // The harness does not offer to read strides, so the caps alone must describe the result.
            let bare = gst::Buffer::from_slice(output.map_readable().unwrap().to_vec());
            assert!(decode(&bare, &info) == expected, "{} {format}", subject.description);
        }
    }
}

#[test]
fn the_smallest_frames_pass() {
    for subject in subjects() {
        for (format, (width, height)) in
            formats().into_iter().zip([(1, 1), (2, 3), (3, 1), (1, 40), (67, 2)].into_iter().cycle())
        {
            let mut rig = Rig::new(&subject.description, &info(format, width, height));
            for _ in 0..6 {
                assert_eq!(rig.filter(&scene(width, height)).dimensions(), (width, height));
            }
        }
    }
}

#[test]
fn an_own_buffer_is_reused_and_a_shared_one_is_spared() {
    let (info, picture) = (info(VideoFormat::Nv12, 320, 180), scene(320, 180));
    for subject in subjects() {
        let own = encode(&picture, &info);
        let before = address(&own);
        let in_place = Rig::new(&subject.description, &info).push(own);
        assert_eq!(address(&in_place), before, "{}", subject.description);

        let shared = encode(&picture, &info);
        let output = Rig::new(&subject.description, &info).push(shared.clone());
        assert!(decode(&shared, &info) == decode(&encode(&picture, &info), &info));
        assert!(decode(&output, &info) == decode(&in_place, &info), "{}", subject.description);
    }
}

#[test]
fn a_cameras_own_memory_is_never_written() {
    let (info, picture) = (info(VideoFormat::Yuy2, 320, 180), scene(320, 180));
    for (subject, kind) in
        subjects().iter().flat_map(|it| [c"dmabuf", c"V4l2Memory", c"VAMemory"].map(|kind| (it, kind)))
    {
        let allocator = gst_allocators::DmaBufAllocator::new();
        // SAFETY: nothing else has the allocator yet, and the name is static.
        unsafe { (*allocator.upcast_ref::<gst::Allocator>().as_ptr()).mem_type = kind.as_ptr() };
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let bytes = encode(&picture, &info).map_readable().unwrap().to_vec();
        file.write_all(&bytes).unwrap();
        // SAFETY: the file is that long, and nothing else changes it while it is mapped.
        let memory = unsafe { allocator.alloc_dmabuf(file.reopen().unwrap(), info.size()) }.unwrap();
        let mut buffer = gst::Buffer::new();
        buffer.make_mut().append_memory(memory);
        let output = Rig::new(&subject.description, &info).push(buffer);
        assert!(decode(&output, &info) == filter(&subject.description, VideoFormat::Yuy2, &picture));
        assert!(std::fs::read(file.path()).unwrap() == bytes, "{kind:?}");
    }
}

#[test]
fn timing_and_metas_survive_a_conversion() {
    let info = info(VideoFormat::Yuy2, 320, 180);
    for subject in subjects() {
        let mut rig = Rig::new(&subject.description, &info);
        rig.harness.set_sink_caps_str("video/x-raw,format=BGRx");
        let mut buffer = encode(&scene(320, 180), &info);
        buffer.make_mut().set_duration(FRAME_TIME);
        VideoRegionOfInterestMeta::add(buffer.make_mut(), "logo", (280, 10, 30, 20));
        gst_video::VideoCaptionMeta::add(buffer.make_mut(), gst_video::VideoCaptionType::Cea608Raw, b"hi");
        let output = rig.push(buffer);

        assert_eq!(rig.output_info().format(), VideoFormat::Bgrx);
        let unconverted = filter(&subject.description, VideoFormat::Yuy2, &scene(320, 180));
        assert!(difference(&decode(&output, &rig.output_info()), &unconverted) < 2.0);
        assert_eq!((output.pts(), output.duration()), (Some(gst::ClockTime::ZERO), Some(FRAME_TIME)));
        assert_eq!(output.meta::<gst_video::VideoCaptionMeta>().unwrap().data(), b"hi");
        let logo =
            output.iter_meta::<VideoRegionOfInterestMeta>().find(|meta| meta.roi_type() == "logo").unwrap();
        assert!(logo.rect().0.abs_diff(280) <= 2);
    }
}

#[test]
fn the_thread_count_does_not_change_the_bytes() {
    let (info, wide) = (info(VideoFormat::I420, 1280, 720), scene(1320, 720));
    let clip: Vec<_> = (0..10)
        .map(|x| noisy(&image::imageops::crop_imm(&wide, 4 * x, 0, 1280, 720).to_image(), 2.0, x))
        .collect();
    for subject in subjects() {
        let [mut one, mut many] =
            [1, 3].map(|threads| Rig::new(&format!("{} n-threads={threads}", subject.description), &info));
        assert!(
            clip.iter().all(|picture| one.filter(picture) == many.filter(picture)),
            "{}",
            subject.description
        );
    }
}
