//! Draws the result: each pixel is a foreground over a background, by how much of it is covered.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::grey::BAND_ROWS;
use super::link::Bits;
use super::maps::Maps;
use super::plan::{Coverage, Style};
use super::ridge::{CERTAIN, LEVEL};
use crate::Workers;
use crate::frame::{Band, Depth, FrameMut, FrameRef, Row, from_word, to_word};

pub struct Painter<'a> {
    pub style: Style,
    /// They take the frame's rows in turn.
    pub fields: &'a [Maps],
}

#[derive(Default)]
struct Scratch {
    rows: [Row; 2],
    covered: [Vec<u8>; 2],
    halved: Vec<u8>,
}

impl Painter<'_> {
    /// With no `source`, `target` is its own.
    pub fn run(&self, source: Option<&FrameRef>, target: &mut FrameMut, workers: Workers) {
        workers.run(
            target.bands(BAND_ROWS, source),
            |scratch, mut band| dispatch!(workers.simd, simd => self.paint_band(simd, &mut band, scratch)),
        );
    }

    /// From 0 to 255, for a whole number of words.
    #[inline(always)]
    fn coverage<S: Simd>(&self, simd: S, y: usize, covered: &mut [u8]) {
        let (Maps { edges, ridges, .. }, y) = (&self.fields[y % self.fields.len()], y / self.fields.len());
        if let Coverage::Edges | Coverage::Gated(_) = self.style.coverage {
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
        match self.style.coverage {
            Coverage::Edges => {}
            Coverage::Gated(least) => covered
                .iter_mut()
                .zip(ridges.row(y))
                .for_each(|(covered, strength)| *covered = if *strength >= least { *covered } else { 0 }),
            Coverage::Ridges => covered.iter_mut().zip(ridges.row(y)).for_each(|(covered, strength)| {
                *covered = (((*strength).min(CERTAIN) + LEVEL / 2) / LEVEL) as u8
            }),
        }
    }

    #[simd]
    fn paint_band<S: Simd>(&self, simd: S, band: &mut Band, scratch: &mut Scratch) {
        let Scratch { rows, covered, halved } = scratch;
        let (info, Style { foreground, background, strength, .. }) = (*band.target.info(), self.style);
        let (components, depth) = (info.format.colour_components(), info.format.depth());
        let colours = [foreground, background]
            .map(|colour| colour.map(|rgb| info.codes(rgb).map(|code| depth.steps(code))));
        let needs_input =
            colours.contains(&None) || strength < 255 || info.format.components().len() > components.len();
        covered
            .iter_mut()
            .chain([&mut *halved])
            .for_each(|row| row.resize((info.width + 1).next_multiple_of(Bits::BITS as usize), 0));
        for group in info.chroma_groups() {
            for (index, y) in group.clone().enumerate() {
                if needs_input {
                    band.read(y, &mut rows[index])
                } else {
                    rows[index].fit(&info)
                }
                self.coverage(simd, band.top + y, &mut covered[index]);
                covered[index][info.width] = covered[index][info.width - 1];
            }
            if info.format.chroma_subsampling()[0] == 2 {
                let [above, below] =
                    [&covered[0], &covered[group.len() - 1]].map(|row| row.as_chunks::<2>().0);
                for ((mean, a), b) in halved.iter_mut().zip(above).zip(below) {
                    *mean = ((u16::from(a[0]) + u16::from(a[1]) + u16::from(b[0]) + u16::from(b[1]) + 2) / 4)
                        as u8;
                }
            }
            for (index, (row, y)) in rows.iter_mut().zip(group).enumerate() {
                for (channel, component) in components.iter().enumerate().take(if index == 0 { 3 } else { 1 })
                {
                    let covered = if component.subsampling[0] == 2 { &*halved } else { &covered[index] };
                    let colours = colours.map(|colour| colour.map(|steps| steps[channel]));
                    if strength < 255 {
                        cover::<true>(depth, &mut row.components[channel], covered, colours, strength);
                    } else {
                        cover::<false>(depth, &mut row.components[channel], covered, colours, strength);
                    }
                }
                row.write(&mut band.target, y);
            }
        }
    }
}

#[inline(always)]
fn cover<const FADED: bool>(
    depth: Depth,
    samples: &mut [u8],
    covered: &[u8],
    [foreground, background]: [Option<u16>; 2],
    strength: u8,
) {
    macro_rules! result {
        ($sum:ty, $sample:expr, $covered:expr) => {{
            let over = |top: u16, bottom: u16, share: u8| {
                // Stretched to 0..=256, so that a full share is exact.
                let share = <$sum>::from(share) + <$sum>::from(share >> 7);
                ((<$sum>::from(top) * share + <$sum>::from(bottom) * (256 - share) + 128) >> 8) as u16
            };
            let result = over(foreground.unwrap_or($sample), background.unwrap_or($sample), $covered);
            if FADED { over(result, $sample, strength) } else { result }
        }};
    }
    match depth {
        Depth::Byte => {
            for (sample, &covered) in samples.iter_mut().zip(covered) {
                *sample = result!(u16, u16::from(*sample), covered) as u8;
            }
        }
        Depth::Word { shift } => {
            for (word, &covered) in samples.as_chunks_mut().0.iter_mut().zip(covered) {
                *word = to_word(result!(u32, from_word(*word, shift), covered), shift);
            }
        }
    }
}
