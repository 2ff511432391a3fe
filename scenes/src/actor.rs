//! Someone who moves, talks and blinks, made by bending a photograph.

use glam::{Vec2, Vec3, vec2, vec3};
use image::{Rgb, RgbImage, Rgba};

use crate::room::{CUT_OUT, FACE_CENTRE, FACE_WIDTH};
use crate::texture;

/// The middle of the line under the upper teeth, and of each eye, in the photograph's pixels.
const BITE: Vec2 = vec2(223.5, 150.0);
const EYES: [Vec2; 2] = [vec2(204.0, 101.5), vec2(247.0, 103.5)];

#[derive(Clone, Copy, Debug)]
pub struct Actor {
    /// The middle of the face, in fractions of the frame.
    pub at: Vec2,
    /// The face's width, as a share of the frame's height.
    pub size: f32,
    /// Clockwise, in radians.
    pub roll: f32,
    /// How far the nose has swung to the right, in widths of the face.
    pub turn: f32,
    /// From 0 to 1, as is `blink`.
    pub jaw: f32,
    pub blink: f32,
}

impl Actor {
    pub const RESTING: Self =
        Self { at: vec2(0.5, 0.42), size: 0.3, roll: 0.0, turn: 0.0, jaw: 0.0, blink: 0.0 };

    /// The colour and opacity at a pixel of the photograph, once it is bent.
    fn colour(&self, mut pixel: Vec2) -> Option<(Vec3, f32)> {
        let swell = |offset: Vec2| (1.0 - offset.length_squared()).max(0.0).powi(2);
        pixel.x -= self.turn * FACE_WIDTH * swell((pixel - FACE_CENTRE) / vec2(75.0, 110.0));

        let aside = (pixel.x - BITE.x) / 21.0;
        let below = pixel.y - BITE.y + 8.0 * aside.powi(2).min(1.0);
        if below > 0.0 {
            let opening = 13.0 * self.jaw * (1.0 - aside * aside).max(0.0).sqrt();
            if below < opening {
                return Some((vec3(60.0, 18.0, 22.0), 1.0));
            }
            let jaw = 13.0 * self.jaw * swell(vec2(aside / 3.0, below / 110.0));
            pixel.y -= opening + (jaw - opening) * ((below - opening) / 20.0).min(1.0);
        }

        let mut shade = 1.0;
        for eye in EYES {
            let half_height = 4.5 * (1.0 - ((pixel.x - eye.x) / 12.0).powi(2)).max(0.0);
            let (top, travel) = (eye.y - half_height - 4.0, 2.0 * half_height * self.blink);
            let depth = (pixel.y - top) / (4.0 + travel);
            if travel > 0.0 && (0.0..1.0).contains(&depth) {
                // The lid is the skin from under the eye, with a dark edge.
                shade = if (1.0 - depth) * (4.0 + travel) < 1.8 { 0.3 } else { 0.92 };
                pixel.y = eye.y + 11.0 + 3.0 * depth;
            }
        }
        let Rgba([red, green, blue, alpha]) =
            image::imageops::interpolate_bilinear(&*CUT_OUT, pixel.x, pixel.y.min(510.0))?;
        Some((Vec3::from([red, green, blue].map(f32::from)) * shade, f32::from(alpha) / 255.0))
    }
}

/// Actors in front of a green wall, the last one nearest.
pub fn film(width: u32, height: u32, actors: &[Actor]) -> RgbImage {
    let size = vec2(width as f32, height as f32);
    RgbImage::from_fn(width, height, |x, y| {
        let point = vec2(x as f32, y as f32) + 0.5;
        let mut colour = vec3(40.0, 150.0, 90.0) * (0.6 + 0.8 * texture(1, point / size.y));
        for actor in actors {
            let from_face =
                Vec2::from_angle(-actor.roll).rotate(point - actor.at * size) / (actor.size * size.y);
            if let Some((skin, opacity)) = actor.colour(FACE_CENTRE + from_face * FACE_WIDTH) {
                colour = colour.lerp(skin, opacity);
            }
        }
        Rgb(colour.to_array().map(|level| level.round() as u8))
    })
}
