//! Brightens what a face network sees. The networks miss faces in shadow, and faces against a window.

use ndarray::{ArrayViewMut3, s};

/// Which part of a picture sets its exposure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metering {
    /// Its darkest quarter, where an unseen face may be.
    Shadows,
    /// A square in its middle, with this share of its side.
    Spot(f32),
}

const MAX_GAIN: f32 = 24.0;
/// The least levels for a picture's whites, its shadows and a metered spot.
const WHITES: f32 = 0.8;
const SHADOWS: f32 = 0.22;
const SPOT: f32 = 0.33;

impl Metering {
    /// Lifts a `[channel, row, column]` picture that is too dark.
    pub fn brighten(self, picture: ArrayViewMut3<f32>) {
        match self {
            _ if picture.is_empty() => {}
            Self::Shadows => lift_shadows(picture),
            Self::Spot(share) => lift_spot(picture, share),
        }
    }
}

/// Goes no further than a square root, so that a lit face in a dark room keeps its contrast.
fn lift_shadows(mut picture: ArrayViewMut3<f32>) {
    let mut greens: Vec<_> = picture.slice(s![1, ..;4, ..;4]).iter().copied().collect();
    let count = greens.len();
    let [shadows, whites] =
        [25, 98].map(|percent| *greens.select_nth_unstable_by(count * percent / 100, f32::total_cmp).1);
    let gain = (WHITES / whites).clamp(1.0, MAX_GAIN);
    let shadows = shadows * gain;
    let share = ((SHADOWS - shadows) / (shadows.sqrt() - shadows).max(1e-3)).clamp(0.0, 1.0);
    if gain > 1.0 || share > 0.0 {
        picture.mapv_inplace(|value| {
            let value = (value * gain).min(1.0);
            value + share * (value.sqrt() - value)
        });
    }
}

/// Its curve keeps white.
fn lift_spot(mut picture: ArrayViewMut3<f32>, share: f32) {
    let (_, rows, columns) = picture.dim();
    let middle = |side: usize| {
        let margin = (side as f32 * (1.0 - share) / 2.0) as usize;
        margin..side - margin
    };
    let level = picture.slice(s![.., middle(rows), middle(columns)]).mean().unwrap_or(1.0);
    if level < SPOT {
        let gain = (SPOT * (1.0 - level) / (level * (1.0 - SPOT))).min(MAX_GAIN);
        picture.mapv_inplace(|value| value * gain / (1.0 + (gain - 1.0) * value));
    }
}
