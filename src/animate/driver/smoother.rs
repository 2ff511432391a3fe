//! Takes the jitter and the jumps out of a stream of gestures.

use std::time::Duration;

use glam::Vec3;

use crate::animate::rig::gesture::{CHANNELS, Gesture};
use crate::temporal::retention;

/// The time constant with which a jump is eased over.
const EASING_SECONDS: f32 = 0.2;
/// That of the speed estimate.
const SPEED_SECONDS: f32 = 0.04;
/// The speed, in jitters a second, at which the filter's cut-off has doubled.
const BRISK: f32 = 20.0;

/// A One-Euro filter (Casiez et al. 2012), which smooths less the faster a channel moves.
#[derive(Default)]
pub struct Smoother {
    filtered: Gesture,
    speed: Gesture,
    /// What is left of the last jump.
    lag: Gesture,
}

impl Smoother {
    pub fn showing(gesture: Gesture) -> Self {
        Self { filtered: gesture, ..Self::default() }
    }

    /// Goes on from `target`, which does not follow from the last gesture, without showing the jump.
    pub fn jump_to(&mut self, target: &Gesture) {
        for channel in 0..CHANNELS {
            self.lag.0[channel] += self.filtered.0[channel] - target.0[channel];
        }
        (self.filtered, self.speed) = (target.clone(), Gesture::default());
    }

    pub fn advance(&mut self, target: &Gesture, smoothing: f32, elapsed: Duration) -> Gesture {
        let (seconds, kept_when_still) = (elapsed.as_secs_f32(), retention(smoothing, elapsed));
        let [speed_kept, lag_kept] = [SPEED_SECONDS, EASING_SECONDS].map(|time| (-seconds / time).exp());
        let mut shown = Gesture::default();
        for channel in 0..CHANNELS {
            let (filtered, speed, lag) =
                (&mut self.filtered.0[channel], &mut self.speed.0[channel], &mut self.lag.0[channel]);
            let (target, jitter) = (target.0[channel], Gesture::jitter(channel));
            *speed = ((target - *filtered) / seconds.max(1e-4)).lerp(*speed, speed_kept);
            *filtered =
                target + (*filtered - target) * kept_when_still.powf(1.0 + speed.length() / (BRISK * jitter));
            *lag = if lag.length() < 0.01 * jitter { Vec3::ZERO } else { *lag * lag_kept };
            shown.0[channel] = *filtered + *lag;
        }
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hash;

    const FRAME: Duration = Duration::from_millis(33);

    fn offset(x: f32) -> Gesture {
        let mut gesture = Gesture::default();
        gesture.0[0].x = x;
        gesture
    }

    #[test]
    fn jitter_is_damped_but_a_real_movement_is_not_delayed() {
        let mut smoother = Smoother::default();
        let (mut given, mut shown) = (0.0, 0.0);
        for frame in 0..200 {
            let noise = Gesture::jitter(0) * (hash(1, frame, 0) - 0.5);
            given += noise.abs();
            shown += smoother.advance(&offset(noise), 0.5, FRAME).0[0].x.abs();
        }
        assert!(shown < 0.7 * given, "{shown} of {given}");
        assert!(smoother.advance(&offset(0.03), 0.5, FRAME).0[0].x > 0.029);
    }

    #[test]
    fn a_jump_is_eased_alike_at_any_frame_rate_and_ends_exactly() {
        let [slow, fast] = [15, 60].map(|rate| {
            let (mut smoother, frame) = (Smoother::showing(offset(0.1)), Duration::from_secs(1) / rate);
            smoother.jump_to(&Gesture::default());
            let shown: Vec<_> =
                (0..3 * rate).map(|_| smoother.advance(&Gesture::default(), 0.5, frame).0[0].x).collect();
            assert!(shown[0] > 0.06 && shown.last() == Some(&0.0));
            shown[rate as usize / 3 - 1]
        });
        assert!((slow - fast).abs() < 1e-4, "{slow} and {fast}");
    }
}
