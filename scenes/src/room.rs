//! People in front of a panelled wall, through a perspective lens.

use std::sync::LazyLock;

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use image::{Rgb, RgbImage, Rgba, RgbaImage};

use crate::{picture, texture};

/// The middle and the width of the face in NASA's portrait of Eileen Collins, in its pixels.
pub const FACE_CENTRE: Vec2 = vec2(224.0, 122.0);
pub const FACE_WIDTH: f32 = 92.0;
#[rustfmt::skip]
const OUTLINE: [(f32, f32); 40] = [
    (228., 17.), (250., 20.), (276., 34.), (293., 54.), (301., 84.), (294., 110.), (280., 128.), (268., 138.),
    (259., 160.), (256., 175.), (283., 195.), (302., 232.), (330., 252.), (349., 283.), (363., 349.), (400., 344.),
    (440., 356.), (476., 390.), (495., 440.), (498., 512.), (30., 512.), (20., 400.), (32., 325.), (48., 278.),
    (68., 245.), (112., 206.), (115., 187.), (132., 163.), (158., 150.), (184., 149.), (182., 132.), (171., 120.),
    (157., 102.), (154., 68.), (160., 54.), (173., 43.), (188., 36.), (194., 28.), (204., 22.), (216., 19.),
];

pub static CUT_OUT: LazyLock<RgbaImage> = LazyLock::new(|| {
    let portrait = picture("astronaut.png");
    RgbaImage::from_fn(portrait.width(), portrait.height(), |x, y| {
        let (px, py) = (x as f32 + 0.5, y as f32 + 0.5);
        let edges = OUTLINE.iter().zip(OUTLINE.iter().cycle().skip(1));
        let crossings = edges
            .filter(|(a, b)| (a.1 > py) != (b.1 > py) && px < a.0 + (b.0 - a.0) * (py - a.1) / (b.1 - a.1));
        let [r, g, b] = portrait[(x, y)].0;
        Rgba([r, g, b, 255 * (crossings.count() % 2) as u8])
    })
});

/// Someone who faces the camera.
#[derive(Clone, Copy, Debug)]
pub struct Person {
    /// The middle of the face, in fractions of the frame.
    pub at: Vec2,
    /// The face's width if it were in the middle of the frame, as a share of the frame's.
    pub size: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub width: u32,
    pub height: u32,
    /// Diagonal, in degrees.
    pub fov: f32,
}

impl Room {
    pub fn size(&self) -> Vec2 {
        vec2(self.width as f32, self.height as f32)
    }

    /// The frame's extent, in focal lengths.
    fn extent(&self) -> Vec2 {
        self.size().normalize() * 2.0 * (self.fov.to_radians() / 2.0).tan()
    }

    fn ray(&self, point: Vec2) -> Vec3 {
        ((point - 0.5) * self.extent()).extend(1.0)
    }

    fn facing(&self, person: &Person) -> Quat {
        Quat::from_rotation_arc(Vec3::Z, self.ray(person.at).normalize())
    }

    /// Where a point of a face, given in face widths from its middle, is in the frame.
    pub fn project(&self, person: &Person, point: Vec2) -> Vec2 {
        let ray = self.facing(person) * (point * person.size * self.extent().x).extend(1.0);
        0.5 + ray.truncate() / ray.z / self.extent()
    }

    pub fn render(&self, people: &[Person]) -> RgbImage {
        let extent = self.extent();
        let turns: Vec<_> = people.iter().map(|person| self.facing(person).inverse()).collect();
        RgbImage::from_fn(self.width, self.height, |x, y| {
            let point = (vec2(x as f32, y as f32) + 0.5) / self.size();
            let mut colour = self.wall(point);
            for (person, turn) in people.iter().zip(&turns) {
                let ray = *turn * ((point - 0.5) * extent).extend(1.0);
                let pixel = FACE_CENTRE + ray.truncate() / ray.z / (person.size * extent.x) * FACE_WIDTH;
                // The suit goes on below the photograph.
                let pixel = pixel.with_y(pixel.y.min(510.0));
                if let Some(Rgba([r, g, b, alpha])) =
                    image::imageops::interpolate_bilinear(&*CUT_OUT, pixel.x, pixel.y).filter(|_| ray.z > 0.0)
                {
                    colour = colour.lerp(Vec3::from([r, g, b].map(f32::from)), f32::from(alpha) / 255.0);
                }
            }
            Rgb(colour.to_array().map(|level| level.round() as u8))
        })
    }

    fn wall(&self, point: Vec2) -> Vec3 {
        const PANELS: f32 = 10.0;
        let place = point * self.size() / self.size().x;
        let from_joint = 0.5 - ((place * PANELS).fract() - 0.5).abs().max_element();
        let panel = (from_joint / PANELS * self.size().x - 0.002 * self.size().x + 0.5).clamp(0.0, 1.0);
        vec3(70.0, 82.0, 98.0).lerp(vec3(168.0, 186.0, 204.0) * (0.8 + 0.35 * texture(0, place)), panel)
    }
}
