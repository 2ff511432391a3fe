//! How fast the grid follows the network.
//!
//! It is slow while nothing happens, which hides the network's jitter. It hurries after a light that is switched,
//! eases over about a second when someone comes or goes, and stands still through a fade.

use crate::Face;
use crate::geometry::smoothstep;
use crate::temporal::{Motion, retention};

/// From the first of these relative changes in the light that the grid has not yet followed, it
/// hurries, and at the second it keeps only `HURRIED` of itself over 1/30 s.
const LIGHT_CHANGES: [f32; 2] = [0.015, 0.15];
const HURRIED: f32 = 0.3;
/// Likewise for one place in one frame, which at the second starts afresh.
const LOCAL_LIGHT_CHANGES: [f32; 2] = [0.15, 0.5];
/// Below this brightness the grid does not hurry after a light that falls. A fade to black then
/// fades, and is not dragged up into noise and rounding errors.
const NEARLY_BLACK: [f32; 2] = [0.035, 0.075];
/// A picture darker than this has no light at all, as between a fade out and a fade in. A covered lens has more.
const BLACK: f32 = 0.003;
/// While it eases, the grid keeps at most this much of itself over 1/30 s, for this many seconds.
const EASED: f32 = 0.9;
const EASE_SECONDS: f32 = 1.8;
/// A fade that has become this many times brighter than it began may overexpose the held grid.
const MAX_HELD_BRIGHTENING: f32 = 1.15;

pub enum Response {
    /// The grid keeps this share of itself.
    Follow(f32),
    Hold,
    /// It follows, but only an answer that lifts less than it does.
    FollowDown(f32),
}

#[derive(Default)]
pub struct Adaptation {
    unfollowed_light: f32,
    easing_seconds: f32,
    /// The picture's brightness as the fade began.
    held_brightness: Option<f32>,
    /// The ids of the faces in view.
    ids: Vec<u32>,
}

/// From 0 to 1, how much a change of light calls for haste.
fn urgency(change: f32, [min, max]: [f32; 2], motion: &Motion) -> f32 {
    let worth_following =
        if change < 0.0 { smoothstep(NEARLY_BLACK[0], NEARLY_BLACK[1], motion.brightness) } else { 1.0 };
    worth_following * smoothstep(min, max, change.abs())
}

/// The share of its past that a place loses because its own light has changed.
pub fn relit_share(motion: &Motion, point: glam::Vec2) -> f32 {
    urgency(motion.light_change_at(point), LOCAL_LIGHT_CHANGES, motion)
}

fn ids(faces: &[Face]) -> Vec<u32> {
    faces.iter().filter(|face| face.presence > 0.5).map(|face| face.id).collect()
}

impl Adaptation {
    pub fn new(faces: &[Face]) -> Self {
        Self { ids: ids(faces), ..Self::default() }
    }

    /// `fading` is `None` for a grid that is not held through fades.
    pub fn advance(
        &mut self,
        motion: &Motion,
        fading: Option<bool>,
        faces: &[Face],
        smoothing: f32,
    ) -> Response {
        let eased = retention(smoothing.min(EASED), motion.elapsed);
        let between_fades = self.held_brightness.is_some() && motion.brightness < BLACK;
        if smoothing > 0.0 && (fading == Some(true) || between_fades) {
            (self.unfollowed_light, self.easing_seconds) = (0.0, EASE_SECONDS);
            let began = *self.held_brightness.get_or_insert(motion.brightness);
            let brightening = motion.brightness > MAX_HELD_BRIGHTENING * began;
            let keep = retention(smoothing.min(HURRIED.sqrt()), motion.elapsed);
            return if brightening { Response::FollowDown(keep) } else { Response::Hold };
        }
        self.held_brightness = None;
        if std::mem::replace(&mut self.ids, ids(faces)) != self.ids {
            self.easing_seconds = EASE_SECONDS;
        }
        self.easing_seconds -= motion.elapsed.as_secs_f32();
        self.unfollowed_light += motion.light_change;
        let hurry = urgency(self.unfollowed_light, LIGHT_CHANGES, motion);
        let keep = retention(smoothing * (1.0 + hurry * (HURRIED - 1.0)), motion.elapsed);
        // The grid is no linear function of the light, so the hurry outlasts what it is for.
        self.unfollowed_light *= keep.powf(0.4);
        Response::Follow(if self.easing_seconds > 0.0 { keep.min(eased) } else { keep })
    }
}
