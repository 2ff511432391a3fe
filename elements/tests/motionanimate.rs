//! What `motionanimate` makes of source images, and its signal.

mod support;

use std::path::Path;

use gridfx_scenes::{Actor, RgbImage, film, picture, picture_path};
use gst::prelude::*;
use gst_video::VideoFormat;
use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, Rgb, Rgba, RgbaImage};
use jpeg_encoder::{ColorType, Encoder};
use support::*;

const SIDE: u32 = 512;

fn source() -> RgbImage {
    picture("astronaut.png")
}

fn rig(source_image: &Path) -> Rig {
    let description = format!("motionanimate source-image=\"{}\"", source_image.display());
    Rig::new(&description, &info(VideoFormat::Rgb, SIDE, SIDE))
}

fn driver(roll: f32) -> RgbImage {
    film(SIDE, SIDE, &[Actor { roll, ..Actor::RESTING }])
}

/// The file that `write` makes must come out as `expected`, to within lossy compression.
#[track_caller]
fn assert_shows(name: &str, expected: &RgbImage, write: impl FnOnce(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join(name));
    let error = difference(&rig(&folder.path().join(name)).filter(&driver(0.0)), expected);
    assert!(error < 3.5, "{name} is off by {error}");
}

fn write_jpeg(
    path: &Path,
    samples: &[u8],
    colour: ColorType,
    set_up: impl FnOnce(&mut Encoder<std::io::BufWriter<std::fs::File>>),
) {
    let mut encoder = Encoder::new_file(path, 95).unwrap();
    set_up(&mut encoder);
    encoder.encode(samples, SIDE as u16, SIDE as u16, colour).unwrap();
}

#[test]
fn jpeg_may_be_turned_progressive_or_cmyk() {
    let source = source();
    // One entry: the orientation is 6, which means "turn clockwise".
    let exif = b"Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    assert_shows("turned.jpg", &source, |path| {
        write_jpeg(path, &imageops::rotate270(&source), ColorType::Rgb, |jpeg| {
            jpeg.add_app_segment(1, exif.to_vec()).unwrap()
        })
    });
    assert_shows("progressive.jpg", &source, |path| {
        write_jpeg(path, &source, ColorType::Rgb, |jpeg| jpeg.set_progressive(true))
    });
    let inks: Vec<_> =
        source.pixels().flat_map(|&Rgb([red, green, blue])| [!red, !green, !blue, 0]).collect();
    assert_shows("cmyk.jpg", &source, |path| write_jpeg(path, &inks, ColorType::Cmyk, |_| {}));
}

#[test]
fn png_may_have_alpha_a_palette_or_16_bits() {
    let source = source();
    let clear = |x: u32| x > 400;
    let cut_out = RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let Rgb([red, green, blue]) = source[(x, y)];
        Rgba([red, green, blue, if clear(x) { 0 } else { 255 }])
    });
    let over_black =
        RgbImage::from_fn(SIDE, SIDE, |x, y| if clear(x) { Rgb([0; 3]) } else { source[(x, y)] });
    assert_shows("alpha.png", &over_black, |path| cut_out.save(path).unwrap());
    assert_shows("deep.png", &source, |path| {
        DynamicImage::from(source.clone()).into_rgb16().save(path).unwrap()
    });

    let sepia = |level: u8| [level, level - level / 8, level - level / 4];
    let grey = imageops::grayscale(&source);
    assert_shows("palette.png", &RgbImage::from_fn(SIDE, SIDE, |x, y| Rgb(sepia(grey[(x, y)][0]))), |path| {
        let mut encoder = png::Encoder::new(std::fs::File::create(path).unwrap(), SIDE, SIDE);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette((0..=255).flat_map(sepia).collect::<Vec<_>>());
        encoder.write_header().unwrap().write_image_data(&grey).unwrap();
    });
}

#[test]
fn webp_grey_and_awkward_names_work() {
    let source = source();
    assert_shows("mon portrait d'été.webp", &source, |path| source.save(path).unwrap());
    let grey = DynamicImage::from(imageops::grayscale(&source));
    assert_shows("grey.png", &grey.to_rgb8(), |path| grey.save(path).unwrap());
}

#[test]
fn a_50_megapixel_photo_works() {
    let source = source();
    let large = RgbImage::from_fn(14 * SIDE, 14 * SIDE, |x, y| source[(x / 14, y / 14)]);
    assert_shows("large.jpg", &source, |path| large.save(path).unwrap());
}

#[test]
fn a_face_that_fills_the_image_is_found() {
    let close = imageops::resize(
        &*imageops::crop_imm(&source(), 168, 68, 116, 116),
        SIDE,
        SIDE,
        FilterType::CatmullRom,
    );
    assert_shows("close.png", &close, |path| close.save(path).unwrap());
}

#[test]
fn an_unusable_source_is_an_error_that_names_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(picture_path("coffee.png"), folder.path().join("coffee.png")).unwrap();
    RgbImage::new(1, 1).save(folder.path().join("dot.png")).unwrap();
    GrayImage::new(9000, 8000).save(folder.path().join("vast.png")).unwrap();
    for (property, words) in [
        ("", ["no portrait", "source-image"]),
        ("source-image=coffee.png", ["coffee.png", "no face"]),
        ("source-image=dot.png", ["dot.png", "no face"]),
        ("source-image=vast.png", ["vast.png", "64 megapixels"]),
    ] {
        let pipeline =
            format!("videotestsrc num-buffers=2 ! motionanimate {property} ! filesink location=out");
        let message = clean_error(gst_launch(folder.path(), &pipeline).output().unwrap());
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        assert!(
            std::fs::read(folder.path().join("out")).unwrap_or_default().is_empty(),
            "no frame gets through"
        );
    }
}

#[test]
fn a_new_source_takes_over_in_the_same_pose() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("grey.png");
    imageops::grayscale(&source()).save(&path).unwrap();
    let [mut changing, mut grey_throughout] = [&picture_path("astronaut.png"), &path].map(|path| rig(path));
    let (sender, loads) = std::sync::mpsc::channel();
    changing.element.connect_notify(Some("active-provider"), move |_, _| sender.send(()).unwrap());
    let mut colour_throughout = rig(&picture_path("astronaut.png"));
    let (mut frame, mut grey_frames) = (0, 0);
    // Each frame is the old portrait's until the new one has loaded, and the new one's from then on.
    while grey_frames < 5 {
        let picture = driver(0.15 * (0.5 * frame as f32).sin());
        let [shown, grey, colour] =
            [&mut changing, &mut grey_throughout, &mut colour_throughout].map(|rig| rig.filter(&picture));
        grey_frames += u32::from(grey_frames > 0 || loads.try_recv().is_ok());
        let error = difference(&shown, if grey_frames > 0 { &grey } else { &colour });
        assert!(error < 0.1 && difference(&grey, &colour) > 5.0, "frame {frame}: {error}");
        if frame == 2 {
            changing.element.set_property("source-image", path.to_str().unwrap());
        }
        frame += 1;
        assert!(frame < 5000, "it never loaded");
    }
}

#[test]
fn the_signal_takes_the_current_face_as_neutral() {
    let (mut rig, tilted) = (rig(&picture_path("astronaut.png")), driver(0.2));
    rig.filter(&driver(0.0));
    let before = difference(&rig.filter(&tilted), &source());
    rig.element.emit_by_name::<()>("take-neutral", &[]);
    let after = difference(&(0..60).map(|_| rig.filter(&tilted)).last().unwrap(), &source());
    assert!(before > 1.0 && after < 0.1, "{before} then {after}");
}

fn fomm(properties: &str, info: &gst_video::VideoInfo) -> Rig {
    let source = picture_path("astronaut.png");
    Rig::new(&format!("motionanimate method=fomm source-image=\"{}\" {properties}", source.display()), info)
}

#[test]
fn fomm_draws_alike_in_every_layout_and_with_any_number_of_threads() {
    use VideoFormat::*;
    for (width, height) in [(701, 395), (322, 242)] {
        let drivers =
            [0.0, 0.15].map(|roll| film(width, height, &[Actor { roll, size: 0.4, ..Actor::RESTING }]));
        let play = |format, threads: u32| {
            let mut rig = fomm(&format!("fit=cover n-threads={threads}"), &info(format, width, height));
            drivers.each_ref().map(|driver| rig.filter(driver))
        };
        let [rest, moved] = play(Rgb, 1);
        assert!(play(Rgb, 2)[1] == moved);
        for format in [Xbgr, I420, Nv12, Uyvy, P01010le] {
            let results = play(format, 2);
            // At rest it is off by what the format itself loses.
            let (loss, error) = (difference(&results[0], &rest), difference(&results[1], &moved));
            assert!(
                error - loss < 0.15 * difference(&rest, &moved),
                "{format:?} {width}: {error} from {loss}"
            );
        }
    }
}

#[test]
fn an_unusable_model_folder_is_an_error_that_names_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let detector = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/fomm/FOMMDetector.onnx");
    for file in
        ["half/detector", "twice/a-detector", "twice/b-detector", "swapped/detector", "swapped/generator"]
    {
        let path = folder.path().join(file).with_extension("onnx");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::copy(detector, path).unwrap();
    }
    std::fs::copy(picture_path("astronaut.png"), folder.path().join("me.png")).unwrap();
    for (model, words) in [
        ("nowhere", "convert-fomm"),
        ("half/detector.onnx", "a folder"),
        ("half", "no *generator*.onnx"),
        ("twice", "more than one *detector*.onnx"),
        ("swapped", "kp_norm_values"),
    ] {
        let element = format!("motionanimate source-image=me.png method=fomm model-file={model}");
        let pipeline = format!("videotestsrc num-buffers=2 ! {element} ! fakesink");
        let message = clean_error(gst_launch(folder.path(), &pipeline).output().unwrap());
        assert!(message.contains(model) && message.contains(words), "{message}");
    }
}

/// The test keeps the clock, and reports lateness as a sink does, so the machine's own speed plays no part.
#[test]
fn a_live_stream_with_slow_inference_drops_frames_and_its_delay_does_not_grow() {
    const INFERENCE: gst::ClockTime = gst::ClockTime::from_mseconds(400);
    let mut rig = fomm("", &info(VideoFormat::Rgb, 320, 180));
    let nodding = [0.0, 0.05, 0.1, 0.15, 0.1, 0.05]
        .map(|roll| encode(&film(320, 180, &[Actor { roll, ..Actor::RESTING }]), &rig.info));
    let mut pictures = std::collections::HashSet::new();
    let (mut now, mut delays) = (gst::ClockTime::ZERO, Vec::new());
    for frame in 0..600 {
        let (mut buffer, captured, analysed) =
            (nodding[frame as usize / 10 % 6].clone(), frame * FRAME_TIME, rig.stat("frames-analysed"));
        buffer.make_mut().set_pts(captured);
        rig.harness.push(buffer).unwrap();
        now = now.max(captured) + (rig.stat("frames-analysed") - analysed) * INFERENCE;
        if let Some(shown) = rig.harness.try_pull() {
            pictures.insert(shown.map_readable().unwrap().to_vec());
            delays.push(now - captured);
            let lateness = (now - captured).nseconds() as i64;
            rig.harness.push_upstream_event(gst::event::Qos::new(
                gst::QOSType::Underflow,
                1.0,
                lateness,
                captured,
            ));
        }
    }
    assert!(pictures.len() >= 10, "the portrait moved to only {} poses", pictures.len());
    assert!((20..300).contains(&delays.len()), "{} frames were shown", delays.len());
    assert!(delays.iter().all(|&delay| delay < INFERENCE * 3 / 2), "{delays:?}");
}
