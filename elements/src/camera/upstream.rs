//! Asks what is upstream of an element for its modes.

use std::cmp::Reverse;

use gst::prelude::*;

use super::{mode, pipewire};
use crate::topology::elements_before;

/// The sizes and rates to ask for, best first. There are none if the source has no choice of modes, or
/// if one of these elements that is nearer to it does the steering.
pub fn ranking(sink: &gst::Pad, accepted: &gst::Caps) -> Vec<gst::Caps> {
    let (mut decoder_sink, mut pipewire_source) = (None, None);
    for (element, input) in elements_before(sink) {
        let Some(factory) = element.factory() else { continue };
        if factory.plugin_name().is_some_and(|name| name == "gridfx") {
            return Vec::new();
        } else if factory.name() == "pipewiresrc" {
            pipewire_source = Some(element);
        } else if factory.klass().contains("Decoder") {
            decoder_sink = input;
        }
    }
    let mut offered = match &decoder_sink {
        Some(pad) => pad.peer_query_caps(Some(&pad.pad_template_caps())),
        None => sink.peer_query_caps(None),
    };
    if let Some(source) = &pipewire_source {
        offered =
            pipewire::camera_caps(source).map_or_else(gst::Caps::new_empty, |caps| caps.intersect(&offered));
    }
    // A decoder passes sizes and rates upstream, and so an MJPEG camera can be steered through it.
    if decoder_sink.is_some() {
        offered = offered.iter().map(mode::size_and_rate).collect();
    }
    let mut modes = mode::modes(&offered, accepted);
    modes.sort_by_key(|mode| Reverse(mode.merit()));
    if pipewire_source.is_some() {
        pipewire::ranking(&modes, &offered)
    } else if modes.len() < 2 {
        Vec::new()
    } else {
        modes.into_iter().map(mode::Mode::to_caps).collect()
    }
}
