//! A small grey picture that a CPU and a GPU make alike to the bit, so that they find the same motion.
//! A tenth of a pixel between them would move weak edges.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::Workers;
use crate::frame::{FrameBuf, FrameInfo, FrameRef};
#[cfg(feature = "gl")]
use crate::gl::{Gpu, Shader, Texture, shader};

const BAND_ROWS: usize = 32;
/// Enough for the optical flow.
const MIN_SIDE: usize = 480;
/// The sum of any larger square would overflow 16 bits.
const MAX_FACTOR: usize = 16;

/// How many times the picture is halved, and what that leaves. Pixels past the last whole square are dropped.
pub fn layout(grey: &FrameInfo) -> (usize, FrameInfo) {
    let FrameInfo { width, height, .. } = *grey;
    let factor = (width.max(height) / MIN_SIDE).clamp(1, MAX_FACTOR.min(width).min(height));
    let halvings = factor.ilog2() as usize;
    (halvings, FrameInfo { width: width >> halvings, height: height >> halvings, ..*grey })
}

/// The rounded mean of each square.
pub fn make<'a>(grey: &FrameRef, slot: &'a mut Option<FrameBuf>, workers: Workers) -> FrameRef<'a> {
    let (halvings, small) = layout(grey.info());
    let target = FrameBuf::reuse(slot, &small);
    workers.run(target.rows_mut(BAND_ROWS), |scratch, (top, rows)| {
        dispatch!(workers.simd, simd => average_squares(simd, grey, halvings, top, rows, scratch));
    });
    target.view()
}

/// The same, from a texture.
#[cfg(feature = "gl")]
pub fn read_back<'a>(
    gpu: &mut Gpu,
    source: &Texture,
    slot: &'a mut Option<FrameBuf>,
) -> crate::Result<FrameRef<'a>> {
    static MINIATURE: Shader = shader!("miniature.comp");
    let (halvings, small) = layout(&source.info.grey());
    let mut words = vec![0u32; small.width * small.height];
    let arguments = [("source", source.into()), ("factor", (1usize << halvings).into())];
    gpu.run(|device| device.compute_words(&MINIATURE, [small.width, small.height], &arguments, &mut words))?;
    let target = FrameBuf::reuse(slot, &small);
    let levels = target.rows_mut(small.height).flat_map(|(_, levels)| levels);
    levels.zip(words).for_each(|(level, word)| *level = word as u8);
    Ok(target.view())
}

#[simd]
fn average_squares<S: Simd>(
    _: S,
    grey: &FrameRef,
    halvings: usize,
    top: usize,
    rows: &mut [u8],
    [sums, halved]: &mut [Vec<u16>; 2],
) {
    let width = grey.info().width >> halvings;
    for (y, target) in (top..).zip(rows.chunks_exact_mut(width)) {
        sums.clear();
        sums.resize(width << halvings, 0);
        for y in y << halvings..(y + 1) << halvings {
            sums.iter_mut().zip(grey.row(0, y)).for_each(|(sum, &level)| *sum += u16::from(level));
        }
        for _ in 0..halvings {
            halved.resize(sums.len() / 2, 0);
            halved.iter_mut().zip(sums.as_chunks().0).for_each(|(sum, [left, right])| *sum = left + right);
            std::mem::swap(sums, halved);
        }
        let half = (1u16 << (2 * halvings)) / 2;
        target
            .iter_mut()
            .zip(&*sums)
            .for_each(|(level, sum)| *level = ((sum + half) >> (2 * halvings)) as u8);
    }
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
