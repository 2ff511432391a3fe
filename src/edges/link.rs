//! Hysteresis on bit sets: weak edge pixels are kept if a chain of them reaches a strong one.
//!
//! A word of 64 pixels is visited only when it gains a pixel, so the time is linear on any picture.

use std::ops::Range;

use super::grey::BAND_ROWS;
use crate::Workers;

pub type Bits = u64;

/// A bit for each pixel. Each row ends in an empty word, which parts it from the next.
#[derive(Default)]
pub struct EdgeMap {
    edges: Vec<Bits>,
    /// Weak pixels that no chain has reached.
    unreached: Vec<Bits>,
    width: usize,
    height: usize,
}

/// Whole rows of an [`EdgeMap`].
pub struct Rows<'a> {
    edges: &'a mut [Bits],
    unreached: &'a mut [Bits],
    stride: usize,
}

impl EdgeMap {
    pub fn resize(&mut self, width: usize, height: usize) {
        if (width, height) != self.size() {
            (self.width, self.height) = (width, height);
            self.edges = vec![0; self.stride() * height];
            self.unreached = self.edges.clone();
        }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    /// Words from one row to the next.
    pub fn stride(&self) -> usize {
        self.width.div_ceil(Bits::BITS as usize) + 1
    }

    pub fn row(&self, y: usize) -> &[Bits] {
        &self.edges[y * self.stride()..][..self.stride() - 1]
    }

    #[cfg(feature = "gl")]
    pub fn words(&self) -> &[Bits] {
        &self.edges
    }

    /// Has `mark` set the weak and strong pixels of each band. Bands are linked within themselves in
    /// parallel, and then across their seams.
    pub fn link<Scratch: Default>(
        &mut self,
        workers: Workers,
        mark: impl Fn(&mut Scratch, Range<usize>, &mut Rows) + Sync,
    ) {
        let stride = self.stride();
        let bands =
            self.edges.chunks_mut(BAND_ROWS * stride).zip(self.unreached.chunks_mut(BAND_ROWS * stride));
        workers.run(
            bands.enumerate(),
            |(scratch, stack): &mut (Scratch, Vec<_>), (band, (edges, unreached))| {
                let (top, words) = (band * BAND_ROWS, edges.len());
                let mut rows = Rows { edges, unreached, stride };
                mark(scratch, top..top + words / stride, &mut rows);
                rows.unreached.iter_mut().zip(&*rows.edges).for_each(|(weak, strong)| *weak &= !strong);
                rows.spread_from(0..words, stack);
            },
        );
        let (mut rows, mut stack) =
            (Rows { edges: &mut self.edges, unreached: &mut self.unreached, stride }, Vec::new());
        for seam in (BAND_ROWS..self.height).step_by(BAND_ROWS) {
            rows.spread_from((seam - 1) * stride..(seam + 1) * stride, &mut stack);
        }
    }
}

impl Rows<'_> {
    /// A row's weak pixels, and the strong ones among them.
    #[inline(always)]
    pub fn row(&mut self, y: usize) -> (&mut [Bits], &mut [Bits]) {
        let words = y * self.stride..(y + 1) * self.stride - 1;
        (&mut self.unreached[words.clone()], &mut self.edges[words])
    }

    fn spread_from(&mut self, words: Range<usize>, stack: &mut Vec<(usize, Bits)>) {
        for word in words {
            if self.edges[word] != 0 {
                self.spread(word, self.edges[word], stack);
            }
            while let Some((word, bits)) = stack.pop() {
                self.spread(word, bits, stack);
            }
        }
    }

    /// Takes the weak pixels next to `bits`, and leaves them on the stack to spread in turn.
    #[inline(always)]
    fn spread(&mut self, word: usize, bits: Bits, stack: &mut Vec<(usize, Bits)>) {
        let mut reach = |word: usize, touched: Bits| {
            if let Some(unreached) = self.unreached.get_mut(word)
                && *unreached & touched != 0
            {
                let taken = runs_holding(*unreached & touched, *unreached);
                *unreached ^= taken;
                self.edges[word] |= taken;
                stack.push((word, taken));
            }
        };
        for word in [word.wrapping_sub(self.stride), word, word + self.stride] {
            reach(word, bits | bits << 1 | bits >> 1);
            if bits & (1 | 1 << 63) != 0 {
                reach(word.wrapping_sub(1), bits << 63);
                reach(word.wrapping_add(1), bits >> 63);
            }
        }
    }
}

/// The runs of ones in `bits` that hold one of `seeds`.
#[inline(always)]
fn runs_holding(seeds: Bits, bits: Bits) -> Bits {
    // A carry runs from a seed to the top of its run; then doubling steps run back down.
    let (mut filled, mut open) = (seeds | (bits.wrapping_add(seeds) ^ bits) & bits, bits);
    for step in [1, 2, 4, 8, 16, 32] {
        filled |= open & filled >> step;
        open &= open >> step;
    }
    filled
}
