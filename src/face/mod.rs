//! Finding faces, and following them from frame to frame.

mod detector;
mod track;
mod tracker;

pub(crate) use track::Face;
pub(crate) use tracker::FaceTracker;
