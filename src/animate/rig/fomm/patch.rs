//! The generator's picture, made clear wherever the portrait itself can show at its full resolution.

use std::array::from_fn;

use fast_image_resize::FilterType;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x4;
use glam::{Affine2, DVec2, FloatExt, Vec2, Vec4};
use image::RgbaImage;
use ndarray::ArrayView3;

use super::networks::SIDE;
use crate::frame::{Orientation, scale_part};
use crate::geometry::smoothstep;
use crate::simd::to_byte;
use crate::{Rect, Workers};

/// Change is measured in squares of this many pixels.
const CELL: usize = 8;
const CELLS: usize = SIDE / CELL;
/// A cell that has changed by the first of these is clear, and by the second opaque.
const CHANGE: [f32; 2] = [1.5 / 255.0, 8.0 / 255.0];
/// The share of the side over which an edge fades out.
const FEATHER: f32 = 0.08;

/// Its rectangles are points of the portrait.
pub struct Patch {
    image: RgbaImage,
    area: Rect,
    /// The part of the area that is within the portrait.
    shown: Rect,
}

/// A patch that is to be enlarged, or left as it is. Its rectangles are pixels of the frame.
pub struct PlacedPatch {
    /// The colours are not multiplied by the alpha.
    pub image: RgbaImage,
    pub area: Rect,
    pub shown: Rect,
}

impl Patch {
    /// Both pictures are `[channel, row, column]`, and cover `area` of a portrait that ends at `bounds`.
    pub fn new(
        picture: ArrayView3<f32>,
        at_rest: ArrayView3<f32>,
        area: Rect,
        bounds: Rect,
        workers: Workers,
    ) -> Self {
        let [picture, at_rest] = [picture.to_slice(), at_rest.to_slice()].map(|it| it.expect("contiguous"));
        let opacity = opacity(picture, at_rest);
        let [across, down] = [0, 1].map(|axis| feather(area, bounds, axis));
        let mut image = RgbaImage::new(SIDE as u32, SIDE as u32);
        let bands = image.as_chunks_mut::<4>().0.as_chunks_mut::<SIDE>().0.chunks_mut(CELL);
        workers.run(bands.zip(opacity.windows(2)).enumerate(), |(), (band, (rows, edges))| {
            let middle = |pixel: usize| ((pixel % CELL) as f32 + 0.5) / CELL as f32;
            for (y, row) in (band * CELL..).zip(rows) {
                let corners: [f32; CELLS + 1] =
                    from_fn(|column| edges[0][column].lerp(edges[1][column], middle(y)));
                let [red, green, blue] =
                    [0, 1, 2].map(|channel| &picture[(channel * SIDE + y) * SIDE..][..SIDE]);
                for (x, pixel) in row.iter_mut().enumerate() {
                    let alpha =
                        corners[x / CELL].lerp(corners[x / CELL + 1], middle(x)) * across[x] * down[y];
                    *pixel = (Vec4::new(red[x], green[x], blue[x], alpha).clamp(Vec4::ZERO, Vec4::ONE)
                        * 255.0)
                        .to_array()
                        .map(to_byte);
                }
            }
        });
        Self { image, area, shown: Rect { min: area.min.max(bounds.min), max: area.max.min(bounds.max) } }
    }

    /// `placement` is from points of the portrait to pixels, and turns them by `to_stored`.
    pub fn placed(&self, placement: Affine2, to_stored: Orientation) -> PlacedPatch {
        let [area, shown] =
            [self.area, self.shown].map(|rect| rect.mapped(|point| placement.transform_point2(point)));
        let size = area.size().round().clamp(Vec2::ONE, Vec2::splat(SIDE as f32)).as_uvec2();
        let mut image = RgbaImage::new(size.x, size.y);
        let mut turned = self.image.clone();
        to_stored.pixels(turned.as_chunks_mut::<4>().0, SIDE);
        let whole = TypedImageRef::<U8x4>::from_buffer(SIDE as u32, SIDE as u32, &turned).expect("RGBA");
        let mut reduced = TypedImage::<U8x4>::from_buffer(size.x, size.y, &mut image).expect("RGBA");
        scale_part(&whole, [DVec2::ZERO, DVec2::splat(SIDE as f64)], FilterType::Lanczos3, &mut reduced);
        PlacedPatch { image, area, shown }
    }
}

/// At the cells' corners, so that a cell that has changed is opaque all over.
fn opacity(picture: &[f32], at_rest: &[f32]) -> [[f32; CELLS + 1]; CELLS + 1] {
    let mut changes = [[0f32; CELLS]; CELLS];
    let runs = picture.as_chunks::<CELL>().0.iter().zip(at_rest.as_chunks::<CELL>().0);
    for (index, (now, before)) in runs.enumerate() {
        let change = &mut changes[index / CELLS % SIDE / CELL][index % CELLS];
        *change = now.iter().zip(before).fold(*change, |most, (now, before)| most.max((now - before).abs()));
    }
    from_fn(|row| {
        from_fn(|column| {
            let beside = |corner: usize| corner.saturating_sub(1)..(corner + 1).min(CELLS);
            let change = changes[beside(row)]
                .iter()
                .flat_map(|cells| &cells[beside(column)])
                .fold(0.0, |a, &b| b.max(a));
            smoothstep(CHANGE[0], CHANGE[1], change)
        })
    })
}

/// Only an edge that has more of the portrait beyond it needs to fade.
fn feather(area: Rect, bounds: Rect, axis: usize) -> [f32; SIDE] {
    let fade = |beyond: f32, inside: f32| {
        if beyond < area.size()[axis] / SIDE as f32 { 1.0 } else { smoothstep(0.0, FEATHER, inside) }
    };
    from_fn(|pixel| {
        let at = (pixel as f32 + 0.5) / SIDE as f32;
        fade((area.min - bounds.min)[axis], at) * fade((bounds.max - area.max)[axis], 1.0 - at)
    })
}
