//! Decides how a frame is denoised: where each block was, how much it needs, and what counts as noise.

use glam::{Vec2, vec2};

use super::lift::{BINS, Lift};
use super::noise::{Noise, NoiseMeter, Probes};
use super::renderer::Correction;
use crate::frame::{FrameInfo, Orientation};
use crate::geometry::smoothstep;
use crate::scene::Scene;
use crate::simd::to_byte;
use crate::temporal::{Motion, retention};

/// The pixels across and down a block, which moves as one.
pub const BLOCK: [usize; 2] = [32, 16];
/// A sample is compared with its past over a window of this many columns, in a strip of this many rows.
pub const WINDOW: [usize; 2] = [7, 4];
/// The flow and the grid have no more detail than the blocks of a frame this wide. In a wider one, neighbours share.
const DETAILED_WIDTH: usize = 960;
/// A shift of less than this share of the frame, or this many pixels, is the flow's own noise.
const STILL: f32 = 1.0 / 2000.0;
const STILL_PIXELS: f32 = 0.5;
/// The share of a settled average that is kept over 1/30 s, and the most that is kept of a single frame.
const STEADY_SHARE: f32 = 0.89;
const FIRST_SHARE: f32 = 0.4;
/// However high the frame rate, an average forgets.
const MAX_SHARE: f32 = 0.97;
/// Denoising sets in between these numbers of probes that need it, so that a speck of shadow costs nothing.
const LIFTED_PROBES: [f32; 2] = [1.0, 4.0];
/// It gives way between these relative changes of the light in one frame. Near black they are within the limits of
/// noise, and the end of a fade would lag and smear.
const LIGHT_CHANGES: [f32; 2] = [0.08, 0.16];
/// A codec leaves most samples as they were, and moves the rest by whole codes, a patch at a time. So the limits
/// allow for this much noise, however little is measured.
const CODEC_NOISE: Noise = Noise { fine: 0.7, coarse: 0.3 };

/// What a difference from the past may be, in codes, and still be one component's noise.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// The past is trusted less and less between these sizes of a window's mean difference.
    pub mean: [f32; 2],
    /// Likewise for the mean size of its differences.
    pub size: [f32; 2],
    /// One sample's difference counts in full up to this, and not at all from twice this on.
    pub sample: f32,
    /// How far a sample may move towards its neighbours, where its past is of no help. It stays if they are twice
    /// as far off.
    pub spatial: f32,
}

/// How to denoise one frame.
pub struct Plan<'a> {
    pub info: FrameInfo,
    /// All 0 if there is no past. The frame then only starts the average.
    pub limits: [Limits; 3],
    /// The share of the past that is kept is at most `kept[0] + kept[1] * last`, where `last` is the share that
    /// was kept there a frame ago. So a young average counts for little. Both are 0 if there is no past.
    pub kept: [f32; 2],
    lift: Lift,
    strength: f32,
    motion: &'a Motion,
    orientation: Orientation,
    still: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Block {
    /// Pixels to where it was.
    pub shift: Vec2,
    /// For each bin of the [leading](leading_component) component's codes, in 255ths.
    pub strengths: [u8; BINS],
}

/// The component that shows best where the picture has changed: luma, or green. No other keeps more of its past.
pub fn leading_component(info: &FrameInfo) -> usize {
    usize::from(info.format.is_rgb())
}

impl Plan<'_> {
    /// One row of blocks.
    #[inline(always)]
    pub fn blocks(&self, row: usize, blocks: &mut Vec<Block>) {
        let (size, to_stored) = (self.info.size(), self.orientation.inverse());
        blocks.resize(self.info.width.div_ceil(BLOCK[0]), Block::default());
        let together = (self.info.width / DETAILED_WIDTH).max(1);
        let cell = vec2((together * BLOCK[0]) as f32, BLOCK[1] as f32) / size;
        for (column, blocks) in blocks.chunks_mut(together).enumerate() {
            let (centre, mut block) =
                ((vec2(column as i32 as f32, row as i32 as f32) + 0.5) * cell, Block::default());
            let shift =
                (to_stored.point(self.motion.origin(self.orientation.point(centre)).point) - centre) * size;
            block.shift = if shift.length_squared() > self.still * self.still { shift } else { Vec2::ZERO };
            for (strength, lift) in block.strengths.iter_mut().zip(self.lift.at(centre)) {
                *strength = to_byte(255.0 * self.strength * lift);
            }
            blocks.fill(block);
        }
    }
}

#[derive(Default)]
pub struct Denoiser {
    meter: NoiseMeter,
    /// The frame that would follow the last: its layout, and its step's source and index.
    expected: Option<(FrameInfo, u64, u64)>,
    /// Whether the last frame had a plan, and so left an average.
    has_past: bool,
}

impl Denoiser {
    /// `None` if there is nothing to do, as with no `probes`. Any plan must be carried out, for the next builds on it.
    pub fn plan<'a>(
        &mut self,
        probes: Option<Probes>,
        correction: &Correction,
        info: &FrameInfo,
        scene: &'a Scene,
    ) -> Option<Plan<'a>> {
        let Self { mut meter, expected, has_past } = std::mem::take(self);
        let (probes, step) = (probes?, scene.step.as_ref()?);
        if scene.motion().is_none() || expected != Some((*info, step.source, step.index)) {
            meter = NoiseMeter::default();
        }
        let leader = leading_component(info);
        let bins: Vec<_> =
            probes.colours().map(|(point, codes)| (point, codes[leader] as usize * BINS / 256)).collect();
        let noise = meter.advance(probes);
        *self = Self { meter, expected: Some((*info, step.source, step.index + 1)), has_past: false };
        let (noise, motion, amount) = (noise?, scene.motion()?, correction.denoise);

        let loudest = noise.iter().map(|noise| noise.fine).fold(0.0, f32::max);
        let lift = Lift::of(&correction.affines, amount * loudest, info);
        let lifted: f32 = bins.iter().map(|&(point, bin)| lift.at(point)[bin]).sum();
        let strength = smoothstep(LIFTED_PROBES[0], LIFTED_PROBES[1], lifted)
            * smoothstep(LIGHT_CHANGES[1], LIGHT_CHANGES[0], motion.light_change.abs());
        self.has_past = strength > 0.0;
        let steady = retention(STEADY_SHARE, motion.elapsed.div_f32(amount.max(0.01))).min(MAX_SHARE);
        let first = steady.min(FIRST_SHARE);
        self.has_past.then(|| Plan {
            info: *info,
            limits: noise.map(|noise| if has_past { Limits::of(noise, amount) } else { Limits::default() }),
            kept: if has_past && steady > 0.0 { [first, 1.0 - first / steady] } else { [0.0; 2] },
            lift,
            strength,
            motion,
            orientation: scene.picture.orientation,
            still: STILL_PIXELS.max(STILL * info.size().max_element()),
        })
    }
}

impl Limits {
    fn of(noise: Noise, amount: f32) -> Self {
        let fine = noise.fine.max(CODEC_NOISE.fine) * amount.sqrt();
        let coarse = noise.coarse.max(CODEC_NOISE.coarse) * amount.sqrt();
        Self {
            mean: [1.5 * coarse, 5.5 * coarse],
            size: [0.95 * fine, 2.05 * fine],
            sample: 4.0 * fine,
            spatial: 1.5 * noise.fine * amount,
        }
    }
}
