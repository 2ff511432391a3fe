//! Splits a picture into base and detail with a fast guided filter (He and Sun 2015), each component
//! guiding itself.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use ndarray::{Array3, Axis, s};

use crate::Workers;
use crate::frame::{FrameRef, Row};

/// Pixels along the side of the blocks for which the filter is worked out. Windows are 3×3 blocks.
pub const BLOCK: usize = 4;
/// Variance, in codes, at which a window is half edge and half detail.
pub const EDGE_VARIANCE: f32 = 36.0;

/// For each component and block, `[row, slope or offset, column]`: base = slope × input + offset.
#[derive(Default)]
pub struct BaseLayer {
    components: [Array3<f32>; 3],
    /// Samples along a block's width.
    block_widths: [usize; 3],
}

impl BaseLayer {
    pub fn fit(&mut self, frame: &FrameRef, workers: Workers) {
        let info = frame.info();
        let components = info.format.colour_components();
        let shape = (info.height.div_ceil(BLOCK), 2, info.width.div_ceil(BLOCK));
        if self.components[0].dim() != shape {
            self.components = [(); 3].map(|()| Array3::zeros(shape));
        }
        for (width, component) in self.block_widths.iter_mut().zip(components) {
            *width = BLOCK / component.subsampling[0];
        }
        let [a, b, c] = self.components.each_mut().map(|moments| moments.axis_iter_mut(Axis(0)));
        workers.run(a.zip(b).zip(c).enumerate(), |scratch, (block_row, ((a, b), c))| {
            let moments = [a, b, c].map(|moments| moments.into_slice().expect("rows are contiguous"));
            dispatch!(workers.simd, simd => measure_blocks(simd, frame, block_row, moments, scratch));
        });
        workers.run(self.components.iter_mut().take(components.len()), |(), blocks| {
            dispatch!(workers.simd, simd => fit_blocks(simd, blocks));
        });
    }

    /// Turns a component's codes on pixel row `y` into their base.
    #[inline(always)]
    pub fn row(&self, component: usize, y: usize, scratch: &mut Vec<f32>, codes: &mut [f32]) {
        let blocks = &self.components[component];
        let (rows, _, columns) = blocks.dim();
        let position = ((y as f32 + 0.5) / BLOCK as f32 - 0.5).clamp(0.0, rows as f32 - 1.0);
        let (above, down) = (position as usize, position.fract());
        scratch.resize(2 * (columns + 2), 0.0);
        for (term, blended) in scratch.chunks_exact_mut(columns + 2).enumerate() {
            let of = |row: usize| blocks.slice(s![row, term, ..]).to_slice().expect("rows are contiguous");
            for ((value, a), b) in blended[1..].iter_mut().zip(of(above)).zip(of((above + 1).min(rows - 1))) {
                *value = a + (b - a) * down;
            }
            (blended[0], blended[columns + 1]) = (blended[1], blended[columns]);
        }
        let (slopes, offsets) = scratch.split_at(columns + 2);
        match self.block_widths[component] {
            BLOCK => spread::<BLOCK>(slopes, offsets, codes),
            _ => spread::<{ BLOCK / 2 }>(slopes, offsets, codes),
        }
    }
}

/// Writes each component's moments for one row of blocks.
#[simd]
fn measure_blocks<S: Simd>(
    _: S,
    frame: &FrameRef,
    block_row: usize,
    moments: [&mut [f32]; 3],
    (rows, sums): &mut ([Row; BLOCK], [Vec<f32>; 2]),
) {
    let info = frame.info();
    for (index, row) in rows.iter_mut().enumerate() {
        row.read_bytes(frame, (block_row * BLOCK + index).min(info.height - 1));
    }
    for (index, (component, moments)) in info.format.colour_components().iter().zip(moments).enumerate() {
        let samples = rows.each_ref().map(|row| &row.components[index][..info.samples(component)[0]]);
        match component.subsampling[0] {
            1 => block_moments::<BLOCK>(samples, sums, moments),
            _ => block_moments::<{ BLOCK / 2 }>(samples, sums, moments),
        }
    }
}

/// Turns the blocks' moments into slopes and offsets.
#[simd]
fn fit_blocks<S: Simd>(_: S, blocks: &mut Array3<f32>) {
    let columns = blocks.dim().2;
    blur(blocks);
    for row in blocks.as_slice_mut().expect("grids are contiguous").chunks_exact_mut(2 * columns) {
        let (means, squares) = row.split_at_mut(columns);
        for (mean, square) in means.iter_mut().zip(squares) {
            let variance = (*square - *mean * *mean).max(0.0);
            let slope = variance / (variance + EDGE_VARIANCE);
            (*mean, *square) = (slope, *mean * (1.0 - slope));
        }
    }
    blur(blocks);
}

/// Writes each block's mean, then each block's mean square.
#[inline(always)]
fn block_moments<const WIDTH: usize>(
    [a, b, c, d]: [&[u8]; BLOCK],
    sums: &mut [Vec<f32>; 2],
    moments: &mut [f32],
) {
    let columns = moments.len() / 2;
    sums.iter_mut().for_each(|sums| sums.resize(columns * WIDTH, 0.0));
    let [plain, squares] = sums;
    for (((plain, square), (&a, &b)), (&c, &d)) in
        plain.iter_mut().zip(squares).zip(a.iter().zip(b)).zip(c.iter().zip(d))
    {
        let (a, b, c, d) = (f32::from(a), f32::from(b), f32::from(c), f32::from(d));
        (*plain, *square) = (a + b + c + d, a * a + b * b + c * c + d * d);
    }
    for (sums, moments) in sums.iter_mut().zip(moments.chunks_exact_mut(columns)) {
        let last = sums[a.len() - 1];
        sums[a.len()..].fill(last);
        for (moment, block) in moments.iter_mut().zip(sums.as_chunks::<WIDTH>().0) {
            *moment = block.iter().sum::<f32>() / (WIDTH * BLOCK) as f32;
        }
    }
}

/// The mean of each 3×3 blocks.
#[inline(always)]
fn blur(blocks: &mut Array3<f32>) {
    let (rows, terms, columns) = blocks.dim();
    let (values, stride) = (blocks.as_slice_mut().expect("grids are contiguous"), terms * columns);
    let (mut above, mut sums) = (values[..stride].to_vec(), vec![0.0; columns + 2]);
    for start in (0..rows * stride).step_by(columns) {
        let below = if start + stride < values.len() { start + stride } else { start };
        let column =
            above[start % stride..].iter_mut().zip(&values[start..start + columns]).zip(&values[below..]);
        for (sum, ((above, here), below)) in sums[1..].iter_mut().zip(column) {
            (*sum, *above) = (*above + here + below, *here);
        }
        (sums[0], sums[columns + 1]) = (sums[1], sums[columns]);
        for (value, three) in values[start..].iter_mut().zip(sums.windows(3)) {
            *value = (three[0] + three[1] + three[2]) * (1.0 / 9.0);
        }
    }
}

/// Applies the blocks' slopes and offsets, which have one more at each end, interpolated to each sample.
#[inline(always)]
fn spread<const WIDTH: usize>(slopes: &[f32], offsets: &[f32], samples: &mut [f32]) {
    for ((block, slopes), offsets) in
        samples.as_chunks_mut::<WIDTH>().0.iter_mut().zip(slopes.windows(3)).zip(offsets.windows(3))
    {
        for (index, sample) in block.iter_mut().enumerate() {
            let t = (index as f32 + 0.5) / WIDTH as f32 - 0.5;
            let at = |three: &[f32]| three[1] + (three[if t < 0.0 { 0 } else { 2 }] - three[1]) * t.abs();
            *sample = at(slopes) * *sample + at(offsets);
        }
    }
}
