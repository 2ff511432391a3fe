//! One face over time: carried by the optical flow, and corrected by the detector.

use glam::{Vec2, vec2};

use super::detector::same_face;
use crate::Rect;
use crate::temporal::Motion;

const FADE_IN_SECONDS: f32 = 0.25;
const FADE_OUT_SECONDS: f32 = 0.5;
/// How long a face may hide, behind a hand or by turning away, before it starts to fade.
const GRACE_SECONDS: f32 = 1.0;
/// The detector's own jitter, in face sizes. A smaller disagreement with it is ignored.
const JITTER: f32 = 0.1;
/// The time constant with which a correction is eased in.
const CORRECTION_SECONDS: f32 = 0.1;
/// How far, in face sizes, the flow may wander before the face is seen to move.
const BACKLASH: f32 = 0.01;

/// A face that is missed has left if it was heading to within this many of its sizes from an edge, and had lately come this far.
const EXIT_MARGIN: f32 = 0.3;
const EXIT_TRAVEL: f32 = 0.15;
/// How long ago still counts as lately.
const TRAVEL_SECONDS: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Face {
    /// From 1 up. It stays the same for as long as the face is followed, and is not given to another.
    pub id: u32,
    /// From the brows to the chin, and square as displayed.
    pub bounds: Rect,
    /// How sure the detector was when it last saw the face, from 0 to 1.
    pub score: f32,
    /// Rises to 1 as a face enters, and falls to 0 after it has left.
    pub(crate) presence: f32,
    /// Whether it has left the picture. It is kept only so that an effect can ease out.
    pub(crate) departed: bool,
}

pub struct Track {
    pub face: Face,
    centre: Vec2,
    /// How far it has lately moved, in face sizes.
    travel: Vec2,
    /// What remains to be eased in: a shift, and the logarithm of a scale.
    correction: (Vec2, f32),
    /// Seconds since the detector last saw the face.
    pub unseen: f32,
    /// Close looks in a row that did not find it.
    pub misses: u32,
    /// How far the flow may have gone astray since the last look, in face sizes.
    pub doubt: f32,
}

impl Track {
    pub fn new(id: u32, bounds: Rect, score: f32) -> Self {
        let face = Face { id, bounds, score, presence: 0.0, departed: false };
        Self {
            face,
            centre: bounds.centre(),
            travel: Vec2::ZERO,
            correction: (Vec2::ZERO, 0.0),
            unseen: 0.0,
            misses: 0,
            doubt: 0.0,
        }
    }

    /// The best guess at where the face is.
    pub fn expected(&self) -> Rect {
        Rect::around(self.centre + self.correction.0, self.face.bounds.size() * self.correction.1.exp())
    }

    /// How far a box is from the face, in face sizes.
    pub fn distance(&self, bounds: &Rect) -> f32 {
        let expected = self.expected();
        ((bounds.centre() - expected.centre()) / expected.size()).length()
    }

    pub fn covers(&self, bounds: &Rect) -> bool {
        !self.face.departed && same_face(&self.expected(), bounds)
    }

    fn lost(&self) -> bool {
        self.face.departed || (self.misses > 0 && self.unseen > GRACE_SECONDS)
    }

    /// Whether it has been moving out of the picture, and by now could have. The flow loses a face that is fast.
    fn is_leaving(&self) -> bool {
        let size = self.face.bounds.size();
        let reach = Rect::around(self.centre + 2.0 * self.travel * size, size * (1.0 + 2.0 * EXIT_MARGIN));
        let before = reach.min.cmplt(Vec2::ZERO) & self.travel.cmplt(Vec2::splat(-EXIT_TRAVEL));
        let beyond = reach.max.cmpgt(Vec2::ONE) & self.travel.cmpgt(Vec2::splat(EXIT_TRAVEL));
        (before | beyond).any()
    }

    /// Notes that a close-up did not find the face.
    pub fn missed(&mut self) {
        (self.misses, self.doubt) = (self.misses + 1, 0.0);
        self.face.departed |= self.is_leaving();
    }

    pub fn gone(&self) -> bool {
        self.lost() && self.face.presence == 0.0
    }

    /// Notes where the detector saw the face. A wide view that disagrees only calls for a close-up.
    pub fn seen_at(&mut self, bounds: Rect, score: f32, sure: bool, close_up: bool) {
        let (expected, shift) = (self.expected(), self.distance(&bounds));
        let growth = (bounds.size().x / expected.size().x).ln().abs();
        (self.unseen, self.misses, self.face.score) = (0.0, 0, score);
        let jitter = if sure { JITTER } else { 3.0 * JITTER };
        if !close_up {
            self.doubt += (shift.max(growth) - jitter).max(0.0);
            return;
        }
        self.doubt = 0.0;
        if shift > jitter {
            self.correction.0 = bounds.centre() - self.centre;
        }
        if growth > 1.5 * jitter {
            self.correction.1 = (bounds.size().x / self.face.bounds.size().x).ln();
        }
    }

    pub fn advance(&mut self, motion: &Motion) {
        let seconds = motion.elapsed.as_secs_f32();
        let size = self.face.bounds.size();
        // The flow is known where things arrive, so it is read again where the first reading leads.
        let (guess, _) = movement(motion, self.centre, size);
        let (shift, confidence) = movement(motion, self.centre + guess, size);
        self.doubt += 0.2 * (1.0 - confidence) + 0.2 * (shift / size).length();

        let eased = 1.0 - (-seconds / CORRECTION_SECONDS).exp();
        let (slide, growth) = self.correction;
        self.centre += shift + slide * eased;
        self.travel = self.travel * (-seconds / TRAVEL_SECONDS).exp() + (shift + slide * eased) / size;
        self.face.departed |= !Rect::FRAME.contains(self.centre) && self.is_leaving();
        let settled = (slide / size).length() + growth.abs() < 1e-3;
        self.correction =
            if settled { (Vec2::ZERO, 0.0) } else { (slide * (1.0 - eased), growth * (1.0 - eased)) };

        let lag = (self.face.bounds.centre() - self.centre) / size;
        if lag.length() > BACKLASH * 1.001 || growth != 0.0 {
            let centre = self.centre + lag.clamp_length_max(BACKLASH) * size;
            self.face.bounds = Rect::around(centre, size * (growth * eased).exp());
        }

        self.unseen += seconds;
        let fade = if self.lost() { -seconds / FADE_OUT_SECONDS } else { seconds / FADE_IN_SECONDS };
        self.face.presence = (self.face.presence + fade).clamp(0.0, 1.0);
    }
}

/// The mean movement of the middle of a face, and how sure that is.
fn movement(motion: &Motion, centre: Vec2, size: Vec2) -> (Vec2, f32) {
    let (mut sum, mut confidence) = (Vec2::ZERO, 0.0);
    for index in 0..9 {
        let point = centre + 0.2 * size * (vec2((index % 3) as f32, (index / 3) as f32) - 1.0);
        let origin = motion.origin(point);
        sum += (point - origin.point) * origin.confidence;
        confidence += origin.confidence;
    }
    (sum / confidence.max(1.0), confidence / 9.0)
}
