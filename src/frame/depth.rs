//! How samples are stored. Codes are on the 8-bit scale at every depth, so that 10 bits count quarters.

use crate::simd::{to_byte, to_short};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    Byte,
    /// Ten bits, `shift` bits up a little-endian word.
    Word {
        shift: u32,
    },
}

#[inline(always)]
pub(crate) fn from_word(word: [u8; 2], shift: u32) -> u16 {
    u16::from_le_bytes(word) >> shift & 1023
}

#[inline(always)]
pub(crate) fn to_word(steps: u16, shift: u32) -> [u8; 2] {
    (steps << shift).to_le_bytes()
}

impl Depth {
    #[inline(always)]
    pub fn bytes(self) -> usize {
        if self == Self::Byte { 1 } else { 2 }
    }

    pub fn largest_code(self) -> f32 {
        if self == Self::Byte { 255.0 } else { 255.75 }
    }

    /// The nearest whole number of this depth's steps.
    #[inline(always)]
    pub fn steps(self, code: f32) -> u16 {
        match self {
            Self::Byte => u16::from((code + 0.5) as u8),
            Self::Word { .. } => ((4.0 * code + 0.5) as u16).min(1023),
        }
    }

    /// The code at the start of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> f32 {
        match self {
            Self::Byte => f32::from(bytes[0]),
            Self::Word { shift } => 0.25 * f32::from(from_word([bytes[0], bytes[1]], shift)),
        }
    }

    #[inline(always)]
    pub fn write(self, code: f32, bytes: &mut [u8]) {
        match self {
            Self::Byte => bytes[0] = self.steps(code) as u8,
            Self::Word { shift } => bytes[..2].copy_from_slice(&to_word(self.steps(code), shift)),
        }
    }

    #[inline(always)]
    pub fn read_run(self, bytes: &[u8], codes: &mut [f32]) {
        match self {
            Self::Byte => codes.iter_mut().zip(bytes).for_each(|(code, &byte)| *code = f32::from(byte)),
            Self::Word { shift } => (codes.iter_mut().zip(bytes.as_chunks().0))
                .for_each(|(code, &word)| *code = 0.25 * f32::from(from_word(word, shift))),
        }
    }

    /// The codes must be in range.
    #[inline(always)]
    pub fn write_run(self, codes: impl Iterator<Item = f32>, bytes: &mut [u8]) {
        match self {
            Self::Byte => bytes.iter_mut().zip(codes).for_each(|(byte, code)| *byte = to_byte(code)),
            Self::Word { shift } => (bytes.as_chunks_mut().0.iter_mut().zip(codes))
                .for_each(|(word, code)| *word = to_word(to_short(4.0 * code) as u16, shift)),
        }
    }
}

/// Rounds words to bytes, for analysis.
#[inline(always)]
pub(crate) fn narrow(words: &[u8], shift: u32, bytes: &mut [u8]) {
    for (byte, &word) in bytes.iter_mut().zip(words.as_chunks().0) {
        *byte = ((from_word(word, shift) + 2) >> 2).min(255) as u8;
    }
}
