//! Steers a camera to its best mode.
//!
//! A source chooses from the answer to its caps query, and prefers the first structure. The answer here
//! lists the camera's modes, best first, and then all that it had before. So nothing is ruled out.

mod mode;
mod pipewire;
mod upstream;

use gst::CapsIntersectMode::First;

/// Reorders the answer to a caps query on an element's `sink` pad.
pub fn steer(sink: &gst::Pad, query: &mut gst::query::Caps) {
    let Some(accepted) = query.result_owned().filter(|caps| !caps.is_empty()) else { return };
    let ranking = upstream::ranking(sink, &accepted);
    if ranking.is_empty() {
        return;
    }
    // The order of the accepted sizes and rates is the user's wish, or a neighbour's, so it counts first.
    let mut wishes = gst::Caps::new_empty();
    accepted.iter().for_each(|structure| wishes.merge(mode::size_and_rate(structure)));
    let mut ordered = gst::Caps::new_empty();
    for wish in wishes.iter().map(mode::size_and_rate) {
        for choice in &ranking {
            ordered.merge(accepted.intersect_with_mode(&choice.intersect(&wish), First));
        }
    }
    ordered.merge(accepted);
    query.set_result(&ordered);
}
