//! Asks what is upstream of an element for its modes.

use gst::prelude::*;

use super::mode::{self, Mode};

/// The modes to choose among. There are none if the source has no choice, or if another element steers it.
pub fn modes(sink: &gst::Pad, accepted: &gst::Caps) -> Vec<Mode> {
    let (mut decoder_sink, mut source) = (None, None);
    for (element, input) in chain(sink) {
        let Some(factory) = element.factory() else { continue };
        if factory.plugin_name().is_some_and(|name| name == "gridfx") {
            return Vec::new();
        } else if factory.klass().contains("Decoder") {
            decoder_sink = input;
        } else if factory.name() == "pipewiresrc" {
            source = Some(element);
        }
    }
    let offered = match &source {
        Some(pipewiresrc) => pipewire_cameras(pipewiresrc),
        None => decoder_sink.as_ref().unwrap_or(sink).peer_query_caps(None),
    };
    // A decoder passes sizes and rates upstream, and so an MJPEG camera can be steered through it.
    let offered = match decoder_sink {
        Some(pad) => offered.intersect(&pad.pad_template_caps()).iter().map(mode::size_and_rate).collect(),
        None if source.is_some() => raw_only(&offered),
        None => offered,
    };
    let modes = mode::modes(&offered, accepted);
    // PipeWire would take a lone size at the first of its rates, and other sources at the fastest.
    if modes.len() > 1 || source.is_some() { modes } else { Vec::new() }
}

/// The elements before `sink`, nearest first, each with the pad that feeds it. It ends where streams join.
fn chain(sink: &gst::Pad) -> impl Iterator<Item = (gst::Element, Option<gst::Pad>)> {
    /// A pipeline with a loop in it has no first element.
    const MAX_PADS: usize = 256;
    let input = |output: &gst::Pad| match output.downcast_ref::<gst::ProxyPad>() {
        Some(edge_of_bin) => edge_of_bin.internal().map(Cast::upcast),
        None => <[_; 1]>::try_from(output.parent_element()?.sink_pads()).ok().map(|[input]| input),
    };
    std::iter::successors(sink.peer(), move |output| input(output)?.peer())
        .take(MAX_PADS)
        .filter(|output| !output.is::<gst::ProxyPad>())
        .filter_map(move |output| Some((output.parent_element()?, input(&output))))
}

/// The modes of all of PipeWire's cameras, since `pipewiresrc` does not tell its own. It takes the first
/// in the answer that its camera has, so those of the other cameras do no harm.
fn pipewire_cameras(pipewiresrc: &gst::Element) -> gst::Caps {
    // It negotiates only once it has started. Queries before that merely check links.
    let started = pipewiresrc.current_state().max(pipewiresrc.pending_state()) > gst::State::Ready;
    let provider = started.then(|| gst::DeviceProviderFactory::by_name("pipewiredeviceprovider")).flatten();
    let devices = provider.into_iter().flat_map(|provider| provider.devices());
    devices.filter(|device| device.has_classes("Video/Source")).filter_map(|device| device.caps()).collect()
}

/// The sizes and rates of the raw video in `caps`, in any memory, since an uploader may be in between.
fn raw_only(caps: &gst::Caps) -> gst::Caps {
    caps.iter().filter(|structure| structure.has_name("video/x-raw")).map(mode::size_and_rate).collect()
}
