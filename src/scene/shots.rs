//! Tells how each picture follows from the last: by motion, a cut, a flash or a jump in time.

use std::sync::Arc;
use std::time::Duration;

use crate::Workers;
use crate::frame::{Preview, Thumbnailer};
use crate::temporal::{Motion, Pyramid, estimate_flow};

/// A picture whose motion leaves more than this share of its texture unexplained does not follow from the last.
const MAX_UNEXPLAINED: f32 = 0.4;
/// Between frames that are further apart than the first of these, people can move too far to be followed.
/// Past the second, it is not tried.
const GAPS: [Duration; 2] = [Duration::from_millis(90), Duration::from_millis(500)];
/// Two pictures across a gap are of one place if their histograms have this much in common.
const SAME_PLACE: f32 = 0.7;
const MAX_FLASH_FRAMES: u32 = 2;
/// A flash is this many times brighter than its scene.
const FLASH_GAIN: f32 = 1.35;
/// Pictures whose light and shade correlate this well show one scene.
const MIN_CORRELATION: f32 = 0.5;
/// The brightness below which the flow may fail from one step of a fade to the next.
const MAX_FADE_END: f32 = 0.06;

#[derive(Clone, Debug)]
pub enum Change {
    /// There is no earlier frame: a photo, a seek or a new format.
    Start,
    /// Another shot.
    Cut,
    /// The same place and people, after more time than the flow can bridge.
    Jump,
    /// A white or black frame, or a flash of light. The next change is from the frame before it.
    Flash,
    Moved {
        motion: Arc<Motion>,
        /// Whether the whole picture is steadily brightening or darkening.
        fading: bool,
    },
}

impl Change {
    pub fn motion(&self) -> Option<&Motion> {
        if let Self::Moved { motion, .. } = self { Some(motion) } else { None }
    }

    /// The change over both steps.
    pub fn after(self, earlier: Option<Self>) -> Self {
        match (self, earlier) {
            (Self::Moved { motion, fading }, Some(Self::Moved { motion: earlier, .. })) => {
                Self::Moved { motion: Arc::new(motion.after(&earlier)), fading }
            }
            (change, _) => change,
        }
    }
}

#[derive(Default)]
pub struct ShotDetector {
    thumbnailer: Thumbnailer,
    current: Pyramid,
    /// The last picture that was no flash.
    reference: Option<Pyramid>,
    /// The flash frames since then, and their time.
    flash: (u32, Duration),
    fade: Fade,
}

impl ShotDetector {
    /// Makes the next picture a first one.
    pub fn forget(&mut self) {
        self.reference = None;
    }

    pub fn advance(&mut self, picture: &Preview, elapsed: Option<Duration>, workers: Workers) -> Change {
        self.current.build(picture, &mut self.thumbnailer, workers);
        let reference = self.reference.take();
        let (flash_frames, flash_time) = std::mem::take(&mut self.flash);
        let comparable = reference.as_ref().filter(|it| it.luma.dim() == self.current.luma.dim());
        let change = match comparable.zip(elapsed) {
            Some((reference, elapsed)) => self.compare(reference, elapsed, flash_time, flash_frames, workers),
            None => Change::Start,
        };
        if let Change::Flash = change {
            (self.reference, self.flash) =
                (reference, (flash_frames + 1, flash_time + elapsed.unwrap_or_default()));
            return change;
        }
        if change.motion().is_none() {
            self.fade = Fade::default();
        }
        self.reference = Some(std::mem::replace(&mut self.current, reference.unwrap_or_default()));
        change
    }

    fn compare(
        &mut self,
        reference: &Pyramid,
        elapsed: Duration,
        flash_time: Duration,
        flash_frames: u32,
        workers: Workers,
    ) -> Change {
        if elapsed <= GAPS[1] {
            let (motion, unexplained) =
                estimate_flow(&self.current, reference, elapsed + flash_time, workers);
            if unexplained <= MAX_UNEXPLAINED {
                return Change::Moved { fading: self.fade.advance(&motion), motion: Arc::new(motion) };
            }
            if is_end_of_fade(&self.current, reference) {
                self.fade.remaining = Fade::STEADY_SECONDS;
                return Change::Moved { fading: true, motion: Arc::new(motion.unknown()) };
            }
        }
        if flash_frames < MAX_FLASH_FRAMES && is_flash(&self.current, reference) {
            Change::Flash
        } else if (elapsed > GAPS[0] || flash_frames > 0) && likeness(&self.current, reference) > SAME_PLACE {
            Change::Jump
        } else {
            Change::Cut
        }
    }
}

fn correlation(a: &Pyramid, b: &Pyramid) -> f32 {
    let products = a.luma.iter().zip(&b.luma).map(|(first, second)| (first - a.mean) * (second - b.mean));
    products.sum::<f32>() / (a.luma.len() as f32 * a.luma.std(0.0) * b.luma.std(0.0))
}

/// Whether two pictures are steps of a fade so near black that one has several times the other's contrast.
fn is_end_of_fade(a: &Pyramid, b: &Pyramid) -> bool {
    let (darker, lighter) = if a.mean < b.mean { (a, b) } else { (b, a) };
    let is_black = darker.mean < 0.003;
    lighter.mean < MAX_FADE_END
        && lighter.mean > 1.15 * darker.mean
        && (is_black || correlation(a, b) > MIN_CORRELATION)
}

fn is_flash(picture: &Pyramid, scene: &Pyramid) -> bool {
    let blank = picture.luma.std(0.0) < 0.02 && !(0.02..0.85).contains(&picture.mean);
    blank || (picture.mean > FLASH_GAIN * scene.mean && correlation(picture, scene) > MIN_CORRELATION)
}

/// The share that two pictures' histograms have in common. It does not change as things move about.
fn likeness(a: &Pyramid, b: &Pyramid) -> f32 {
    const BINS: usize = 16;
    let [a, b] = [a, b].map(|picture| {
        let mut shares = [0.0; BINS + 1];
        for level in &picture.luma {
            // Shared between two bins, so that a plain wall does not jump from one to the next.
            let place = level.sqrt() * (BINS as f32 - 0.001);
            shares[place as usize] += (1.0 - place.fract()) / picture.luma.len() as f32;
            shares[place as usize + 1] += place.fract() / picture.luma.len() as f32;
        }
        shares
    });
    a.iter().zip(b).map(|(a, b)| a.min(b)).sum()
}

/// Follows the trend of the light.
#[derive(Default)]
struct Fade {
    /// The last frame's relative change, a second.
    last_rate: f32,
    /// Its mean over the last moments, in which a flickering light cancels out.
    trend: f32,
    /// How much longer the fade is taken to last, in seconds.
    remaining: f32,
}

impl Fade {
    /// The slowest fade, as a relative change a second.
    const MIN_RATE: f32 = 0.15;
    /// A fade has ended when the light has been steady for this many seconds.
    const STEADY_SECONDS: f32 = 0.2;

    /// Two steps the same way make a fade. One alone is a switch.
    fn advance(&mut self, motion: &Motion) -> bool {
        let seconds = motion.elapsed.as_secs_f32().max(1e-3);
        let rate = motion.light_change / seconds;
        self.trend += (rate - self.trend) * (1.0 - (-seconds / Self::STEADY_SECONDS).exp());
        let goes_on =
            [rate, self.last_rate, 2.0 * self.trend].iter().all(|each| each * rate.signum() > Self::MIN_RATE);
        self.remaining = if goes_on { Self::STEADY_SECONDS } else { self.remaining - seconds };
        self.last_rate = rate;
        self.remaining > 0.0
    }
}
