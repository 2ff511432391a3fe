//! What the settings ask to be done at full size, whether a CPU or a GPU does it.

use glam::Vec3;

use super::ridge::{CERTAIN, LEVEL};
use super::survey::Findings;
use super::{Method, Output, Settings};
use crate::frame::FrameInfo;

/// How the gradient joins the network's probability in the map of ridges.
#[derive(Clone, Copy)]
pub enum Mix {
    /// With this share.
    Blend(f32),
    Gate,
}

impl Mix {
    /// All are in 0..1.
    #[inline(always)]
    pub fn of(self, learned: f32, gradient: f32) -> f32 {
        match self {
            Self::Blend(share) => learned * (1.0 - share) + gradient * share,
            Self::Gate => learned * (2.0 * gradient).min(1.0),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Gradient {
    /// Its edges are traced, between these limits.
    Traced([i16; 2]),
    /// It is mixed into the ridges, where a gradient of `half` counts as 0.5.
    Mixed { half: i16, mix: Mix },
}

/// The steps after the network's probabilities, if there are any, have been enlarged to a map of ridges.
pub struct Plan {
    pub gradient: Option<Gradient>,
    /// The limits between which the ridges are traced.
    pub ridge_limits: Option<[i16; 2]>,
    /// How far to look, in pixels, for a ridge's sides.
    pub ridge_reach: usize,
}

impl Plan {
    pub fn new(settings: &Settings, findings: &Findings, grey: &FrameInfo) -> Self {
        let (method, thinned) = (settings.method, settings.output != Output::Probability);
        let mut thresholds = [settings.threshold1, settings.threshold2];
        thresholds.sort_unstable();
        let scale = grey.black_and_span().1 / if settings.aperture == 7 { 255.0 * 16.0 } else { 255.0 };
        let limits @ [_, half] =
            thresholds.map(|threshold| (threshold.max(0) as f32 * scale * findings.lighting) as i16);
        let enlarged = findings.probabilities.as_ref().filter(|_| method == Method::Hed);
        Self {
            gradient: match method {
                Method::Hed => None,
                Method::Fused => Some(Gradient::Mixed { half, mix: Mix::Blend(settings.canny_weight) }),
                _ if thinned => Some(Gradient::Traced(limits)),
                Method::Gated => Some(Gradient::Mixed { half, mix: Mix::Gate }),
                Method::Canny => Some(Gradient::Mixed { half, mix: Mix::Blend(1.0) }),
            },
            ridge_limits: (thinned && matches!(method, Method::Hed | Method::Fused))
                .then(|| thresholds.map(|threshold| threshold.clamp(0, 1000) as i16 * LEVEL)),
            ridge_reach: 2 * enlarged.map_or(1, |small| grey.width.div_ceil(small.info().width)),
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
    pub fn new(settings: &Settings) -> Self {
        let coverage = match (settings.output, settings.method) {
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
