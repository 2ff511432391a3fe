//! Tilted square crops of a frame.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use glam::{Affine2, Vec2, vec2};
use ndarray::{ArrayViewMut3, Axis};

use crate::frame::{Preview, Thumbnailer};
use crate::simd::to_short;
use crate::{Rect, Workers};

const ROWS_A_JOB: usize = 32;

/// A square on a frame as it is displayed, in units of the frame's longer side.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub centre: Vec2,
    /// From the square's left side to its right.
    pub across: Vec2,
}

impl View {
    /// From fractions of the square to the frame.
    pub fn placement(&self) -> Affine2 {
        let down = self.across.perp();
        Affine2::from_cols(self.across, down, self.centre - (self.across + down) / 2.0)
    }

    /// How far apart two views are, in sides of this one.
    pub fn distance(&self, other: &Self) -> f32 {
        (self.centre.distance(other.centre) + self.across.distance(other.across) / 2.0) / self.across.length()
    }
}

#[derive(Default)]
pub struct Cropper {
    thumbnailer: Thumbnailer,
    upright: Vec<f32>,
}

impl Cropper {
    /// Fills `[channel, row, column]` with the view's RGB, in 0..1. The frame's edge is repeated.
    pub fn crop(&mut self, picture: &Preview, view: View, mut target: ArrayViewMut3<f32>, workers: Workers) {
        let (pixels, side) = (picture.size(), target.dim().1);
        let pixels_a_unit = pixels / picture.shape();
        let (centre, reach) =
            (view.centre * pixels_a_unit, view.across.abs().element_sum() / 2.0 * pixels_a_unit);
        let min = (centre - reach).floor().clamp(Vec2::ZERO, pixels - 1.0);
        let max = (centre + reach).ceil().clamp(min + 1.0, pixels);
        // The upright box around the view is only ever reduced, so that it is blurred no more than it must be.
        let reduction = (view.across.length() * pixels_a_unit / side as f32).max(Vec2::ONE);
        let size = ((max - min) / reduction).ceil().max(Vec2::splat(2.0));
        let (columns, rows) = (size.x as usize, size.y as usize);
        self.upright.resize(3 * rows * columns, 0.0);
        let upright = ArrayViewMut3::from_shape((3, rows, columns), &mut self.upright).expect("sized to fit");
        let crop = Rect { min: min / pixels, max: max / pixels };
        self.thumbnailer.rgb(picture, crop, upright, workers);

        let to_upright = Affine2::from_scale_angle_translation(size / (max - min), 0.0, Vec2::splat(-0.5))
            * Affine2::from_scale_angle_translation(pixels_a_unit, 0.0, -min)
            * view.placement()
            * Affine2::from_scale(Vec2::splat(1.0 / side as f32));

        let bands = target.axis_chunks_iter_mut(Axis(1), ROWS_A_JOB).enumerate();
        workers.run(bands, |scratch, (band, target)| {
            let to_upright = |pixel: Vec2| to_upright.transform_point2(pixel + 0.5).clamp(Vec2::ZERO, size - 1.001);
            let top = band * ROWS_A_JOB;
            dispatch!(workers.simd, simd => tilt_rows(simd, &self.upright, columns, to_upright, top, target, scratch));
        });
    }
}

/// Fills rows of a crop from the three channels of `upright`, whose rows are `columns` long.
#[simd]
fn tilt_rows<S: Simd>(
    _: S,
    upright: &[f32],
    columns: usize,
    to_upright: impl Fn(Vec2) -> Vec2,
    top: usize,
    mut target: ArrayViewMut3<f32>,
    (corners, across, down): &mut (Vec<i32>, Vec<f32>, Vec<f32>),
) {
    let side = target.dim().2;
    corners.resize(side, 0);
    [&mut *across, &mut *down].into_iter().for_each(|shares| shares.resize(side, 0.0));
    for (y, mut rows) in (top..).zip(target.axis_iter_mut(Axis(1))) {
        for (x, ((corner, across), down)) in (0..).zip(corners.iter_mut().zip(&mut *across).zip(&mut *down)) {
            let at = to_upright(vec2(x as f32, y as f32));
            let cell = at.floor();
            *corner = i32::from(to_short(cell.y)) * columns as i32 + i32::from(to_short(cell.x));
            [*across, *down] = (at - cell).to_array();
        }
        for (upright, mut row) in upright.chunks(upright.len() / 3).zip(rows.rows_mut()) {
            let row = row.as_slice_mut().expect("rows are contiguous");
            for (value, ((&corner, across), down)) in
                row.iter_mut().zip(corners.iter().zip(&*across).zip(&*down))
            {
                let around = &upright[corner as usize..][..columns + 2];
                let along = |left: usize| around[left] + (around[left + 1] - around[left]) * across;
                *value = along(0) + (along(columns) - along(0)) * down;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::vec3;
    use ndarray::Array3;

    use super::*;
    use crate::frame::{FrameBuf, FrameInfo, PixelFormat};

    #[test]
    fn a_crop_shows_its_view_and_repeats_the_edge() {
        let picture = |at: Vec2| vec3(0.2 + 0.6 * at.x, 0.5, 0.8 - 0.6 * at.y);
        let info = FrameInfo { pixel_aspect: 1.5, ..FrameInfo::new(PixelFormat::Bgra, 320, 240) };
        let frame = FrameBuf::painted(info, picture);
        for (centre, side) in [(vec2(0.5, 0.25), 0.3), (vec2(0.3, 0.2), 0.02), (vec2(0.95, 0.05), 0.3)] {
            let view = View { centre, across: side * Vec2::from_angle(0.5) };
            let mut crop = Array3::zeros((3, 32, 32));
            Cropper::default().crop(
                &Preview::upright(frame.view()),
                view,
                crop.view_mut(),
                Workers::default(),
            );
            for ((channel, y, x), value) in crop.indexed_iter() {
                let at =
                    view.placement().transform_point2((vec2(x as f32, y as f32) + 0.5) / 32.0) / info.shape();
                let expected = picture(at.clamp(Vec2::ZERO, Vec2::ONE))[channel];
                assert!((value - expected).abs() < 0.012, "{view:?} at {x},{y}");
            }
        }
    }
}
