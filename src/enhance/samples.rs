//! Rows of one component in fixed point, as the denoiser and the slice work on them.

use fearless_simd::prelude::*;

use crate::frame::{Depth, from_word, to_word};

/// The bits of a sample below an 8-bit code. An average keeps them, so that a lifted picture has no steps.
pub const FRACTION_BITS: u32 = 6;
/// The sample that is one code.
pub const CODE: f32 = (1 << FRACTION_BITS) as f32;
/// The samples in a cache line, and in the widest vector.
pub const LINE: usize = 32;

/// Each row starts a cache line, and has a margin of at least [`LINE`] samples on each side.
#[derive(Default)]
pub struct Samples {
    data: Vec<i16>,
    start: usize,
    width: usize,
    rows: usize,
}

/// The samples from one row to the next, margins included.
#[inline(always)]
pub fn stride(width: usize) -> usize {
    width.next_multiple_of(LINE) + 2 * LINE
}

impl Samples {
    /// It keeps its samples for as long as its size stays the same.
    #[inline]
    pub fn fit(&mut self, width: usize, rows: usize) {
        if (self.width, self.rows) != (width, rows) {
            let data = vec![0; stride(width) * rows + LINE];
            *self = Self { start: data.as_ptr().addr().wrapping_neg() / 2 % LINE, data, width, rows };
        }
    }

    /// A row with both its margins.
    #[inline(always)]
    pub fn padded(&self, y: usize) -> &[i16] {
        &self.data[self.start + y * stride(self.width)..][..stride(self.width)]
    }

    /// All the rows, with their margins.
    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [i16] {
        &mut self.data[self.start..][..self.rows * stride(self.width)]
    }

    /// A row, and the margin after it.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &[i16] {
        &self.padded(y)[LINE..]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [i16] {
        let stride = stride(self.width);
        &mut self.all_mut()[y * stride..][LINE..stride]
    }

    #[inline(always)]
    pub fn first_rows_mut<const COUNT: usize>(&mut self) -> [&mut [i16]; COUNT] {
        let stride = stride(self.width);
        let mut rest = self.all_mut();
        std::array::from_fn(|_| &mut rest.split_off_mut(..stride).expect("enough rows")[LINE..])
    }
}

/// Fills the margins of a padded row with its end samples.
#[inline(always)]
pub fn extend(padded: &mut [i16], width: usize) {
    let (first, last, end) = (padded[LINE], padded[LINE + width - 1], padded.len());
    padded[..LINE].fill(first);
    padded[LINE + width..][..LINE].fill(last);
    padded[end - LINE..].fill(last);
}

#[inline(always)]
pub fn from_byte(byte: u8) -> i16 {
    i16::from(byte) << FRACTION_BITS
}

#[inline(always)]
pub fn from_ten_bits(word: [u8; 2], shift: u32) -> i16 {
    (from_word(word, shift) << (FRACTION_BITS - 2)) as i16
}

#[inline(always)]
pub fn read(depth: Depth, bytes: &[u8], samples: &mut [i16]) {
    match depth {
        Depth::Byte => samples.iter_mut().zip(bytes).for_each(|(sample, &byte)| *sample = from_byte(byte)),
        Depth::Word { shift } => (samples.iter_mut().zip(bytes.as_chunks().0))
            .for_each(|(sample, &word)| *sample = from_ten_bits(word, shift)),
    }
}

/// The samples must round to codes that are in range.
#[inline(always)]
pub fn write(depth: Depth, samples: impl Iterator<Item = i16>, bytes: &mut [u8]) {
    let rounded = |sample: i16, bits: u32| (sample + (1 << (bits - 1))) as u16 >> bits;
    match depth {
        Depth::Byte => bytes
            .iter_mut()
            .zip(samples)
            .for_each(|(byte, sample)| *byte = rounded(sample, FRACTION_BITS) as u8),
        Depth::Word { shift } => (bytes.as_chunks_mut().0.iter_mut().zip(samples))
            .for_each(|(word, sample)| *word = to_word(rounded(sample, FRACTION_BITS - 2), shift)),
    }
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, row: &[i16], x: usize) -> S::i16s {
    S::i16s::from_slice(simd, &row[x..x + S::i16s::LEN])
}

#[inline(always)]
pub fn store<S: Simd>(vector: S::i16s, row: &mut [i16], x: usize) {
    vector.store_slice(&mut row[x..x + S::i16s::LEN]);
}
