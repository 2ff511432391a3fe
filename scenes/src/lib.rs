//! Generated pictures whose geometry is known, for the tests, the benchmarks and the demo.

mod actor;
mod bust;
mod room;

use std::path::{Path, PathBuf};

pub use actor::{Actor, film};
pub use bust::Bust;
pub use image::RgbImage;
pub use room::{Person, Room};

/// Where one of the pictures that set-up unpacks is.
pub fn picture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../.cache/pictures").join(name)
}

pub fn picture(name: &str) -> RgbImage {
    let path = picture_path(name);
    image::open(&path)
        .unwrap_or_else(|error| panic!("{}: {error}; run this through ./dev", path.display()))
        .into_rgb8()
}

/// A number in 0..1 that depends on nothing but its arguments.
pub fn hash(seed: u32, x: i32, y: i32) -> f32 {
    let mut bits = seed.wrapping_mul(0x9e37_79b9)
        ^ (x as u32).wrapping_mul(0x85eb_ca6b)
        ^ (y as u32).wrapping_mul(0xc2b2_ae35);
    for _ in 0..2 {
        bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    }
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// An endless texture in 0..1, with detail at several scales, as photographs have.
pub fn texture(seed: u32, at: glam::Vec2) -> f32 {
    let octave = |cells: f32| {
        let (cell, t) = ((at * cells).floor().as_ivec2(), (at * cells).fract_gl());
        let row = |y| hash(seed, cell.x, y) * (1.0 - t.x) + hash(seed, cell.x + 1, y) * t.x;
        row(cell.y) * (1.0 - t.y) + row(cell.y + 1) * t.y
    };
    0.4 * octave(7.0) + 0.35 * octave(23.0) + 0.25 * octave(61.0)
}

/// The picture with sensor noise of about `sigma` levels.
pub fn noisy(picture: &RgbImage, sigma: f32, seed: u32) -> RgbImage {
    let mut noisy = picture.clone();
    for (index, level) in noisy.iter_mut().enumerate() {
        let bell: f32 = (0..3).map(|draw| hash(seed, index as i32, draw) - 0.5).sum();
        *level = (f32::from(*level) + 2.0 * sigma * bell).round() as u8;
    }
    noisy
}

/// The picture's colour, in 0..1, at a point given in fractions of it.
pub fn colour(picture: &RgbImage, at: glam::Vec2) -> glam::Vec3 {
    let pixel = image::imageops::sample_bilinear(picture, at.x.clamp(0.0, 1.0), at.y.clamp(0.0, 1.0));
    glam::Vec3::from(pixel.expect("a point of the picture").0.map(f32::from)) / 255.0
}

/// The mean difference between two pictures, in levels.
pub fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}
