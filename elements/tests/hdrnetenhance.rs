mod support;

use std::path::PathBuf;

use gridfx::frame::{FrameBuf, FrameInfo, Matrix, PixelFormat, Range};
use gridfx_scenes::colour;
use gst_video::{VideoFormat, VideoInfo};
use support::*;

/// Made by `tests/python/make_enhance_models.py`.
fn model(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests/data/enhance").join(name)
}

fn rig_with(name: &str, width: u32, height: u32) -> Rig {
    let rig = Rig::new("hdrnetenhance temporal-smoothing=0.5", &info(VideoFormat::Rgb, width, height));
    gst::prelude::ObjectExt::set_property(&rig.element, "model-file", model(name).to_str().unwrap());
    rig
}

#[test]
fn every_format_matrix_and_range_gives_the_same_colours() {
    let picture = scene(640, 360);
    let expected = filter("hdrnetenhance", VideoFormat::Rgb, &picture);
    assert!(filter("hdrnetenhance", VideoFormat::Bgr, &picture) == expected);
    for (colorimetry, matrix, range) in [
        ("bt601", Matrix::BT601, Range::Limited),
        ("bt709", Matrix::BT709, Range::Limited),
        ("1:4:5:1", Matrix::BT601, Range::Full),
        ("1:3:5:1", Matrix::BT709, Range::Full),
    ] {
        // GStreamer's own conversion is a level or two off, which the effect would multiply.
        let codes = |picture| -> Vec<u8> {
            let frame = FrameBuf::painted(
                FrameInfo { matrix, range, ..FrameInfo::new(PixelFormat::Y444, 640, 360) },
                |at| colour(picture, at),
            );
            frame.planes().iter().flat_map(|plane| plane.data.clone()).collect()
        };
        let yuv = VideoInfo::builder_from_info(&info(VideoFormat::Y444, 640, 360))
            .colorimetry(&colorimetry.parse().unwrap())
            .build()
            .unwrap();
        let result = Rig::new("hdrnetenhance", &yuv).push(gst::Buffer::from_slice(codes(&picture)));
        let error: usize = result
            .map_readable()
            .unwrap()
            .iter()
            .zip(codes(&expected))
            .map(|(a, b)| usize::from(a.abs_diff(b)))
            .sum();
        assert!(error < result.size(), "{colorimetry} is off by more than a level on average");
    }
}

#[test]
fn no_strength_is_passthrough() {
    let info = info(VideoFormat::I420, 64, 48);
    let buffer = encode(&scene(64, 48), &info);
    let output = Rig::new("hdrnetenhance strength=0", &info).push(buffer.clone());
    assert_eq!(output.map_readable().unwrap().as_ptr(), buffer.map_readable().unwrap().as_ptr());
}

#[test]
fn it_can_be_limited_to_wideportraits_faces() {
    let (info, picture) = (info(VideoFormat::Rgb, 640, 360), scene(640, 360));
    let marked = Rig::new("wideportrait fov=10", &info).push(encode(&picture, &info));
    let result = decode(&Rig::new("hdrnetenhance region=roi", &info).push(marked), &info);
    let (face, wall) = ((128, 126), (500, 126));
    assert!(result[face][0] > picture[face][0] + 10 && result[wall] == picture[wall]);
}

#[test]
fn a_model_with_other_tensors_is_an_error_that_shows_both() {
    let run = |name: &str| {
        let pipeline = format!("videotestsrc num-buffers=1 ! hdrnetenhance model-file={name} ! fakesink");
        clean_error(gst_launch(&model(""), &pipeline).output().unwrap())
    };
    let message = run("wrong-tensors.onnx");
    assert!(message.contains("expected image f32[1x3x256x256] -> grid f32[1x?x?x?x3x4]"), "{message}");
    assert!(message.contains("found image f32[1x3x256x256] -> grid f32[1x12]"), "{message}");
    assert!(run("one-level.onnx").contains("found 2x3x1"));
}

#[test]
fn the_grids_size_is_the_models_and_one_that_is_not_finite_is_not_used() {
    let grey = |level: u8| gridfx_scenes::RgbImage::from_pixel(64, 48, image::Rgb([level; 3]));
    // This model doubles a picture whose mean is below a half, and gives NaN for any other.
    let mut rig = rig_with("doubles-or-nan.onnx", 64, 48);
    assert!(rig.filter(&grey(100)) == grey(200));
    assert!(rig.filter(&grey(130)) == grey(255), "the last good grid stays");
    assert!(rig_with("doubles-or-nan.onnx", 64, 48).filter(&grey(130)) == grey(130));
}
