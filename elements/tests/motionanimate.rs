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
    let mut agree =
        |changing: &mut Rig, picture: &RgbImage| changing.filter(picture) == grey_throughout.filter(picture);
    assert!(!agree(&mut changing, &driver(0.0)));
    changing.element.set_property("source-image", path.to_str().unwrap());
    let tilted = driver(0.2);
    assert!((0..5000).any(|_| agree(&mut changing, &tilted)));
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
