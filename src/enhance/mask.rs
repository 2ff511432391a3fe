//! Where the effect applies. A mask and regions become a bilateral grid of weights, whose edges
//! follow the picture's.

use std::path::Path;

use glam::{Vec2, Vec3, vec2, vec3};
use ndarray::{Array2, Array3, ArrayView3, Zip};

use crate::frame::{Matrix, open_still};
use crate::geometry::smoothstep;
use crate::{Rect, Result};

/// Masks are worked on at this size, whatever the frame's shape.
pub const SIDE: usize = 128;
const CELLS: usize = 32;
const LEVELS: usize = 33;
/// A stroke that no square of twice this radius fits in is a scribble: 1/16 of the frame.
const SCRIBBLE_RADIUS: usize = 4;
/// A scribble reaches in full across this much change of colour, and not at all across twice that.
const REACH: f32 = 0.06;
/// A smaller step between neighbours is noise or shading, and does not count.
const FREE_STEP: f32 = 0.012;

pub struct Mask {
    areas: Array2<f32>,
    scribbles: Array2<f32>,
}

impl Mask {
    pub fn open(path: &Path) -> Result<Self> {
        let image = open_still(path, u32::MAX)?.into_luma_alpha8();
        let (width, height) = (image.width() as usize, image.height() as usize);
        let (mut painted, mut strongest) = (Array2::zeros((SIDE, SIDE)), Array2::zeros((SIDE, SIDE)));
        let span = |cell: usize, length: usize| cell * length / SIDE..((cell + 1) * length).div_ceil(SIDE);
        Zip::indexed(&mut painted).and(&mut strongest).for_each(
            |(row, column), mean: &mut f32, most: &mut f32| {
                let (rows, columns) = (span(row, height), span(column, width));
                let count = (rows.len() * columns.len()) as f32;
                for (y, x) in rows.flat_map(|y| columns.clone().map(move |x| (y, x))) {
                    let [grey, alpha] = image[(x as u32, y as u32)].0.map(|level| f32::from(level) / 255.0);
                    (*mean, *most) = (*mean + grey * alpha / count, most.max(grey * alpha));
                }
            },
        );
        let thick = extreme(&extreme(&strongest, SCRIBBLE_RADIUS, f32::min), SCRIBBLE_RADIUS, f32::max);
        // The corners of an area are thin too, but they are next to what is not.
        let near_area = extreme(&thick, SCRIBBLE_RADIUS, f32::max);
        let scribbles = Zip::from(&strongest)
            .and(&near_area)
            .map_collect(|&stroke, &area| if stroke > 2.0 * area + 0.1 { stroke } else { 0.0 });
        Ok(Self { areas: painted, scribbles })
    }

    /// The mask of a part of the frame.
    pub fn part(&self, area: Rect) -> Self {
        let [areas, scribbles] = [&self.areas, &self.scribbles].map(|whole| {
            Array2::from_shape_fn((SIDE, SIDE), |(y, x)| {
                let at = area.min * SIDE as f32 + (vec2(x as f32, y as f32) + 0.5) * area.size();
                whole[[at.y as usize, at.x as usize]]
            })
        });
        Self { areas, scribbles }
    }

    /// The areas, and all that the scribbles reach without crossing an edge of `colours`.
    fn cover(&self, colours: &Array2<Vec3>) -> Array2<f32> {
        let mut covered = self.areas.clone();
        if self.scribbles.iter().all(|&stroke| stroke == 0.0) {
            return covered;
        }
        // On this scale a step is about as visible in the dark as in the light.
        let tones: Vec<_> = colours.iter().map(|colour| (colour + 0.01).map(f32::sqrt)).collect();
        let mut nearest: Vec<_> = self
            .scribbles
            .iter()
            .map(|&stroke| (if stroke > 0.0 { 0.0 } else { 2.0 * REACH }, stroke))
            .collect();
        let mut relax = |from: usize, to: usize| {
            let distance =
                nearest[from].0 + ((tones[from] - tones[to]).abs().max_element() - FREE_STEP).max(0.0);
            if distance < nearest[to].0 {
                nearest[to] = (distance, nearest[from].1);
            }
        };
        for _ in 0..2 {
            for [along, between] in [[1, SIDE], [SIDE, 1]] {
                for step in 1..SIDE {
                    for line in (0..SIDE).map(|line| line * between) {
                        relax(line + (step - 1) * along, line + step * along);
                        relax(line + (SIDE - step) * along, line + (SIDE - step - 1) * along);
                    }
                }
            }
        }
        for (weight, (distance, stroke)) in covered.iter_mut().zip(nearest) {
            *weight = weight.max(stroke * smoothstep(2.0 * REACH, REACH, distance));
        }
        covered
    }
}

/// The least or the greatest value within `radius`.
fn extreme(values: &Array2<f32>, radius: usize, pick: fn(f32, f32) -> f32) -> Array2<f32> {
    let near = |centre: usize| centre.saturating_sub(radius)..(centre + radius + 1).min(SIDE);
    Array2::from_shape_fn((SIDE, SIDE), |(y, x)| {
        values.slice(ndarray::s![near(y), near(x)]).fold(values[[y, x]], |a, &b| pick(a, b))
    })
}

/// The `[row, column, level]` grid of weights for a `[channel, row, column]` thumbnail. Each point gets its `share` of the mask's.
pub fn weights(thumbnail: ArrayView3<f32>, mask: Option<&Mask>, share: impl Fn(Vec2) -> f32) -> Array3<f32> {
    let colours = Array2::from_shape_fn((SIDE, SIDE), |(y, x)| {
        vec3(thumbnail[[0, y, x]], thumbnail[[1, y, x]], thumbnail[[2, y, x]])
    });
    let mut covered = mask.map_or_else(|| Array2::ones((SIDE, SIDE)), |mask| mask.cover(&colours));
    for ((y, x), weight) in covered.indexed_iter_mut() {
        *weight *= share((vec2(x as f32, y as f32) + 0.5) / SIDE as f32);
    }
    splat(&colours, &covered)
}

/// Each node gets the mean weight of the pixels near it in place and luma, or in place alone if
/// there are none.
fn splat(colours: &Array2<Vec3>, covered: &Array2<f32>) -> Array3<f32> {
    const CELL: usize = SIDE / CELLS;
    // Half a cell more on each side, so that a node knows the pixels that will read it.
    let near = |cell: usize| (cell * CELL).saturating_sub(CELL / 2)..((cell + 1) * CELL + CELL / 2).min(SIDE);
    let levels = colours.mapv(|colour| {
        (colour.dot(Matrix::BT601.luma_weights()) * (LEVELS - 1) as f32).min(LEVELS as f32 - 1.001)
    });
    let mut grid = Array3::zeros((CELLS, CELLS, LEVELS));
    for (index, mut node) in grid.rows_mut().into_iter().enumerate() {
        let window = ndarray::s![near(index / CELLS), near(index % CELLS)];
        let (levels, covered) = (levels.slice(window), covered.slice(window));
        let mean = covered.mean().unwrap_or(0.0);
        if covered.iter().all(|&weight| weight == mean) {
            node.fill(mean);
            continue;
        }
        let mut sums = [vec2(mean, 1.0) * 1e-3; LEVELS];
        Zip::from(levels).and(covered).for_each(|&level, &weight| {
            let (below, up) = (level as usize, level.fract());
            sums[below] += vec2(weight, 1.0) * (1.0 - up);
            sums[below + 1] += vec2(weight, 1.0) * up;
        });
        node.iter_mut().zip(sums).for_each(|(weight, sum)| *weight = sum.x / sum.y);
    }
    grid
}
