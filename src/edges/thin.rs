//! Non-maximum suppression: keeps the pixels that are stronger than their neighbours across the edge.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::link::{Bits, EdgeMap, Rows};
use crate::Workers;

/// Which way is across the edge. They are numbers so that they can be vectorised beside strengths.
pub struct Direction;

impl Direction {
    pub const HORIZONTAL: i16 = 0;
    pub const VERTICAL: i16 = 1;
    /// Towards the bottom right.
    pub const FALLING: i16 = 2;
    pub const RISING: i16 = 3;
}

/// One row's edge strengths and directions.
#[derive(Default)]
pub struct Profile {
    /// With a zero before the row, and zeros after it to beyond a whole word of bits.
    strengths: Vec<i16>,
    directions: Vec<i16>,
    width: usize,
}

impl Profile {
    pub fn clear(&mut self, width: usize) {
        self.width = width;
        for values in [&mut self.strengths, &mut self.directions] {
            values.clear();
            values.resize(width.next_multiple_of(Bits::BITS as usize) + 2, 0);
        }
    }

    #[inline(always)]
    pub fn parts(&mut self) -> (&mut [i16], &mut [i16]) {
        (&mut self.strengths[1..=self.width], &mut self.directions[..self.width])
    }
}

pub trait Strength: Sync {
    fn row(&self, y: usize, profile: &mut Profile, scratch: &mut [Vec<i16>; 2]);
}

/// Finds the thin edges that are above `low` all along, and above `high` somewhere.
pub fn trace(strength: &impl Strength, [low, high]: [i16; 2], edges: &mut EdgeMap, workers: Workers) {
    let size = edges.size();
    edges.link(workers, |scratch, rows, band| {
        dispatch!(workers.simd, simd => thin_rows(simd, strength, size, [low, high], rows.clone(), band, scratch));
    });
}

/// Marks the weak and the strong crests on some rows.
#[simd]
fn thin_rows<S: Simd>(
    simd: S,
    strength: &impl Strength,
    (width, height): (usize, usize),
    [low, high]: [i16; 2],
    rows: Range<usize>,
    band: &mut Rows,
    (profiles, scratch): &mut ([Profile; 3], [Vec<i16>; 2]),
) {
    profiles.iter_mut().for_each(|profile| profile.clear(width));
    for y in rows.start.saturating_sub(1)..=rows.end {
        profiles.rotate_left(1);
        if y < height {
            strength.row(y, &mut profiles[2], scratch)
        } else {
            profiles[2].clear(width)
        }
        if y > rows.start {
            suppress(simd, profiles, low, high, band.row(y - 1 - rows.start));
        }
    }
}

/// Ties are broken as OpenCV breaks them.
#[inline(always)]
fn suppress<S: Simd>(
    simd: S,
    [above, here, below]: &[Profile; 3],
    low: i16,
    high: i16,
    (weak, strong): (&mut [Bits], &mut [Bits]),
) {
    const WORD: usize = Bits::BITS as usize;
    let lanes = S::i16s::LEN;
    for (word, (weak, strong)) in weak.iter_mut().zip(strong).enumerate() {
        let [above, row, below] =
            [&above.strengths, &here.strengths, &below.strengths].map(|row| &row[word * WORD..][..WORD + 2]);
        let directions = &here.directions[word * WORD..][..WORD];
        (*weak, *strong) = (0, 0);
        for x in (0..WORD / lanes).map(|vector| vector * lanes) {
            macro_rules! load {
                ($row:expr, $offset:expr) => {
                    S::i16s::from_slice(simd, &$row[x + $offset..x + $offset + lanes])
                };
            }
            let (strength, direction) = (load!(row, 1), load!(directions, 0));
            let (horizontal, vertical) =
                (load!(row, 0).max(load!(row, 2) - 1), load!(above, 1).max(load!(below, 1) - 1));
            let (falling, rising) =
                (load!(above, 0).max(load!(below, 2)), load!(above, 2).max(load!(below, 0)));
            let straight = direction.simd_eq(Direction::HORIZONTAL).select(horizontal, vertical);
            let diagonal = direction.simd_eq(Direction::FALLING).select(falling, rising);
            let to_beat = direction.simd_lt(Direction::FALLING).select(straight, diagonal);
            *weak |= strength.simd_gt(to_beat.max(low)).to_bitmask() << x;
            *strong |= strength.simd_gt(to_beat.max(high)).to_bitmask() << x;
        }
    }
}
