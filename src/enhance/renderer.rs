//! Applies a correction to each frame at full size.

use ndarray::Array3;

use super::detail::BaseLayer;
use super::grid;
use super::render::Render;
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

#[derive(Default)]
pub struct Renderer {
    tables: [Table; 2],
    base: Option<BaseLayer>,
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
        affines.fill(&correction.affines, grid::AFFINE);
        correction.weights.iter().for_each(|grid| weights.fill(grid, 1));
        self.base = gain.map(|_| self.base.take().unwrap_or_default());
        if let Some(base) = &mut self.base {
            base.fit(source.unwrap_or(&target.view()), rendering.workers);
        }
        let weights = correction.weights.is_some().then_some(&*weights);
        Render { affines, weights, base: self.base.as_ref().zip(gain) }.run(
            source,
            target,
            rendering.workers,
        );
    }
}
