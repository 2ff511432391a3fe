//! Resamples a strip of rows over which each lane's source moves in a straight line.
//!
//! Neighbouring lanes read neighbouring bytes, so a tile one vector wide loads a window from each of
//! a few source rows and shuffles it, and never gathers. Positions are 16.16 fixed point and all
//! arithmetic is on integers, so the result does not depend on the width of a vector.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::lanes::{Lanes, Sources};
use crate::simd::{has_shuffles, prefetch};

const ONE: f32 = 65536.0;
/// Rounds a position to the 8 bits of fraction that are used.
const HALF_STEP: i32 = 128;
/// More than a position can stray from its exact line, through that rounding and its own.
const SLACK: f32 = 0.01;

pub struct Strip<'a> {
    pub lanes: &'a Lanes,
    /// Where the strip's first and last rows read.
    pub ends: &'a [Sources; 2],
    pub source: &'a [u8],
    pub source_stride: usize,
    pub source_rows: usize,
    pub target: &'a mut [u8],
    pub target_stride: usize,
    pub target_rows: usize,
}

/// A position for each lane that advances by a fixed amount each row.
struct Walker<S: Simd> {
    whole: S::u16s,
    fraction: S::u16s,
    whole_step: S::u16s,
    fraction_step: S::u16s,
}

impl<S: Simd> Walker<S> {
    #[inline(always)]
    fn new(simd: S, [first, last]: [&[f32]; 2], per_row: f32) -> Self {
        let (a, a_step) = Self::fixed(simd, first, last, per_row);
        let (b, b_step) = Self::fixed(simd, &first[S::f32s::LEN..], &last[S::f32s::LEN..], per_row);
        Self {
            whole: (a >> 16).narrow(b >> 16),
            fraction: a.narrow(b),
            whole_step: (a_step >> 16).narrow(b_step >> 16),
            fraction_step: a_step.narrow(b_step),
        }
    }

    #[inline(always)]
    fn fixed(simd: S, first: &[f32], last: &[f32], per_row: f32) -> (S::u32s, S::u32s) {
        let first = S::f32s::from_slice(simd, &first[..S::f32s::LEN]);
        let last = S::f32s::from_slice(simd, &last[..S::f32s::LEN]);
        let start = (first * ONE).to_int::<S::i32s>() + HALF_STEP;
        (start.cast_unsigned(), ((last - first) * (ONE * per_row)).to_int::<S::i32s>().cast_unsigned())
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.fraction += self.fraction_step;
        let next = self.whole + self.whole_step;
        self.whole = self.fraction.simd_lt(self.fraction_step).select(next + 1, next);
    }
}

/// Bounds a tile's positions: each row's lie between a moving floor and `spread` above it.
#[derive(Clone, Copy)]
struct Bound {
    floor: i64,
    step: i64,
    spread: f32,
}

impl Bound {
    #[inline(always)]
    fn new<S: Simd>(simd: S, ends: [&[f32]; 2], per_row: f32, below: f32, above: f32) -> Self {
        let (mut least, mut spread) = ([0.0; 2], 0.0f32);
        for (end, least) in ends.into_iter().zip(&mut least) {
            let a = S::f32s::from_slice(simd, &end[..S::f32s::LEN]);
            let b = S::f32s::from_slice(simd, &end[S::f32s::LEN..][..S::f32s::LEN]);
            *least = a.min(b).reduce_min();
            spread = spread.max(a.max(b).reduce_max() - *least);
        }
        Self {
            floor: ((least[0] - below) * ONE) as i64,
            step: ((least[1] - least[0]) * ONE * per_row) as i64,
            spread: spread + below + above,
        }
    }

    #[inline(always)]
    fn at(&self, row: usize) -> i32 {
        ((self.floor + self.step * row as i64) >> 16) as i32
    }
}

/// How a tile fetches its taps.
const ONE_VECTOR: u8 = 0;
const TWO_VECTORS: u8 = 1;
/// One vector, far enough from the plane's edges to need no care for them.
const INTERIOR: u8 = 3;
/// For a mesh that shrinks or shears the picture too much for windows.
const EACH_LANE: u8 = 2;
const MAX_SPARE_ROWS: f32 = 24.0;
/// Tiles walk down, which the CPU does not foresee, so each asks for the bytes this far to its right.
const LOOKAHEAD: usize = 128;

impl Strip<'_> {
    /// `TAPS` is 2 for bilinear and 4 for bicubic, and `BYTES` is the size of a sample.
    #[inline(always)]
    pub fn resample<S: Simd, const TAPS: usize, const BYTES: usize>(&mut self, simd: S) {
        let per_row = 1.0 / (self.target_rows.max(2) - 1) as f32;
        let step = self.lanes.widest_step as f32;
        let reach = step * ((TAPS / 2) as f32 + SLACK);
        let [first, last] = self.ends;
        for lane in (0..self.lanes.bytes / BYTES).step_by(S::u16s::LEN) {
            let bytes =
                Bound::new(simd, [&first.byte[lane..], &last.byte[lane..]], per_row, reach - 1.0, reach);
            let rows = Bound::new(simd, [&first.y[lane..], &last.y[lane..]], per_row, SLACK, SLACK);

            let vectors = (bytes.spread + BYTES as f32) / S::u8s::LEN as f32;
            if rows.spread > MAX_SPARE_ROWS || vectors >= 2.0 || !has_shuffles(simd) {
                self.resample_tile::<S, TAPS, BYTES, EACH_LANE>(simd, lane, per_row, bytes, rows);
            } else if vectors >= 1.0 || BYTES == 2 {
                self.resample_tile::<S, TAPS, BYTES, TWO_VECTORS>(simd, lane, per_row, bytes, rows);
            } else if lane + S::u16s::LEN <= self.lanes.bytes && self.is_interior(rows, TAPS, S::u8s::LEN) {
                self.resample_tile::<S, TAPS, BYTES, INTERIOR>(simd, lane, per_row, bytes, rows);
            } else {
                self.resample_tile::<S, TAPS, BYTES, ONE_VECTOR>(simd, lane, per_row, bytes, rows);
            }
        }
    }

    /// The last row is no interior one, so that a window may run on past the end of any other.
    #[inline(always)]
    fn is_interior(&self, rows: Bound, taps: usize, window: usize) -> bool {
        let (first, last) = (rows.at(0), rows.at(self.target_rows - 1));
        let below = rows.spread as i32 + 2 + taps as i32 / 2;
        first.min(last) >= taps as i32 / 2 - 1
            && first.max(last) + below < self.source_rows as i32
            && window <= self.lanes.bytes
    }

    /// It is never inlined: all its variants in one function take the compiler minutes.
    #[simd]
    #[inline(never)]
    fn resample_tile<S: Simd, const TAPS: usize, const BYTES: usize, const FETCH: u8>(
        &mut self,
        simd: S,
        lane: usize,
        per_row: f32,
        bytes: Bound,
        rows: Bound,
    ) {
        let [first, last] = self.ends;
        let mut x = Walker::new(simd, [&first.x[lane..], &last.x[lane..]], per_row);
        let mut y = Walker::new(simd, [&first.y[lane..], &last.y[lane..]], per_row);
        let width = S::u16s::LEN;
        let step = S::u16s::from_slice(simd, &self.lanes.step[lane..lane + width]);
        let offset = S::u16s::from_slice(simd, &self.lanes.offset[lane..lane + width]);
        let last = S::u16s::from_slice(simd, &self.lanes.last_sample[lane..lane + width]);
        let spare_rows = rows.spread as usize + 1;
        let above = TAPS as i32 / 2 - 1;
        for row in 0..self.target_rows {
            let columns = if TAPS == 2 {
                // Past the last sample lies a byte of no meaning, but its weight is zero.
                let left = x.whole * step + offset;
                [left, left + step, left, left]
            } else {
                let (left, right) = (x.whole.saturating_sub(1), (x.whole + 1).min(last));
                [
                    left * step + offset,
                    x.whole * step + offset,
                    right * step + offset,
                    (right + 1).min(last) * step + offset,
                ]
            };
            let weights = weights::<S, TAPS>(x.fraction);
            let top = if FETCH == EACH_LANE { 0 } else { rows.at(row) };
            let reader = Reader::<S, TAPS, BYTES, FETCH>::new(
                simd,
                self,
                columns,
                weights,
                [bytes.at(row).max(0), top - above],
                y.whole,
            );
            let mut taps = [step; TAPS];
            for (index, tap) in taps.iter_mut().enumerate() {
                *tap = reader.read(index);
            }
            if FETCH != EACH_LANE {
                // Lanes that read further down shift the later rows in.
                let depth = (y.whole - top as u16).cast_signed();
                let mut spare = 0;
                while spare < spare_rows {
                    let (deeper, next) = (depth.simd_gt(spare as i16), reader.read(TAPS + spare));
                    for index in 0..TAPS {
                        taps[index] =
                            deeper.select(if index + 1 < TAPS { taps[index + 1] } else { next }, taps[index]);
                    }
                    spare += 1;
                }
            }
            let samples = if TAPS == 2 && BYTES == 1 {
                bilinear::<S>(taps[0], taps[1], x.fraction, y.fraction)
            } else {
                filter_down::<S, TAPS, BYTES>(&taps, y.fraction)
            };
            let stored = if BYTES == 1 {
                samples.relaxed_narrow(samples)
            } else {
                (samples << reader.shift).to_bytes()
            };
            let (start, length) = (row * self.target_stride + lane * BYTES, width * BYTES);
            if FETCH == INTERIOR || (lane + width) * BYTES <= self.lanes.bytes {
                self.target[start..start + length].copy_from_slice(&stored.as_slice()[..length]);
            } else {
                let rest = self.lanes.bytes - lane * BYTES;
                self.target[start..start + rest].copy_from_slice(&stored.to_array().as_ref()[..rest]);
            }
            prefetch(self.source, reader.start(TAPS + spare_rows - 1) + S::u8s::LEN + LOOKAHEAD);
            prefetch(self.target, start + LOOKAHEAD);
            x.advance();
            y.advance();
        }
    }
}

/// Reads the taps of one target row from any source row.
struct Reader<'a, S: Simd, const TAPS: usize, const BYTES: usize, const FETCH: u8> {
    simd: S,
    source: &'a [u8],
    stride: usize,
    last_row: i32,
    first_row: i32,
    window: usize,
    columns: [S::u16s; 4],
    /// The places in the window of what each lane fetches at once: two taps of a byte, or one of a word.
    shuffles: [S::u8s; 4],
    shift: u32,
    weights: [S::i16s; 4],
    rows: S::u16s,
}

impl<'a, S: Simd, const TAPS: usize, const BYTES: usize, const FETCH: u8> Reader<'a, S, TAPS, BYTES, FETCH> {
    #[inline(always)]
    fn new(
        simd: S,
        strip: &Strip<'a>,
        columns: [S::u16s; 4],
        weights: [S::i16s; 4],
        [window, first_row]: [i32; 2],
        rows: S::u16s,
    ) -> Self {
        let origin = (window as u16).wrapping_mul(0x101);
        let mut shuffles = [rows.to_bytes(); 4];
        for (index, shuffle) in shuffles.iter_mut().enumerate().take(TAPS * BYTES / 2) {
            let [low, high] = Self::fetched(&columns, index);
            *shuffle = (low + (high << 8) - origin).to_bytes();
        }
        let (source, stride, last_row) = (strip.source, strip.source_stride, strip.source_rows as i32 - 1);
        Self {
            simd,
            source,
            stride,
            last_row,
            first_row,
            window: window as usize,
            columns,
            shuffles,
            shift: strip.lanes.shift.unwrap_or(0),
            weights,
            rows,
        }
    }

    /// The places in the row of the two bytes of a fetch.
    #[inline(always)]
    fn fetched(columns: &[S::u16s; 4], index: usize) -> [S::u16s; 2] {
        if BYTES == 1 {
            [columns[2 * index], columns[2 * index + 1]]
        } else {
            [columns[index], columns[index] + 1]
        }
    }

    /// The two bilinear taps of bytes; or else the taps filtered to one, in 128ths of a code from the middle
    /// code. `row` counts from the first.
    #[inline(always)]
    fn read(&self, row: usize) -> S::u16s {
        let fetches = if FETCH == EACH_LANE { self.gather(row) } else { self.shuffle(row) };
        if TAPS == 2 && BYTES == 1 {
            return fetches[0];
        }
        // Centred on zero, the sum fits 16 bits, though the terms need not.
        let (mut codes, mut quarters) = (S::u16s::splat(self.simd, 0), S::i16s::splat(self.simd, 0));
        for (tap, &weight) in self.weights.iter().enumerate().take(TAPS) {
            let code = if BYTES == 2 {
                let word = fetches[tap] >> self.shift;
                quarters += weight * (word & 3).cast_signed();
                (word >> 2) & 0xff
            } else if tap % 2 == 0 {
                fetches[tap / 2] & 0xff
            } else {
                fetches[tap / 2] >> 8
            };
            codes += weight.cast_unsigned() * code;
        }
        codes + (quarters >> 2).cast_unsigned() - 128 * 128
    }

    #[inline(always)]
    fn row_start(&self, row: i32) -> usize {
        row.min(self.last_row).max(0) as usize * self.stride
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        if FETCH == INTERIOR {
            self.first_row as usize * self.stride + self.window + row * self.stride
        } else {
            self.row_start(self.first_row + row as i32) + self.window
        }
    }

    #[inline(always)]
    fn shuffle(&self, row: usize) -> [S::u16s; 4] {
        let start = self.start(row);
        let low = self.load(start);
        let high = if FETCH == TWO_VECTORS { self.load(start + S::u8s::LEN) } else { low };
        let mut fetches = [self.rows; 4];
        for (fetch, &shuffle) in fetches.iter_mut().zip(&self.shuffles).take(TAPS * BYTES / 2) {
            *fetch = Bytes::from_bytes(if FETCH == TWO_VECTORS {
                low.concat_swizzle_dyn(high, shuffle)
            } else {
                low.swizzle_dyn(shuffle)
            });
        }
        fetches
    }

    #[inline(always)]
    fn load(&self, start: usize) -> S::u8s {
        if FETCH == INTERIOR {
            return S::u8s::from_slice(self.simd, &self.source[start..start + S::u8s::LEN]);
        }
        match self.source.get(start..start + S::u8s::LEN) {
            Some(window) => S::u8s::from_slice(self.simd, window),
            None => S::u8s::from_slice(self.simd, &padded_tail(self.source, start)[..S::u8s::LEN]),
        }
    }

    #[inline(always)]
    fn gather(&self, row: usize) -> [S::u16s; 4] {
        let mut fetches = [self.rows; 4];
        for (index, fetch) in fetches.iter_mut().enumerate().take(TAPS * BYTES / 2) {
            let [low, high] = Self::fetched(&self.columns, index);
            for lane in 0..S::u16s::LEN {
                let start = self.row_start(i32::from(self.rows[lane] as i16) + self.first_row + row as i32);
                let byte = |place: u16| self.source.get(start + usize::from(place)).copied().unwrap_or(0);
                fetch[lane] = u16::from_le_bytes([byte(low[lane]), byte(high[lane])]);
            }
        }
        fetches
    }
}

#[cold]
fn padded_tail(source: &[u8], start: usize) -> [u8; 64] {
    std::array::from_fn(|index| source.get(start + index).copied().unwrap_or(0))
}

/// The terms wrap, but their sum is a weighted mean of bytes, which fits.
#[inline(always)]
fn bilinear<S: Simd>(top: S::u16s, bottom: S::u16s, x: S::u16s, y: S::u16s) -> S::u16s {
    let (x, y) = (x >> 8, y >> 8);
    let (top_left, bottom_left) = (top & 0xff, bottom & 0xff);
    let (top_slope, bottom_slope) = ((top >> 8) - top_left, (bottom >> 8) - bottom_left);
    let both = (x * y + 128) >> 8;
    ((top << 8) + 128 + top_slope * x + (bottom_left - top_left) * y + (bottom_slope - top_slope) * both) >> 8
}

/// Linear or Catmull-Rom weights in 128ths, rounded so that flat areas and ramps stay exact.
#[inline(always)]
fn weights<S: Simd, const TAPS: usize>(fraction: S::u16s) -> [S::i16s; 4] {
    let t = ((fraction >> 8) + 1) >> 1;
    let rest = (!t) + 129;
    if TAPS == 2 {
        return [rest.cast_signed(), t.cast_signed(), t.cast_signed(), t.cast_signed()];
    }
    let hump = (t * rest) >> 4;
    let (before, after) =
        (((hump * rest + 1024) >> 11).cast_signed(), ((hump * t + 1024) >> 11).cast_signed());
    let next = t.cast_signed() - before + after + after;
    [-before, before + after - next + 128, next, -after]
}

#[inline(always)]
fn filter_down<S: Simd, const TAPS: usize, const BYTES: usize>(
    rows: &[S::u16s],
    fraction: S::u16s,
) -> S::u16s {
    let weights = weights::<S, TAPS>(fraction);
    let (excess_bits, most) = if BYTES == 1 { (14, 255) } else { (12, 1023) };
    // Even and odd lanes are summed apart, in 32 bits, where they already lie.
    let bias = S::i32s::splat(fraction.token(), (128 << 14) + (1 << (excess_bits - 1)));
    let (mut even, mut odd) = (bias, bias);
    for (row, weight) in rows.iter().zip(weights) {
        let weight: S::u32s = weight.bitcast();
        even += row.cast_signed().pairwise_dot_product((weight & 0xffff).bitcast::<S::i16s>());
        odd += row.cast_signed().pairwise_dot_product((weight & 0xffff_0000).bitcast::<S::i16s>());
    }
    (((even >> excess_bits) & 0xffff) | ((odd >> excess_bits) << 16))
        .bitcast::<S::i16s>()
        .clamp(0, most)
        .cast_unsigned()
}
