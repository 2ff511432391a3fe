//! Steers a camera to its best mode.
//!
//! A source chooses from the answer to its caps query, and prefers the first structure. The answer here
//! lists the camera's own modes, best first, and then all that it had before. So nothing is ruled out.

mod mode;
mod upstream;

use gst::CapsIntersectMode::First;

use self::mode::Mode;

/// Reorders the answer to a caps query on an element's `sink` pad.
pub fn steer(sink: &gst::Pad, query: &mut gst::query::Caps) {
    let Some(accepted) = query.result_owned().filter(|caps| !caps.is_empty()) else { return };
    let mut modes = upstream::modes(sink, &accepted);
    if modes.is_empty() {
        return;
    }
    // The order of the accepted sizes and rates is the user's wish, or a neighbour's, so it counts first.
    let wishes: Vec<_> = accepted.iter().map(mode::size_and_rate).collect();
    modes.sort_by_cached_key(|mode: &Mode| {
        let caps = mode.to_caps();
        (wishes.iter().position(|wish| wish.can_intersect(&caps)), std::cmp::Reverse(mode.merit()))
    });
    let mut ordered = gst::Caps::new_empty();
    for mode in modes {
        ordered.make_mut().append(accepted.intersect_with_mode(&mode.to_caps(), First));
    }
    ordered.make_mut().append(accepted);
    query.set_result(&ordered);
}
