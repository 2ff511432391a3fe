//! Where a face's lips are, and which skin goes with each.

use glam::{Vec2, Vec3, vec2};

use super::aperture::{Aperture, OUTWARD, Outline, Profile};
use crate::face::landmarks::{LIPS, Landmarks, SKIN};

/// The upper lip moves the skin up to the nose, and the lower one the chin and some of the neck.
pub const HOLD: Vec2 = vec2(0.03, 0.3);
pub const REACH: Vec2 = vec2(0.18, 0.9);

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
    const MAX_STEPS: i32 = 22;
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
            (total + 0.1) * (1.0 + 0.3 * (step as f32 / MAX_STEPS as f32).powi(2))
        };
        let costs = (-MAX_STEPS..=MAX_STEPS).map(|step| (cost(step), step));
        edges + STEP * costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, step)| step) as f32
    });
    outline.edges = snapped.rounded();
    outline
}
