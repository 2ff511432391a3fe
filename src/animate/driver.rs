//! Turns the person on camera into gestures.

use std::path::PathBuf;

use glam::Vec2;

use super::fomm::{Fomm, Movement};
use super::gesture::Gesture;
use super::mouth::{DriverMouth, shut_like};
use super::neutral::{Estimate, Rest};
use super::smoother::Smoother;
use super::sway::Sway;
use super::{Mode, Mouth, Neutral, Settings};
use crate::face::{Cropper, Followed, Follower, Head, Pose};
use crate::frame::FrameRef;
use crate::{Context, Result, Workers};

/// All that the portrait is told of the camera's picture.
#[derive(Default)]
pub struct Performance {
    pub gesture: Gesture,
    /// Only if the settings ask for it.
    pub mouth: Option<DriverMouth>,
}

/// What is known of the person on camera.
struct Person {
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
    fn new(head: &Head) -> Self {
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

    fn observe(&mut self, head: &Head, followed: &Followed, neutral: Neutral, shape: Vec2) {
        if let Some(motion) = &followed.motion {
            let absorbed = self.estimate.observe(head, motion.elapsed.as_secs_f32());
            let rest = self.neutral(neutral).head.pose;
            self.sway.advance(&rest, [&self.pose, &head.pose], motion, shape);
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

    fn gesture(&self, head: &Head, portrait: &Head, settings: &Settings) -> Gesture {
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
    fn movement(
        &mut self,
        frame: &FrameRef,
        fomm: &mut Fomm,
        settings: &Settings,
        workers: Workers,
    ) -> Result<Movement> {
        let sight = fomm.sight(frame, &self.neutral(settings.neutral).head.pose, &self.pose, workers)?;
        let same_model = self.model == *fomm.folder();
        self.model.clone_from(fomm.folder());
        for rest in [&mut self.first, &mut self.estimate.rest].into_iter().chain(&mut self.taken) {
            rest.keypoints = rest.keypoints.filter(|_| same_model).or(Some(sight.on_face));
        }
        self.estimate.observe_keypoints(&sight.on_face);
        let neutral = self.neutral(settings.neutral).keypoints.filter(|_| settings.mode == Mode::Relative);
        Ok(fomm.movement(&sight, neutral.as_ref()))
    }
}

pub struct Driver {
    follower: Follower,
    cropper: Cropper,
    person: Option<Person>,
    /// The count of requests that have been met.
    neutral_requests: u32,
    /// How the last frame's gesture was measured, if it had a driver.
    basis: Option<(Mode, Neutral)>,
    smoother: Smoother,
}

impl Driver {
    pub fn new(follower: Follower, settings: &Settings) -> Self {
        Self {
            follower,
            cropper: Cropper::default(),
            person: None,
            neutral_requests: settings.neutral_requests,
            basis: None,
            smoother: Smoother::default(),
        }
    }

    pub fn was_cut(&self) -> bool {
        self.follower.was_cut()
    }

    pub fn advance(
        &mut self,
        frame: &FrameRef,
        (portrait, fomm): (&Head, Option<&mut Fomm>),
        settings: &Settings,
        context: &Context,
    ) -> Result<Performance> {
        if context.elapsed.is_none() {
            self.person = None;
        }
        let followed = self.follower.advance(frame, context)?;
        let basis = followed.as_ref().map(|_| (settings.mode, settings.neutral));
        let mut jumped = std::mem::replace(&mut self.basis, basis) != basis;
        let (mut target, mut mouth) = (Gesture::default(), None);
        if let Some(followed) = followed {
            let landmarks = &followed.sighting.landmarks;
            let head = Head::new(landmarks);
            let person = self.person.get_or_insert_with(|| Person::new(&head));
            person.observe(&head, &followed, settings.neutral, frame.info().shape());
            if self.neutral_requests != settings.neutral_requests {
                (self.neutral_requests, jumped) = (settings.neutral_requests, true);
                (person.taken, person.sway) = (Some(Rest::new(&head)), Sway::default());
            }
            jumped |= followed.newcomer;
            target = person.gesture(&head, portrait, settings);
            if let Some(fomm) = fomm {
                target.set_movement(&person.movement(frame, fomm, settings, context.workers)?);
            } else if settings.mouth == Mouth::Driver {
                mouth = Some(DriverMouth::copy(frame, landmarks, &mut self.cropper, context.workers));
            }
        }
        if context.elapsed.is_none() {
            let relative = settings.mode == Mode::Relative;
            self.smoother = Smoother::showing(if relative { Gesture::default() } else { target.clone() });
        }
        if jumped || context.elapsed.is_none() {
            self.smoother.jump_to(&target);
        }
        let mut gesture =
            self.smoother.advance(&target, settings.temporal_smoothing, context.elapsed.unwrap_or_default());
        gesture.0.iter_mut().for_each(|channel| *channel *= settings.strength);
        Ok(Performance { gesture, mouth })
    }
}
