//! The portrait in one gesture. Three movements follow one another: the eyes and the mouth open,
//! the skin follows its keypoints, and the head turns and moves on the body.

use glam::{Affine3A, Vec2, Vec3};

use super::aperture::Aperture;
use super::eye::Eye;
use super::gesture::Performance;
use super::layers::Binding;
use super::mouth::Lips;
use super::portrait::Portrait;
use super::shade::Shade;
use super::spline::Spline;

/// In widths of the face.
const MAX_OFFSET: f32 = 0.35;
const SKIN_SPACINGS: [f32; 3] = [0.14, 0.07, 0.035];

pub struct Puppet<'a> {
    eyes: [Eye; 2],
    lips: Lips<'a>,
    /// From the moved skin back to where it was with only the eyes and mouth moved.
    skin: Spline,
    head: Affine3A,
    body: Vec2,
    /// Where the keypoints are before the head moves.
    pub keypoints: Vec<Vec2>,
}

impl<'a> Puppet<'a> {
    pub fn new(portrait: &Portrait, performance: &'a Performance) -> Self {
        let gesture = &performance.gesture;
        let in_plane =
            |&offset: &Vec3| (portrait.head.pose.rotation * offset).truncate().clamp_length_max(MAX_OFFSET);
        let offsets: Vec<_> = gesture.offsets().iter().map(in_plane).collect();
        let lips = Lips::new(portrait, &offsets, performance);
        let keypoints: Vec<_> =
            portrait.keypoints.iter().map(|&(index, _)| portrait.points[index] + offsets[index]).collect();
        let pulls = portrait.keypoints.iter().zip(&keypoints).map(|(&(index, edge), &moved)| {
            (moved, lips.aperture.destination(portrait.points[index], edge) - moved)
        });
        let head = gesture.head().limited();
        Self {
            eyes: [0, 1].map(|side| Eye::new(portrait, side, gesture)),
            skin: Spline::fit(pulls.collect(), &SKIN_SPACINGS),
            lips,
            head: head.affine(),
            body: head.shoulders(gesture.shrug()),
            keypoints,
        }
    }

    /// How far the head and the body carry a point.
    #[inline]
    pub fn carry(&self, point: Vec2, Binding { head, body, depth }: Binding) -> Vec2 {
        (self.body * body).lerp(self.head.transform_point3(point.extend(depth)).truncate() - point, head)
    }

    /// Undoes the skin's movement.
    #[inline]
    pub fn relaxed(&self, point: Vec2) -> Vec2 {
        point + self.skin.at(point)
    }

    /// Undoes the opening of the mouth and the eyes.
    #[inline]
    pub fn closed(&self, point: Vec2) -> Vec2 {
        self.apertures().iter().fold(point, |point, aperture| aperture.origin(point))
    }

    /// The pixel at a place that is local to one of the [apertures](Self::apertures).
    #[inline]
    pub fn shade(&self, aperture: usize, place: Vec2, softness: f32) -> Shade {
        match aperture {
            0 => self.lips.shade(place, softness),
            eye => self.eyes[eye - 1].shade(place, softness),
        }
    }

    pub fn apertures(&self) -> [&Aperture; 3] {
        [&self.lips.aperture, &self.eyes[0].aperture, &self.eyes[1].aperture]
    }
}
