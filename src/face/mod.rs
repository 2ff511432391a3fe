//! Finding faces and their landmarks, and following them from frame to frame.

mod detector;
mod follower;
mod head;
mod landmarker;
pub(crate) mod landmarks;
mod segmenter;
mod track;
mod tracker;
mod view;

pub(crate) use follower::{Followed, Follower};
pub(crate) use head::{Head, Pose};
pub(crate) use landmarker::{Landmarker, Sighting};
pub(crate) use segmenter::segment_people;
pub(crate) use track::Face;
pub(crate) use tracker::FaceTracker;
pub(crate) use view::{Cropper, View};
