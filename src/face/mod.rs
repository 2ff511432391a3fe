//! Finding faces and their landmarks, and following them from frame to frame.

mod candidate;
mod detector;
mod exposure;
mod head;
mod landmarker;
pub(crate) mod landmarks;
mod schedule;
mod segmenter;
mod track;
mod tracker;
mod view;

pub(crate) use head::{Head, Pose};
pub(crate) use landmarker::{FaceMesh, Landmarker};
pub(crate) use segmenter::Segmenter;
pub use track::Face;
pub(crate) use tracker::{FaceModels, FaceTracker};
pub(crate) use view::{Cropper, View};
