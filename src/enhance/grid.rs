//! Bilateral grids: `[row, column, level × values]`, read at a pixel's place and its luma.

use glam::{Mat4, Vec4};
use ndarray::Array3;

use crate::frame::{FrameInfo, Matrix};

/// A 3×4 colour affine, row by row.
pub const AFFINE: usize = 12;
const IDENTITY: [f32; AFFINE] = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];

pub fn identity() -> Array3<f32> {
    Array3::from_shape_fn((1, 1, 2 * AFFINE), |(_, _, index)| IDENTITY[index % AFFINE])
}

/// The guide, BT.601 luma in 0..1, as an affine function of a frame's codes.
pub fn guide(info: &FrameInfo) -> Vec4 {
    Mat4::from(info.encoding().inverse()).transpose() * Matrix::BT601.luma_weights().extend(0.0)
}

/// Turns affines on RGB into affines on a frame's own codes, so that no pixel need be converted.
pub fn fold(grid: &mut Array3<f32>, strength: f32, info: &FrameInfo) {
    // Transposed, so that a matrix's columns are an affine's rows.
    let encode = Mat4::from(info.encoding()).transpose();
    let decode = Mat4::from(info.encoding().inverse()).transpose();
    for affine in grid.as_slice_mut().expect("grids are contiguous").as_chunks_mut::<AFFINE>().0 {
        let [r, g, b] = [0, 4, 8].map(|start| Vec4::from_slice(&affine[start..]));
        let change = Mat4::from_cols(r, g, b, Vec4::W) - Mat4::IDENTITY;
        affine.copy_from_slice(
            &(Mat4::IDENTITY + decode * change * encode * strength).to_cols_array()[..AFFINE],
        );
    }
}
