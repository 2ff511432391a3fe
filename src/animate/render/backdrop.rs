//! Puts the still background wherever the person is not.

use std::ops::Range;

use ndarray::Array2;

use super::canvas::Canvas;
use crate::Workers;
use crate::frame::{Depth, FrameMut, Plane, from_word, to_word};

const ROWS_A_JOB: usize = 32;

/// `target` must hold the moved figure on the stage. Every other byte of its picture is replaced.
pub fn fill(canvas: &Canvas, occlusion: &Array2<f32>, target: &mut FrameMut, workers: Workers) {
    let info = *canvas.backdrop.info();
    let depth = info.format.depth();
    let (cell_rows, cell_columns) = (occlusion.nrows() - 1, occlusion.ncols() - 1);
    let spans: Vec<_> = (0..cell_rows).map(|row| spans(occlusion, row)).collect();
    let jobs = target.planes.iter_mut().enumerate().flat_map(|(plane, Plane { data, stride })| {
        let ([bytes, rows], stride) = (info.plane_size(plane), *stride);
        let bands = data[..stride * (rows - 1) + bytes].chunks_mut(ROWS_A_JOB * stride);
        bands.enumerate().map(move |(band, data)| (plane, band * ROWS_A_JOB, Plane { data, stride }))
    });
    workers.run(jobs, |(), (plane, first_row, band)| {
        let [[left, top], [right, bottom]] = canvas.stage_in(plane);
        let cell_start =
            |column: usize| left + (right - left) / depth.bytes() * column / cell_columns * depth.bytes();
        for (y, row) in (first_row..).zip(band.data.chunks_mut(band.stride)) {
            let backdrop = canvas.backdrop.row(plane, y);
            let copy =
                |row: &mut [u8], bytes: Range<usize>| row[bytes.clone()].copy_from_slice(&backdrop[bytes]);
            if !(top..bottom).contains(&y) {
                copy(row, 0..backdrop.len());
                continue;
            }
            copy(row, 0..left);
            copy(row, right..backdrop.len());
            let down = ((y - top) as f32 + 0.5) * cell_rows as f32 / (bottom - top) as f32;
            let (cell_row, t) = (down as usize, down.fract());
            let hidden = |column: usize| {
                occlusion[[cell_row, column]] * (1.0 - t) + occlusion[[cell_row + 1, column]] * t
            };
            for Span { cells, clear } in &spans[cell_row] {
                let bytes = cell_start(cells.start)..cell_start(cells.end);
                if *clear {
                    copy(row, bytes);
                } else {
                    fade(
                        depth,
                        &mut row[bytes.clone()],
                        &backdrop[bytes],
                        [hidden(cells.start), hidden(cells.end)],
                    );
                }
            }
        }
    });
}

/// Cells where only the background shows, or one cell where some of it does.
struct Span {
    cells: Range<usize>,
    clear: bool,
}

fn spans(occlusion: &Array2<f32>, row: usize) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for column in 0..occlusion.ncols() - 1 {
        let hidden: f32 =
            [[0, 0], [0, 1], [1, 0], [1, 1]].map(|[y, x]| occlusion[[row + y, column + x]]).iter().sum();
        let clear = hidden < 0.004;
        match spans.last_mut() {
            Some(run) if clear && run.clear && run.cells.end == column => run.cells.end += 1,
            _ if hidden > 3.996 => {}
            _ => spans.push(Span { cells: column..column + 1, clear }),
        }
    }
    spans
}

/// The figure's share goes in a straight line from the first of `shares` to the second.
fn fade(depth: Depth, figure: &mut [u8], backdrop: &[u8], shares: [f32; 2]) {
    const ONE: f32 = 65536.0;
    let step = ((shares[1] - shares[0]) * ONE / (figure.len() / depth.bytes()).max(1) as f32) as i32;
    let mut share = (shares[0] * ONE) as i32 + step / 2 - step;
    let mut mix = |figure: u16, backdrop: u16| {
        share += step;
        (i32::from(backdrop) + (((i32::from(figure) - i32::from(backdrop)) * share + (1 << 15)) >> 16)) as u16
    };
    match depth {
        Depth::Byte => {
            for (figure, &backdrop) in figure.iter_mut().zip(backdrop) {
                *figure = mix((*figure).into(), backdrop.into()) as u8;
            }
        }
        Depth::Word { shift } => {
            for (figure, &backdrop) in figure.as_chunks_mut().0.iter_mut().zip(backdrop.as_chunks().0) {
                *figure = to_word(mix(from_word(*figure, shift), from_word(backdrop, shift)), shift);
            }
        }
    }
}
