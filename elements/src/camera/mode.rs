//! A camera's modes, read from caps and ranked.

use gst::CapsIntersectMode::First;
use gst::Fraction;

/// The least frame rate that looks fluid. It lets in film's 23.976.
pub const FLUID_RATE: Fraction = Fraction::new_raw(24000, 1001);

/// A frame size, and the fastest rate that it comes at.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    width: i32,
    height: i32,
    pub rate: Fraction,
}

impl Mode {
    /// A structure with a range of sizes, or with no limit to its rate, is not a mode.
    fn of(structure: &gst::StructureRef) -> Option<Self> {
        let rates = structure.value("framerate").ok()?;
        let rate = if let Ok(list) = rates.get::<gst::ListRef>() {
            list.iter().filter_map(|rate| rate.get::<Fraction>().ok()).max()?
        } else if let Ok(range) = rates.get::<gst::FractionRange>() {
            Some(range.max()).filter(|max| max.numer() < i32::MAX)?
        } else {
            rates.get().ok()?
        };
        Some(Self { width: structure.get("width").ok()?, height: structure.get("height").ok()?, rate })
    }

    /// Greater is better: the largest fluid mode, or else the fastest.
    pub fn merit(&self) -> (Fraction, i64, Fraction) {
        (self.rate.min(FLUID_RATE), i64::from(self.width) * i64::from(self.height), self.rate)
    }

    pub fn to_caps(self) -> gst::Caps {
        gst::Caps::builder("video/x-raw")
            .any_features()
            .field("width", self.width)
            .field("height", self.height)
            .field("framerate", self.rate)
            .build()
    }
}

/// Raw video in any memory and format, with the structure's sizes and rates.
pub fn size_and_rate(structure: &gst::StructureRef) -> gst::Caps {
    let fields =
        structure.iter().filter(|(name, _)| ["width", "height", "framerate"].contains(&name.as_str()));
    let kept = gst::Structure::from_iter("video/x-raw", fields.map(|(name, value)| (name, value.clone())));
    gst::Caps::builder_full_with_any_features().structure(kept).build()
}

/// The distinct modes in `offered` that are also `accepted`.
pub fn modes(offered: &gst::Caps, accepted: &gst::Caps) -> Vec<Mode> {
    // After the camera's own rates, `videorate` offers a range of those that it could make up.
    let is_listed = |structure: &gst::StructureRef| structure.get::<gst::FractionRange>("framerate").is_err();
    let has_listed = offered.iter().any(is_listed);
    let mut native = gst::Caps::new_empty();
    for (structure, features) in offered.iter_with_features() {
        if Mode::of(structure).is_some() && (is_listed(structure) || !has_listed) {
            native.make_mut().append_structure_full(structure.to_owned(), Some(features.to_owned()));
        }
    }
    let mut modes = Vec::new();
    for mode in native.intersect_with_mode(accepted, First).iter().filter_map(Mode::of) {
        if !modes.contains(&mode) {
            modes.push(mode);
        }
    }
    modes
}
