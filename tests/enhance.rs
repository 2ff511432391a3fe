//! The enhancement, with its built-in model, on generated video.

#[path = "enhance/looks.rs"]
mod looks;
#[path = "enhance/people.rs"]
mod people;
#[path = "enhance/programme.rs"]
mod programme;
mod support;

use gridfx::enhance::{HdrNetEnhance, Region, Settings};
use gridfx::{Rect, vec2};
use gridfx_scenes::{RgbImage, noisy, picture};
use image::imageops::{self, crop_imm};
use image::{GrayImage, Luma, Rgb};
use support::Player;

fn player() -> Player<HdrNetEnhance> {
    Player::new(Settings::default())
}

fn still(settings: Settings, picture: &RgbImage) -> RgbImage {
    Player::<HdrNetEnhance>::new(settings).play(picture)
}

/// A photograph, with each pixel's light multiplied by `gain` of its column and row.
fn lit(width: u32, height: u32, gain: impl Fn(u32, u32) -> f32) -> RgbImage {
    let mut photo = imageops::resize(&picture("astronaut.png"), width, height, imageops::Triangle);
    photo
        .enumerate_pixels_mut()
        .for_each(|(x, y, pixel)| pixel.0 = pixel.0.map(|level| (f32::from(level) * gain(x, y)) as u8));
    photo
}

fn part(picture: &RgbImage, [x, y, width, height]: [u32; 4]) -> RgbImage {
    crop_imm(picture, x, y, width, height).to_image()
}

fn mean(picture: &RgbImage) -> f32 {
    picture.iter().map(|&level| u64::from(level)).sum::<u64>() as f32 / picture.len() as f32
}

fn difference(a: &RgbImage, b: &RgbImage) -> f32 {
    gridfx_scenes::difference(a, b) as f32
}

#[test]
fn a_dark_picture_is_lifted_a_good_one_is_left_and_black_stays_black() {
    let (good, dark) = (lit(320, 320, |_, _| 1.0), lit(320, 320, |_, _| 0.25));
    // The face is brought to a good level, which need not be the one that the photographer chose.
    let lifted = player().play(&dark);
    let face = mean(&part(&lifted, [120, 55, 40, 45]));
    assert!((120.0..175.0).contains(&face) && mean(&lifted) > 2.5 * mean(&dark), "{face}");
    assert!(difference(&player().play(&good), &good) < 3.0);

    let mut player = player();
    for frame in (0..=30).rev() {
        let barred = lit(160, 160, |_, y| if y < 20 { 0.0 } else { frame as f32 / 30.0 });
        let result = player.play(&barred);
        assert!(part(&result, [0, 0, 160, 20]).iter().all(|&level| level <= 1));
        assert!(frame > 1 || mean(&result) <= 50.0 * frame as f32, "a fade to black fades");
    }
}

#[test]
fn the_side_that_is_dark_is_lifted_in_wide_and_tall_frames() {
    for (width, height) in [(480, 270), (270, 480)] {
        let dark_left =
            lit(width, height, |x, _| 0.12 + 0.88 * ((x as f32 / width as f32 - 0.35) / 0.3).clamp(0.0, 1.0));
        let result = player().play(&dark_left);
        let gain = |area| mean(&part(&result, area)) / mean(&part(&dark_left, area));
        let (left, top_right) =
            (gain([0, height / 2, width / 3, height / 2]), gain([2 * width / 3, 0, width / 3, height / 3]));
        assert!(left > 1.5 && left > 1.3 * top_right, "{left} and {top_right}");
    }
}

#[test]
fn a_dark_gradient_gets_no_bands_but_its_own_steps() {
    let gradient = RgbImage::from_fn(640, 64, |x, _| Rgb([(4 + x / 16) as u8; 3]));
    let result = player().play(&gradient);
    let level = |x: u32| i32::from(result[(x, 32)][1]);
    let steepest = (1..640).map(|x| level(x) as f32 / f32::from(gradient[(x, 32)][1])).fold(0.0, f32::max);
    assert!(steepest > 1.2);
    for x in 1..640 {
        let allowed = if x % 16 == 0 { 1.5 * steepest + 1.0 } else { 1.0 };
        assert!((level(x) - level(x - 1)).abs() as f32 <= allowed, "at {x}");
        assert!(
            result[(x, 32)].0.iter().all(|&channel| (i32::from(channel) - level(x)).abs() <= 3),
            "a tint at {x}"
        );
    }
}

#[test]
fn a_blinking_lamp_leaves_the_rest_still() {
    let mut player = player();
    let frames: Vec<_> = (0..24)
        .map(|frame| {
            let mut picture = lit(480, 270, |_, _| 0.35);
            imageops::replace(
                &mut picture,
                &RgbImage::from_pixel(40, 30, Rgb([255 * (frame / 2 % 2); 3])),
                0,
                0,
            );
            part(&player.play(&picture), [0, 90, 480, 180])
        })
        .collect();
    assert!(frames.windows(2).all(|pair| difference(&pair[0], &pair[1]) < 0.15));
}

#[test]
fn a_light_that_is_switched_on_settles_in_half_a_second() {
    let top = |picture: RgbImage| part(&picture, [0, 0, 320, 180]);
    let dark = top(lit(320, 320, |_, _| 0.25));
    for bright in [
        lit(320, 320, |_, _| 0.9),
        lit(320, 320, |x, _| 0.25 + 0.65 * x as f32 / 320.0),
        lit(320, 320, |_, _| 0.32),
    ]
    .map(top)
    {
        let mut player = player();
        (0..5).for_each(|_| drop(player.play(&dark)));
        let settled = (0..15).map(|_| player.play(&bright)).last().unwrap();
        let error = difference(&settled, &still(Settings::default(), &bright));
        assert!(error < 2.0, "{error}");
    }
}

#[test]
fn splitting_detail_keeps_noise_down_or_sharpens() {
    let clean = lit(320, 320, |_, _| 0.2);
    let noise_with = |settings: Settings| {
        difference(&still(settings.clone(), &noisy(&clean, 2.0, 1)), &still(settings, &noisy(&clean, 2.0, 2)))
    };
    let split = |detail| Settings { detail_split: true, detail, ..Settings::default() };
    let plain = noise_with(Settings::default());
    let (quiet, sharp) = (noise_with(split(1.0)), noise_with(split(12.0)));
    assert!(quiet < 0.7 * plain && sharp > 1.5 * plain, "{quiet} and {sharp} against {plain}");
    assert!((mean(&still(split(1.0), &clean)) - mean(&still(Settings::default(), &clean))).abs() < 2.0);

    let good = lit(322, 243, |_, _| 1.0);
    assert!(
        difference(&still(Settings { strength: 0.001, ..split(5.0) }, &good), &good) < 0.05,
        "base and detail add up"
    );
}

fn with_mask(mask: &GrayImage, picture: &RgbImage) -> RgbImage {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mask.png");
    mask.save(&path).unwrap();
    still(Settings { mask_file: Some(path), ..Settings::default() }, picture)
}

#[test]
fn a_scribble_spreads_to_its_objects_boundary() {
    let from_middle = |x: u32, y: u32| vec2(x as f32 - 300.0, y as f32 - 180.0).length();
    let disc = RgbImage::from_fn(640, 360, |x, y| {
        if from_middle(x, y) < 120.0 { Rgb([60 + (y / 40) as u8, 48, 40]) } else { Rgb([18, 22, 28]) }
    });
    let disc = noisy(&disc, 1.0, 0);
    let scribble = GrayImage::from_fn(1000, 700, |x, y| {
        Luma([255 * u8::from((420..500).contains(&x) && y.abs_diff(x - 110) < 4)])
    });
    let (result, everywhere) = (with_mask(&scribble, &disc), player().play(&disc));
    assert!(difference(&everywhere, &disc) > 15.0);
    for (x, y, pixel) in result.enumerate_pixels() {
        let expected = match from_middle(x, y) {
            ..118.0 => everywhere[(x, y)],
            122.0.. => disc[(x, y)],
            _ => continue,
        };
        let lift = everywhere[(x, y)][1].abs_diff(disc[(x, y)][1]);
        assert!(pixel[1].abs_diff(expected[1]) <= lift / 4 + 1, "at {x},{y}");
    }
}

#[test]
fn painted_areas_and_regions_do_not_spread() {
    let dark = lit(320, 320, |_, _| 0.25);
    let everywhere = player().play(&dark);
    let masked = with_mask(&GrayImage::from_fn(30, 20, |x, _| Luma([255 * u8::from(x < 15)])), &dark);
    let mut player =
        Player::<HdrNetEnhance>::new(Settings { region: Region::OfInterest, ..Settings::default() });
    assert!(player.play(&dark) == dark, "no region, no effect");
    player.context.regions = const { &[Rect { min: vec2(0.0, 0.0), max: vec2(0.46, 1.0) }] };
    let in_region = (0..30).map(|_| player.play(&dark)).last().unwrap();
    for result in [masked, in_region] {
        let (left, right) = ([0, 0, 130, 320], [195, 0, 125, 320]);
        assert!(difference(&part(&result, left), &part(&everywhere, left)) < 0.1);
        assert!(part(&result, right) == part(&dark, right));
    }
}
