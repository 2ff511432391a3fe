//! Finds one patch of a frame in the frame before it, by inverse-compositional Lucas-Kanade steps.

use fearless_simd::{f32x8, prelude::*};
use glam::{Mat2, Vec2, vec2};

use super::pyramid::{Level, SIDE};

const AREA: f32 = (SIDE * SIDE) as f32;
/// The variance that a well-lit sensor's noise leaves in a thumbnail whose mean is 1.
pub const NOISE: f32 = 3e-4;
const MAX_STEPS: usize = 4;

type Rows<S> = [f32x8<S>; SIDE];

/// How well a patch fits a place in the previous frame.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// From the patch to that place, in pixels.
    pub shift: Vec2,
    /// The variance of their difference.
    pub error: f32,
    /// The patch's mean less the place's.
    pub brightening: f32,
}

pub struct Patch<'a, S: Simd> {
    simd: S,
    previous: &'a Level,
    origin: Vec2,
    pixels: Rows<S>,
    gradients: [Rows<S>; 2],
    gradient_means: Vec2,
    inverse_hessian: Mat2,
    pub mean: f32,
    pub variance: f32,
    /// The most of that variance that can be noise, which is as rough one way as the other.
    pub roughness: f32,
}

#[inline(always)]
fn rows<S: Simd>(simd: S, level: &Level, x: i32, y: i32) -> Rows<S> {
    let pixels = level.from(x, y);
    let mut rows = [f32x8::splat(simd, 0.0); SIDE];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = f32x8::from_slice(simd, &pixels[index * level.stride()..][..SIDE]);
    }
    rows
}

#[inline(always)]
fn minus<S: Simd>(mut a: Rows<S>, b: &Rows<S>) -> Rows<S> {
    for index in 0..SIDE {
        a[index] -= b[index];
    }
    a
}

#[inline(always)]
fn mean<S: Simd>(a: &Rows<S>) -> f32 {
    (((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7]))).reduce_sum() / AREA
}

#[inline(always)]
fn mean_product<S: Simd>(mut a: Rows<S>, b: &Rows<S>) -> f32 {
    for index in 0..SIDE {
        a[index] *= b[index];
    }
    mean(&a)
}

/// The mean and the variance.
#[inline(always)]
fn moments<S: Simd>(a: &Rows<S>) -> (f32, f32) {
    let mean = mean(a);
    (mean, (mean_product(*a, a) - mean * mean).max(0.0))
}

impl<'a, S: Simd> Patch<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, current: &Level, previous: &'a Level, column: usize, row: usize) -> Self {
        let (x, y) = ((column * SIDE) as i32, (row * SIDE) as i32);
        let pixels = rows(simd, current, x, y);
        // Central differences, which are twice the gradient.
        let across = minus(rows(simd, current, x + 1, y), &rows(simd, current, x - 1, y));
        let down = minus(rows(simd, current, x, y + 1), &rows(simd, current, x, y - 1));
        let ((mean_x, xx), (mean_y, yy)) = (moments(&across), moments(&down));
        let xy = mean_product(across, &down) - mean_x * mean_y;
        let (mean, variance) = moments(&pixels);
        // The noise on the diagonal holds a flat patch, or a straight edge, where it started.
        let damping = NOISE + 0.02 * (xx + yy);
        Self {
            simd,
            previous,
            origin: vec2(x as f32, y as f32),
            pixels,
            gradients: [across, down],
            gradient_means: vec2(mean_x, mean_y),
            inverse_hessian: Mat2::from_cols(vec2(xx + damping, xy), vec2(xy, yy + damping)).inverse() * 2.0,
            mean,
            variance,
            roughness: xx.min(yy) / 2.0,
        }
    }

    #[inline(always)]
    fn source(&self, shift: Vec2) -> Rows<S> {
        let at = self.origin + shift;
        let (corner, t) = (at.floor(), at - at.floor());
        let (pixels, stride) = (self.previous.from(corner.x as i32, corner.y as i32), self.previous.stride());
        let mut across = [f32x8::splat(self.simd, 0.0); SIDE + 1];
        for (index, row) in across.iter_mut().enumerate() {
            let pixels = &pixels[index * stride..][..=SIDE];
            let left = f32x8::from_slice(self.simd, &pixels[..SIDE]);
            *row = left + (f32x8::from_slice(self.simd, &pixels[1..]) - left) * t.x;
        }
        let mut rows = self.pixels;
        for (index, row) in rows.iter_mut().enumerate() {
            *row = across[index] + (across[index + 1] - across[index]) * t.y;
        }
        rows
    }

    /// The error at a whole-pixel shift, which needs no interpolation.
    #[inline(always)]
    pub fn error_at(&self, x: i32, y: i32) -> f32 {
        let source = rows(self.simd, self.previous, self.origin.x as i32 + x, self.origin.y as i32 + y);
        moments(&minus(source, &self.pixels)).1
    }

    #[inline(always)]
    pub fn fit(&self, shift: Vec2) -> Fit {
        let (brightening, error) = moments(&minus(self.pixels, &self.source(shift)));
        Fit { shift, error, brightening }
    }

    #[inline(always)]
    pub fn source_variance(&self, shift: Vec2) -> f32 {
        moments(&self.source(shift)).1
    }

    /// The best fit on the way downhill from `shift`.
    #[inline(always)]
    pub fn refine(&self, mut shift: Vec2) -> Fit {
        let mut best = Fit { error: f32::INFINITY, ..Fit::default() };
        for _ in 0..MAX_STEPS {
            let difference = minus(self.pixels, &self.source(shift));
            let (brightening, error) = moments(&difference);
            if error >= best.error {
                break;
            }
            best = Fit { shift, error, brightening };
            let pull = vec2(
                mean_product(difference, &self.gradients[0]),
                mean_product(difference, &self.gradients[1]),
            );
            let step = self.inverse_hessian * (pull - self.gradient_means * brightening);
            if step.length_squared() < 1e-4 {
                break;
            }
            shift += step.clamp_length_max(2.0);
        }
        best
    }
}
