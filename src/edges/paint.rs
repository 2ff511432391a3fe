//! Draws the result: each pixel is a foreground over a background, by how much of it is covered.

use fearless_simd::{dispatch, prelude::*};
use glam::Vec3;

use super::grey::BAND_ROWS;
use super::link::{Bits, EdgeMap};
use super::ridge::{CERTAIN, LEVEL, RidgeMap};
use crate::Workers;
use crate::frame::{Band, FrameMut, FrameRef, Row};

#[derive(Clone, Copy)]
pub enum Coverage<'a> {
    Edges(&'a EdgeMap),
    /// The edges where the map is at least this strong.
    Gated(&'a EdgeMap, &'a RidgeMap, i16),
    Strength(&'a RidgeMap),
}

pub struct Painter<'a> {
    pub coverage: Coverage<'a>,
    /// A colour, or `None` for the picture's own.
    pub foreground: Option<Vec3>,
    pub background: Option<Vec3>,
}

#[derive(Default)]
struct Scratch {
    rows: [Row; 2],
    covered: [Vec<u8>; 2],
    halved: Vec<u8>,
}

impl Coverage<'_> {
    /// From 0 to 255, for a whole number of words.
    #[inline(always)]
    fn row<S: Simd>(self, simd: S, y: usize, covered: &mut [u8]) {
        if let Self::Edges(edges) | Self::Gated(edges, ..) = self {
            for (bits, word) in edges.row(y).iter().zip(covered.as_chunks_mut::<{ Bits::BITS as usize }>().0)
            {
                for (index, pixels) in word.chunks_exact_mut(S::u8s::LEN).enumerate() {
                    S::mask8s::from_bitmask(simd, bits >> (index * S::u8s::LEN))
                        .to_vector()
                        .cast_unsigned()
                        .store_slice(pixels);
                }
            }
        }
        match self {
            Self::Edges(_) => {}
            Self::Gated(_, map, least) => {
                covered.iter_mut().zip(map.row(y)).for_each(|(covered, strength)| {
                    *covered = if strength.0 as i16 >= least { *covered } else { 0 }
                })
            }
            Self::Strength(map) => covered.iter_mut().zip(map.row(y)).for_each(|(covered, strength)| {
                *covered = ((strength.0.min(CERTAIN as u16) + LEVEL as u16 / 2) / LEVEL as u16) as u8
            }),
        }
    }
}

impl Painter<'_> {
    /// With no `source`, `target` is its own.
    pub fn run(&self, source: Option<&FrameRef>, target: &mut FrameMut, workers: Workers) {
        workers.run(
            target.bands(BAND_ROWS, source),
            |scratch, mut band| dispatch!(workers.simd, simd => self.band(simd, &mut band, scratch)),
        );
    }

    #[inline(always)]
    fn band<S: Simd>(&self, simd: S, band: &mut Band, Scratch { rows, covered, halved }: &mut Scratch) {
        let info = *band.target.info();
        let components = info.format.colour_components();
        let [foreground, background] =
            [self.foreground, self.background].map(|colour| colour.map(|rgb| info.codes(rgb)));
        let needs_input =
            foreground.is_none() || background.is_none() || info.format.components().len() > components.len();
        let down = components[components.len() - 1].subsampling[1];
        covered
            .iter_mut()
            .chain([&mut *halved])
            .for_each(|row| row.resize((info.width + 1).next_multiple_of(Bits::BITS as usize), 0));
        for first in (0..info.height).step_by(down) {
            let count = down.min(info.height - first);
            for index in 0..count {
                if needs_input {
                    band.read(first + index, &mut rows[index])
                } else {
                    rows[index].fit(&info)
                }
                self.coverage.row(simd, band.top + first + index, &mut covered[index]);
                covered[index][info.width] = covered[index][info.width - 1];
            }
            if components[components.len() - 1].subsampling[0] == 2 {
                let [above, below] = [&covered[0], &covered[count - 1]].map(|row| row.as_chunks::<2>().0);
                for ((mean, a), b) in halved.iter_mut().zip(above).zip(below) {
                    *mean = ((u16::from(a[0]) + u16::from(a[1]) + u16::from(b[0]) + u16::from(b[1]) + 2) / 4)
                        as u8;
                }
            }
            for (index, row) in rows.iter_mut().enumerate().take(count) {
                for (channel, component) in components
                    .iter()
                    .enumerate()
                    .filter(|(_, component)| index == 0 || component.subsampling[1] == 1)
                {
                    let covered = if component.subsampling[0] == 2 { &*halved } else { &covered[index] };
                    let [foreground, background] =
                        [foreground, background].map(|codes| codes.map(|codes| codes[channel]));
                    for (sample, &covered) in row.components[channel].iter_mut().zip(covered) {
                        *sample = over(foreground.unwrap_or(*sample), background.unwrap_or(*sample), covered);
                    }
                }
                row.write(&mut band.target, first + index);
            }
        }
    }
}

#[inline(always)]
fn over(foreground: u8, background: u8, covered: u8) -> u8 {
    // Stretched to 0..=256, so that full cover is exact.
    let covered = u16::from(covered) + u16::from(covered >> 7);
    ((u16::from(foreground) * covered + u16::from(background) * (256 - covered) + 128) >> 8) as u8
}
