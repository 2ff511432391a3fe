//! All that is learnt from a small picture: the motion, the lighting and the network's boundaries.

use ndarray::Array2;

use super::evidence::{Evidence, NETWORK_NOISE};
use super::network::BoundaryNetwork;
use super::{Method, Output, Settings, grey};
use crate::frame::{FrameBuf, FrameInfo, FrameRef, Thumbnailer};
use crate::temporal::{Motion, MotionEstimator, retention};
use crate::{Context, Result, Workers};

const RIPPLE_SIGMA: f32 = 1.0;

pub struct Findings<'a> {
    pub motion: Option<Motion>,
    pub probabilities: Option<FrameRef<'a>>,
    /// What the gradient's thresholds are multiplied by.
    pub lighting: f32,
}

#[derive(Default)]
pub struct Survey {
    pub estimator: MotionEstimator,
    probabilities: Option<FrameBuf>,
    steady: Evidence,
    smooth: Option<FrameBuf>,
    thumbnailer: Thumbnailer,
    lighting: f32,
}

impl Survey {
    pub fn needs_picture(settings: &Settings) -> bool {
        settings.method != Method::Canny || settings.auto_threshold
    }

    pub fn needs_miniature(settings: &Settings) -> bool {
        settings.temporal_smoothing > 0.0
    }

    /// `picture` shows the frame that `info` describes, at any size. It and the [miniature](super::miniature)
    /// are given only if they are needed.
    pub fn advance(
        &mut self,
        picture: Option<FrameRef>,
        miniature: Option<FrameRef>,
        info: &FrameInfo,
        network: Option<&mut BoundaryNetwork>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Findings<'_>> {
        let (workers, smoothing) = (context.workers, settings.temporal_smoothing);
        let motion = self.estimator.advance_or_forget(miniature.as_ref(), context);
        let metered = picture.as_ref().filter(|_| settings.auto_threshold);
        let fresh = metered.map_or(1.0, |picture| lighting(&mut self.thumbnailer, picture, workers));
        let keep = motion.as_ref().map_or(0.0, |motion| retention(smoothing, motion.elapsed));
        self.lighting = fresh + (self.lighting - fresh) * keep;

        let mut probabilities = None;
        if let Some((network, picture)) =
            network.filter(|_| settings.method != Method::Canny).zip(picture.as_ref())
        {
            let mut found = network
                .run(picture, info, settings.max_resolution as usize, &mut self.probabilities, workers)?
                .view();
            if smoothing > 0.0 {
                found = self.steady.update(&found, motion.as_ref(), smoothing, NETWORK_NOISE, workers).view();
            }
            if settings.output != Output::Probability {
                // The network ripples a little, which would split a broad ridge in two.
                found = grey::blur(&found, RIPPLE_SIGMA, &mut self.smooth, workers);
            }
            probabilities = Some(found);
        }
        Ok(Findings { motion, probabilities, lighting: self.lighting })
    }
}

/// How bright the picture's whites are, where 1 is well lit.
fn lighting(thumbnailer: &mut Thumbnailer, frame: &FrameRef, workers: Workers) -> f32 {
    const WELL_LIT: f32 = 0.8;
    /// Lower thresholds would find only noise.
    const LEAST: f32 = 0.15;
    let mut thumbnail = Array2::zeros((48, 64));
    thumbnailer.luma(frame, thumbnail.view_mut(), workers);
    let levels = thumbnail.as_slice_mut().expect("grids are contiguous");
    (*levels.select_nth_unstable_by(levels.len() * 95 / 100, f32::total_cmp).1 / WELL_LIT).max(LEAST)
}
