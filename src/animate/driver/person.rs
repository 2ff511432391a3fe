use std::path::PathBuf;

use super::follower::Followed;
use super::neutral::{Estimate, Rest};
use crate::animate::rig::fomm::{Fomm, Movement};
use crate::animate::rig::gesture::{Gesture, Sway};
use crate::animate::rig::lip_shape::shut_like;
use crate::animate::settings::{Mode, Neutral, Settings};
use crate::effect::Analysis;
use crate::face::{Head, Pose};
use crate::frame::Preview;
use crate::{Result, Workers};

/// One frame counts for no longer than this in the neutral face, however long the gap before it.
const MAX_FRAME_SECONDS: f32 = 0.1;

/// What is known of the person on camera.
pub struct Person {
    first: Rest,
    estimate: Estimate,
    /// The face that was taken as neutral on request, which overrides the others.
    taken: Option<Rest>,
    /// The folder of the model that found the neutral faces' keypoints.
    model: Option<PathBuf>,
    pose: Pose,
    sway: Sway,
}

impl Person {
    pub fn new(head: &Head) -> Self {
        Self {
            first: Rest::new(head),
            estimate: Estimate::new(head),
            taken: None,
            model: None,
            pose: head.pose,
            sway: Sway::default(),
        }
    }

    fn neutral(&self, neutral: Neutral) -> &Rest {
        self.taken.as_ref().unwrap_or(match neutral {
            Neutral::Estimated => &self.estimate.rest,
            Neutral::FirstFrame => &self.first,
        })
    }

    fn is_estimating(&self, neutral: Neutral) -> bool {
        neutral == Neutral::Estimated && self.taken.is_none()
    }

    pub fn take_as_neutral(&mut self, head: &Head) {
        (self.taken, self.sway) = (Some(Rest::new(head)), Sway::default());
    }

    pub fn observe(&mut self, head: &Head, followed: &Followed, analysis: &Analysis<Settings>) {
        let neutral = analysis.settings.neutral;
        let seconds = analysis.elapsed.as_secs_f32().min(MAX_FRAME_SECONDS);
        let absorbed = if followed.continuous { self.estimate.observe(head, seconds) } else { 0.0 };
        if let Some(motion) = analysis.change.motion().filter(|_| followed.continuous) {
            let rest = self.neutral(neutral).head.pose;
            self.sway.advance(&rest, [&self.pose, &head.pose], motion, analysis.preview.shape());
            if self.is_estimating(neutral) {
                // As a pose becomes the neutral one, so does its sway.
                self.sway.scale(1.0 - absorbed);
            }
        } else {
            self.sway = Sway::default();
        }
        if followed.newcomer {
            self.estimate = Estimate::new(head);
        }
        self.pose = head.pose;
    }

    pub fn gesture(&self, head: &Head, portrait: &Head, settings: &Settings) -> Gesture {
        let mut neutral = self.neutral(settings.neutral).head.clone();
        if settings.mode == Mode::Absolute {
            // The portrait's own face, where the driver sits.
            (neutral.pose.rotation, neutral.shape) = (portrait.pose.rotation, portrait.shape.clone());
        } else if self.is_estimating(settings.neutral) {
            // Someone who is talking as the stream starts may not shut their mouth for a while.
            shut_like(&mut neutral.shape, &portrait.shape);
        }
        Gesture::between(&neutral, head, self.sway)
    }

    /// What a network makes of the head last observed.
    pub fn movement(
        &mut self,
        picture: &Preview,
        fomm: &mut Fomm,
        settings: &Settings,
        workers: Workers,
    ) -> Result<Movement> {
        let keypoints =
            fomm.detect(picture, &self.neutral(settings.neutral).head.pose, &self.pose, workers)?;
        let same_model = self.model == *fomm.folder();
        self.model.clone_from(fomm.folder());
        for rest in [&mut self.first, &mut self.estimate.rest].into_iter().chain(&mut self.taken) {
            rest.keypoints = rest.keypoints.filter(|_| same_model).or(Some(keypoints.on_face));
        }
        self.estimate.observe_keypoints(&keypoints.on_face);
        let neutral = self.neutral(settings.neutral).keypoints.filter(|_| settings.mode == Mode::Relative);
        Ok(fomm.movement(&keypoints, neutral.as_ref()))
    }
}
