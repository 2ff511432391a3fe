//! Fades `hdrnetenhance` in and out while it plays, and prints its statistics. The plugin is linked in.
//!
//!     cargo run --release --example live_control -- [SOURCE [SINK]]
//!
//! SOURCE and SINK are pipeline descriptions, by default `v4l2src` and `autovideosink`.

use std::error::Error;

use gst::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    gst::init()?;
    gstgridfx::plugin_register_static()?;
    let argument = |index, default: &str| std::env::args().nth(index).unwrap_or(default.into());
    let (source, sink) = (argument(1, "v4l2src"), argument(2, "autovideosink"));
    let pipeline = gst::parse::launch(&format!("{source} ! hdrnetenhance name=enhance ! {sink}"))?;
    let enhance =
        pipeline.downcast_ref::<gst::Bin>().and_then(|bin| bin.by_name("enhance")).ok_or("no element")?;
    let bus = pipeline.bus().ok_or("no bus")?;

    // If it fails, the reason comes on the bus.
    let _ = pipeline.set_state(gst::State::Playing);
    let mut outcome = Ok(());
    for step in 0.. {
        use gst::MessageType::{Eos, Error, Latency};
        match bus
            .timed_pop_filtered(100 * gst::ClockTime::MSECOND, &[Eos, Error, Latency])
            .as_ref()
            .map(|it| it.view())
        {
            None => {
                let strength = 0.5 - 0.5 * (0.1 * step as f32).cos();
                enhance.set_property("strength", strength);
                let stats: gst::Structure = enhance.property("stats");
                let (frames, time) = (stats.get::<u64>("frames")?, stats.get::<u64>("last-frame-time")?);
                println!("strength {strength:.2}, {frames} frames, the last in {:.1} ms", time as f64 / 1e6);
            }
            Some(gst::MessageView::Latency(_)) => {
                drop(pipeline.downcast_ref().map(gst::Bin::recalculate_latency))
            }
            Some(gst::MessageView::Error(message)) => {
                outcome = Err(message.error().to_string().into());
                break;
            }
            Some(_) => break,
        }
    }
    pipeline.set_state(gst::State::Null)?;
    outcome
}
