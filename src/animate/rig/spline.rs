//! A smooth field through scattered points.

use glam::{Vec2, Vec4, vec4};
use ndarray::Array2;

use crate::Rect;

/// Points further than this from the origin, along either axis, are ignored.
const REACH: f32 = 2.0;
/// The weight of a pull towards 0 at each node, which fades the field out beyond its points.
const SHYNESS: f32 = 0.01;

/// Cubic B-spline lattices, each of which averages what the coarser ones left over. Averages
/// never overshoot, so one stray point cannot fold the field.
pub struct Spline {
    levels: Vec<Level>,
}

struct Level {
    nodes: Array2<Vec2>,
    nodes_a_unit: f32,
    /// The field is 0 outside this.
    bounds: Rect,
}

impl Spline {
    /// Fits `(place, value)` pairs with lattices of the given spacings.
    pub fn fit(mut points: Vec<(Vec2, Vec2)>, spacings: &[f32]) -> Self {
        let levels = spacings.iter().map(|&spacing| {
            let level = Level::average(&points, spacing);
            points.iter_mut().for_each(|(place, value)| *value -= level.at(*place));
            level
        });
        Self { levels: levels.collect() }
    }

    pub fn at(&self, place: Vec2) -> Vec2 {
        self.levels.iter().map(|level| level.at(place)).sum()
    }
}

impl Level {
    fn average(points: &[(Vec2, Vec2)], spacing: f32) -> Self {
        let Rect { min, max } = Rect::enclosing(
            points.iter().map(|(place, _)| place.clamp(-Vec2::splat(REACH), Vec2::splat(REACH))),
        );
        // Nodes lie at whole multiples of the spacing, so that they hold still while the points move.
        let (first, last) = ((min / spacing).floor() - 3.0, (max / spacing).ceil() + 3.0);
        let shape = ((last.y - first.y) as usize + 4, (last.x - first.x) as usize + 4);
        let bounds = Rect { min: first * spacing, max: last * spacing };
        let mut level = Self { nodes: Array2::default(shape), nodes_a_unit: spacing.recip(), bounds };
        let mut weights = Array2::from_elem(shape, SHYNESS);
        for &(place, value) in points {
            let Some(([left, top], [across, down])) = level.support(place) else { continue };
            for (row, column) in (0..16).map(|index| (index / 4, index % 4)) {
                level.nodes[[top + row, left + column]] += value * across[column] * down[row];
                weights[[top + row, left + column]] += across[column] * down[row];
            }
        }
        level.nodes.zip_mut_with(&weights, |node, weight| *node /= *weight);
        level
    }

    /// The first of the 4x4 nodes that bear on a place, and the weights of their columns and rows.
    #[inline]
    fn support(&self, place: Vec2) -> Option<([usize; 2], [Vec4; 2])> {
        let basis = |t: f32| {
            let (s, hump) = (1.0 - t, |t: f32| 4.0 + t * t * (3.0 * t - 6.0));
            vec4(s * s * s, hump(t), hump(s), t * t * t) * (1.0 / 6.0)
        };
        let at = (place - self.bounds.min) * self.nodes_a_unit;
        self.bounds.contains(place).then(|| {
            let first = at.as_ivec2();
            ([first.x as usize, first.y as usize], (at - first.as_vec2()).to_array().map(basis))
        })
    }

    #[inline(always)]
    fn at(&self, place: Vec2) -> Vec2 {
        let Some(([left, top], [across, down])) = self.support(place) else { return Vec2::ZERO };
        let (side, nodes) = (self.nodes.ncols(), self.nodes.as_slice().expect("lattices are contiguous"));
        let row = |row: usize| {
            let nodes = &nodes[(top + row) * side + left..][..4];
            (nodes[0] * across.x + nodes[1] * across.y + nodes[2] * across.z + nodes[3] * across.w)
                * down[row]
        };
        row(0) + row(1) + row(2) + row(3)
    }
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;
    use crate::testing::hash;

    #[test]
    fn it_follows_its_points_and_fades_beyond_them() {
        let field = |at: Vec2| 0.05 * vec2((5.0 * at.y).sin(), 1.0 + at.x);
        let places = (0..500).map(|index| vec2(hash(1, index, 0), hash(1, index, 1)) - 0.5);
        let spline = Spline::fit(places.clone().map(|at| (at, field(at))).collect(), &[0.16, 0.08, 0.04]);
        assert!(places.map(|at| spline.at(at).distance(field(at))).all(|error| error < 0.003));
        assert_eq!(spline.at(vec2(1.2, 0.0)), Vec2::ZERO);
    }
}
