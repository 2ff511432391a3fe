use std::time::Duration;

use glam::{Vec2, vec2};
use ndarray::Array3;

use super::motion::Origin;
use crate::Workers;
use crate::geometry::cubic_taps;

/// The share of the past to keep over `elapsed`, when `smoothing` is the share kept over 1/30 s.
pub fn retention(smoothing: f32, elapsed: Duration) -> f32 {
    // Short of 1, which would freeze the grid.
    const MAX_SMOOTHING: f32 = 0.995;
    if smoothing > 0.0 { smoothing.min(MAX_SMOOTHING).powf(30.0 * elapsed.as_secs_f32()) } else { 0.0 }
}

/// Where the nodes of a grid lie on the frame.
#[derive(Clone, Copy)]
pub enum Lattice {
    /// The outer nodes are on the frame's edges.
    Corners,
    /// Each node is in the middle of its cell.
    Centres,
}

impl Lattice {
    /// The scale and offset from a point of the frame to a fractional (column, row).
    pub fn indexing(self, rows: usize, columns: usize) -> (Vec2, f32) {
        let nodes = vec2(columns as f32, rows as f32);
        match self {
            Self::Corners => (nodes - 1.0, 0.0),
            Self::Centres => (nodes, -0.5),
        }
    }
}

/// Smooths a `[row, column, channel]` grid in time, moving its past along with the picture.
#[derive(Default)]
pub struct GridSmoother {
    grid: Array3<f32>,
    spare: Array3<f32>,
}

impl GridSmoother {
    pub fn grid(&self) -> &Array3<f32> {
        &self.grid
    }

    /// Forgets the past.
    pub fn restart(&mut self, fresh: &Array3<f32>) {
        self.grid.clone_from(fresh);
    }

    /// Moves the grid towards `fresh`. Each node keeps the share `confidence` of what was at its origin.
    pub fn blend(
        &mut self,
        fresh: &Array3<f32>,
        lattice: Lattice,
        workers: Workers,
        origin: impl Fn(Vec2) -> Origin + Sync,
    ) {
        const ROWS_A_JOB: usize = 8;
        if self.grid.dim() != fresh.dim() {
            return self.restart(fresh);
        }
        let (rows, columns, channels) = fresh.dim();
        let (scale, offset) = lattice.indexing(rows, columns);
        self.spare.clone_from(fresh);
        let bands = self
            .spare
            .as_slice_mut()
            .expect("grids are contiguous")
            .chunks_mut(ROWS_A_JOB * columns * channels);
        workers.run(bands.enumerate(), |(), (band, nodes)| {
            for (row, nodes) in (band * ROWS_A_JOB..).zip(nodes.chunks_exact_mut(columns * channels)) {
                for (column, node) in nodes.chunks_exact_mut(channels).enumerate() {
                    let Origin { point, confidence } =
                        origin((vec2(column as f32, row as f32) - offset) / scale);
                    match node {
                        // A mesh has many nodes and two channels, and gains much from their number being known.
                        [_, _] => mix_in(&mut node[..2], &self.grid, point * scale + offset, confidence),
                        _ => mix_in(node, &self.grid, point * scale + offset, confidence),
                    }
                }
            }
        });
        std::mem::swap(&mut self.grid, &mut self.spare);
    }
}

/// Cubic, because linear interpolation, repeated every frame, would blur a moving grid away.
#[inline(always)]
fn mix_in(node: &mut [f32], past: &Array3<f32>, at: Vec2, share: f32) {
    let ((rows, columns, _), channels) = (past.dim(), node.len());
    let past = past.as_slice().expect("grids are contiguous");
    let ((xs, across), (ys, down)) = (cubic_taps(at.x, columns), cubic_taps(at.y, rows));
    node.iter_mut().for_each(|value| *value *= 1.0 - share);
    for (y, weight) in ys.into_iter().zip(down.to_array()) {
        let tap = |index: usize| &past[(y * columns + xs[index]) * channels..][..channels];
        let (a, b, c, d) = (tap(0), tap(1), tap(2), tap(3));
        for channel in 0..channels {
            node[channel] += share
                * weight
                * ((a[channel] * across[0] + b[channel] * across[1])
                    + (c[channel] * across[2] + d[channel] * across[3]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bump(centre: f32) -> Array3<f32> {
        Array3::from_shape_fn((4, 40, 5), |(_, x, channel)| {
            channel as f32 * (-(x as f32 - centre).powi(2) / 18.0).exp()
        })
    }

    #[test]
    fn a_grid_that_moves_with_the_flow_neither_lags_nor_blurs() {
        let mut smoother = GridSmoother::default();
        smoother.restart(&bump(10.0));
        for frame in 1..=40 {
            let origin = |point| Origin { point: point - vec2(0.4 / 40.0, 0.0), confidence: 0.95 };
            smoother.blend(&bump(10.0 + 0.4 * frame as f32), Lattice::Centres, Workers::default(), origin);
        }
        assert!((smoother.grid() - bump(26.0)).iter().all(|error| error.abs() < 0.15));
    }

    #[test]
    fn a_second_of_smoothing_is_the_same_at_any_frame_rate() {
        let after_a_second = |fps: u32| {
            let mut smoother = GridSmoother::default();
            smoother.restart(&Array3::ones((2, 2, 1)));
            let confidence = retention(0.95, Duration::from_secs(1) / fps);
            for _ in 0..fps {
                smoother.blend(&Array3::zeros((2, 2, 1)), Lattice::Corners, Workers::default(), |point| {
                    Origin { point, confidence }
                });
            }
            smoother.grid()[[0, 0, 0]]
        };
        for fps in [15, 60] {
            assert!((after_a_second(fps) - 0.95f32.powi(30)).abs() < 1e-4);
        }
    }
}
