//! Quality of service: how often a late stream is analysed, and when its frames are dropped.

use std::time::Duration;

/// Under overload, one frame in this many is analysed, at the least.
const MAX_INTERVAL: u32 = 4;
/// After this many frames with no overload, analysis is twice as frequent again.
const CALM_FRAMES: u32 = 30;
/// A live stream's proportion hovers around 1 when all is well.
const OVERLOADED_PROPORTION: f64 = 1.25;
/// No saving on analysis would make up for this in good time.
const HOPELESSLY_LATE: Duration = Duration::from_millis(100);
#[derive(Default)]
pub struct Qos {
    /// Frames that reuse each analysis.
    repeats: u32,
    since_analysis: u32,
    since_change: u32,
    since_overload: u32,
}

impl Qos {
    /// Takes in a QoS report, and says whether analysing less often is its whole answer.
    pub fn absorbs(&mut self, proportion: f64, lateness: gst::ClockTimeDiff) -> bool {
        if lateness <= 0 && proportion < OVERLOADED_PROPORTION {
            return false;
        }
        self.since_overload = 0;
        let (interval, tried) = (self.repeats + 1, self.since_change > self.repeats);
        if interval < MAX_INTERVAL && (tried || interval == 1) {
            (self.repeats, self.since_change) = (2 * interval - 1, 0);
        }
        (interval < MAX_INTERVAL || !tried) && lateness < HOPELESSLY_LATE.as_nanos() as i64
    }

    pub fn relax(&mut self) {
        self.repeats = 0;
    }

    /// Whether the next frame should reuse the last analysis.
    pub fn should_save_time(&mut self) -> bool {
        self.since_change = self.since_change.saturating_add(1);
        self.since_overload += 1;
        if self.since_overload > CALM_FRAMES {
            (self.repeats, self.since_overload) = (self.repeats / 2, 0);
        }
        self.since_analysis < self.repeats
    }

    /// Notes whether that frame was analysed. A cut is, however late the stream.
    pub fn note(&mut self, analysed: bool) {
        self.since_analysis = if analysed { 0 } else { self.since_analysis + 1 };
    }
}
