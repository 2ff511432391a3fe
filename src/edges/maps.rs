//! Follows a [`Plan`] on the CPU.

use super::evidence::{Evidence, SENSOR_NOISE, Smoothing};
use super::link::EdgeMap;
use super::plan::{Passes, Plan};
use super::ridge::{Mix, RidgeMap};
use super::settings::Settings;
use super::sobel::Sobel;
use super::{grey, thin};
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
    /// `luma` may be left out if the plan has no use for it.
    pub fn make(&mut self, plan: &Plan, luma: Option<FrameRef>, workers: Workers) {
        let Self { steady, blurred, ridges, edges } = self;
        edges.resize(plan.grey.width, plan.grey.height);
        let (steady, blurred) = (Some(steady), Some(blurred));
        plan.run(&mut CpuPasses {
            grey: luma,
            info: plan.grey,
            steady,
            blurred,
            ridges,
            edges,
            settings: plan.settings,
            workers,
        });
    }
}

struct CpuPasses<'a> {
    /// The luma, as the passes so far have left it.
    grey: Option<FrameRef<'a>>,
    info: FrameInfo,
    /// Each is taken by its pass, whose result then lives in it.
    steady: Option<&'a mut Evidence>,
    blurred: Option<&'a mut Option<FrameBuf>>,
    ridges: &'a mut RidgeMap,
    edges: &'a mut EdgeMap,
    settings: &'a Settings,
    workers: Workers,
}

fn sobel<'a>(grey: &'a Option<FrameRef>, settings: &Settings) -> Sobel<'a> {
    Sobel {
        grey: grey.as_ref().expect("the plan asked for it"),
        aperture: settings.aperture,
        l2: settings.l2_gradient,
    }
}

impl Passes for CpuPasses<'_> {
    fn enlarge(&mut self, probabilities: &FrameRef) {
        self.ridges.resize(self.info.width, self.info.height);
        self.ridges.enlarge(probabilities, self.workers);
    }

    fn steady(&mut self, smoothing: Option<&Smoothing>) {
        let both = self.grey.take().zip(self.steady.take());
        self.grey =
            both.map(|(grey, steady)| steady.update(&grey, smoothing, SENSOR_NOISE, self.workers).view());
    }

    fn blur(&mut self, sigma: f32) {
        self.grey = self
            .grey
            .take()
            .zip(self.blurred.take())
            .map(|(it, slot)| grey::blur(&it, sigma, slot, self.workers));
    }

    fn trace_gradient(&mut self, limits: [i16; 2]) {
        thin::trace(&sobel(&self.grey, self.settings), limits, self.edges, self.workers);
    }

    fn mix_gradient(&mut self, half: i16, mix: Mix) {
        self.ridges.resize(self.info.width, self.info.height);
        self.ridges.mix_gradient(&sobel(&self.grey, self.settings), half, self.workers, mix);
    }

    fn trace_ridges(&mut self, limits: [i16; 2], reach: usize) {
        self.ridges.reach = reach;
        thin::trace(&*self.ridges, limits, self.edges, self.workers);
    }
}
