//! What keeps video steady: optical flow, cut detection and smoothing of grids along the flow.

mod motion;
mod patch;
mod pyramid;
mod smoother;

pub(crate) use motion::{Motion, MotionEstimator, Origin};
pub(crate) use smoother::{GridSmoother, Lattice, retention};
