//! Bilateral grids: `[row, column, level × values]`, read at a pixel's place and its luma.

use glam::{FloatExt, Mat4, Vec3, Vec4};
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

/// The level that a node's affine for one `level` gives to a `grey`.
fn level_of(node: &[f32], level: usize, grey: f32) -> f32 {
    let channel =
        |row: usize| Vec4::from_slice(&node[level * AFFINE + 4 * row..]).dot(Vec3::splat(grey).extend(1.0));
    Matrix::BT601.luma_weights().dot([0, 1, 2].map(channel).into())
}

fn nodes(grid: &Array3<f32>) -> impl Iterator<Item = &[f32]> {
    grid.as_slice().expect("grids are contiguous").chunks_exact(grid.dim().2)
}

/// The mean level that a grid gives to the greys that lie on its levels. It is a half for the identity.
pub fn lift(grid: &Array3<f32>) -> f32 {
    let levels = grid.dim().2 / AFFINE;
    let greys = nodes(grid).flat_map(|node| {
        (0..levels).map(move |level| level_of(node, level, level as f32 / (levels - 1) as f32))
    });
    greys.sum::<f32>() / (grid.len() / AFFINE) as f32
}

/// Weakens each node that would lift some grey by more than `stops`.
pub fn limit_gain(grid: &mut Array3<f32>, stops: f32) {
    const GAMMA: f32 = 2.2;
    /// The gain at black is measured this share of the way to the next level.
    const NEAR_BLACK: f32 = 0.1;
    let (channels, max_gain) = (grid.dim().2, (stops / GAMMA).exp2());
    let spacing = 1.0 / (channels / AFFINE - 1) as f32;
    for node in grid.as_slice_mut().expect("grids are contiguous").chunks_exact_mut(channels) {
        let dark = NEAR_BLACK * spacing;
        let at_black = level_of(node, 0, dark).lerp(level_of(node, 1, dark), NEAR_BLACK) / dark;
        let gains = (1..channels / AFFINE)
            .map(|level| level_of(node, level, level as f32 * spacing) / (level as f32 * spacing));
        let gain = gains.fold(at_black, f32::max);
        if gain > max_gain {
            let share = (max_gain - 1.0) / (gain - 1.0);
            node.iter_mut()
                .zip(IDENTITY.iter().cycle())
                .for_each(|(value, identity)| *value = identity.lerp(*value, share));
        }
    }
}

/// Whether a grid moves no colour by as much as half a level.
pub fn is_identity(grid: &Array3<f32>) -> bool {
    let rows = grid.as_slice().expect("grids are contiguous").as_chunks::<4>().0;
    let mut changes = rows.iter().zip(IDENTITY.as_chunks::<4>().0.iter().cycle());
    changes
        .all(|(&row, &identity)| (Vec4::from(row) - Vec4::from(identity)).abs().element_sum() < 0.5 / 255.0)
}
