//! Lips that part, and what shows between them.

use glam::{Vec2, Vec3, vec2};
use ndarray::Array3;

use super::aperture::{Aperture, OUTWARD, Outline, Profile};
use super::driver::Performance;
use super::portrait::Portrait;
use super::shade::Shade;
use super::teeth::Interior;
use crate::Workers;
use crate::face::landmarks::{CHIN, LIPS, Landmarks, SKIN, UNDER_NOSE};
use crate::face::{Cropper, View};
use crate::frame::FrameRef;
use crate::geometry::{sample, smoothstep};

/// The upper lip moves the skin up to the nose, and the lower one the chin and some of the neck.
const HOLD: Vec2 = vec2(0.03, 0.3);
const REACH: Vec2 = vec2(0.18, 0.9);
/// Of an opening that the portrait already has, this share goes with the lower lip, and the rest, which is teeth, with the upper.
const WITH_LOWER_LIP: f32 = 0.03;

/// Whether each point of the skin goes with the upper lip, 0, or with the lower, 1.
pub fn sides(points: &[Vec2]) -> [usize; SKIN] {
    let outline = Outline::new(&LIPS, points);
    let mut sides = std::array::from_fn(|index| outline.side(points[index]));
    // Where lips touch, their landmarks may cross.
    for &[upper, lower] in LIPS.pairs {
        (sides[upper], sides[lower]) = (0, 1);
    }
    sides
}

/// Brings the lips of a head's shape as close together as those of `other`, if they are not.
pub fn shut_like(shape: &mut Landmarks, other: &Landmarks) {
    let excess = (1.0 - LIPS.openness(other) / LIPS.openness(shape).max(1e-3)).max(0.0);
    let points = shape.map(Vec3::truncate);
    let outline = Outline::new(&LIPS, &points);
    let moves = outline.edges.map(|_, edges| -excess * edges.dot(OUTWARD) * vec2(0.25, 0.75));
    let aperture = Aperture { outline, moves, hold: HOLD, reach: REACH };
    for (point, side) in shape.iter_mut().zip(sides(&points)) {
        *point = aperture.destination(point.truncate(), side).extend(point.z);
    }
}

/// The landmarks miss the line between shut lips by a little, which shows once the lips part.
/// This moves an outline onto the darkest line near it.
pub fn snap_to_seam(mut outline: Outline, brightness: impl Fn(Vec2) -> f32) -> Outline {
    const STEP: f32 = 0.001;
    const MOST_STEPS: i32 = 22;
    if outline.edges.middle().dot(OUTWARD) > 0.02 {
        return outline;
    }
    let seam = outline.edges.map(|_, edges| Vec2::splat(edges.element_sum() / 2.0));
    let snapped = seam.map(|column, edges| {
        let cost = |step: i32| {
            let beside = (-4..=4).map(|nudge| Profile::along(column) + 0.015 * nudge as f32);
            let places =
                beside.map(|along| vec2(along * outline.width, seam.at(along).x + STEP * step as f32));
            let total: f32 = places.map(|place| brightness(outline.from_local.transform_point2(place))).sum();
            (total + 0.1) * (1.0 + 0.3 * (step as f32 / MOST_STEPS as f32).powi(2))
        };
        let costs = (-MOST_STEPS..=MOST_STEPS).map(|step| (cost(step), step));
        edges + STEP * costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, step)| step) as f32
    });
    outline.edges = snapped.rounded();
    outline
}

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

/// The inside of the driver's mouth.
pub struct DriverMouth {
    /// `[row, column, channel]`.
    crop: Array3<f32>,
    /// On the crop, in its pixels.
    outline: Outline,
}

impl DriverMouth {
    const SIDE: usize = 96;

    pub fn copy(frame: &FrameRef, landmarks: &Landmarks, cropper: &mut Cropper, workers: Workers) -> Self {
        let [left, right] = LIPS.corners.map(|corner| landmarks[corner].truncate());
        let view = View { centre: left.midpoint(right), across: 1.4 * (right - left) };
        let mut crop = Array3::zeros((3, Self::SIDE, Self::SIDE));
        cropper.crop(frame, view, crop.view_mut(), workers);
        let to_crop = view.placement().inverse();
        let points =
            landmarks.map(|point| to_crop.transform_point2(point.truncate()) * Self::SIDE as f32 - 0.5);
        Self {
            crop: crop.permuted_axes([1, 2, 0]).as_standard_layout().into_owned(),
            outline: Outline::new(&LIPS, &points),
        }
    }

    /// `at` is in fractions of the opening, and is kept clear of the driver's lips.
    fn colour(&self, at: Vec2) -> Vec3 {
        let at = 0.5 + (at.clamp(Vec2::ZERO, Vec2::ONE) - 0.5) * vec2(0.94, 0.86);
        let edges = self.outline.edges.at(at.x);
        let place = vec2(at.x * self.outline.width, edges.x + (edges.y - edges.x) * at.y);
        Vec3::from(sample(&self.crop, self.outline.from_local.transform_point2(place)))
    }
}
