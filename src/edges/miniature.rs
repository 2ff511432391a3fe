//! The small grey picture in which motion is measured. It is exact, so that a CPU and a GPU find the same
//! motion: a tenth of a pixel between them would move weak edges.

use fearless_simd::dispatch;

use super::grey::BAND_ROWS;
use crate::Workers;
use crate::frame::{FrameBuf, FrameInfo, FrameRef};

/// Enough for the optical flow.
const LEAST_SIDE: usize = 480;
/// The sum of any larger square would overflow 16 bits.
const MOST_FACTOR: usize = 16;

/// How many times the picture is halved, and what that leaves. Pixels past the last whole square are dropped.
pub fn layout(grey: &FrameInfo) -> (usize, FrameInfo) {
    let FrameInfo { width, height, .. } = *grey;
    let factor = (width.max(height) / LEAST_SIDE).clamp(1, MOST_FACTOR.min(width).min(height));
    let halvings = factor.ilog2() as usize;
    (halvings, FrameInfo { width: width >> halvings, height: height >> halvings, ..*grey })
}

/// The rounded mean of each square.
pub fn make<'a>(grey: &FrameRef, slot: &'a mut Option<FrameBuf>, workers: Workers) -> FrameRef<'a> {
    let (halvings, small) = layout(grey.info());
    let target = FrameBuf::reuse(slot, &small);
    workers.run(target.rows_mut(BAND_ROWS), |[sums, halved]: &mut [Vec<u16>; 2], (top, rows)| {
        dispatch!(workers.simd, _ => for (y, target) in (top..).zip(rows.chunks_exact_mut(small.width)) {
            sums.clear();
            sums.resize(small.width << halvings, 0);
            for y in y << halvings..(y + 1) << halvings {
                sums.iter_mut().zip(grey.row(0, y)).for_each(|(sum, &level)| *sum += u16::from(level));
            }
            for _ in 0..halvings {
                halved.resize(sums.len() / 2, 0);
                halved.iter_mut().zip(sums.as_chunks().0).for_each(|(sum, [left, right])| *sum = left + right);
                std::mem::swap(sums, halved);
            }
            let half = (1u16 << (2 * halvings)) / 2;
            target.iter_mut().zip(&*sums).for_each(|(level, sum)| *level = ((sum + half) >> (2 * halvings)) as u8);
        });
    });
    target.view()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::frame::{MAX_SIDE, PixelFormat};
    use crate::testing::{noise, seeded};

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn each_pixel_is_the_mean_of_its_square(long in 1..=MAX_SIDE, short in 1..40usize, upright: bool, seed in 0..99u32) {
            let [width, height] = if upright { [short, long] } else { [long, short] };
            let grey = noise(FrameInfo::new(PixelFormat::Gray8, width, height), 3, seed);
            let (factor, mut slot) = (1 << layout(grey.info()).0, None);
            let small = make(&grey.view(), &mut slot, Workers::default());
            for y in 0..height / factor {
                let mean = |x: usize| {
                    let square = (0..factor).flat_map(|row| &grey.row(0, y * factor + row)[x * factor..][..factor]);
                    (square.map(|&level| f32::from(level)).sum::<f32>() / (factor * factor) as f32).round() as u8
                };
                prop_assert_eq!(small.row(0, y), (0..width / factor).map(mean).collect::<Vec<_>>());
            }
        }
    }
}
