//! A head in relief, seen from any distance.

use glam::{Vec2, Vec3, vec2, vec3};
use image::{Rgb, RgbImage, Rgba};

use crate::room::{CUT_OUT, FACE_CENTRE, FACE_WIDTH};
use crate::texture;

/// An average adult's, in face widths: the skull's radii, and how far the nose stands out from it.
const SKULL: Vec3 = vec3(0.53, 0.95, 0.68);
const NOSE_HEIGHT: f32 = 0.17;
const EYE: Vec2 = vec2(0.23, -0.21);
const SOCKET_DEPTH: f32 = 0.07;
/// In the photograph the chin is tucked in, by about this slope.
const NOD: f32 = 0.19;
/// How far the front of the skull is before the point that distances are measured to.
const FRONT: f32 = 0.25;

/// The photograph, as the view from infinitely far, laid on a skull with a nose and eye sockets. Places on it are in face
/// widths from the middle of the face.
#[derive(Clone, Copy, Debug)]
pub struct Bust {
    /// From the camera, in face widths.
    pub distance: f32,
    /// The middle of the face, in fractions of the frame.
    pub at: Vec2,
}

impl Bust {
    pub const SIZE: Vec2 = vec2(640.0, 480.0);
    pub const NOSE: Vec2 = vec2(0.0, 0.06);
    /// In pixels, at any distance: the camera zooms to keep it.
    pub const FACE_WIDTH: f32 = 180.0;

    /// Diagonal, in degrees.
    pub fn fov(&self) -> f32 {
        2.0 * (Self::SIZE.length() / 2.0 / (Self::FACE_WIDTH * self.distance)).atan().to_degrees()
    }

    fn depth(place: Vec2) -> f32 {
        let skull = (1.0 - (place / SKULL.truncate()).length_squared()).max(0.0).sqrt();
        let bump = |offset: Vec2| (-offset.length_squared()).exp();
        let nose = bump((place - Self::NOSE) / vec2(0.11, 0.2));
        let socket = bump((place.with_x(place.x.abs()) - EYE) / vec2(0.16, 0.12));
        (SKULL.z * (1.0 - skull) - NOSE_HEIGHT * nose + SOCKET_DEPTH * socket + NOD * place.y * skull.sqrt())
            .min(SKULL.z)
            - FRONT
    }

    /// Where a place is in the frame.
    pub fn project(&self, place: Vec2) -> Vec2 {
        self.at + place / (1.0 + Self::depth(place) / self.distance) * Self::FACE_WIDTH / Self::SIZE
    }

    pub fn render(&self) -> RgbImage {
        const STEPS: u32 = 100;
        RgbImage::from_fn(Self::SIZE.x as u32, Self::SIZE.y as u32, |x, y| {
            let point = (vec2(x as f32, y as f32) + 0.5) / Self::SIZE;
            let reached = |depth: f32| {
                (point - self.at) * Self::SIZE / Self::FACE_WIDTH * (1.0 + depth / self.distance)
            };
            let depths = (0..STEPS)
                .map(|step| (SKULL.z + NOSE_HEIGHT) * step as f32 / STEPS as f32 - FRONT - NOSE_HEIGHT);
            let hit = depths.into_iter().find(|&depth| depth >= Self::depth(reached(depth)));
            let pixel = FACE_CENTRE + reached(hit.unwrap_or(SKULL.z - FRONT)) * FACE_WIDTH;
            let wall = vec3(168.0, 186.0, 204.0) * (0.7 + 0.5 * texture(2, point));
            let colour = match image::imageops::interpolate_bilinear(&*CUT_OUT, pixel.x, pixel.y) {
                Some(Rgba([r, g, b, alpha])) => {
                    wall.lerp(Vec3::from([r, g, b].map(f32::from)), f32::from(alpha) / 255.0)
                }
                None => wall,
            };
            Rgb(colour.to_array().map(|level| level.round() as u8))
        })
    }
}
