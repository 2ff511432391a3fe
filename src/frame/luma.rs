//! A frame's luma as a grey frame.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::{FrameBuf, FrameInfo, FrameRef, PixelFormat, Row};
use crate::Workers;

const BAND_ROWS: usize = 32;

impl FrameInfo {
    pub(crate) fn grey(&self) -> Self {
        Self { format: PixelFormat::Gray8, ..*self }
    }
}

/// A frame's luma: its own plane if it has one, or else written to `slot`.
pub(crate) fn luma_of<'a>(
    frame: &'a FrameRef,
    slot: &'a mut Option<FrameBuf>,
    workers: Workers,
) -> FrameRef<'a> {
    let (format, grey) = (frame.info().format, frame.info().grey());
    if format.components()[0].step == 1 {
        return FrameRef::new(grey, frame.planes()[..1].to_vec()).expect("a luma plane is a grey frame");
    }
    let target = FrameBuf::reuse(slot, &grey);
    workers.run(target.rows_mut(BAND_ROWS), |row, (top, rows)| {
        dispatch!(workers.simd, simd => extract_luma(simd, frame, top, rows, row));
    });
    target.view()
}

#[simd]
fn extract_luma<S: Simd>(_: S, frame: &FrameRef, top: usize, rows: &mut [u8], row: &mut Row) {
    let FrameInfo { format, width, .. } = *frame.info();
    for (y, target) in (top..).zip(rows.chunks_exact_mut(width)) {
        row.read_bytes(frame, y);
        let [r, g, b, _] = &row.components;
        if format.is_rgb() {
            // OpenCV's weights and rounding.
            for (((grey, &r), &g), &b) in target.iter_mut().zip(r).zip(g).zip(b) {
                *grey =
                    ((9798 * u32::from(r) + 19235 * u32::from(g) + 3735 * u32::from(b) + 16384) >> 15) as u8;
            }
        } else {
            target.copy_from_slice(&r[..width]);
        }
    }
}
