//! The blur of the grey picture in which edges are sought.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::Workers;
use crate::frame::{FrameBuf, FrameInfo, FrameRef, repeat_ends};

pub const BAND_ROWS: usize = 32;

/// A Gaussian's weights, which add up to 1.
pub fn bell(sigma: f32) -> Vec<f32> {
    let radius = (3.0 * sigma).ceil() as usize;
    let height = |tap: usize| (-0.5 * ((tap as f32 - radius as f32) / sigma).powi(2)).exp();
    let total: f32 = (0..=2 * radius).map(height).sum();
    (0..=2 * radius).map(|tap| height(tap) / total).collect()
}

/// A Gaussian blur, with the edges repeated.
pub fn blur<'a>(
    grey: &FrameRef,
    sigma: f32,
    slot: &'a mut Option<FrameBuf>,
    workers: Workers,
) -> FrameRef<'a> {
    let (bell, target) = (bell(sigma), FrameBuf::reuse(slot, grey.info()));
    workers.run(target.rows_mut(BAND_ROWS), |scratch, (top, rows)| {
        dispatch!(workers.simd, simd => blur_rows(simd, grey, &bell, top, rows, scratch));
    });
    target.view()
}

#[simd]
fn blur_rows<S: Simd>(
    _: S,
    grey: &FrameRef,
    bell: &[f32],
    top: usize,
    rows: &mut [u8],
    [down, across]: &mut [Vec<f32>; 2],
) {
    let (FrameInfo { width, height, .. }, radius) = (*grey.info(), bell.len() / 2);
    for (y, target) in (top..).zip(rows.chunks_exact_mut(width)) {
        down.clear();
        down.resize(width + 2 * radius, 0.0);
        for (tap, weight) in bell.iter().enumerate() {
            let row = grey.row(0, (y + tap).saturating_sub(radius).min(height - 1));
            down[radius..].iter_mut().zip(row).for_each(|(sum, &level)| *sum += weight * f32::from(level));
        }
        repeat_ends(down, radius);
        across.clear();
        across.resize(width, 0.0);
        for (tap, weight) in bell.iter().enumerate() {
            across.iter_mut().zip(&down[tap..]).for_each(|(sum, level)| *sum += weight * level);
        }
        target.iter_mut().zip(&*across).for_each(|(level, &sum)| *level = crate::simd::to_byte(sum));
    }
}
