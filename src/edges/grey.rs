//! The grey picture in which edges are sought.

use fearless_simd::dispatch;

use crate::Workers;
use crate::frame::{FrameBuf, FrameInfo, FrameRef, PixelFormat, Row, repeat_ends};

pub const BAND_ROWS: usize = 32;

pub fn info(frame: &FrameInfo) -> FrameInfo {
    FrameInfo { format: PixelFormat::Gray8, ..*frame }
}

/// A frame's luma: its own plane if it has one, or else written to `slot`.
pub fn luma<'a>(frame: &'a FrameRef, slot: &'a mut Option<FrameBuf>, workers: Workers) -> FrameRef<'a> {
    let (format, grey) = (frame.info().format, info(frame.info()));
    if format.components()[0].step == 1 {
        return FrameRef::new(grey, frame.planes()[..1].to_vec()).expect("a luma plane is a grey frame");
    }
    let target = FrameBuf::reuse(slot, &grey);
    workers.run(target.rows_mut(BAND_ROWS), |row: &mut Row, (top, rows)| {
        dispatch!(workers.simd, _ => for (y, target) in (top..).zip(rows.chunks_exact_mut(grey.width)) {
            row.read_bytes(frame, y);
            let [r, g, b, _] = &row.components;
            if format.is_rgb() {
                // OpenCV's weights and rounding.
                for (((grey, &r), &g), &b) in target.iter_mut().zip(r).zip(g).zip(b) {
                    *grey = ((9798 * u32::from(r) + 19235 * u32::from(g) + 3735 * u32::from(b) + 16384) >> 15) as u8;
                }
            } else {
                target.copy_from_slice(&r[..grey.width]);
            }
        });
    });
    target.view()
}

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
    let FrameInfo { width, height, .. } = *grey.info();
    let bell = bell(sigma);
    let radius = bell.len() / 2;
    let target = FrameBuf::reuse(slot, grey.info());
    workers.run(target.rows_mut(BAND_ROWS), |[down, across]: &mut [Vec<f32>; 2], (top, rows)| {
        dispatch!(workers.simd, _ => for (y, target) in (top..).zip(rows.chunks_exact_mut(width)) {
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
        });
    });
    target.view()
}
