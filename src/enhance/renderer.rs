//! Applies a correction to each frame at full size.

use ndarray::Array3;

use super::average::History;
use super::denoise::Denoiser;
use super::detail::BaseLayer;
use super::noise::Probes;
use super::render::{AFFINE_SCALES, Render, WEIGHT_BITS};
use super::settings::Settings;
use super::slice::Table;
use crate::effect::Rendering;
use crate::frame::{FrameMut, FrameRef};

/// What an analysis asks to be done. The grids are turned as the picture is stored.
#[derive(Default)]
pub struct Correction {
    /// On the frame's own codes.
    pub affines: Array3<f32>,
    /// How much of the effect each place and level gets.
    pub weights: Option<Array3<f32>>,
    /// How strongly to denoise. 1 suits the measured noise, and 0 is off.
    pub denoise: f32,
}

impl Correction {
    pub(super) fn denoises(&self) -> bool {
        self.denoise > 0.0
    }
}

#[derive(Default)]
pub struct Renderer {
    tables: [Table; 2],
    base: Option<BaseLayer>,
    denoiser: Denoiser,
    history: History,
    /// Its past is in the GPU's textures.
    #[cfg(feature = "gl")]
    pub(super) gl_denoiser: Denoiser,
}

impl Settings {
    /// The gain with which detail is added back, if it is split off.
    pub(super) fn detail_gain(&self) -> Option<f32> {
        self.detail_split.then_some(1.0 + self.strength * (self.detail - 1.0))
    }
}

impl Renderer {
    /// With no `source`, `target` is its own.
    pub fn render(
        &mut self,
        correction: &Correction,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Settings>,
    ) {
        let ([affines, weights], gain) = (&mut self.tables, rendering.settings.detail_gain());
        affines.fill(&correction.affines, AFFINE_SCALES);
        correction.weights.iter().for_each(|grid| weights.fill(grid, [(1 << WEIGHT_BITS) as f32]));
        self.base = gain.map(|_| self.base.take().unwrap_or_default());
        if let Some(base) = &mut self.base {
            base.fit(source.unwrap_or(&target.view()), rendering.workers);
        }
        let probes = correction.denoises().then(|| Probes::of(source.unwrap_or(&target.view())));
        let plan = self.denoiser.plan(probes, correction, target.info(), rendering.scene);
        let average = plan.as_ref().map(|plan| self.history.advance(plan));
        let weights = correction.weights.is_some().then_some(&*weights);
        Render { affines, weights, base: self.base.as_ref().zip(gain) }.run(
            source,
            target,
            average,
            rendering.workers,
        );
    }
}
