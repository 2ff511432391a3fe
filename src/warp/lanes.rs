//! A plane's row as a run of samples, each with its own component's geometry, so that one kernel
//! serves planar, semi-planar and packed layouts.

use glam::Vec2;

use crate::frame::{Component, Depth, FrameInfo};

/// The tables run this far past the row, so that the widest vector never reads beyond them.
pub const OVERHANG: usize = 32;

/// One entry for each sample of a row.
#[derive(Default)]
pub struct Lanes {
    pub bytes: usize,
    /// How far up its word a sample is, if it is no byte.
    pub shift: Option<u32>,
    pub widest_step: usize,
    /// The byte of sample `x` of a lane's component is `x * step + offset`.
    pub step: Vec<u16>,
    pub offset: Vec<u16>,
    pub last_sample: Vec<u16>,
    sample: Vec<f32>,
    samples_across: Vec<f32>,
    /// How far through its mesh cell a lane is.
    fraction: Vec<f32>,
    /// The first lane of each cell, and the end of the last.
    cell_starts: Vec<usize>,
}

impl Lanes {
    /// `info` describes the target.
    pub fn new(info: &FrameInfo, source: &FrameInfo, plane: usize, cells: usize) -> Self {
        let bytes = info.plane_size(plane)[0];
        let components = info.format.components_in(plane);
        let widest_step = components.clone().map(|component| component.step).max().unwrap_or(1);
        let place = |byte: usize| -> (&Component, usize, f32) {
            let component =
                components.clone().find(|c| byte % c.step == c.offset).expect("every byte has a component");
            let sample = byte / component.step;
            let pixel = (sample * component.subsampling[0]) as f32 + info.first_centre(component, 0);
            (component, sample, pixel * cells as f32 / info.width as f32)
        };
        let depth = info.format.depth();
        let shift = match depth {
            Depth::Byte => None,
            Depth::Word { shift } => Some(shift),
        };
        let (mut lanes, count) =
            (Self { bytes, shift, widest_step, ..Self::default() }, bytes / depth.bytes());
        for lane in 0..count + 2 * OVERHANG {
            let byte = lane.min(count - 1) * depth.bytes();
            let (component, sample, position) = place(byte);
            // Interleaved samples are not in order of position, so a group of them shares a cell.
            let cell = (place(byte - byte % widest_step).2 as usize).min(cells - 1);
            lanes.cell_starts.resize(cell + 1, lane);
            lanes.step.push(component.step as u16);
            lanes.offset.push(component.offset as u16);
            lanes.last_sample.push(source.samples(component)[0] as u16 - 1);
            lanes.sample.push(sample as f32);
            lanes.samples_across.push(info.width as f32 / component.subsampling[0] as f32);
            lanes.fraction.push(position - cell as f32);
        }
        lanes.cell_starts.push(count + OVERHANG);
        lanes
    }

    /// Works out where each lane of row `y` reads, from the offsets at the mesh's columns: across
    /// in fractions of the frame, and down in rows.
    #[inline(always)]
    pub fn locate(&self, y: f32, offset: impl Fn(usize) -> Vec2, sources: &mut Sources) {
        const CHUNK: usize = 16;
        let length = self.step.len();
        let Sources { x: xs, y: ys, byte: bytes } = sources;
        for table in [&mut *xs, &mut *ys, &mut *bytes] {
            table.resize(length, 0.0);
        }
        let mut right = offset(0);
        for (cell, run) in self.cell_starts.windows(2).enumerate() {
            let left = std::mem::replace(&mut right, offset(cell + 1));
            let slope = right - left;
            // Whole chunks overshoot the run, and the next cell writes over the excess.
            let mut lane = run[0];
            while lane < run[1] {
                let fraction: [f32; CHUNK] = self.fraction[lane..lane + CHUNK].try_into().expect("a chunk");
                for (x, fraction) in xs[lane..lane + CHUNK].iter_mut().zip(fraction) {
                    *x = left.x + slope.x * fraction;
                }
                for (row, fraction) in ys[lane..lane + CHUNK].iter_mut().zip(fraction) {
                    *row = y + left.y + slope.y * fraction;
                }
                lane += CHUNK;
            }
        }
        let (xs, bytes) = (&mut xs[..length], &mut bytes[..length]);
        let (sample, across) = (&self.sample[..length], &self.samples_across[..length]);
        let (last, step, offset) =
            (&self.last_sample[..length], &self.step[..length], &self.offset[..length]);
        for lane in 0..length {
            xs[lane] = (sample[lane] + xs[lane] * across[lane]).max(0.0).min(f32::from(last[lane]));
            bytes[lane] = xs[lane] * f32::from(step[lane]) + f32::from(offset[lane]);
        }
    }
}

/// Where each lane of one row reads.
#[derive(Default)]
pub struct Sources {
    /// In samples of the lane's component, inside the row.
    pub x: Vec<f32>,
    /// In rows, perhaps outside the plane.
    pub y: Vec<f32>,
    /// `x`, in bytes.
    pub byte: Vec<f32>,
}
