//! A full-size map of boundary strength, whose ridges are the edges.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::vec4;

use super::grey::BAND_ROWS;
use super::sobel::Sobel;
use super::thin::{Direction, Profile, Strength};
use crate::Workers;
use crate::frame::{Depth, Enlargement, FrameRef, WideRows, repeat_ends};
use crate::simd::to_short;

/// Steps of strength to one grey level. A ridge that is scaled up has a flat top without them.
pub const LEVEL: i16 = 32;
pub const CERTAIN: i16 = 255 * LEVEL;

/// How the gradient joins the network's probability in the map of ridges.
#[derive(Clone, Copy)]
pub enum Mix {
    /// With this share.
    Blend(f32),
    Gate,
}

impl Mix {
    /// All are in 0..1.
    #[inline(always)]
    pub fn of(self, learned: f32, gradient: f32) -> f32 {
        match self {
            Self::Blend(share) => learned * (1.0 - share) + gradient * share,
            Self::Gate => learned * (2.0 * gradient).min(1.0),
        }
    }
}

#[derive(Default)]
pub struct RidgeMap {
    /// From 0 to about [`CERTAIN`].
    strengths: Vec<i16>,
    width: usize,
    /// How far to look, in pixels, for a ridge's sides.
    pub reach: usize,
}

impl RidgeMap {
    pub fn resize(&mut self, width: usize, height: usize) {
        self.width = width;
        self.strengths.resize(width * height, 0);
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[i16] {
        &self.strengths[y * self.width..][..self.width]
    }

    fn height(&self) -> usize {
        self.strengths.len() / self.width
    }

    /// Scales up a network's probabilities, whose rows are packed. The Gaussian leaves ridges with one smooth crest.
    pub fn enlarge(&mut self, probabilities: &FrameRef, workers: Workers) {
        let (small, width, height) = (probabilities.info(), self.width, self.height());
        if (small.width, small.height) == (width, height) {
            let levels = self.strengths.iter_mut().zip(probabilities.planes()[0].data);
            return levels.for_each(|(strength, &level)| *strength = i16::from(level) * LEVEL);
        }
        let places = [(small.width, width), (small.height, height)]
            .map(|(from, to)| (0..to).map(move |index| (index as f32 + 0.5) * from as f32 / to as f32 - 0.5));
        let enlargement = Enlargement::new([small.width, small.height], places, |share| {
            let weights = (vec4(-1.0, 0.0, 1.0, 2.0) - share).map(|offset| (-2.0 * offset * offset).exp());
            weights / weights.element_sum()
        });
        workers.run(self.strengths.chunks_mut(BAND_ROWS * width).enumerate(), |wide, (band, rows)| {
            let rows = (band * BAND_ROWS..).zip(rows.chunks_exact_mut(width));
            dispatch!(workers.simd, simd => enlarge_ridges(simd, probabilities, &enlargement, rows, wide));
        });
    }

    /// Replaces each strength by `mix` of it and the gradient's, both in 0..1. A gradient of `half` is 0.5.
    pub fn mix_gradient(&mut self, sobel: &Sobel, half: i16, workers: Workers, mix: Mix) {
        let (width, half) = (self.width, f32::from(half.max(1)));
        workers.run(self.strengths.chunks_mut(BAND_ROWS * width).enumerate(), |scratch, (band, rows)| {
            let rows = (band * BAND_ROWS..).zip(rows.chunks_exact_mut(width));
            dispatch!(workers.simd, simd => mix_in_gradient(simd, sobel, half, mix, rows, scratch));
        });
    }
}

#[simd]
fn enlarge_ridges<'a, S: Simd>(
    _: S,
    probabilities: &FrameRef,
    enlargement: &Enlargement,
    rows: impl Iterator<Item = (usize, &'a mut [i16])>,
    wide: &mut WideRows,
) {
    let read = |y, row: &mut [f32]| Depth::Byte.read_run(probabilities.row(0, y), row);
    for (y, row) in rows {
        for (strength, level) in row.iter_mut().zip(enlargement.row(y, wide, read)) {
            *strength = to_short(f32::from(LEVEL) * level);
        }
    }
}

#[simd]
fn mix_in_gradient<'a, S: Simd>(
    _: S,
    sobel: &Sobel,
    half: f32,
    mix: Mix,
    rows: impl Iterator<Item = (usize, &'a mut [i16])>,
    (profile, scratch): &mut (Profile, [Vec<i16>; 2]),
) {
    profile.clear(sobel.grey.info().width);
    for (y, row) in rows {
        sobel.row(y, profile, scratch);
        for (strength, &gradient) in row.iter_mut().zip(&*profile.parts().0) {
            let (old, gradient) = (f32::from(*strength) / f32::from(CERTAIN), f32::from(gradient));
            *strength = to_short(f32::from(CERTAIN) * mix.of(old, gradient / (gradient + half)));
        }
    }
}

impl Strength for RidgeMap {
    /// Across a ridge is the way in which it falls off fastest.
    #[inline(always)]
    fn row(&self, y: usize, profile: &mut Profile, [padded, _]: &mut [Vec<i16>; 2]) {
        let (width, reach) = (self.width, self.reach);
        padded.resize(3 * (width + 2 * reach), 0);
        for (padded, y) in padded.chunks_exact_mut(width + 2 * reach).zip([
            y.saturating_sub(reach),
            y,
            (y + reach).min(self.height() - 1),
        ]) {
            padded[reach..][..width].copy_from_slice(self.row(y));
            repeat_ends(padded, reach);
        }
        let at = |row: usize, column: usize| &padded[row * (width + 2 * reach) + column * reach..][..width];
        let (strengths, directions) = profile.parts();
        strengths.copy_from_slice(at(1, 1));
        let pairs = [[at(1, 0), at(1, 2)], [at(0, 1), at(2, 1)], [at(0, 0), at(2, 2)], [at(0, 2), at(2, 0)]];
        for (x, direction) in directions[..width].iter_mut().enumerate() {
            let sides = |pair: usize| pairs[pair][0][x].wrapping_add(pairs[pair][1][x]);
            // Each of the four is compared with the one at right angles, which cancels their lengths.
            let (straight, diagonal) = (sides(0).wrapping_sub(sides(1)), sides(2).wrapping_sub(sides(3)));
            *direction = match (
                straight.wrapping_abs() >= diagonal.wrapping_abs() / 2,
                straight <= 0,
                diagonal <= 0,
            ) {
                (true, true, _) => Direction::HORIZONTAL,
                (true, false, _) => Direction::VERTICAL,
                (false, _, true) => Direction::FALLING,
                (false, _, false) => Direction::RISING,
            };
        }
    }
}
