//! Lids that slide over an eyeball that turns.

use glam::{Vec2, vec2};

use super::aperture::{Aperture, Outline};
use super::gesture::Gesture;
use super::portrait::Portrait;
use super::shade::Shade;
use crate::face::landmarks::{BROWS, IRISES};
use crate::geometry::smoothstep;

/// In widths of the face, as are the other lengths.
const LASHES: f32 = 0.012;
const UNDER_EYE: f32 = 0.07;
/// The iris's radius, and the least white beside it, in widths of the eye.
const IRIS: f32 = 0.2;
const MIN_WHITE: f32 = 0.04;

pub struct Eye {
    pub aperture: Aperture,
    /// Where the iris now is, and how far it has moved, in widths of the eye.
    iris: f32,
    gaze: Vec2,
}

impl Eye {
    pub fn new(portrait: &Portrait, side: usize, gesture: &Gesture) -> Self {
        let outline = portrait.eyes[side];
        let local = |index: usize| outline.to_local.transform_point2(portrait.points[index]);
        let lower = gesture.lids(side).y.min(1.0);
        let upper = gesture.lids(side).x.clamp(-0.2, 1.0 - lower);
        // The lower landmarks lie a little inside the eye, so a shut one needs its edges to overlap.
        let overlap = 0.12 * smoothstep(0.7, 1.0, upper + lower);
        let moves = outline.edges.map(|_, edges| vec2(upper + overlap, lower) * (edges.x - edges.y));
        let lid = (0.75 * (outline.edges.middle().x - local(BROWS[side]).y)).clamp(0.04, 0.1);
        let aperture = Aperture { outline, moves, hold: Vec2::splat(LASHES), reach: vec2(lid, UNDER_EYE) };

        let in_eye = |along: f32| along.clamp(IRIS + MIN_WHITE, 1.0 - IRIS - MIN_WHITE);
        let rest = in_eye(local(IRISES[side]).x / outline.width);
        let iris = in_eye(rest + gesture.gaze().x);
        Self { aperture, iris, gaze: vec2(iris - rest, gesture.gaze().y.clamp(-0.06, 0.06)) }
    }

    #[inline]
    pub fn shade(&self, place: Vec2, softness: f32) -> Shade {
        let [rest, now] = self.aperture.edges(place.x);
        let mut shade = Shade::skin(&self.aperture, place, now.with_y(now.y.max(now.x)), softness);
        let inside = shade.paint_share();
        if inside > 0.0 {
            let origin = self.eyeball(place, vec2(now.x.min(rest.x), now.y.max(rest.y)));
            shade.taps[2] = (self.aperture.outline.from_local.transform_point2(origin), inside);
        }
        // As the lid comes down, its lashes turn to face the camera and shade what is under them.
        let lowered = smoothstep(0.015, 0.04, now.x - rest.x);
        let from_lid = place.y - now.x;
        let lashes = smoothstep(-0.011, -0.001, from_lid) * (1.0 - smoothstep(0.002, 0.016, from_lid));
        shade.taps.iter_mut().for_each(|(_, share)| *share *= 1.0 - 0.55 * lowered * lashes);
        shade
    }

    /// The iris moves as one piece. The white stretches, as does whatever the portrait has too little of.
    #[inline]
    fn eyeball(&self, place: Vec2, span: Vec2) -> Vec2 {
        let Outline { width, edges, .. } = &self.aperture.outline;
        let along = place.x / width;
        let carried =
            (along / (self.iris - IRIS)).min((1.0 - along) / (1.0 - self.iris - IRIS)).clamp(0.0, 1.0);
        let origin = along - self.gaze.x * carried;
        let (top, bottom) = (edges.at(origin).x.max(span.x), edges.at(origin).y.min(span.y));
        let height = (span.y - span.x).max(1e-4);
        let down = (place.y - span.x) / height;
        let turned =
            (self.gaze.y * width / height).clamp(-0.2, 0.2) * carried * (4.0 * down * (1.0 - down)).max(0.0);
        vec2(origin * width, top + (bottom - top) * (down - turned))
    }
}
