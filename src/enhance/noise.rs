//! Measures a stream's noise in a few small patches of each frame.
//!
//! Noise shows both within a frame and between two, where texture and motion each show in one. The difference
//! between frames gives its size, because that holds however much a codec or a scaler has smoothed the grain.

use glam::{Vec2, Vec3};

use super::samples::{self, CODE};
use crate::frame::{Depth, FrameRef};

/// The probes across and down a frame, and the samples across and down each.
pub const PROBES: [usize; 2] = [16, 12];
pub const PATCH: [usize; 2] = [8, 4];
pub const COUNT: usize = PROBES[0] * PROBES[1];
pub const AREA: usize = PATCH[0] * PATCH[1];
/// A deviation above this many codes is taken for motion.
const MAX_NOISE: f32 = 12.0;
/// The share of each new measurement that is taken, once there have been enough.
const RESPONSE: f32 = 0.1;

pub type Patch = [i16; AREA];

/// Each component's patches, in rows.
pub struct Probes(pub Vec<[Patch; COUNT]>);

/// The standard deviations of one component's noise, in codes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Noise {
    /// Of a sample.
    pub fine: f32,
    /// Of the mean of a patch. The coarser the grain, the nearer it is to `fine`.
    pub coarse: f32,
}

impl Probes {
    pub fn of(frame: &FrameRef) -> Self {
        let info = frame.info();
        let mut probes = vec![[[0; AREA]; COUNT]; info.format.colour_components().len()];
        for (patches, component) in probes.iter_mut().zip(info.format.colour_components()) {
            let size = info.samples(component);
            let start = |axis: usize, probe: usize| {
                ((2 * probe + 1) * size[axis] / (2 * PROBES[axis])).saturating_sub(PATCH[axis] / 2)
            };
            let places: [[usize; PATCH[0]]; PROBES[0]] = std::array::from_fn(|probe| {
                std::array::from_fn(|x| {
                    (start(0, probe) + x).min(size[0] - 1) * component.step + component.offset
                })
            });
            for (probe, patches) in patches.chunks_exact_mut(PROBES[0]).enumerate() {
                for y in 0..PATCH[1] {
                    let row = frame.row(component.plane, (start(1, probe) + y).min(size[1] - 1));
                    for (patch, places) in patches.iter_mut().zip(&places) {
                        patch.as_chunks_mut().0[y] = match info.format.depth() {
                            Depth::Byte => places.map(|at| samples::from_byte(row[at])),
                            Depth::Word { shift } => {
                                places.map(|at| samples::from_ten_bits([row[at], row[at + 1]], shift))
                            }
                        };
                    }
                }
            }
        }
        Self(probes)
    }

    /// Each probe's place, in fractions of the frame, and its mean codes.
    pub fn colours(&self) -> impl Iterator<Item = (Vec2, Vec3)> {
        (0..COUNT).map(|index| {
            let place = Vec2::new((index % PROBES[0]) as f32, (index / PROBES[0]) as f32) + 0.5;
            let code =
                |component| self.0.get(component).map_or(128.0, |it: &[_; COUNT]| mean(&it[index]) / CODE);
            (place / Vec2::from(PROBES.map(|count| count as f32)), Vec3::new(code(0), code(1), code(2)))
        })
    }
}

#[derive(Default)]
pub struct NoiseMeter {
    last: Option<Probes>,
    noise: [Noise; 3],
    measurements: f32,
}

impl NoiseMeter {
    /// Each component's noise, from the second frame on.
    pub fn advance(&mut self, probes: Probes) -> Option<[Noise; 3]> {
        let (before, now) = (self.last.replace(probes)?, self.last.as_ref()?);
        self.measurements += 1.0;
        let share = RESPONSE.max(self.measurements.recip());
        for (noise, (now, before)) in self.noise.iter_mut().zip(now.0.iter().zip(&before.0)) {
            let Noise { fine, coarse } = measure(now, before);
            noise.fine += share * (fine - noise.fine);
            noise.coarse += share * (coarse - noise.coarse);
        }
        Some(self.noise)
    }
}

fn mean(patch: &Patch) -> f32 {
    patch.iter().map(|&sample| i32::from(sample)).sum::<i32>() as f32 / AREA as f32
}

/// The mean distance from the mean.
fn spread(patch: &Patch) -> f32 {
    let mean = mean(patch) as i32;
    patch.iter().map(|&sample| (i32::from(sample) - mean).abs()).sum::<i32>() as f32 / AREA as f32
}

fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    // Floats that are not negative are in the order of their bits.
    let mut bits: Vec<_> = values.map(f32::to_bits).collect();
    let index = (share * bits.len() as f32) as usize;
    if bits.is_empty() { 0.0 } else { f32::from_bits(*bits.select_nth_unstable(index).1) }
}

fn measure(now: &[Patch], before: &[Patch]) -> Noise {
    /// From the mean size of a difference between two frames to the deviation of each, in codes.
    const DEVIATION: f32 = 0.886 / CODE;
    struct Change {
        texture: f32,
        fine: f32,
        coarse: f32,
    }
    let changes = now.iter().zip(before).map(|(now, before)| {
        let difference = std::array::from_fn(|index| now[index] - before[index]);
        Change { texture: spread(now), fine: spread(&difference), coarse: mean(&difference).abs() }
    });
    // What is clipped or drawn is flat, and says nothing of the rest.
    let changes: Vec<_> = changes.filter(|change| change.texture > 0.0).collect();
    let within = quantile(changes.iter().map(|change| change.texture), 0.1);
    let between = quantile(changes.iter().map(|change| change.fine), 0.4);
    // White noise differs this much more between frames than within the plainest patches. More is motion.
    let fine = (DEVIATION * between.min(1.8 * within)).min(MAX_NOISE);
    let still = changes.iter().filter(|change| change.fine <= 1.5 * between);
    let coarse = 1.18 * DEVIATION * quantile(still.map(|change| change.coarse), 0.5);
    Noise { fine, coarse: coarse.clamp(0.18 * fine, fine) }
}
