//! Finds the black bars of a letterboxed or pillarboxed frame.
//!
//! Bars are dark and flat, come in a pair of one thickness, and end in a straight step. A dark scene has
//! none of that but the first. Once found, they are kept for as long as they stay dark, so a fade does not move them.

use glam::Vec2;

use crate::Rect;
use crate::frame::{FrameRef, Matrix};

/// Points that are read along each line.
const SAMPLES: usize = 48;
/// The lightest bar, in levels of 255. Limited range that was taken for full gives 16.
const MAX_LEVEL: f32 = 24.0;
/// How far a clean bar's samples may be from its level, and how far a noisy one's may.
const TOLERANCES: [f32; 2] = [2.5, 9.0];
/// A bar's greatest share of the frame. An upright phone clip between bars leaves it 0.34.
const MAX_SHARE: f32 = 0.39;
/// Compression and scaling blur a bar's edge over this many lines.
const BLUR: usize = 3;
/// Lines from one that is read to the next, on the way in from the frame's edge.
const STRIDE: usize = 4;
/// The share of a line that is dark in a bar. The rest allows for subtitles and logos.
const MIN_DARK_SHARE: f32 = 0.88;
/// The share of the picture's edge that must be lighter than the bars.
const MIN_STEP_SHARE: f32 = 0.4;

type Samples = [f32; SAMPLES];

/// Two opposite bars.
#[derive(Clone, Copy)]
struct Pair {
    thicknesses: [usize; 2],
    /// The lightest level that is still a bar's.
    ceiling: f32,
}

#[derive(Default)]
pub struct Bars {
    /// At the sides, and at the top and bottom.
    pairs: [Option<Pair>; 2],
}

impl Bars {
    /// The part of the frame that is picture.
    pub fn advance(&mut self, frame: &FrameRef) -> Rect {
        let (info, mut area) = (frame.info(), Rect::FRAME);
        // Bars above a picture that also has bars at its sides may show only once those are known.
        for axis in [1, 0, 1] {
            let lines = Lines { frame, axis, span: [area.min[1 - axis], area.max[1 - axis]] };
            let held = self.pairs[axis].filter(|pair| lines.still_hold(pair));
            let is_thicker =
                |found: &Pair| held.is_none_or(|held| found.thicknesses[0] > held.thicknesses[0] + 2 * BLUR);
            self.pairs[axis] = lines.find().filter(is_thicker).or(held);
            let thicknesses = self.pairs[axis].map_or([0; 2], |pair| pair.thicknesses);
            let shares = Vec2::from(thicknesses.map(|lines| lines as f32)) / info.size()[axis];
            (area.min[axis], area.max[axis]) = (shares.x, 1.0 - shares.y);
        }
        area
    }
}

/// A frame's columns, if `axis` is 0, or its rows.
struct Lines<'a> {
    frame: &'a FrameRef<'a>,
    axis: usize,
    /// The part of each line to read.
    span: [f32; 2],
}

fn share(samples: &Samples, holds: impl Fn(f32) -> bool) -> f32 {
    samples.iter().filter(|&&level| holds(level)).count() as f32 / SAMPLES as f32
}

impl Lines<'_> {
    fn count(&self) -> usize {
        self.frame.info().size()[self.axis] as usize
    }

    /// The luma along the line that is `depth` from the first or the second `side`, in levels of 255.
    fn read(&self, side: usize, depth: usize) -> Samples {
        let info = self.frame.info();
        let (components, (black, span)) = (info.format.components(), info.black_and_span());
        let line = if side == 0 { depth } else { self.count() - 1 - depth };
        std::array::from_fn(|index| {
            let share = self.span[0] + (self.span[1] - self.span[0]) * (index as f32 + 0.5) / SAMPLES as f32;
            let mut pixel = [(share * info.size()[1 - self.axis]) as usize; 2];
            pixel[self.axis] = line;
            let code = |index: usize| self.frame.sample(&components[index], pixel);
            let luma = if info.format.is_rgb() {
                Matrix::BT601.luma_weights().dot([0, 1, 2].map(code).into())
            } else {
                code(0)
            };
            (luma - black) * 255.0 / span
        })
    }

    fn is_dark(&self, side: usize, depth: usize, ceiling: f32) -> bool {
        share(&self.read(side, depth), |level| level <= ceiling) >= MIN_DARK_SHARE
    }

    fn still_hold(&self, &Pair { thicknesses, ceiling }: &Pair) -> bool {
        // A subtitle may cross one of the lines, and ringing the other.
        let holds = |side: usize| {
            let inner = thicknesses[side].saturating_sub(BLUR);
            [inner, inner * 3 / 4].into_iter().any(|depth| self.is_dark(side, depth, ceiling + TOLERANCES[0]))
        };
        holds(0) && holds(1)
    }

    /// The lightest level that bars would have, going by the frame's outermost lines.
    fn ceiling(&self) -> Option<f32> {
        let mut levels = [self.read(0, 0), self.read(1, 0)].concat();
        levels.sort_unstable_by(f32::total_cmp);
        let [low, median, high] = [1, 5, 9].map(|tenth| levels[levels.len() * tenth / 10]);
        let tolerance = TOLERANCES[0] + (high - low);
        (median <= MAX_LEVEL && tolerance <= TOLERANCES[1]).then_some(median + tolerance)
    }

    fn find(&self) -> Option<Pair> {
        let limit = (MAX_SHARE * self.count() as f32) as usize;
        let ceiling = self.ceiling().filter(|_| limit > 4 * BLUR)?;
        // Either side may have dark picture beside its bar, or a subtitle in it, so each proposes a thickness.
        let mut ends =
            [0, 1].map(|side| (0..limit).step_by(STRIDE).find(|&depth| !self.is_dark(side, depth, ceiling)));
        ends.sort_unstable();
        ends.into_iter().flatten().find_map(|end| self.pair_near(end, ceiling))
    }

    /// The pair whose edges are where the level steps up most, around the depth `end`.
    fn pair_near(&self, end: usize, ceiling: f32) -> Option<Pair> {
        let depths = end.saturating_sub(STRIDE + 1)..(end + 3 * BLUR).min(self.count() / 2 - BLUR);
        let means = [0, 1].map(|side| {
            depths
                .clone()
                .map(|depth| self.read(side, depth).iter().sum::<f32>() / SAMPLES as f32)
                .collect::<Vec<_>>()
        });
        let rise = |side: usize, index: usize| means[side][index] - means[side][index - 1];
        let steepest = |indices: std::ops::Range<usize>, rise: &dyn Fn(usize) -> f32| {
            indices.max_by(|&a, &b| rise(a).total_cmp(&rise(b)))
        };
        let middle = steepest(1..depths.len(), &|index| rise(0, index) + rise(1, index))?;
        // Rounding to whole chroma samples makes a pair differ by up to two lines.
        let thicknesses = [0, 1].map(|side| {
            let near = middle.saturating_sub(2).max(1)..(middle + 3).min(depths.len());
            let own = steepest(near, &|index| rise(side, index)).filter(|&index| rise(side, index) > 1.0);
            depths.start + own.unwrap_or(middle)
        });
        let pair = Pair { thicknesses, ceiling };
        let step_share = |side: usize| {
            let [bar, picture] =
                [thicknesses[side] - 2, thicknesses[side] + 1].map(|depth| self.read(side, depth));
            let steps =
                std::array::from_fn(
                    |index| if picture[index] > ceiling { picture[index] - bar[index] } else { 0.0 },
                );
            share(&steps, |step| step > TOLERANCES[0])
        };
        let is_real = || self.still_hold(&pair) && step_share(0) + step_share(1) >= 2.0 * MIN_STEP_SHARE;
        (thicknesses.iter().all(|&lines| lines > BLUR) && is_real()).then_some(pair)
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec3, vec2};
    use proptest::prelude::*;

    use super::*;
    use crate::frame::{FrameBuf, FrameInfo, PixelFormat};
    use crate::geometry::smoothstep;
    use crate::testing::{hash, seeded, texture};

    const SIZE: Vec2 = vec2(320.0, 180.0);

    fn frame(format: PixelFormat, level: impl Fn(Vec2) -> f32) -> FrameBuf {
        FrameBuf::painted(FrameInfo::new(format, 320, 180), |at| Vec3::splat(level(at)))
    }

    fn grain(seed: u32, at: Vec2) -> f32 {
        hash(seed, (at.x * SIZE.x) as i32, (at.y * SIZE.y) as i32) / 255.0
    }

    fn inside(bars: [u32; 2]) -> Rect {
        let min = vec2(bars[0] as f32, bars[1] as f32) / SIZE;
        Rect { min, max: 1.0 - min }
    }

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn bars_are_found_to_the_line_and_outlast_a_fade_but_not_a_full_picture(
            format in prop::sample::select(&PixelFormat::ALL[..]),
            bars in [prop_oneof![Just(0), 5..110u32], prop_oneof![Just(0), 5..50u32]],
            level in 0.0..0.07f32, noise in 0.0..4.0f32, seed in 0..99u32,
        ) {
            let (area, mut finder) = (inside(bars), Bars::default());
            for light in [1.0, 0.5, 0.1, 0.0, 0.3] {
                let picture = |at| level + noise * grain(seed, at) + if area.contains(at) { light * (0.1 + 0.7 * texture(seed, at)) } else { 0.0 };
                let found = finder.advance(&frame(format, picture).view());
                prop_assert!(found.min.abs_diff_eq(area.min, 1e-5) && found.max.abs_diff_eq(area.max, 1e-5), "{found:?} at {light}");
            }
            prop_assert_eq!(finder.advance(&frame(format, |at| 0.2 + 0.7 * texture(seed, at)).view()), Rect::FRAME);
        }

        #[test]
        fn a_dark_scene_has_no_bars(seed in 0..99u32, light in 0.02..1.0f32, noise in 0.0..6.0f32) {
            let spotlight = |at: Vec2| smoothstep(0.35, 0.1, at.distance(Vec2::splat(0.5)));
            let doorway = |at: Vec2| f32::from(at.x > 0.3);
            let night_sky = |at: Vec2| f32::from(at.y > 0.25);
            for lit in [spotlight, doorway, night_sky, |_| 0.03] {
                let picture = |at| light * lit(at) * texture(seed, at) + noise * grain(seed, at);
                prop_assert_eq!(Bars::default().advance(&frame(PixelFormat::I420, picture).view()), Rect::FRAME);
            }
        }
    }

    #[test]
    fn a_subtitle_in_a_bar_is_not_picture() {
        let (area, words) = (inside([0, 24]), Rect { min: vec2(0.25, 0.92), max: vec2(0.75, 0.97) });
        let picture = |at| if area.contains(at) || words.contains(at) { 0.2 + texture(0, at) } else { 0.0 };
        assert_eq!(Bars::default().advance(&frame(PixelFormat::I420, picture).view()), area);
    }
}
