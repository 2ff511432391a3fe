//! Steers a camera that does not tell its modes.
//!
//! `pipewiresrc` offers any caps, and PipeWire takes the first structure of the answer that the camera can
//! meet. Only rates are asked for: PipeWire 0.3.65 grants a size that is asked for even if it lacks the
//! rate, and so would open 4K at its slowest. Its device provider does list the modes, but many releases
//! of that use freed memory, and a sandbox hides it.

use gst::Fraction;
use gst_video::VideoCapsBuilder;

use super::mode::FLUID_RATE;

/// Ranges of rates, best first.
pub fn ranking() -> Vec<gst::Caps> {
    let at_least = |rate: Fraction| VideoCapsBuilder::new().any_features().framerate_range(rate..).build();
    [FLUID_RATE, Fraction::from_integer(15)].map(at_least).into()
}
