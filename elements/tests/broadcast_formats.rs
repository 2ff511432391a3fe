//! Ten bits, colorimetry, fields, pixel shapes and crops.

mod support;

use std::collections::HashSet;

use gridfx::vec2;
use gridfx_scenes::{Person, RgbImage, Room};
use gst_video::VideoFormat::{self, I420, I42010le, I42210le, P01010le, V210, Y42b};
use gst_video::{VideoCropMeta, VideoInfo, VideoInterlaceMode, VideoRegionOfInterestMeta};
use image::imageops::{self, FilterType};
use support::*;

fn with_colorimetry(format: VideoFormat, colorimetry: &str) -> VideoInfo {
    init();
    VideoInfo::builder(format, 320, 180)
        .fps((30, 1))
        .colorimetry(&colorimetry.parse().unwrap())
        .build()
        .unwrap()
}

#[test]
fn ten_bits_look_as_eight_do() {
    let picture = scene(328, 182);
    for Subject { description, .. } in subjects() {
        for formats in [
            [I420, I42010le, P01010le],
            [I420, I42010le, I42010le],
            [Y42b, I42210le, I42210le],
            [Y42b, I42210le, V210],
        ] {
            let [narrow, planar, wide] = formats.map(|format| info(format, 328, 182));
            let input = encode(&picture, &narrow);
            let quadrupled = |buffer: gst::Buffer| {
                buffer.map_readable().unwrap().iter().map(|&code| 4 * u16::from(code)).collect::<Vec<_>>()
            };
            let words = gst::Buffer::from_slice(
                quadrupled(input.clone()).into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
            );
            let result =
                convert(&Rig::new(&description, &wide).push(convert(&words, &planar, &wide)), &wide, &planar);
            let (result, expected) =
                (result.map_readable().unwrap(), quadrupled(Rig::new(&description, &narrow).push(input)));
            let errors = result
                .as_chunks()
                .0
                .iter()
                .zip(&expected)
                .map(|(&word, &code)| f64::from(u16::from_le_bytes(word).abs_diff(code)));
            let error = errors.sum::<f64>() / expected.len() as f64;
            assert!(error < 1.5, "{description} {}: {error}", wide.format());
        }
    }
}

#[test]
fn a_ten_bit_ramp_keeps_its_steps() {
    for description in [
        "wideportrait method=none k1=-0.05",
        "wideportrait method=none k1=-0.05 interpolation=bicubic",
        "hdrnetenhance strength=0.1",
        "rsedgedetect output=overlay",
    ] {
        for format in [P01010le, I42010le, I42210le, V210] {
            let (planar, info) = (info(I42210le, 1200, 16), info(format, 1200, 16));
            let words = (0..planar.size() / 2)
                .map(|index| if index < 1200 * 16 { 300 + (index % 1200 / 4) as u16 } else { 512 });
            let ramp = gst::Buffer::from_slice(words.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
            let output =
                convert(&Rig::new(description, &info).push(convert(&ramp, &planar, &info)), &info, &planar);
            let bytes = output.map_readable().unwrap();
            let row: Vec<_> = bytes.as_chunks().0[8 * 1200..][..1200]
                .iter()
                .map(|&word| u16::from_le_bytes(word))
                .collect();
            assert!(row.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= 2), "{description} {format}");
            assert!(row.iter().collect::<HashSet<_>>().len() > 270, "{description} {format}");
        }
    }
}

#[test]
fn every_matrix_and_range_gives_the_same_picture() {
    let picture = scene(320, 180);
    for Subject { description, .. } in
        subjects().into_iter().filter(|it| !it.description.contains("edgedetect"))
    {
        let show =
            |colorimetry| Rig::new(&description, &with_colorimetry(I42210le, colorimetry)).filter(&picture);
        let expected = show("bt709");
        for colorimetry in ["bt601", "bt2020-10", "1:4:16:4", "1:3:5:1", "1:6:13:7"] {
            let error = difference(&show(colorimetry), &expected);
            assert!(error < 1.5, "{description} {colorimetry}: {error}");
        }
    }
}

#[test]
fn hdrnetenhance_warns_once_of_hdr_and_passes_it_on() {
    let picture = scene(320, 180);
    let mut rig = Rig::new("hdrnetenhance", &with_colorimetry(P01010le, "bt709"));
    for colorimetry in ["bt709", "bt2100-pq", "bt2100-hlg", "bt2020-10"] {
        rig.change_to(&with_colorimetry(P01010le, colorimetry));
        let (input, hdr) = (encode(&picture, &rig.info), colorimetry.contains("2100"));
        for _ in 0..3 {
            assert_eq!(
                *rig.push(input.clone()).map_readable().unwrap() == *input.map_readable().unwrap(),
                hdr
            );
        }
        let warnings = rig.warnings();
        assert!(warnings.len() == usize::from(hdr) && warnings.iter().all(|text| text.contains("PQ or HLG")));
    }
}

#[test]
fn hdr_stays_labelled_through_a_conversion_and_drawings_do_not_glare() {
    for Subject { description, .. } in subjects().into_iter().filter(|it| it.description.contains("animate"))
    {
        let mut rig = Rig::new(&description, &with_colorimetry(P01010le, "bt2100-pq"));
        rig.harness.set_sink_caps_str("video/x-raw,format={NV12,I420_10LE}");
        let brightest = rig.filter(&scene(320, 180)).iter().copied().max().unwrap();
        assert_eq!(
            (rig.output_info().format(), rig.output_info().colorimetry()),
            (I42010le, rig.info.colorimetry())
        );
        assert!((140..160).contains(&brightest), "reference white is 58% of the signal, not {brightest}/255");
    }
}

#[test]
fn what_is_in_one_field_never_reaches_the_other() {
    let weave = |odd: &RgbImage| {
        let even = scene(320, 182);
        RgbImage::from_fn(320, 182, |x, y| if y % 2 == 0 { even[(x, y)] } else { odd[(x, y)] })
    };
    let others = [scene(320, 182), imageops::flip_horizontal(&scene(320, 182))].map(|odd| weave(&odd));
    for description in [
        "wideportrait method=none k1=-0.2 interpolation=bicubic",
        "rsedgedetect sigma=1",
        "rsedgedetect method=hed threshold2=60",
    ] {
        for format in [VideoFormat::Uyvy, V210, VideoFormat::Rgb] {
            init();
            let info = VideoInfo::builder(format, 320, 182)
                .interlace_mode(VideoInterlaceMode::Interleaved)
                .build()
                .unwrap();
            let [a, b] = others.each_ref().map(|picture| Rig::new(description, &info).filter(picture));
            let same = |first: usize| {
                a.chunks(3 * 320).zip(b.chunks(3 * 320)).skip(first).step_by(2).all(|(a, b)| a == b)
            };
            assert!(same(0) && !same(1), "{description} {format}");
        }
    }
}

#[test]
fn pixels_that_are_not_square_give_the_same_faces() {
    let square =
        Room { width: 1024, height: 576, fov: 100.0 }.render(&[Person { at: vec2(0.15, 0.35), size: 0.09 }]);
    let squeeze = |picture: &RgbImage| imageops::resize(picture, 720, 576, FilterType::CatmullRom);
    init();
    let anamorphic = VideoInfo::builder(VideoFormat::Rgb, 720, 576).par((64, 45)).build().unwrap();
    for Subject { description, .. } in subjects()
        .into_iter()
        .filter(|it| it.description.contains("portrait") || it.description.contains("animate"))
    {
        let expected = squeeze(&filter(&description, VideoFormat::Rgb, &square));
        let error = difference(&Rig::new(&description, &anamorphic).filter(&squeeze(&square)), &expected);
        let ignoring = difference(&filter(&description, VideoFormat::Rgb, &squeeze(&square)), &expected);
        assert!(error < 0.6 * ignoring, "{description}: {error} against {ignoring}");
    }
}

#[test]
fn only_what_a_crop_meta_shows_is_filtered() {
    let (picture, mut framed) = (scene(320, 180), RgbImage::from_pixel(400, 240, image::Rgb([200; 3])));
    imageops::replace(&mut framed, &picture, 48, 20);
    for Subject { description, .. } in subjects() {
        for format in [Y42b, VideoFormat::Bgrx, V210] {
            let (small, large) = (info(format, 320, 180), info(format, 400, 240));
            let expected = filter(&description, format, &picture);
            // The caps may have the size of the crop, or of the buffer.
            for (caps, corner) in [(&small, (0, 0)), (&large, (48, 20))] {
                let mut buffer = encode(&framed, &large);
                VideoCropMeta::add(buffer.make_mut(), (48, 20, 320, 180));
                VideoRegionOfInterestMeta::add(buffer.make_mut(), "logo", (48 + 280, 20 + 10, 30, 20));
                let output = Rig::new(&description, caps).push(buffer);
                let shown =
                    imageops::crop_imm(&decode(&output, caps), corner.0, corner.1, 320, 180).to_image();
                assert!(difference(&shown, &expected) < 0.5, "{description} {format}");
                assert_eq!(output.meta::<VideoCropMeta>().is_some(), caps == &large);
                let logo =
                    output.iter_meta::<VideoRegionOfInterestMeta>().find(|meta| meta.roi_type() == "logo");
                assert!(logo.unwrap().rect().0.abs_diff(corner.0 + 280) <= 2);
                if caps == &large {
                    let margin = decode(&output, caps)[(4, 4)][1];
                    let untouched = decode(&encode(&framed, caps), caps)[(4, 4)][1];
                    assert_eq!(margin, if description.contains("animate") { 0 } else { untouched });
                }
            }
        }
    }
}
