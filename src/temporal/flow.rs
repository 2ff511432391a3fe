//! Optical flow by coarse-to-fine inverse search (Kroeger et al. 2016), on patches that do not overlap.

use std::time::Duration;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::{Vec2, vec2};
use ndarray::{Array2, Array3};

use super::motion::Motion;
use super::patch::{NOISE, Patch};
use super::pyramid::{LEVELS, Pyramid, SIDE};
use crate::Workers;
use crate::geometry::smoothstep;

/// Pixels searched exhaustively at the coarsest level, each way.
const SEARCH_RADIUS: i32 = 4;
/// The strongest grain that a thumbnail is believed to have, as a deviation in 0..1. More is texture.
const MAX_GRAIN: f32 = 6.0 / 255.0;

/// How one patch of the finest level matches the previous picture.
#[derive(Clone, Copy, Default)]
struct Match {
    shift: Vec2,
    /// The variance of the difference between the patch and its origin.
    error: f32,
    /// The sum of their variances.
    variance: f32,
    roughness: f32,
    light_change: f32,
}

/// The motion between two pictures of one size, and the share of their texture that it leaves unexplained.
pub fn estimate_flow(
    current: &Pyramid,
    previous: &Pyramid,
    elapsed: Duration,
    workers: Workers,
) -> (Motion, f32) {
    let (coarser, coarsest_errors) =
        dispatch!(workers.simd, simd => match_coarse_levels(simd, current, previous));
    let (rows, columns) = (current.levels[0].height / SIDE, current.levels[0].width / SIDE);
    let mut matches = vec![Match::default(); rows * columns];
    workers.run(matches.chunks_mut(columns).enumerate(), |(), (row, matches)| {
        dispatch!(workers.simd, simd => match_patch_row(simd, current, previous, coarser.as_ref(), row, matches));
    });

    let grain = grain(&matches, coarsest_errors).min((MAX_GRAIN / current.divisor()).powi(2));
    let (noise, excess) = (NOISE.max(1.5 * grain), (1.5 * grain - NOISE).max(0.0));
    // A small thing that appears on a blank picture leaves little unexplained.
    let (mut texture, mut unexplained) = (0.03 * matches.len() as f32, 0.0);
    let cells = matches.iter().flat_map(|found| {
        let (error, variance) = (found.error - 2.0 * excess, found.variance - 2.0 * excess);
        let mismatch = smoothstep(0.05, 0.4, error / (variance + 10.0 * noise));
        let textured = smoothstep(2.0 * noise, 10.0 * noise, variance);
        (texture, unexplained) = (texture + textured, unexplained + textured * mismatch);
        // A patch of nothing but grain matches best somewhere, but has not moved there.
        let shift = found.shift * (1.0 - excess / noise * (1.0 - textured));
        [shift.x, shift.y, 1.0 - mismatch, found.light_change]
    });
    let field = Array3::from_shape_vec((rows, columns, 4), cells.collect()).expect("one cell for each patch");
    let light_change = trimmed_mean(matches.iter().map(|found| found.light_change).collect());
    (
        Motion { field: super::motion::field(|| field), elapsed, light_change, brightness: current.mean },
        unexplained / texture,
    )
}

/// The variance of the noise. It shows both within a picture and between two, where texture and a cut each show
/// in one. And it averages away at the coarsest level, where a cut between two fine textures does not.
fn grain(matches: &[Match], coarsest_errors: Vec<f32>) -> f32 {
    let lower_third = |mut values: Vec<f32>| {
        let third = values.len() / 3;
        *values.select_nth_unstable_by(third, f32::total_cmp).1
    };
    let roughness = lower_third(matches.iter().map(|found| found.roughness).collect());
    let error = lower_third(matches.iter().map(|found| found.error).collect());
    roughness.min(error) * smoothstep(0.8, 0.4, lower_third(coarsest_errors) / error.max(f32::EPSILON))
}

/// The shifts at the level above the finest, and the errors at the coarsest.
#[simd]
fn match_coarse_levels<S: Simd>(
    simd: S,
    current: &Pyramid,
    previous: &Pyramid,
) -> (Option<Array2<Vec2>>, Vec<f32>) {
    let (mut shifts, mut errors) = (None, Vec::new());
    for level in (1..LEVELS).rev() {
        let (current, previous) = (&current.levels[level], &previous.levels[level]);
        let mut found = Array2::default((current.height / SIDE, current.width / SIDE));
        for ((row, column), shift) in found.indexed_iter_mut() {
            let patch = Patch::new(simd, current, previous, column, row);
            let fit = patch.refine(start(&patch, shifts.as_ref(), column, row));
            *shift = fit.shift;
            errors.extend(shifts.is_none().then_some(fit.error));
        }
        shifts = Some(found);
    }
    (shifts, errors)
}

#[simd]
fn match_patch_row<S: Simd>(
    simd: S,
    current: &Pyramid,
    previous: &Pyramid,
    coarser: Option<&Array2<Vec2>>,
    row: usize,
    matches: &mut [Match],
) {
    for (column, found) in matches.iter_mut().enumerate() {
        let patch = Patch::new(simd, &current.levels[0], &previous.levels[0], column, row);
        let fit = patch.refine(start(&patch, coarser, column, row));
        let (now, before) =
            (patch.mean * current.divisor(), (patch.mean - fit.brightening) * previous.divisor());
        *found = Match {
            shift: fit.shift / current.levels[0].size(),
            error: fit.error,
            variance: patch.variance + patch.source_variance(fit.shift),
            roughness: patch.roughness,
            light_change: (now - before) / now.midpoint(before),
        };
    }
}

/// The mean of all but the highest and the lowest tenth.
fn trimmed_mean(mut values: Vec<f32>) -> f32 {
    let (tenth, count) = (values.len() / 10, values.len());
    values.sort_unstable_by(f32::total_cmp);
    values[tenth..count - tenth].iter().sum::<f32>() / (count - 2 * tenth) as f32
}

/// Where to start refining: the best of rest and the nearest coarser shifts, or of a full search.
#[inline(always)]
fn start<S: Simd>(patch: &Patch<S>, coarser: Option<&Array2<Vec2>>, column: usize, row: usize) -> Vec2 {
    let Some(coarser) = coarser else {
        let mut best = (Vec2::ZERO, f32::INFINITY);
        for y in -SEARCH_RADIUS..=SEARCH_RADIUS {
            for x in -SEARCH_RADIUS..=SEARCH_RADIUS {
                let shift = vec2(x as f32, y as f32);
                let cost = (patch.error_at(x, y) + NOISE) * (1.0 + 0.02 * shift.length_squared());
                if cost < best.1 {
                    best = (shift, cost);
                }
            }
        }
        return best.0;
    };
    let nearest = |index: usize, count: usize| {
        [index / 2, (index / 2 + 2 * (index % 2)).saturating_sub(1).min(count - 1)]
    };
    let ([row, other_row], [column, other_column]) =
        (nearest(row, coarser.nrows()), nearest(column, coarser.ncols()));
    let inherited = 2.0 * coarser[[row, column]];
    let mut best = (inherited, None);
    for shift in [Vec2::ZERO, 2.0 * coarser[[other_row, column]], 2.0 * coarser[[row, other_column]]] {
        // Nearer than this, refinement would end in the same place.
        if shift.distance_squared(best.0) > 0.5 {
            let to_beat = match best.1 {
                Some(error) => error,
                None => patch.fit(inherited).error - NOISE / 4.0,
            };
            let error = patch.fit(shift).error;
            best = if error < to_beat { (shift, Some(error)) } else { (best.0, Some(to_beat)) };
        }
    }
    best.0
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use proptest::prelude::*;

    use super::*;
    use crate::Rect;
    use crate::frame::{FrameBuf, FrameInfo, PixelFormat, Preview, Thumbnailer};
    use crate::testing::{seeded, texture};

    /// The motion, unless it leaves much unexplained.
    fn between(
        workers: Workers,
        before: impl Fn(Vec2) -> f32,
        after: impl Fn(Vec2) -> f32,
    ) -> Option<Motion> {
        let pictures: [&dyn Fn(Vec2) -> f32; 2] = [&before, &after];
        let [previous, current] = pictures.map(|picture| {
            let frame = FrameBuf::painted(FrameInfo::new(PixelFormat::Gray8, 512, 288), |at| {
                Vec3::splat(picture(at))
            });
            let mut pyramid = Pyramid::default();
            pyramid.build(&Preview::upright(frame.view()), &mut Thumbnailer::default(), workers);
            pyramid
        });
        let (motion, unexplained) = estimate_flow(&current, &previous, Duration::from_millis(33), workers);
        (unexplained <= 0.4).then_some(motion)
    }

    proptest! {
        #![proptest_config(seeded(12))]

        #[test]
        fn a_pan_is_found_whatever_the_light_does(seed in 0..99u32, x in -0.05..0.05f32, y in -0.05..0.05f32, gain in 0.4..1.0f32) {
            let shift = vec2(x, y);
            let motion = between(Workers::default(), |at| texture(seed, at), |at| gain * texture(seed, at + shift)).unwrap();
            for point in Rect::around(Vec2::splat(0.5), Vec2::splat(0.6)).corners() {
                let origin = motion.origin(point);
                prop_assert!(origin.point.distance(point + shift) < 0.002 && origin.confidence > 0.8, "{origin:?}");
            }
        }

        #[test]
        fn two_steps_add_up(seed in 0..99u32, first in [-0.03..0.03f32, -0.03..0.03f32], second in [-0.03..0.03f32, -0.03..0.03f32]) {
            let shifts = [Vec2::ZERO, first.into(), Vec2::from(first) + Vec2::from(second)];
            let step = |index: usize| between(Workers::default(), |at| texture(seed, at + shifts[index]), |at| texture(seed, at + shifts[index + 1])).unwrap();
            let middle = Vec2::splat(0.5);
            prop_assert!(step(1).after(&step(0)).origin(middle).point.distance(middle + shifts[2]) < 0.003);
        }

        #[test]
        fn another_picture_is_unexplained(seed in 0..99u32) {
            prop_assert!(between(Workers::default(), |at| texture(seed, at), |at| texture(seed + 1, at)).is_none());
        }
    }

    #[test]
    fn what_is_new_has_no_confidence_at_any_simd_level() {
        let covered = |at: Vec2| texture(u32::from(at.max_element() < 0.3), at);
        let motions = Workers::default()
            .at_each_simd_level()
            .into_iter()
            .map(|(_, workers)| between(workers, |at| texture(0, at), covered).unwrap());
        let motions: Vec<_> = motions.collect();
        let inside = Rect::around(Vec2::splat(0.15), Vec2::splat(0.12)).corners();
        assert!(inside.map(|point| motions[0].origin(point).confidence).iter().sum::<f32>() < 2.0);
        assert!(motions[0].origin(Vec2::splat(0.7)).confidence > 0.95);
        assert!(motions.iter().all(|motion| **motion.field == **motions[0].field));
    }
}
