//! Something that may be a face, and the looks that decide it.
//!
//! One close-up cannot tell a profile from a hand: either may score 0.5 to 0.8. A real head scores as well
//! with its shoulders in view, and in a mirror. Clutter seldom does.

use super::detector::{Detection, Framing};
use super::exposure::Metering;
use crate::Rect;

/// Each look's side in face sizes, and whether it is mirrored.
const LOOKS: [(f32, bool); 3] = [(4.0, false), (7.0, false), (4.0, true)];
/// The mean scores that admit a face before its last look.
const EARLY_ADMISSION: [f32; 2] = [0.84, 0.74];
/// A lower score is no sign of a face: an empty outline of a head gets as much.
pub const HOPELESS: f32 = 0.33;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub bounds: Rect,
    looks: usize,
    total_score: f32,
}

pub enum Verdict {
    Face,
    /// It needs another look.
    Open,
    /// The detector has had all its looks, and the landmark model must decide.
    Doubtful,
    Clutter,
}

/// The close-up in which the detector places a face best.
pub fn close_up(face: Rect) -> Framing {
    Candidate::new(face).framing()
}

impl Candidate {
    pub fn new(bounds: Rect) -> Self {
        Self { bounds, looks: 0, total_score: 0.0 }
    }

    /// The next look.
    pub fn framing(&self) -> Framing {
        let (side, mirrored) = LOOKS[self.looks];
        let square = Rect::around(self.bounds.centre(), self.bounds.size() * side);
        Framing { square, metering: Metering::Spot(0.6 / side), mirrored }
    }

    pub fn score(&self) -> f32 {
        self.total_score / self.looks as f32
    }

    /// Takes in what that look found in its place. After the last, `admission` is the mean score that admits it.
    pub fn judge(&mut self, found: Option<Detection>, admission: f32) -> Verdict {
        if let Some(Detection { bounds, score }) = found {
            self.total_score += score;
            if self.looks == 0 {
                self.bounds = bounds;
            }
        }
        let needed = EARLY_ADMISSION.get(self.looks).copied().unwrap_or(admission);
        self.looks += 1;
        match self.score() {
            score if score >= needed => Verdict::Face,
            ..HOPELESS => Verdict::Clutter,
            _ if self.looks < LOOKS.len() => Verdict::Open,
            _ => Verdict::Doubtful,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(scores: [f32; 3]) -> Option<Verdict> {
        let mut candidate = Candidate::new(Rect::FRAME);
        let verdicts = scores.map(|score| Detection { bounds: Rect::FRAME, score }).into_iter();
        verdicts
            .map(|found| candidate.judge(Some(found), 0.54))
            .find(|verdict| !matches!(verdict, Verdict::Open))
    }

    /// The scores are the detector's on real video.
    #[test]
    fn a_hand_that_scores_above_a_profile_in_close_up_is_not_admitted() {
        assert!(matches!(verdict([0.78, 0.10, 0.44]), Some(Verdict::Doubtful)));
        assert!(matches!(verdict([0.60, 0.69, 0.59]), Some(Verdict::Face)));
    }
}
