//! Turns the person on camera into performances.

mod follower;
mod neutral;
mod person;
mod smoother;
mod sway;

use self::follower::{Follower, Presence};
use self::person::Person;
use self::smoother::Smoother;
use super::rig::driver_mouth::DriverMouth;
use super::rig::fomm::Fomm;
use super::rig::gesture::{Gesture, Performance};
use super::settings::{Mode, Mouth, Neutral, Settings};
use crate::Result;
use crate::effect::Analysis;
use crate::face::{Cropper, Head};
use crate::scene::Change;

#[derive(Default)]
pub struct Driver {
    follower: Follower,
    cropper: Cropper,
    person: Option<Person>,
    /// The count of requests that have been met, from the first frame on.
    neutral_requests: Option<u32>,
    /// How the last frame's gesture was measured, if it had a driver.
    basis: Option<(Mode, Neutral)>,
    smoother: Smoother,
}

impl Driver {
    pub fn is_searching(&self) -> bool {
        self.follower.is_searching()
    }

    /// The performance for a `portrait`, or `None` if the last one should be held.
    pub fn advance(
        &mut self,
        portrait: &Head,
        fomm: Option<&mut Fomm>,
        mut analysis: Analysis<Settings>,
    ) -> Result<Option<Performance>> {
        let Analysis { settings, preview, workers, .. } = analysis;
        let first = matches!(analysis.change, Change::Start);
        if first {
            self.person = None;
        }
        let landmarker = analysis.landmarker.take().expect("it comes with the faces");
        let followed = match self.follower.advance(landmarker, &analysis)? {
            Presence::Seen(followed) => Some(followed),
            Presence::Absent => None,
            Presence::Unknown => return Ok(None),
        };
        let basis = followed.as_ref().map(|_| (settings.mode, settings.neutral));
        let mut jumped = std::mem::replace(&mut self.basis, basis) != basis;
        let requests_met = self.neutral_requests.get_or_insert(settings.neutral_requests);
        let (mut target, mut mouth) = (Gesture::default(), None);
        if let Some(followed) = followed {
            let landmarks = &followed.mesh.landmarks;
            let head = Head::new(landmarks);
            let person = self.person.get_or_insert_with(|| Person::new(&head));
            person.observe(&head, &followed, &analysis);
            if std::mem::replace(requests_met, settings.neutral_requests) != settings.neutral_requests {
                person.take_as_neutral(&head);
                jumped = true;
            }
            jumped |= followed.newcomer;
            target = person.gesture(&head, portrait, settings);
            if let Some(fomm) = fomm {
                target.set_movement(&person.movement(preview, fomm, settings, workers)?);
            } else if settings.mouth == Mouth::Driver {
                mouth = Some(DriverMouth::copy(preview, landmarks, &mut self.cropper, workers));
            }
        }
        if first {
            let relative = settings.mode == Mode::Relative;
            self.smoother = Smoother::showing(if relative { Gesture::default() } else { target.clone() });
        }
        if jumped || first {
            self.smoother.jump_to(&target);
        }
        let elapsed = if first { Default::default() } else { analysis.elapsed };
        let mut gesture = self.smoother.advance(&target, settings.temporal_smoothing, elapsed);
        gesture.0.iter_mut().for_each(|channel| *channel *= settings.strength);
        Ok(Some(Performance { gesture, mouth }))
    }
}
