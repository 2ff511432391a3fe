//! The background as an elastic sheet, which resists bending lines and slides along the frame's edges.
//!
//! Its energy is the same everywhere and in every frame, so sines and cosines diagonalise it. Its
//! response to any forces is then two small matrix products, with no system to solve.

use std::f64::consts::PI;

use glam::{DVec2, Vec2};
use ndarray::{Array2, Array3, Axis, s};

use crate::warp::Mesh;

/// Cells along the frame's longer side.
const CELLS: f32 = 80.0;
/// The cost of squeezing the sheet, where tilting a horizontal or vertical line costs 1.
const SQUEEZE: f64 = 0.3;
/// Over less than this share of the frame, curving a line costs more than tilting it.
const BEND_LENGTH: f64 = 0.06;
/// Over more than this share, moving costs more than tilting, which keeps distant things still.
const REACH: f64 = 0.5;

/// The sheet's vibration modes for offsets along one axis.
struct Modes {
    /// `[mode, vertex]`, down and across.
    bases: [Array2<f32>; 2],
    /// `[down, across]`: how far each mode yields to a unit force.
    compliance: Array2<f32>,
    /// The gains that keep only the longest modes.
    low_pass: Array2<f32>,
}

pub struct Sheet {
    cells: [usize; 2],
    shape: Vec2,
    modes: [Modes; 2],
    /// `[rows, columns]` apart: both axes' response to a unit force, on the sheet mirrored endlessly.
    influence: Array2<DVec2>,
}

impl Sheet {
    fn cells_for(shape: Vec2) -> [usize; 2] {
        (shape * CELLS).round().to_array().map(|count| (count as usize).max(4))
    }

    pub fn at_rest(shape: Vec2) -> Mesh {
        let [columns, rows] = Self::cells_for(shape);
        Mesh::identity(columns, rows)
    }

    pub fn new(shape: Vec2) -> Self {
        let cells @ [columns, rows] = Self::cells_for(shape);
        let wave = |count: usize, function: fn(f64) -> f64| {
            Array2::from_shape_fn((count + 1, count + 1), |(mode, vertex)| {
                function(PI * (mode * vertex) as f64 / count as f64)
            })
        };
        let norm = |mode: usize, count: usize| if mode.is_multiple_of(count) { 1.0 } else { 2.0 };
        let low_pass = Array2::from_shape_fn((rows / 3 + 1, columns / 3 + 1), |(down, across)| {
            let gain = |mode: usize, count: usize| {
                norm(mode, count) / count as f64 * (1.5 * PI * mode as f64 / count as f64).cos().powi(2)
            };
            (gain(down, rows) * gain(across, columns)) as f32
        });
        let compliance = [0, 1].map(|axis| {
            Array2::from_shape_fn((rows + 1, columns + 1), |(down, across)| {
                let slope = |mode: usize, axis: usize| {
                    let (count, side) = (cells[axis] as f64, f64::from(shape[axis]));
                    (2.0 * count / side * (PI * mode as f64 / (2.0 * count)).sin()).powi(2)
                };
                let slopes = [slope(across, 0), slope(down, 1)];
                let bending = (BEND_LENGTH * (slopes[0] + slopes[1])).powi(2);
                let stiffness = REACH.powi(-2) + SQUEEZE * slopes[axis] + slopes[1 - axis] + bending;
                norm(across, columns) * norm(down, rows) / (stiffness * f64::from(shape.element_product()))
            })
        });
        let [x, y] = compliance
            .each_ref()
            .map(|modes| wave(rows, f64::cos).t().dot(modes).dot(&wave(columns, f64::cos)) / 4.0);
        let single = |array: &Array2<f64>| array.mapv(|value| value as f32);
        // An offset is zero on the edges that it would cross, hence sines along its own axis.
        let basis = |along: usize, axis: usize| {
            single(&wave(cells[along], if along == axis { f64::sin } else { f64::cos }))
        };
        Self {
            cells,
            shape,
            modes: [0, 1].map(|axis| Modes {
                bases: [basis(1, axis), basis(0, axis)],
                compliance: single(&compliance[axis]),
                low_pass: low_pass.clone(),
            }),
            influence: Array2::from_shape_fn(x.dim(), |at| DVec2::new(x[at], y[at])),
        }
    }

    pub fn shape(&self) -> Vec2 {
        self.shape
    }

    /// Pins a point, given in fractions of the frame, to the corners of its cell.
    pub fn pin(&self, point: Vec2) -> Pin {
        Pin([0, 1].map(|axis| {
            let position = f64::from(point[axis].clamp(0.0, 1.0)) * self.cells[axis] as f64;
            let cell = (position as usize).min(self.cells[axis] - 1);
            (cell, position - cell as f64)
        }))
    }

    /// How far one pin moves along each axis, for a unit force along that axis at another.
    pub fn coupling(&self, a: &Pin, b: &Pin) -> DVec2 {
        let [across, down] = [0, 1].map(|axis| {
            let ((i, s), (j, t), count) = (a.0[axis], b.0[axis], self.cells[axis]);
            let direct = |apart: isize, weight: f64| (apart.unsigned_abs(), DVec2::splat(weight));
            // An edge mirrors a force, and reverses the part that points across it.
            let sign = if axis == 0 { DVec2::new(-1.0, 1.0) } else { DVec2::new(1.0, -1.0) };
            let mirrored = |sum: usize, weight: f64| (sum.min(2 * count - sum), sign * weight);
            let (apart, level) = (i as isize - j as isize, (1.0 - s) * (1.0 - t) + s * t);
            [
                direct(apart - 1, (1.0 - s) * t),
                direct(apart, level),
                direct(apart + 1, s * (1.0 - t)),
                mirrored(i + j, (1.0 - s) * (1.0 - t)),
                mirrored(i + j + 1, 1.0 - level),
                mirrored(i + j + 2, s * t),
            ]
        });
        let along_row = |row: usize| {
            across.iter().map(|&(column, weight)| weight * self.influence[[row, column]]).sum::<DVec2>()
        };
        down.iter().map(|&(row, weight)| weight * along_row(row)).sum()
    }

    /// The sheet's shape under forces at some pins.
    pub fn deform(&self, forces: impl Iterator<Item = (Pin, Vec2)>) -> Mesh {
        let mut loads = Mesh::identity(self.cells[0], self.cells[1]).offsets;
        for (Pin([(column, s), (row, t)]), force) in forces {
            for (right, below) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                let share = [1.0 - s, s][right] * [1.0 - t, t][below];
                for axis in 0..2 {
                    loads[[row + below, column + right, axis]] +=
                        share as f32 * force[axis] / self.shape[axis];
                }
            }
        }
        self.filter(&loads, |modes| &modes.compliance)
    }

    /// Takes the kinks out of a mesh, and puts its edges back on the frame's.
    pub fn relax(&self, mesh: &Mesh) -> Mesh {
        let mut offsets = mesh.offsets.clone();
        // An edge vertex stands for half a cell.
        for (axis, count) in [(Axis(1), self.cells[0]), (Axis(0), self.cells[1])] {
            for edge in [0, count] {
                offsets.index_axis_mut(axis, edge).mapv_inplace(|offset| offset / 2.0);
            }
        }
        self.filter(&offsets, |modes| &modes.low_pass)
    }

    fn filter(&self, field: &Array3<f32>, gains: impl Fn(&Modes) -> &Array2<f32>) -> Mesh {
        let mut mesh = Mesh::identity(self.cells[0], self.cells[1]);
        for (axis, modes) in self.modes.iter().enumerate() {
            let ([down, across], gains) = (&modes.bases, gains(modes));
            let (down, across) = (down.slice(s![..gains.nrows(), ..]), across.slice(s![..gains.ncols(), ..]));
            let spectrum = down.dot(&field.index_axis(Axis(2), axis)).dot(&across.t()) * gains;
            mesh.offsets.index_axis_mut(Axis(2), axis).assign(&down.t().dot(&spectrum).dot(&across));
        }
        mesh
    }
}

/// For each axis, a cell and how far through it.
#[derive(Clone, Copy)]
pub struct Pin([(usize, f64); 2]);

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    #[test]
    fn coupling_predicts_the_deformed_sheet() {
        let sheet = Sheet::new(vec2(1.0, 0.5625));
        let pushed = vec2(0.13, 0.81);
        let mesh = sheet.deform([(sheet.pin(pushed), Vec2::ONE)].into_iter());
        for point in [pushed, vec2(0.0, 0.4), vec2(0.2, 1.0), vec2(0.77, 0.31)] {
            let predicted = sheet.coupling(&sheet.pin(point), &sheet.pin(pushed)).as_vec2();
            assert!(predicted.distance((mesh.map(point) - point) * sheet.shape()) < 1e-5, "{point}");
        }
    }
}
