//! The latency that an element reports for its own work.

use std::time::Duration;

/// A video sink allows 15 ms for the work of the whole pipeline. Slower work than this counts as latency.
const ALLOWANCE: Duration = Duration::from_millis(10);
/// The latency falls once half of it would have done for this many frames in a row. A change disturbs
/// the sink, so it must be rare.
const RECOVERY_FRAMES: u32 = 120;

#[derive(Default)]
pub struct Latency {
    /// The times of the last frames. Their least ignores a cut or a hiccup.
    times: [Duration; 4],
    reported: Duration,
    /// The frames in a row that half the latency would have done for, and the most that any needed.
    recovery: (u32, Duration),
}

impl Latency {
    /// Takes in the time of a frame that reused no analysis, and says whether the latency has changed.
    pub fn observe(&mut self, time: Duration) -> bool {
        self.times.rotate_left(1);
        self.times[0] = time;
        let sustained = self.times.into_iter().min().unwrap_or_default();
        let needed = if sustained > ALLOWANCE { sustained * 3 / 2 } else { Duration::ZERO };
        let (before, (frames, peak)) = (self.reported, std::mem::take(&mut self.recovery));
        if sustained > before.max(ALLOWANCE) {
            self.reported = needed;
        } else if needed <= before / 2 {
            if frames + 1 < RECOVERY_FRAMES {
                self.recovery = (frames + 1, peak.max(needed));
            } else {
                self.reported = peak.max(needed);
            }
        }
        self.reported != before
    }

    pub fn get(&self) -> gst::ClockTime {
        gst::ClockTime::from_nseconds(self.reported.as_nanos() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_work_that_stays_slow_is_latency_and_that_then_holds_still() {
        let mut latency = Latency::default();
        let mut grown = |milliseconds: &[u64]| {
            milliseconds.iter().filter(|&&time| latency.observe(Duration::from_millis(time))).count()
        };
        assert_eq!(grown(&[300, 5, 5, 60, 60, 5, 9, 9, 9, 9]), 0);
        assert_eq!(grown(&[40, 44, 41, 50, 55, 48, 58, 40, 52]), 1);
        assert_eq!(latency.get(), 60 * gst::ClockTime::MSECOND);
    }

    #[test]
    fn latency_falls_after_a_long_quick_spell_and_not_after_short_ones() {
        let mut latency = Latency::default();
        // The number of changes, and the latency after them.
        let mut play = |frames: u32, milliseconds: u64| {
            let changes =
                (0..frames).filter(|_| latency.observe(Duration::from_millis(milliseconds))).count();
            (changes, latency.get().mseconds())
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
