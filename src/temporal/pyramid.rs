use glam::{Vec2, vec2};
use ndarray::Array2;

use crate::Workers;
use crate::frame::{Preview, Thumbnailer, repeat_ends};

/// The side of the patches that the flow is found for.
pub const SIDE: usize = 8;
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
    pub(super) levels: [Level; LEVELS],
    /// The thumbnail itself, in 0..1.
    pub luma: Array2<f32>,
    pub mean: f32,
}

impl Pyramid {
    pub(super) fn divisor(&self) -> f32 {
        self.mean + DARK
    }

    /// Every level is a whole number of patches.
    pub fn build(&mut self, picture: &Preview, thumbnailer: &mut Thumbnailer, workers: Workers) {
        const LONG_SIDE: f32 = 256.0;
        let unit = SIDE << (LEVELS - 1);
        let side = |share: f32| unit * ((share * LONG_SIDE / unit as f32 - 0.01).round() as usize).max(1);
        let size = (side(picture.shape().y), side(picture.shape().x));
        if self.luma.dim() != size {
            self.luma = Array2::zeros(size);
        }
        thumbnailer.luma(picture, self.luma.view_mut(), workers);
        let luma = self.luma.view();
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
