//! Follows a [`Plan`] on the CPU.

use super::evidence::{Evidence, SENSOR_NOISE};
use super::link::EdgeMap;
use super::plan::{Gradient, Plan};
use super::ridge::RidgeMap;
use super::sobel::Sobel;
use super::survey::Findings;
use super::{Settings, grey, thin};
use crate::Workers;
use crate::frame::{FrameBuf, FrameInfo, FrameRef};

/// The full-size results for one field.
#[derive(Default)]
pub struct Maps {
    steady: Evidence,
    blurred: Option<FrameBuf>,
    pub ridges: RidgeMap,
    pub edges: EdgeMap,
}

impl Maps {
    /// `luma`, which `info` describes, may be left out if the plan has no use for the gradient.
    pub fn make(
        &mut self,
        luma: Option<FrameRef>,
        info: &FrameInfo,
        findings: &Findings,
        settings: &Settings,
        workers: Workers,
    ) {
        let plan = Plan::new(settings, findings, info);
        self.edges.resize(info.width, info.height);
        self.ridges.reach = plan.ridge_reach;
        if let Some(probabilities) = &findings.probabilities {
            self.ridges.resize(info.width, info.height);
            self.ridges.enlarge(probabilities, workers);
        }
        if let Some((gradient, mut grey)) = plan.gradient.zip(luma) {
            let smoothing = settings.temporal_smoothing;
            if smoothing > 0.0 {
                grey = self
                    .steady
                    .update(&grey, findings.motion.as_ref(), smoothing, SENSOR_NOISE, workers)
                    .view();
            }
            if settings.sigma > 0.0 {
                grey = grey::blur(&grey, settings.sigma, &mut self.blurred, workers);
            }
            let sobel = Sobel { grey: &grey, aperture: settings.aperture, l2: settings.l2_gradient };
            match gradient {
                Gradient::Traced(limits) => thin::trace(&sobel, limits, &mut self.edges, workers),
                Gradient::Mixed { half, mix } => {
                    self.ridges.resize(info.width, info.height);
                    self.ridges.mix_gradient(&sobel, half, workers, mix);
                }
            }
        }
        if let Some(limits) = plan.ridge_limits {
            thin::trace(&self.ridges, limits, &mut self.edges, workers);
        }
    }
}
