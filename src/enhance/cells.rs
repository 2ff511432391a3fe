//! The cells between two rows of a bilateral grid, as tables in 16-bit fixed point.
//!
//! Inputs and outputs are centred, and in units of half the range of codes. That halves the products, and leaves
//! one more bit for each. Every cell has the finest scale that holds its own values.

use std::ops::Range;

use fearless_simd::{f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array3;

use super::grid::AFFINE;
use super::samples::{load, store};
use crate::simd::{scaled, to_share};

/// The levels that one byte shuffle can choose from.
pub const BANK: usize = 8;
/// The code in the middle of the range.
pub const MIDDLE: f32 = 128.0;
/// A cell's values are below 2 to one of these powers. The first makes its results samples. At the last they are in
/// eighths of a code, and any coarser would not be within a level.
const EXPONENTS: [i32; 2] = [2, 5];

/// One value of a cell along a row, for each level of a bank: at the left, its step to the next level, and how much
/// each of those is greater at the right.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Line(pub [[i16; BANK]; 4]);

/// Turns a cell's results into centred samples.
#[derive(Clone, Copy)]
pub struct Scale {
    /// They are first kept between these, so that the product fits.
    pub limits: [i16; 2],
    pub factor: i16,
}

/// A value at each level of a bank, and its step to the next.
type Ramp = [f32; 2 * BANK];

/// There is a cell before each column and one after the last. The outer two have the same node on both sides.
#[derive(Default)]
pub struct Cells {
    /// The upper row.
    row: Option<usize>,
    /// `[column][bank][value]`, for each of the two rows.
    nodes: [Vec<Ramp>; 2],
    /// `[cell][bank][value]`: at the upper row, and how much greater at the lower.
    lines: Vec<[Line; 2]>,
    pub scales: Vec<Scale>,
    /// The cells whose values are too large for any scale. Their lines are of no use.
    pub oversized: Vec<usize>,
}

/// The top level has an entry of its own, with no step, so that it needs no special case.
#[inline(always)]
pub fn banks<const VALUES: usize>(grid: &Array3<f32>) -> usize {
    (grid.dim().2 / VALUES).div_ceil(BANK)
}

impl Cells {
    /// Makes the cells below a row of `grid`, unless they are there. Each level holds an affine on codes, or one value
    /// in 0..1, which comes out as that share of 256 codes.
    #[inline(always)]
    pub fn move_to<S: Simd, const VALUES: usize>(&mut self, simd: S, grid: &Array3<f32>, row: usize) {
        if self.row != Some(row) {
            self.fill::<S, VALUES>(simd, grid, row);
        }
    }

    #[simd]
    #[inline(never)]
    fn fill<S: Simd, const VALUES: usize>(&mut self, simd: S, grid: &Array3<f32>, row: usize) {
        let (rows, columns, _) = grid.dim();
        if self.row.is_some_and(|last| last + 1 == row) {
            self.nodes.swap(0, 1);
        } else {
            read_row::<VALUES>(grid, row, &mut self.nodes[0]);
        }
        read_row::<VALUES>(grid, (row + 1).min(rows - 1), &mut self.nodes[1]);
        self.row = Some(row);

        let count = banks::<VALUES>(grid) * VALUES;
        self.lines.resize((columns + 1) * count, Default::default());
        self.scales.clear();
        self.oversized.clear();
        let zero = f32x16::splat(simd, 0.0);
        for (cell, lines) in self.lines.chunks_exact_mut(count).enumerate() {
            let sides = [cell.saturating_sub(1) * count, cell.min(columns - 1) * count];
            let (mut largest, mut sums, mut largest_sum) = (zero, [zero; 4], zero);
            for index in 0..count {
                let corners @ [.., c, d] = corners(simd, &self.nodes, sides, index);
                // Each output's own input is added last, and may saturate. The sum before it must not.
                let (output, term) = (index % VALUES / 4, index % VALUES % 4);
                largest = largest.max((d - c).abs());
                for ((sum, corner), difference) in sums.iter_mut().zip(corners).zip(differences(corners)) {
                    *sum = if term == 0 { zero } else { *sum }
                        + if term == output { zero } else { corner.abs() };
                    (largest, largest_sum) =
                        (largest.max(corner.abs().max(difference.abs())), largest_sum.max(*sum));
                }
            }
            // With a little to spare for the roundings. The steps are not summed.
            let largest = 1.001 * largest.reduce_max().max(largest_sum.split().0.reduce_max());
            let exponent = (EXPONENTS[0]..=EXPONENTS[1]).find(|exponent| largest < (1 << exponent) as f32);
            self.oversized.extend(exponent.is_none().then_some(cell));
            let exponent = exponent.unwrap_or(EXPONENTS[1]);
            let (unit, factor) = ((1 << (15 - exponent)) as f32, 1 << (exponent - EXPONENTS[0]));
            self.scales.push(Scale { limits: [-0x5f00 / factor, 0x5f00 / factor], factor });
            for (index, lines) in lines.iter_mut().enumerate() {
                let terms = differences(corners(simd, &self.nodes, sides, index));
                for (Line(line), &[a, b]) in lines.iter_mut().zip(terms.as_chunks().0) {
                    let a: i32x16<S> = (a * unit).round_ties_even().to_int();
                    let b: i32x16<S> = (b * unit).round_ties_even().to_int();
                    a.saturating_narrow(b).store_slice(line.as_flattened_mut());
                }
            }
        }
    }

    /// Interpolates some values of each bank of each cell to a row, which is `down` of the way to the lower one.
    #[inline(always)]
    pub fn blend<S: Simd, const VALUES: usize>(
        &self,
        simd: S,
        wanted: Range<usize>,
        down: f32,
        blended: &mut Vec<Line>,
    ) {
        let (banks, lanes) = (self.lines.as_chunks::<VALUES>().0, S::i16s::LEN);
        if blended.len() < self.lines.len() {
            blended.resize(self.lines.len(), Line::default());
        }
        let down = S::i16s::splat(simd, to_share(down));
        for (bank, blended) in banks.iter().zip(blended.chunks_exact_mut(wanted.len())) {
            for (Line(line), [Line(above), Line(step)]) in blended.iter_mut().zip(&bank[wanted.clone()]) {
                for x in (0..4 * BANK / lanes).map(|vector| vector * lanes) {
                    let step = scaled(simd, load(simd, step.as_flattened(), x), down);
                    store::<S>(load(simd, above.as_flattened(), x) + step, line.as_flattened_mut(), x);
                }
            }
        }
    }
}

/// One ramp of the nodes that start at `left` and `right`: above, and then below.
#[inline(always)]
fn corners<S: Simd>(
    simd: S,
    [above, below]: &[Vec<Ramp>; 2],
    [left, right]: [usize; 2],
    index: usize,
) -> [f32x16<S>; 4] {
    [
        f32x16::from_slice(simd, &above[left + index]),
        f32x16::from_slice(simd, &above[right + index]),
        f32x16::from_slice(simd, &below[left + index]),
        f32x16::from_slice(simd, &below[right + index]),
    ]
}

/// The four terms of the bilinear function through some corners.
#[inline(always)]
fn differences<S: Simd>([a, b, c, d]: [f32x16<S>; 4]) -> [f32x16<S>; 4] {
    [a, b - a, c - a, (d - c) - (b - a)]
}

#[inline(always)]
fn read_row<const VALUES: usize>(grid: &Array3<f32>, row: usize, ramps: &mut Vec<Ramp>) {
    let ((_, columns, channels), banks) = (grid.dim(), banks::<VALUES>(grid));
    let nodes =
        grid.as_slice().expect("grids are contiguous")[row * columns * channels..].chunks_exact(channels);
    ramps.resize(columns * banks * VALUES, Ramp::default());
    for (node, ramps) in nodes.zip(ramps.chunks_exact_mut(banks * VALUES)) {
        let node = node.as_chunks::<VALUES>().0;
        for (bank, ramps) in ramps.as_chunks_mut::<VALUES>().0.iter_mut().enumerate() {
            let mut levels = [[0.0; BANK + 1]; VALUES];
            for index in 0..BANK + 1 {
                let level = centred(node[(bank * BANK + index).min(node.len() - 1)]);
                levels.iter_mut().zip(level).for_each(|(levels, value)| levels[index] = value);
            }
            for (ramp, levels) in ramps.iter_mut().zip(&levels) {
                for index in 0..BANK {
                    (ramp[index], ramp[BANK + index]) = (levels[index], levels[index + 1] - levels[index]);
                }
            }
        }
    }
}

#[inline(always)]
fn centred<const VALUES: usize>(mut level: [f32; VALUES]) -> [f32; VALUES] {
    if VALUES == AFFINE {
        for [a, b, c, offset] in level.as_chunks_mut().0 {
            *offset = *offset / MIDDLE + *a + *b + *c - 1.0;
        }
    } else {
        level[0] = 2.0 * level[0] - 1.0;
    }
    level
}
