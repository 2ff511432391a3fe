//! Image gradients, equal to OpenCV's.

use super::thin::{Direction, Profile, Strength};
use crate::frame::{FrameRef, repeat_ends};

/// tan 22.5°, in 65536ths, as OpenCV rounds it.
pub const TAN_22_5: u32 = 2 * 13573;

/// For each aperture, the smoothing kernel and the derivative's.
pub const KERNELS_3: [[i32; 3]; 2] = [[1, 2, 1], [-1, 0, 1]];
pub const KERNELS_5: [[i32; 5]; 2] = [[1, 4, 6, 4, 1], [-1, -2, 0, 2, 1]];
pub const KERNELS_7: [[i32; 7]; 2] = [[1, 6, 15, 20, 15, 6, 1], [-1, -4, -5, 0, 5, 4, 1]];

#[derive(Clone, Copy)]
pub struct Sobel<'a> {
    pub grey: &'a FrameRef<'a>,
    /// 3, 5 or 7.
    pub aperture: i32,
    pub l2: bool,
}

impl Sobel<'_> {
    #[inline(always)]
    fn gradients<const N: usize>(
        &self,
        [smooth, derive]: [[i32; N]; 2],
        y: usize,
        profile: &mut Profile,
        scratch: &mut [Vec<i16>; 2],
    ) {
        let (width, height) = (self.grey.info().width, self.grey.info().height);
        let rows: [&[u8]; N] = std::array::from_fn(|tap| {
            &self.grey.row(0, (y + tap).saturating_sub(N / 2).min(height - 1))[..width]
        });
        let [smoothed, derived] = scratch;
        smoothed.resize(width + N - 1, 0);
        derived.resize(width + N - 1, 0);
        down(rows, smooth, derive, &mut smoothed[N / 2..][..width], &mut derived[N / 2..][..width]);
        repeat_ends(smoothed, N / 2);
        repeat_ends(derived, N / 2);
        let (strengths, directions) = profile.parts();
        if self.l2 {
            let length = |x: i16, y: i16| {
                crate::simd::to_short((f32::from(x) * f32::from(x) + f32::from(y) * f32::from(y)).sqrt())
            };
            across(smoothed, derived, smooth, derive, strengths, directions, length);
        } else {
            across(smoothed, derived, smooth, derive, strengths, directions, |x, y| {
                x.wrapping_abs().wrapping_add(y.wrapping_abs())
            });
        }
    }
}

impl Strength for Sobel<'_> {
    #[inline(always)]
    fn row(&self, y: usize, profile: &mut Profile, scratch: &mut [Vec<i16>; 2]) {
        match self.aperture {
            3 => self.gradients(KERNELS_3, y, profile, scratch),
            5 => self.gradients(KERNELS_5, y, profile, scratch),
            _ => self.gradients(KERNELS_7, y, profile, scratch),
        }
    }
}

#[inline(always)]
fn down<const N: usize>(
    rows: [&[u8]; N],
    smooth: [i32; N],
    derive: [i32; N],
    smoothed: &mut [i16],
    derived: &mut [i16],
) {
    for x in 0..smoothed.len() {
        let (mut sum, mut difference) = (0, 0);
        for tap in 0..N {
            sum += smooth[tap] * i32::from(rows[tap][x]);
            difference += derive[tap] * i32::from(rows[tap][x]);
        }
        (smoothed[x], derived[x]) = (sum as i16, difference as i16);
    }
}

#[inline(always)]
fn across<const N: usize>(
    smoothed: &[i16],
    derived: &[i16],
    smooth: [i32; N],
    derive: [i32; N],
    strengths: &mut [i16],
    directions: &mut [i16],
    length: impl Fn(i16, i16) -> i16,
) {
    let filter = |window: &[i16; N], kernel: [i32; N]| {
        let mut sum = 0;
        for tap in 0..N {
            sum += kernel[tap] * i32::from(window[tap]);
        }
        // The widest kernel is divided by 16 to fit, with ties to even.
        (if N == 7 { (sum + 7 + (sum >> 4 & 1)) >> 4 } else { sum }) as i16
    };
    for (((strength, direction), smoothed), derived) in
        strengths.iter_mut().zip(directions).zip(smoothed.windows(N)).zip(derived.windows(N))
    {
        let (dx, dy) = (
            filter(smoothed.try_into().expect("N wide"), derive),
            filter(derived.try_into().expect("N wide"), smooth),
        );
        let (x, y) = (dx.unsigned_abs(), dy.unsigned_abs());
        let shallow = ((u32::from(x) * TAN_22_5) >> 16) as u16;
        let diagonal = if dx ^ dy < 0 { Direction::RISING } else { Direction::FALLING };
        let steep = if y > shallow.wrapping_add(x.wrapping_mul(2)) { Direction::VERTICAL } else { diagonal };
        (*strength, *direction) = (length(dx, dy), if y <= shallow { Direction::HORIZONTAL } else { steep });
    }
}
