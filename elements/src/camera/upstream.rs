//! Asks what is upstream of an element for its modes.

use std::cmp::Reverse;

use gst::prelude::*;

use super::{mode, pipewire};
use crate::topology::elements_before;

/// The sizes and rates to ask for, best first. There are none if the source has no choice of modes, or
/// if one of these elements that is nearer to it does the steering.
pub fn ranking(sink: &gst::Pad, accepted: &gst::Caps) -> Vec<gst::Caps> {
    let mut decoder_sink = None;
    for (element, input) in elements_before(sink) {
        let Some(factory) = element.factory() else { continue };
        if factory.plugin_name().is_some_and(|name| name == "gridfx") {
            return Vec::new();
        } else if factory.name() == "pipewiresrc" {
            return pipewire::ranking();
        } else if factory.klass().contains("Decoder") {
            decoder_sink = input;
        }
    }
    // A decoder passes sizes and rates upstream, and so an MJPEG camera can be steered through it.
    let offered = match decoder_sink {
        Some(pad) => {
            let compressed = pad.peer_query_caps(Some(&pad.pad_template_caps()));
            compressed.iter().map(mode::size_and_rate).collect()
        }
        None => sink.peer_query_caps(None),
    };
    let mut modes = mode::modes(&offered, accepted);
    if modes.len() < 2 {
        return Vec::new();
    }
    modes.sort_by_key(|mode| Reverse(mode.merit()));
    modes.into_iter().map(mode::Mode::to_caps).collect()
}
