//! How much denoising each place and level needs, from the gain that the grid gives it.

use glam::{Vec2, Vec3, Vec4, vec2};
use ndarray::Array3;

use super::grid::{self, AFFINE};
use crate::frame::FrameInfo;
use crate::geometry::{sample, smoothstep};

/// The equal parts into which the codes are divided.
pub const BINS: usize = 16;
/// Denoising sets in between these gains.
const GAINS: [f32; 2] = [1.2, 1.7];
/// Likewise for the deviation of the noise after the gain, in codes.
const VISIBLE_NOISE: [f32; 2] = [1.0, 2.0];

/// For each node of a grid and each bin of grey codes, a strength in 0..1.
pub struct Lift(Array3<f32>);

impl Lift {
    /// `affines` are on the frame's codes, and `noise` is a deviation in those.
    pub fn of(affines: &Array3<f32>, noise: f32, info: &FrameInfo) -> Self {
        let (rows, columns, channels) = affines.dim();
        let (guide, encoding, top) = (grid::guide(info), info.encoding(), channels / AFFINE - 1);
        let (black, grey) =
            (encoding.transform_point3(Vec3::ZERO).extend(1.0), encoding.transform_vector3(Vec3::ONE));
        let (first, span) = info.black_and_span();
        let places: [f32; BINS] = std::array::from_fn(|bin| {
            ((bin as f32 + 0.5) * (256 / BINS) as f32 - first).clamp(0.0, span) / span * top as f32
        });
        let places = places.map(|place| (place, (place as usize).min(top - 1)));
        let (mut lines, mut strengths) = (Vec::new(), Vec::with_capacity(rows * columns * BINS));
        for node in affines.as_slice().expect("grids are contiguous").chunks_exact(channels) {
            // At each level, a grey comes out as `gain * grey + offset`.
            lines.clear();
            lines.extend(node.chunks_exact(AFFINE).map(|affine| {
                let row = |index: usize| guide[index] * Vec4::from_slice(&affine[4 * index..]);
                let luma = row(0) + row(1) + row(2);
                vec2(luma.truncate().dot(grey), luma.dot(black))
            }));
            strengths.extend(places.iter().map(|&(place, below)| {
                let step = lines[below + 1] - lines[below];
                // Colour has the affine's own gain. Luma also moves from one affine to the next.
                let gain = lines[below].x + step.x * (place - below as f32);
                gain + (step.x * place + step.y * top as f32).max(0.0)
            }));
        }
        for value in &mut strengths {
            *value = smoothstep(GAINS[0], GAINS[1], *value)
                * smoothstep(VISIBLE_NOISE[0], VISIBLE_NOISE[1], *value * noise);
        }
        Self(Array3::from_shape_vec((rows, columns, BINS), strengths).expect("each node has its bins"))
    }

    /// The strengths at a point, which is in fractions of the frame.
    #[inline(always)]
    pub fn at(&self, point: Vec2) -> [f32; BINS] {
        let (rows, columns, _) = self.0.dim();
        sample(&self.0, point * vec2(columns as f32, rows as f32) - 0.5)
    }
}
