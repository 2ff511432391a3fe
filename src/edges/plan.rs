//! What the settings ask to be done at full size, whether a CPU or a GPU does it.

use glam::Vec3;

use super::evidence::Smoothing;
use super::ridge::{CERTAIN, LEVEL, Mix};
use super::settings::{Method, Output, Settings};
use crate::frame::{FrameInfo, FrameRef};
use crate::scene::Scene;

/// The passes over one field, which a CPU and a GPU each have in their own way.
pub trait Passes {
    /// Makes the ridges from a network's probabilities.
    fn enlarge(&mut self, probabilities: &FrameRef);
    /// Averages the grey picture with its past, or starts that afresh.
    fn steady(&mut self, smoothing: Option<&Smoothing>);
    fn blur(&mut self, sigma: f32);
    /// Finds the edges of the grey picture's gradient, between two limits.
    fn trace_gradient(&mut self, limits: [i16; 2]);
    /// Mixes the gradient into the ridges. A gradient of `half` counts as 0.5.
    fn mix_gradient(&mut self, half: i16, mix: Mix);
    /// Finds the ridges' crests, between two limits. Their sides are `reach` pixels away.
    fn trace_ridges(&mut self, limits: [i16; 2], reach: usize);
}

/// All that decides the passes over one field.
pub struct Plan<'a> {
    pub settings: &'a Settings,
    pub scene: &'a Scene,
    pub grey: FrameInfo,
    /// The network's, if the method has one. Without them any method is Canny's.
    pub probabilities: Option<FrameRef<'a>>,
    /// What the gradient's thresholds are multiplied by.
    pub lighting: f32,
}

impl Plan<'_> {
    fn method(&self) -> Method {
        if self.probabilities.is_some() { self.settings.method } else { Method::Canny }
    }

    pub fn style(&self) -> Style {
        Style::new(self.settings, self.method())
    }

    pub fn run(&self, passes: &mut impl Passes) {
        let (settings, method) = (self.settings, self.method());
        let thinned = settings.output != Output::Probability;
        let mut thresholds = [settings.threshold1, settings.threshold2];
        thresholds.sort_unstable();
        if let Some(probabilities) = &self.probabilities {
            passes.enlarge(probabilities);
        }
        if method != Method::Hed {
            if settings.temporal_smoothing > 0.0 {
                passes.steady(Smoothing::of(self.scene, settings.temporal_smoothing, &self.grey).as_ref());
            }
            if settings.sigma > 0.0 {
                passes.blur(settings.sigma);
            }
            let scale =
                self.grey.black_and_span().1 / if settings.aperture == 7 { 255.0 * 16.0 } else { 255.0 };
            let limits @ [_, half] =
                thresholds.map(|threshold| (threshold.max(0) as f32 * scale * self.lighting) as i16);
            match method {
                Method::Fused => passes.mix_gradient(half, Mix::Blend(settings.canny_weight)),
                _ if thinned => passes.trace_gradient(limits),
                Method::Gated => passes.mix_gradient(half, Mix::Gate),
                _ => passes.mix_gradient(half, Mix::Blend(1.0)),
            }
        }
        if thinned && matches!(method, Method::Hed | Method::Fused) {
            let enlarged = self.probabilities.as_ref().filter(|_| method == Method::Hed);
            let reach = 2 * enlarged.map_or(1, |small| self.grey.width.div_ceil(small.info().width));
            passes.trace_ridges(thresholds.map(|threshold| threshold.clamp(0, 1000) as i16 * LEVEL), reach);
        }
    }
}

/// What says how much of a pixel the foreground covers.
#[derive(Clone, Copy)]
pub enum Coverage {
    Edges,
    /// The edges where the ridges are at least this strong.
    Gated(i16),
    Ridges,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub coverage: Coverage,
    /// A colour, or `None` for the picture's own.
    pub foreground: Option<Vec3>,
    pub background: Option<Vec3>,
    /// The result's share beside the picture's, in 255ths.
    pub strength: u8,
}

impl Style {
    fn new(settings: &Settings, method: Method) -> Self {
        let coverage = match (settings.output, method) {
            (Output::Probability, _) => Coverage::Ridges,
            (_, Method::Gated) => Coverage::Gated((settings.gate * f32::from(CERTAIN)) as i16),
            _ => Coverage::Edges,
        };
        let (foreground, background) = match settings.output {
            Output::Edges if settings.mask => (None, Some(Vec3::ZERO)),
            Output::Edges | Output::Probability => (Some(Vec3::ONE), Some(Vec3::ZERO)),
            Output::Overlay => {
                let [_, rgb @ ..] = settings.edge_colour.to_be_bytes();
                (Some(Vec3::from(rgb.map(f32::from)) / 255.0), None)
            }
        };
        Self { coverage, foreground, background, strength: (255.0 * settings.strength).round() as u8 }
    }
}
