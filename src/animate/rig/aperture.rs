//! An eye or the mouth: a slit whose two edges carry the skin with them as they move.
//!
//! Pairs of numbers hold the upper edge's in `x` and the lower edge's in `y`.

use glam::{Affine2, Vec2, vec2};

use crate::face::landmarks::Rim;
use crate::geometry::smoothstep;

const COLUMNS: usize = 33;
/// Away from the slit is up for the upper edge, and down for the lower.
pub const OUTWARD: Vec2 = vec2(-1.0, 1.0);

/// A pair of values at even steps from one corner to the other.
#[derive(Clone, Copy)]
pub struct Profile([Vec2; COLUMNS]);

impl Profile {
    pub fn map(self, change: impl Fn(usize, Vec2) -> Vec2) -> Self {
        Self(std::array::from_fn(|column| change(column, self.0[column])))
    }

    /// How far along a column is, from 0 to 1.
    pub fn along(column: usize) -> f32 {
        column as f32 / (COLUMNS - 1) as f32
    }

    /// Without its kinks, and with the same ends.
    pub fn rounded(self) -> Self {
        (0..2).fold(self, |curves, _| {
            curves.map(|column, pair| match column % (COLUMNS - 1) {
                0 => pair,
                _ => pair.midpoint(curves.0[column - 1].midpoint(curves.0[column + 1])),
            })
        })
    }

    pub fn column(&self, column: usize) -> Vec2 {
        self.0[column]
    }

    pub fn middle(&self) -> Vec2 {
        self.0[COLUMNS / 2]
    }

    /// `along` runs from 0 to 1.
    #[inline]
    pub fn at(&self, along: f32) -> Vec2 {
        let place = along.clamp(0.0, 0.9999) * (COLUMNS - 1) as f32;
        let column = place as i32 as usize;
        self.0[column].lerp(self.0[column + 1], place - column as f32)
    }
}

/// A slit at rest. Its local coordinates run from its left corner to its right one, and down.
#[derive(Clone, Copy)]
pub struct Outline {
    pub to_local: Affine2,
    pub from_local: Affine2,
    pub width: f32,
    /// The heights of the edges.
    pub edges: Profile,
}

impl Outline {
    pub fn new(rim: &Rim, points: &[Vec2]) -> Self {
        let [left, right] = rim.corners.map(|corner| points[corner]);
        let across = (right - left).normalize_or(Vec2::X);
        let from_local = Affine2::from_cols(across, across.perp(), left);
        let (to_local, width) = (from_local.inverse(), left.distance(right).max(1e-6));
        let mut outline = Self { to_local, from_local, width, edges: Profile([Vec2::ZERO; COLUMNS]) };
        let edges = outline.profile(rim, points, |index| to_local.transform_point2(points[index]).y);
        outline.edges = edges
            .map(|_, edges| if edges.x > edges.y { Vec2::splat(edges.element_sum() / 2.0) } else { edges });
        outline
    }

    /// The edge that is nearer to a point at rest.
    pub fn side(&self, point: Vec2) -> usize {
        let place = self.to_local.transform_point2(point);
        usize::from(2.0 * place.y > self.edges.at(place.x / self.width).element_sum())
    }

    /// Smooth curves that are 0 at the corners, through a value for each landmark of the edges.
    pub fn profile(&self, rim: &Rim, points: &[Vec2], value: impl Fn(usize) -> f32) -> Profile {
        let mut curves = [Vec2::ZERO; COLUMNS];
        for edge in 0..2 {
            let knot = |pair: &[usize; 2]| {
                vec2(self.to_local.transform_point2(points[pair[edge]]).x / self.width, value(pair[edge]))
            };
            let mut knots = rim.pairs.iter().map(knot);
            let (mut before, mut after) = (Vec2::ZERO, Vec2::ZERO);
            for (column, pair) in curves.iter_mut().enumerate().take(COLUMNS - 1).skip(1) {
                let along = Profile::along(column);
                while after.x <= along {
                    (before, after) = (after, knots.next().unwrap_or(Vec2::X));
                }
                pair[edge] = before.y + (after.y - before.y) * (along - before.x) / (after.x - before.x);
            }
        }
        Profile(curves).rounded()
    }
}

/// A slit whose edges have moved. All places are local to its outline.
pub struct Aperture {
    pub outline: Outline,
    /// How far each edge has moved outward.
    pub moves: Profile,
    /// How deep the skin is that moves with each edge as one piece.
    pub hold: Vec2,
    /// How deep the skin is that moves at all.
    pub reach: Vec2,
}

impl Aperture {
    /// The heights of the edges, at rest and now.
    #[inline]
    pub fn edges(&self, x: f32) -> [Vec2; 2] {
        let (along, rest) = (x / self.outline.width, self.outline.edges.at(x / self.outline.width));
        [rest, rest + OUTWARD * self.moves.at(along)]
    }

    /// The heights at rest of the skin that is now at a place, if it goes with the upper edge and
    /// if it goes with the lower.
    #[inline]
    pub fn origins(&self, place: Vec2) -> Vec2 {
        let along = place.x / self.outline.width;
        let moves = self.moves.at(along);
        let depth = OUTWARD * (place.y - self.outline.edges.at(along)) - moves;
        // Deeper skin takes the movement as a broad swell, so the corners leave no creases.
        let swell = self.moves.middle() * (1.0 - smoothstep(0.1, 1.2, (along - 0.5).abs()));
        let carried = moves + (swell - moves) * depth.map(|depth| smoothstep(0.02, 0.2, depth));
        let stretch = self.reach - self.hold - moves.min(Vec2::ZERO);
        place.y - OUTWARD * carried * (1.0 - (depth - self.hold) / stretch).clamp(Vec2::ZERO, Vec2::ONE)
    }

    /// Where the skin at a point of the portrait was at rest. In the opening it is that of the nearer edge.
    #[inline]
    pub fn origin(&self, point: Vec2) -> Vec2 {
        let place = self.outline.to_local.transform_point2(point);
        let within = (place.x / self.outline.width - 0.5).abs() < 1.2
            && place.y.abs() < self.reach.max_element() + 0.3;
        if !within {
            return point;
        }
        let edge = usize::from(2.0 * place.y > self.edges(place.x)[1].element_sum());
        point + self.outline.from_local.matrix2.y_axis * (self.origins(place)[edge] - place.y)
    }

    /// Where the skin of a point of the portrait has gone with an edge.
    pub fn destination(&self, point: Vec2, edge: usize) -> Vec2 {
        let rest = self.outline.to_local.transform_point2(point);

        let mut place = rest;
        for _ in 0..4 {
            place.y += rest.y - self.origins(place)[edge];
        }
        point + self.outline.from_local.matrix2.y_axis * (place.y - rest.y)
    }
}
