use glam::{Vec2, vec2};
use ndarray::{Array2, ArrayView2};

use super::patch::SIDE;
use crate::frame::repeat_ends;

pub const LEVELS: usize = 3;
/// Repeated pixels around each level, so that a patch can hang over its edge.
const BORDER: usize = SIDE;
/// Keeps the noise of a black frame from being blown up into texture.
const DARK: f32 = 0.04;

#[derive(Default)]
pub struct Level {
    pixels: Vec<f32>,
    pub width: usize,
    pub height: usize,
}

impl Level {
    pub fn stride(&self) -> usize {
        self.width + 2 * BORDER
    }

    pub fn size(&self) -> Vec2 {
        vec2(self.width as f32, self.height as f32)
    }

    /// The pixels from (x, y) on, moved inwards if a patch and one more pixel would not fit there.
    #[inline(always)]
    pub fn from(&self, x: i32, y: i32) -> &[f32] {
        let inside = |at: i32, size: usize| {
            (at + BORDER as i32).clamp(0, (size + 2 * BORDER - SIDE - 1) as i32) as usize
        };
        &self.pixels[inside(y, self.height) * self.stride() + inside(x, self.width)..]
            [..SIDE * self.stride() + SIDE + 1]
    }

    fn row(&self, y: usize) -> &[f32] {
        &self.pixels[(y + BORDER) * self.stride() + BORDER..][..self.width]
    }

    fn fill(&mut self, width: usize, height: usize, write_row: impl Fn(usize, &mut [f32])) {
        (self.width, self.height) = (width, height);
        let stride = self.stride();
        self.pixels.resize(stride * (height + 2 * BORDER), 0.0);
        for (y, row) in self.pixels.chunks_exact_mut(stride).enumerate() {
            write_row(y.saturating_sub(BORDER).min(height - 1), &mut row[BORDER..][..width]);
            repeat_ends(row, BORDER);
        }
    }
}

/// A thumbnail at halving sizes, finest first, divided by its brightness so that a fade is no motion.
#[derive(Default)]
pub struct Pyramid {
    pub levels: [Level; LEVELS],
    pub mean: f32,
}

impl Pyramid {
    /// The thumbnail for a picture of this shape; every level is a whole number of patches.
    pub fn thumbnail(shape: Vec2) -> Array2<f32> {
        const LONG_SIDE: f32 = 256.0;
        let unit = SIDE << (LEVELS - 1);
        let side = |share: f32| unit * ((share * LONG_SIDE / unit as f32 - 0.01).round() as usize).max(1);
        Array2::zeros((side(shape.y), side(shape.x)))
    }

    pub fn divisor(&self) -> f32 {
        self.mean + DARK
    }

    pub fn build(&mut self, luma: ArrayView2<f32>) {
        self.mean = luma.mean().unwrap_or(0.0);
        let gain = self.divisor().recip();
        self.levels[0].fill(luma.ncols(), luma.nrows(), |y, row| {
            for (scaled, luma) in row.iter_mut().zip(luma.row(y).to_slice().expect("rows are contiguous")) {
                *scaled = (luma + DARK) * gain;
            }
        });
        for index in 1..LEVELS {
            let [fine, coarse] = self.levels.get_disjoint_mut([index - 1, index]).expect("two levels");
            coarse.fill(fine.width / 2, fine.height / 2, |y, row| {
                let [above, below] = [2 * y, 2 * y + 1].map(|y| fine.row(y).as_chunks::<2>().0);
                for ((mean, a), b) in row.iter_mut().zip(above).zip(below) {
                    *mean = 0.25 * ((a[0] + b[0]) + (a[1] + b[1]));
                }
            });
        }
    }
}
