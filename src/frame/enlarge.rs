//! Enlarges a small picture a row at a time, so that a kernel can use each row while it is in the cache.
//! It is several times as fast as the resizer, which has no fast path for samples finer than a byte.

use std::array::from_fn;

use glam::{Mat4, Vec4};

use super::repeat_ends;

/// The picture's edge is repeated this far.
const MARGIN: usize = 2;

/// Four neighbouring samples, counted from the start of the margin.
#[derive(Clone, Copy, Default)]
struct Taps {
    first: usize,
    weights: Vec4,
}

pub(crate) struct Enlargement {
    source: [usize; 2],
    width: usize,
    columns: Vec<[Taps; 4]>,
    rows: Vec<Taps>,
}

/// The rows of one picture that a thread has last enlarged across.
#[derive(Default)]
pub(crate) struct WideRows {
    rows: [(Option<usize>, Vec<[f32; 4]>); 4],
    narrow: Vec<f32>,
}

impl Enlargement {
    /// `places` are those of the result's columns and rows, in samples of the source from the middle of its
    /// first. `weights` gives those of four samples for a place that is some share past the second.
    pub fn new(
        source: [usize; 2],
        places: [impl Iterator<Item = f32>; 2],
        weights: impl Fn(f32) -> Vec4,
    ) -> Self {
        let taps = |place: f32, count: usize| {
            let place = place.clamp(-0.5, count as f32 - 0.5) + 1.0;
            Taps { first: place as usize, weights: weights(place - (place as i32) as f32) }
        };
        let [across, down] = places;
        let columns: Vec<_> = across.map(|place| taps(place, source[0])).collect();
        Self {
            source,
            width: columns.len(),
            columns: columns.chunks(4).map(|some| from_fn(|index| some[index.min(some.len() - 1)])).collect(),
            rows: down.map(|place| taps(place, source[1])).collect(),
        }
    }

    /// Row `y` of the result. `read` fills a row of the source.
    #[inline(always)]
    pub fn row<'a>(
        &self,
        y: usize,
        wide: &'a mut WideRows,
        read: impl Fn(usize, &mut [f32]),
    ) -> impl Iterator<Item = f32> + 'a {
        let (Taps { first, weights }, [width, height]) = (self.rows[y], self.source);
        for y in first..first + 4 {
            let ((held, row), narrow) = (&mut wide.rows[y % 4], &mut wide.narrow);
            if held.replace(y) == Some(y) {
                continue;
            }
            narrow.resize(width + 2 * MARGIN, 0.0);
            read(y.saturating_sub(MARGIN).min(height - 1), &mut narrow[MARGIN..][..width]);
            repeat_ends(narrow, MARGIN);
            row.resize(self.columns.len(), [0.0; 4]);
            for (four, taps) in row.iter_mut().zip(&self.columns) {
                let weighed =
                    |index: usize| Vec4::from_slice(&narrow[taps[index].first..]) * taps[index].weights;
                let terms = Mat4::from_cols(weighed(0), weighed(1), weighed(2), weighed(3)).transpose();
                *four = ((terms.x_axis + terms.y_axis) + (terms.z_axis + terms.w_axis)).into();
            }
        }
        let [a, b, c, d] = from_fn(|tap| &wide.rows[(first + tap) % 4].1.as_flattened()[..self.width]);
        let weights = weights.to_array();
        (a.iter().zip(b).zip(c.iter().zip(d))).map(move |((a, b), (c, d))| {
            (a * weights[0] + b * weights[1]) + (c * weights[2] + d * weights[3])
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::geometry::cubic_weights;
    use crate::testing::{hash, seeded};

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn rows_in_any_order_are_the_plain_sum(
            source in [1..9usize, 1..9usize], across in prop::collection::vec(-0.5..8.5f32, 0..11),
            down in prop::collection::vec(-0.5..8.5f32, 0..11), seed: u32,
        ) {
            let sample = |x: usize, y: usize| hash(seed, x as i32, y as i32);
            let taps = |place: f32, count: usize| {
                let place = place.min(count as f32 - 0.5);
                let indices = [-1.0, 0.0, 1.0, 2.0].map(|step| ((place.floor() + step) as usize).min(count - 1));
                indices.into_iter().zip(cubic_weights(place - place.floor()).to_array())
            };
            let enlargement = Enlargement::new(source, [&across, &down].map(|it| it.iter().copied()), cubic_weights);
            let mut wide = WideRows::default();
            for (y, &down) in down.iter().enumerate() {
                let read = |y, row: &mut [f32]| row.iter_mut().enumerate().for_each(|(x, it)| *it = sample(x, y));
                let found: Vec<_> = enlargement.row(y, &mut wide, read).collect();
                prop_assert_eq!(found.len(), across.len());
                for (found, &across) in found.iter().zip(&across) {
                    let along = |y| taps(across, source[0]).map(|(x, weight)| weight * sample(x, y)).sum::<f32>();
                    let expected: f32 = taps(down, source[1]).map(|(y, weight)| weight * along(y)).sum();
                    prop_assert!((found - expected).abs() < 1e-4);
                }
            }
        }
    }
}
