//! Keeping up with a clock: how often to analyse, when to drop frames, and what latency to own to.

use std::time::Duration;

/// Under overload, one frame in this many is analysed, at the least.
const LONGEST_INTERVAL: u32 = 4;
/// After this many frames with no overload, analysis is twice as frequent again.
const CALM_FRAMES: u32 = 30;
/// A live stream's proportion hovers around 1 when all is well.
const OVERLOADED_PROPORTION: f64 = 1.25;
/// No saving on analysis would make up for this in good time.
const HOPELESSLY_LATE: Duration = Duration::from_millis(100);
/// A video sink allows 15 ms for the work of the whole pipeline. Slower work than this counts as latency.
const ALLOWANCE: Duration = Duration::from_millis(10);
/// The latency falls once half of it would have done for this many frames in a row. A change disturbs
/// the sink, so it must be rare.
const RECOVERY_FRAMES: u32 = 120;

#[derive(Default)]
pub struct Pace {
    /// Frames that reuse each analysis.
    repeats: u32,
    since_analysis: u32,
    since_change: u32,
    since_overload: u32,
    /// Of the last frames that were observed. Their least ignores a cut or a hiccup.
    times: [Duration; 4],
    latency: Duration,
    /// The frames in a row that half the latency would have done for, and the most that any needed.
    recovery: (u32, Duration),
}

impl Pace {
    /// Takes in a QoS report, and says whether analysing less often is its whole answer.
    pub fn absorbs(&mut self, proportion: f64, lateness: gst::ClockTimeDiff) -> bool {
        if lateness <= 0 && proportion < OVERLOADED_PROPORTION {
            return false;
        }
        self.since_overload = 0;
        let (interval, tried) = (self.repeats + 1, self.since_change > self.repeats);
        if interval < LONGEST_INTERVAL && (tried || interval == 1) {
            (self.repeats, self.since_change) = (2 * interval - 1, 0);
        }
        (interval < LONGEST_INTERVAL || !tried) && lateness < HOPELESSLY_LATE.as_nanos() as i64
    }

    pub fn relax(&mut self) {
        self.repeats = 0;
    }

    /// Whether the next frame should reuse the last analysis, if it `can`.
    pub fn repeats(&mut self, can: bool) -> bool {
        self.since_change = self.since_change.saturating_add(1);
        self.since_overload += 1;
        if self.since_overload > CALM_FRAMES {
            (self.repeats, self.since_overload) = (self.repeats / 2, 0);
        }
        let repeats = can && self.since_analysis < self.repeats;
        self.since_analysis = if repeats { self.since_analysis + 1 } else { 0 };
        repeats
    }

    /// Takes in the time of a frame that reused no analysis, and says whether the latency has changed.
    pub fn observe(&mut self, time: Duration) -> bool {
        self.times.rotate_left(1);
        self.times[0] = time;
        let sustained = self.times.into_iter().min().unwrap_or_default();
        let needed = if sustained > ALLOWANCE { sustained * 3 / 2 } else { Duration::ZERO };
        let (before, (frames, peak)) = (self.latency, std::mem::take(&mut self.recovery));
        if sustained > before.max(ALLOWANCE) {
            self.latency = needed;
        } else if needed <= before / 2 {
            if frames + 1 < RECOVERY_FRAMES {
                self.recovery = (frames + 1, peak.max(needed));
            } else {
                self.latency = peak.max(needed);
            }
        }
        self.latency != before
    }

    pub fn latency(&self) -> gst::ClockTime {
        gst::ClockTime::from_nseconds(self.latency.as_nanos() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_stays_slow_is_latency_and_that_then_holds_still() {
        let mut pace = Pace::default();
        let mut grown = |milliseconds: &[u64]| {
            milliseconds.iter().filter(|&&time| pace.observe(Duration::from_millis(time))).count()
        };
        assert_eq!(grown(&[300, 5, 5, 60, 60, 5, 9, 9, 9, 9]), 0);
        assert_eq!(grown(&[40, 44, 41, 50, 55, 48, 58, 40, 52]), 1);
        assert_eq!(pace.latency(), 60 * gst::ClockTime::MSECOND);
    }

    #[test]
    fn latency_falls_after_a_long_quick_spell_and_not_after_short_ones() {
        let mut pace = Pace::default();
        // The number of changes, and the latency after them.
        let mut play = |frames: u32, milliseconds: u64| {
            let changes = (0..frames).filter(|_| pace.observe(Duration::from_millis(milliseconds))).count();
            (changes, pace.latency().mseconds())
        };
        assert_eq!(play(4, 100), (1, 150));
        for _ in 0..3 {
            assert_eq!([play(100, 5), play(4, 100)], [(0, 150); 2]);
        }
        assert_eq!(play(500, 60), (0, 150));
        assert_eq!([play(60, 40), play(60, 20)], [(0, 150), (1, 60)]);
        assert_eq!(play(500, 5), (1, 0));
    }
}
