//! The enhancement's denoising, with its built-in model, on moving, noisy pictures.

mod support;

use std::ops::Range;

use gridfx::enhance::{HdrNetEnhance, Settings};
use gridfx::frame::{FrameBuf, FrameInfo, PixelFormat};
use gridfx::{Effect, Vec3};
use gridfx_scenes::{RgbImage, colour, difference, hash, noisy, picture};
use image::Rgb;
use image::imageops::{self, crop_imm};
use support::Player;

const SIDE: u32 = 256;
const FRAMES: u32 = 12;
const DIM: f32 = 0.25;
const SIGMA: f32 = 2.5;

fn player(denoise: f32) -> Player<HdrNetEnhance> {
    Player::new(Settings { denoise, ..Settings::default() })
}

/// A photograph under `light`, which moves left by `speed` pixels a frame.
fn pan(name: &str, light: f32, speed: u32) -> Vec<RgbImage> {
    let mut photo = imageops::resize(&picture(name), SIDE + FRAMES * speed, SIDE, imageops::Triangle);
    photo.iter_mut().for_each(|level| *level = (f32::from(*level) * light) as u8);
    (0..FRAMES).map(|frame| crop_imm(&photo, frame * speed, 0, SIDE, SIDE).to_image()).collect()
}

fn with_noise(clip: &[RgbImage], first_seed: u32) -> Vec<RgbImage> {
    clip.iter().zip(first_seed..).map(|(frame, seed)| noisy(frame, SIGMA, seed)).collect()
}

fn play(denoise: f32, clip: &[RgbImage]) -> Vec<RgbImage> {
    let mut player = player(denoise);
    clip.iter().map(|frame| player.play(frame)).collect()
}

#[test]
fn noise_falls_as_the_property_rises_and_the_picture_stays() {
    let clean = pan("astronaut.png", DIM, 2);
    let last = |denoise, clip: &[RgbImage]| play(denoise, clip).pop().unwrap();
    let takes = [0, 100].map(|seed| with_noise(&clean, seed));
    let [off, half, usual, most] =
        [0.0, 0.5, 1.0, 2.0].map(|denoise| difference(&last(denoise, &takes[0]), &last(denoise, &takes[1])));
    assert!(
        half < 0.9 * off && usual < half.min(0.6 * off) && most < usual,
        "{off}, {half}, {usual} and {most}"
    );

    // The truth is the mean of many takes. The clean clip would get another grid, and has no clipped noise.
    let others: Vec<_> = (2..12).map(|take| last(0.0, &with_noise(&clean, 100 * take))).collect();
    let truth = RgbImage::from_fn(SIDE, SIDE, |x, y| {
        let sum = |channel: usize| others.iter().map(|take| f32::from(take[(x, y)][channel])).sum::<f32>();
        Rgb([0, 1, 2].map(|channel| (sum(channel) / others.len() as f32).round() as u8))
    });
    let [off, usual] = [0.0, 1.0].map(|denoise| difference(&last(denoise, &takes[0]), &truth));
    assert!(usual < 0.75 * off, "{usual} against {off}");
}

#[test]
fn a_fast_hand_leaves_no_trail() {
    const STEP: u32 = 18;
    const ROWS: Range<u32> = 180..230;
    // From plain to see down to twice the noise.
    for contrast in [30, 10, 5] {
        let mut clip = pan("astronaut.png", DIM, 0);
        for (frame, picture) in (0..).zip(&mut clip) {
            for (x, y, pixel) in picture.enumerate_pixels_mut() {
                if ROWS.contains(&y) && x / STEP == frame {
                    *pixel = Rgb(pixel.0.map(|level| level + contrast));
                }
            }
        }
        let clip = with_noise(&clip, 0);
        let [denoised, plain] = [1.0, 0.0].map(|denoise| play(denoise, &clip));
        let mean = |picture: &RgbImage, step: u32| {
            let part = crop_imm(picture, step * STEP, ROWS.start, STEP, ROWS.len() as u32).to_image();
            part.iter().map(|&level| f32::from(level)).sum::<f32>() / part.len() as f32
        };
        for step in 5..FRAMES - 1 {
            let (here, gone) = (step as usize, step as usize + 1);
            let hand = mean(&plain[here], step) - mean(&plain[gone], step);
            for frame in [here, gone] {
                let ghost = (mean(&denoised[frame], step) - mean(&plain[frame], step)).abs();
                assert!(
                    ghost < 0.12 * hand,
                    "{ghost} of {hand} in frame {frame}, at a contrast of {contrast}"
                );
            }
        }
    }
}

#[test]
fn nothing_of_a_shot_outlasts_its_cut() {
    let [first, second] = ["coffee.png", "astronaut.png"].map(|name| with_noise(&pan(name, DIM, 1), 0));
    let joined = play(1.0, &[&first[..], &second].concat());
    assert!(joined[first.len()..] == play(1.0, &second));
    assert!(joined.last() != play(0.0, &second).last());
}

#[test]
fn a_photo_a_clean_picture_and_a_well_lit_one_keep_their_bytes() {
    let dim = pan("astronaut.png", DIM, 0);
    for clip in [&with_noise(&dim[..1], 0), &dim, &with_noise(&pan("astronaut.png", 1.0, 2), 0)] {
        assert!(play(1.0, clip) == play(0.0, clip));
    }
}

#[test]
fn turned_off_it_leaves_nothing_of_its_past() {
    let (clip, mut player) = (with_noise(&pan("astronaut.png", DIM, 2), 0), player(1.0));
    let plain = play(0.0, &clip);
    for (index, (frame, plain)) in clip.iter().zip(&plain).enumerate() {
        player.settings.denoise = if index < 6 { 1.0 } else { 0.0 };
        assert_eq!(player.play(frame) == *plain, !(2..6).contains(&index), "frame {index}");
    }
}

/// The luma of the last frame of a noisy pan, in 8-bit codes.
fn luma(format: PixelFormat, denoise: f32) -> Vec<f32> {
    let (info, mut player) = (FrameInfo::new(format, SIDE as usize, SIDE as usize), player(denoise));
    let mut frame = FrameBuf::black(info);
    for (seed, picture) in (0..).zip(pan("astronaut.png", DIM, 2)) {
        frame = FrameBuf::painted(info, |at| {
            let pixel = (at * info.size()).as_ivec2();
            colour(&picture, at) + Vec3::splat(hash(seed, pixel.x, pixel.y) - 0.5) * 3.5 * SIGMA / 255.0
        });
        player.effect.process(&mut frame.view_mut(), &player.settings, &player.context).unwrap();
    }
    let plane = &frame.planes()[0];
    let code = |row: &[u8], x: usize| match format {
        PixelFormat::Yuy2 => f32::from(row[2 * x]),
        PixelFormat::P010 => f32::from(u16::from_le_bytes([row[2 * x], row[2 * x + 1]])) / 256.0,
        PixelFormat::I420_10 => f32::from(u16::from_le_bytes([row[2 * x], row[2 * x + 1]])) / 4.0,
        _ => f32::from(row[x]),
    };
    plane.data.chunks(plane.stride).flat_map(|row| (0..info.width).map(move |x| code(row, x))).collect()
}

#[test]
fn formats_agree_and_ten_bits_keep_their_depth() {
    let apart =
        |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f32>() / a.len() as f32;
    let planar = luma(PixelFormat::I420, 1.0);
    let removed = apart(&planar, &luma(PixelFormat::I420, 0.0));
    assert!(removed > 2.0 && luma(PixelFormat::Nv12, 1.0) == planar, "{removed}");
    for format in [PixelFormat::Y444, PixelFormat::Yuy2, PixelFormat::P010, PixelFormat::I420_10] {
        let other = luma(format, 1.0);
        assert!(
            apart(&other, &planar) < 0.3 * removed,
            "{format:?}: {} of {removed}",
            apart(&other, &planar)
        );
        let between_codes = other.iter().filter(|code| code.fract() > 0.0).count();
        assert_eq!(
            3 * between_codes > 2 * other.len(),
            matches!(format, PixelFormat::P010 | PixelFormat::I420_10)
        );
    }
}
