//! Ranks the modes of a camera that does not tell them.
//!
//! `pipewiresrc` offers any caps, and PipeWire takes the first structure of the answer that the camera can
//! meet. So the answer steps down through ever lower bounds. PipeWire's device provider does list the
//! modes, but many of its releases use freed memory, and a sandbox hides it.

use gst::Fraction;
use gst_video::VideoCapsBuilder;

use super::mode::FLUID_RATE;

/// The sizes that cameras have, largest first.
#[rustfmt::skip]
const SIZES: [(i32, i32); 15] = [
    (3840, 2160), (2560, 1440), (1920, 1080), (1600, 896), (1280, 960), (1280, 720), (1024, 576), (960, 540),
    (800, 600), (848, 480), (640, 480), (640, 360), (424, 240), (320, 240), (1, 1),
];
const FLUID_RATES: [Fraction; 4] =
    [Fraction::new_raw(60000, 1001), Fraction::from_integer(50), Fraction::new_raw(30000, 1001), FLUID_RATE];
const SLOW_RATES: [i32; 5] = [20, 15, 10, 5, 0];

/// Ranges of sizes and rates, best first. The last takes in every mode.
pub fn ranking() -> Vec<gst::Caps> {
    let at_least = |(width, height): (i32, i32), rate: Fraction| {
        VideoCapsBuilder::for_encoding("video/x-raw")
            .any_features()
            .width_range(width..)
            .height_range(height..)
            .framerate_range(rate..)
            .build()
    };
    let fluid = SIZES.into_iter().flat_map(|size| FLUID_RATES.map(|rate| at_least(size, rate)));
    fluid.chain(SLOW_RATES.map(|rate| at_least((1, 1), rate.into()))).collect()
}
