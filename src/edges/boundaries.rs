//! The network's boundaries for one field, made steady.

use super::evidence::{Evidence, NETWORK_NOISE, Smoothing};
use super::grey;
use super::network::BoundaryNetwork;
use super::settings::{Output, Settings};
use crate::Result;
use crate::effect::Rendering;
use crate::frame::{FrameBuf, FrameInfo, FrameRef};

const RIPPLE_SIGMA: f32 = 1.0;

#[derive(Default)]
pub struct Boundaries {
    probabilities: Option<FrameBuf>,
    steady: Evidence,
    smooth: Option<FrameBuf>,
}

impl Boundaries {
    /// `picture` shows the field that `info` describes, at any size.
    pub fn find(
        &mut self,
        network: &mut BoundaryNetwork,
        picture: FrameRef,
        info: &FrameInfo,
        rendering: &Rendering<Settings>,
    ) -> Result<FrameRef<'_>> {
        let Rendering { settings, scene, workers } = *rendering;
        let (picture, side) = ((picture, scene.picture.orientation), settings.max_resolution as usize);
        let mut found = network.run(picture, info, side, &mut self.probabilities, workers)?.view();
        if settings.temporal_smoothing > 0.0 {
            let smoothing = Smoothing::of(scene, settings.temporal_smoothing, found.info());
            found = self.steady.update(&found, smoothing.as_ref(), NETWORK_NOISE, workers).view();
        }
        if settings.output != Output::Probability {
            // The network ripples a little, which would split a broad ridge in two.
            found = grey::blur(&found, RIPPLE_SIGMA, &mut self.smooth, workers);
        }
        Ok(found)
    }
}
