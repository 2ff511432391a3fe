//! Keeps to one person's face: by its own landmarks while it is in view, and by a search when it is not.

use glam::vec2;

use super::FaceTracker;
use super::landmarker::{Landmarker, Sighting};
use super::view::View;
use crate::frame::{FrameBuf, FrameRef};
use crate::temporal::{Motion, MotionEstimator};
use crate::workers::side_by_side;
use crate::{Context, Engine, Result, Workers};

/// For this long after a face is lost, only one that appears near where it was may take its place.
const RESERVED_SECONDS: f32 = 3.0;
/// What counts as near, in sides of the lost face's view.
const NEAR: f32 = 0.8;
/// The landmark model's score that admits a face. Any positive score keeps one.
const SURE: f32 = 5.0;
/// A view that is off by less than this share of its side stays, so that a still face gives still landmarks.
const BACKLASH: f32 = 0.01;

#[derive(Clone, Copy)]
enum State {
    Following(View),
    Lost { view: View, seconds: f32 },
    Vacant,
}

pub struct Followed {
    pub sighting: Sighting,
    /// Whether this may be someone other than the person followed so far.
    pub newcomer: bool,
    /// The picture's motion, if the face was followed from the previous frame.
    pub motion: Option<Motion>,
}

pub struct Follower {
    landmarker: Landmarker,
    motion: MotionEstimator,
    tracker: FaceTracker,
    state: State,
}

impl Follower {
    /// Also finds the face in a still, which is opened and searched while the slower network loads.
    pub fn load(
        engine: &Engine,
        open: impl FnOnce() -> Result<FrameBuf>,
    ) -> Result<(Self, FrameBuf, Option<Sighting>)> {
        let workers = engine.workers();
        let search = || {
            // Decoding is the peak of memory, so it comes before the tracker's.
            let (still, mut tracker) = (open()?, FaceTracker::load(engine, None)?);
            tracker.advance(&still.view(), None, workers).map(|()| (tracker, still))
        };
        let (searched, landmarker) = side_by_side(search, || Landmarker::load(engine));
        let (landmarker, (tracker, still)) = (landmarker?, searched?);
        let mut follower =
            Self { landmarker, motion: MotionEstimator::default(), tracker, state: State::Vacant };
        let face = follower.choose(&still.view(), true, workers)?;
        follower.state = State::Vacant;
        Ok((follower, still, face.map(|face| face.sighting)))
    }

    pub fn was_cut(&self) -> bool {
        self.motion.was_cut()
    }

    /// The person's face in this frame. Of several new faces the largest is chosen.
    pub fn advance(&mut self, frame: &FrameRef, context: &Context) -> Result<Option<Followed>> {
        if context.elapsed.is_none() {
            self.state = State::Vacant;
        }
        let follow = || match self.state {
            State::Following(view) => self.landmarker.sight(frame, view, 2, context.workers),
            _ => Ok(None),
        };
        let (sighting, motion) = context.workers.both(follow, || self.motion.advance(frame, context));

        let seconds = context.elapsed.unwrap_or_default().as_secs_f32();
        // The tracker has been idle while the face was followed, so it must start afresh.
        let tracked_motion = motion.as_ref().filter(|_| !matches!(self.state, State::Following(_)));
        self.state = match (self.state, sighting?) {
            (State::Following(view), Some(sighting)) => {
                let moved = view.distance(&sighting.view) > BACKLASH;
                self.state = State::Following(if moved { sighting.view } else { view });
                return Ok(Some(Followed { sighting, newcomer: motion.is_none(), motion }));
            }
            _ if motion.is_none() => State::Vacant,
            (State::Following(view), None) => State::Lost { view, seconds: 0.0 },
            (State::Lost { view, seconds: before }, _) if before < RESERVED_SECONDS => {
                State::Lost { view, seconds: before + seconds }
            }
            _ => State::Vacant,
        };
        self.tracker.advance(frame, tracked_motion, context.workers)?;
        self.choose(frame, tracked_motion.is_none(), context.workers)
    }

    /// Picks one of the tracker's faces to follow.
    fn choose(&mut self, frame: &FrameRef, first_frame: bool, workers: Workers) -> Result<Option<Followed>> {
        let shape = frame.info().shape();
        let mut views: Vec<_> =
            (self.tracker.faces()).map(|face| View::around_face(&face.bounds, shape)).collect();
        views.sort_by(|a, b| b.across.x.total_cmp(&a.across.x));
        if let State::Lost { view: last, .. } = self.state {
            views.retain(|view| last.distance(view) < NEAR);
        } else if views.is_empty() && first_frame {
            // The detector misses a face that fills the frame.
            views.push(View { centre: shape / 2.0, across: vec2(1.25 * shape.min_element(), 0.0) });
        }
        for view in views {
            if let Some(sighting) =
                self.landmarker.sight(frame, view, 4, workers)?.filter(|found| found.score > SURE)
            {
                let newcomer = matches!(self.state, State::Vacant);
                self.state = State::Following(sighting.view);
                // From here on the face is seen through its own view, and the first sight should be no different.
                let settled = self.landmarker.sight(frame, sighting.view, 1, workers)?;
                return Ok(Some(Followed { sighting: settled.unwrap_or(sighting), newcomer, motion: None }));
            }
        }
        Ok(None)
    }
}
