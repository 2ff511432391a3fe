//! What is upstream of an element.

use gst::prelude::*;

/// The elements before `sink`, nearest first, each with the pad that feeds it. It ends where streams are mixed.
pub fn elements_before(sink: &gst::Pad) -> impl Iterator<Item = (gst::Element, Option<gst::Pad>)> {
    /// A pipeline with a loop in it has no first element.
    const MAX_PADS: usize = 256;
    let input = |output: &gst::Pad| match output.downcast_ref::<gst::ProxyPad>() {
        Some(edge_of_bin) => edge_of_bin.internal().map(Cast::upcast),
        None => match output.parent_element()? {
            selector
                if selector.has_property_with_type("active-pad", gst::Pad::static_type())
                    && selector.sink_pads().len() > 1 =>
            {
                selector.property("active-pad")
            }
            element => <[_; 1]>::try_from(element.sink_pads()).ok().map(|[input]| input),
        },
    };
    std::iter::successors(sink.peer(), move |output| input(output)?.peer())
        .take(MAX_PADS)
        .filter(|output| !output.is::<gst::ProxyPad>())
        .filter_map(move |output| Some((output.parent_element()?, input(&output))))
}
