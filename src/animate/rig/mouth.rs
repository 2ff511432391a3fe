//! Lips that part, and what shows between them.

use glam::{Vec2, vec2};

use super::aperture::{Aperture, OUTWARD};
use super::driver_mouth::DriverMouth;
use super::gesture::Performance;
use super::lip_shape::{HOLD, REACH};
use super::portrait::Portrait;
use super::shade::Shade;
use super::teeth::Interior;
use crate::face::landmarks::{CHIN, LIPS, UNDER_NOSE};
use crate::geometry::smoothstep;

/// Of an opening that the portrait already has, this share goes with the lower lip, and the rest, which is teeth, with the upper.
const WITH_LOWER_LIP: f32 = 0.03;

pub struct Lips<'a> {
    pub aperture: Aperture,
    interior: Interior,
    copied: Option<&'a DriverMouth>,
}

impl<'a> Lips<'a> {
    /// `offsets` are the landmarks' movements in the portrait's plane.
    pub fn new(portrait: &Portrait, offsets: &[Vec2], performance: &'a Performance) -> Self {
        let outline = portrait.lips;
        let drop = |index: usize| outline.to_local.transform_vector2(offsets[index] - offsets[UNDER_NOSE]).y;
        let [upper, lower] = LIPS.middle().map(drop);
        let upper_share = (-upper / (lower - upper).max(0.01)).clamp(0.1, 0.5);
        let moves = outline.profile(&LIPS, &portrait.points, drop).map(|column, drops| {
            let parting = drops.dot(OUTWARD).max(-outline.edges.column(column).dot(OUTWARD));
            parting * vec2(upper_share, 1.0 - upper_share)
        });
        let aperture = Aperture { outline, moves, hold: HOLD, reach: REACH };
        let interior = Interior::new(portrait.palette, &aperture, drop(CHIN));
        Self { aperture, interior, copied: performance.mouth.as_ref() }
    }

    #[inline]
    pub fn shade(&self, place: Vec2, softness: f32) -> Shade {
        let [rest, now] = self.aperture.edges(place.x);
        let (had, has) = (rest.dot(OUTWARD), now.dot(OUTWARD));
        // A copied mouth brings its own teeth.
        let kept = match self.copied {
            Some(_) => had * (1.0 - smoothstep(0.0, 0.02, self.aperture.moves.middle().element_sum())),
            None => had,
        };
        let cuts = now + vec2((1.0 - WITH_LOWER_LIP) * kept, -WITH_LOWER_LIP * kept.min(has));
        let mut shade = Shade::skin(&self.aperture, place, cuts, softness.max(0.009));
        if shade.paint_share() > 0.0 {
            let along = place.x / self.aperture.outline.width;
            shade.paint = match self.copied {
                Some(copied) => copied.colour(vec2(along, (place.y - now.x) / has.max(1e-4))),
                None => self.interior.colour(place, along, cuts, softness),
            };
        }
        shade
    }
}
