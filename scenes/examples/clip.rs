//! Writes one of the demo's clips to standard output: raw RGB, 960x540, for 30 frames a second.

use std::f32::consts::TAU;
use std::io::{self, Write};

use glam::vec2;
use gridfx_scenes::{Actor, Person, RgbImage, Room, film, noisy};

const FRAMES: u32 = 150;

/// Someone crosses a very wide view.
fn wide(phase: f32) -> RgbImage {
    let at = vec2(0.5 + 0.31 * phase.cos(), 0.48 + 0.04 * (2.0 * phase).sin());
    Room { width: 960, height: 540, fov: 110.0 }.render(&[Person { at, size: 0.08 }])
}

/// The same room, lit from one side by a lamp that is turned down and up again.
fn dim(phase: f32) -> RgbImage {
    let person = Person { at: vec2(0.42 + 0.06 * phase.sin(), 0.42), size: 0.17 };
    let mut picture = Room { width: 960, height: 540, fov: 60.0 }.render(&[person]);
    for (x, _, pixel) in picture.enumerate_pixels_mut() {
        let light = (0.3 + 0.12 * phase.cos()) * (0.6 + 0.8 * x as f32 / 960.0);
        pixel.0 = pixel.0.map(|level| (f32::from(level) * light) as u8);
    }
    picture
}

/// Someone sways, talks and blinks.
fn talk(phase: f32) -> RgbImage {
    let at = vec2(0.5 + 0.03 * phase.sin(), 0.42 + 0.012 * (3.0 * phase).sin());
    let jaw = ((11.0 * phase).sin() * (2.0 * phase).sin()).max(0.0);
    let blink = (25.0 * (-(3.0 * phase).cos() - 0.95)).clamp(0.0, 1.0);
    film(
        960,
        540,
        &[Actor {
            at,
            roll: 0.15 * phase.sin(),
            turn: 0.12 * (2.0 * phase).sin(),
            jaw,
            blink,
            ..Actor::RESTING
        }],
    )
}

fn main() -> io::Result<()> {
    let scene = match std::env::args().nth(1).as_deref() {
        Some("wide") => wide,
        Some("dim") => dim,
        Some("talk") => talk,
        _ => return Err(io::Error::other("name a clip: wide, dim or talk")),
    };
    (0..FRAMES).try_for_each(|frame| {
        io::stdout().write_all(&noisy(&scene(TAU * frame as f32 / FRAMES as f32), 1.5, frame))
    })
}
