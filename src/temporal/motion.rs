//! Optical flow by coarse-to-fine inverse search (Kroeger et al. 2016), on patches that do not overlap.

use std::time::Duration;

use fearless_simd::{Simd, dispatch};
use glam::{Vec2, vec2};
use ndarray::{Array2, Array3};

use super::patch::{NOISE, Patch, SIDE};
use super::pyramid::{LEVELS, Level, Pyramid};
use crate::frame::{FrameInfo, FrameRef, Thumbnailer};
use crate::geometry::{sample, smoothstep};
use crate::{Context, Workers};

/// Frames further apart than this are separate pictures.
const LONGEST_GAP: Duration = Duration::from_millis(500);
/// Pixels searched exhaustively at the coarsest level, each way.
const SEARCH_RADIUS: i32 = 4;
/// A cut leaves more than this share of the picture's texture unexplained.
const CUT_THRESHOLD: f32 = 0.4;

/// Where a point was in the previous frame.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub point: Vec2,
    /// From 0, where the picture there is new, to 1.
    pub confidence: f32,
}

/// How a frame follows from the one before it.
pub struct Motion {
    /// For each patch: the shift to its origin in fractions of the frame, the confidence, and the
    /// change in the light.
    field: Array3<f32>,
    pub elapsed: Duration,
    /// By what share the picture as a whole has brightened. Neither a pan nor a small lamp counts.
    pub light_change: f32,
    /// The picture's mean luma, in 0..1.
    pub brightness: f32,
}

impl Motion {
    #[inline]
    fn at(&self, point: Vec2) -> [f32; 4] {
        let (rows, columns, _) = self.field.dim();
        sample(&self.field, point * vec2(columns as f32, rows as f32) - 0.5)
    }

    #[inline]
    pub fn origin(&self, point: Vec2) -> Origin {
        let [x, y, confidence, _] = self.at(point);
        Origin { point: point + vec2(x, y), confidence }
    }

    /// By what share the thing at a point has brightened.
    pub fn light_change_at(&self, point: Vec2) -> f32 {
        self.at(point)[3]
    }
}

#[derive(Default)]
pub struct MotionEstimator {
    thumbnailer: Thumbnailer,
    luma: Array2<f32>,
    info: Option<FrameInfo>,
    current: Pyramid,
    previous: Pyramid,
    cut: bool,
}

impl MotionEstimator {
    /// The motion since the last frame given, or `None` at a first frame, a gap or a cut.
    pub fn advance(&mut self, frame: &FrameRef, context: &Context) -> Option<Motion> {
        let info = FrameInfo { interlaced: false, ..*frame.info() };
        let same_stream = self.info.replace(info) == Some(info);
        if !same_stream {
            self.luma = Pyramid::thumbnail(info.shape());
        }
        std::mem::swap(&mut self.current, &mut self.previous);
        self.thumbnailer.luma(frame, self.luma.view_mut(), context.workers);
        self.current.build(self.luma.view());
        self.cut = false;
        let elapsed = context.elapsed.filter(|&elapsed| same_stream && elapsed <= LONGEST_GAP)?;
        let coarser = dispatch!(context.workers.simd, simd => self.coarse_shifts(simd));
        let motion = self.finest(coarser.as_ref(), elapsed, context.workers);
        self.cut = motion.is_none();
        motion
    }

    pub fn was_cut(&self) -> bool {
        self.cut
    }

    /// Makes the next frame a first one.
    pub fn forget(&mut self) {
        (self.info, self.cut) = (None, false);
    }

    /// As [`Self::advance`] if there is a frame. Otherwise it costs nothing, and the next frame is a first one.
    pub fn advance_or_forget(&mut self, frame: Option<&FrameRef>, context: &Context) -> Option<Motion> {
        if let Some(frame) = frame {
            return self.advance(frame, context);
        }
        self.forget();
        None
    }

    #[inline(always)]
    fn coarse_shifts<S: Simd>(&self, simd: S) -> Option<Array2<Vec2>> {
        let mut shifts = None;
        for level in (1..LEVELS).rev() {
            let (current, previous) = (&self.current.levels[level], &self.previous.levels[level]);
            let mut found = Array2::default((current.height / SIDE, current.width / SIDE));
            for ((row, column), shift) in found.indexed_iter_mut() {
                let patch = Patch::new(simd, current, previous, column, row);
                *shift = patch.refine(start(&patch, shifts.as_ref(), column, row)).shift;
            }
            shifts = Some(found);
        }
        shifts
    }

    /// A patch's cell of the field; and how textured it is, and how much of that its match leaves unexplained.
    #[inline(always)]
    fn fit_patch<S: Simd>(
        &self,
        simd: S,
        coarser: Option<&Array2<Vec2>>,
        column: usize,
        row: usize,
    ) -> ([f32; 4], Vec2) {
        let (current, previous): (&Level, &Level) = (&self.current.levels[0], &self.previous.levels[0]);
        let patch = Patch::new(simd, current, previous, column, row);
        let fit = patch.refine(start(&patch, coarser, column, row));
        let variance = patch.variance + patch.source_variance(fit.shift);
        let mismatch = smoothstep(0.05, 0.4, fit.error / (variance + 10.0 * NOISE));
        let textured = smoothstep(2.0 * NOISE, 10.0 * NOISE, variance);
        let shift = fit.shift / current.size();
        let (now, before) =
            (patch.mean * self.current.divisor(), (patch.mean - fit.brightening) * self.previous.divisor());
        (
            [shift.x, shift.y, 1.0 - mismatch, (now - before) / now.midpoint(before)],
            vec2(textured, textured * mismatch),
        )
    }

    fn finest(&self, coarser: Option<&Array2<Vec2>>, elapsed: Duration, workers: Workers) -> Option<Motion> {
        let (rows, columns) = (self.current.levels[0].height / SIDE, self.current.levels[0].width / SIDE);
        let mut patches = vec![([0.0; 4], Vec2::ZERO); rows * columns];
        workers.run(patches.chunks_mut(columns).enumerate(), |(), (row, patches)| {
            dispatch!(workers.simd, simd => for (column, patch) in patches.iter_mut().enumerate() {
                *patch = self.fit_patch(simd, coarser, column, row);
            });
        });
        // A small thing that appears on a blank picture is no cut.
        let blank = vec2(0.03 * (rows * columns) as f32, 0.0);
        let [texture, unexplained] = patches.iter().fold(blank, |sum, patch| sum + patch.1).to_array();
        let field = Array3::from_shape_fn((rows, columns, 4), |(row, column, channel)| {
            patches[row * columns + column].0[channel]
        });
        let light_change = trimmed_mean(field.iter().skip(3).step_by(4).copied().collect());
        (unexplained <= CUT_THRESHOLD * texture).then_some(Motion {
            field,
            elapsed,
            light_change,
            brightness: self.current.mean,
        })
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
    use crate::frame::{FrameBuf, PixelFormat};
    use crate::testing::{seeded, texture};

    fn between(
        workers: Workers,
        before: impl Fn(Vec2) -> f32,
        after: impl Fn(Vec2) -> f32,
    ) -> Option<Motion> {
        let info = FrameInfo::new(PixelFormat::Gray8, 512, 288);
        let context = Context { elapsed: Some(Duration::from_millis(33)), workers, ..Context::default() };
        let mut estimator = MotionEstimator::default();
        assert!(
            estimator
                .advance(&FrameBuf::painted(info, |at| Vec3::splat(before(at))).view(), &context)
                .is_none()
        );
        estimator.advance(&FrameBuf::painted(info, |at| Vec3::splat(after(at))).view(), &context)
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
        fn another_picture_is_a_cut(seed in 0..99u32) {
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
        assert!(motions.iter().all(|motion| motion.field == motions[0].field));
    }
}
