//! What keeps video steady: optical flow, and the smoothing of grids along it.

mod flow;
mod motion;
mod patch;
mod pyramid;
mod smoother;

pub(crate) use flow::estimate_flow;
pub(crate) use motion::{Motion, Origin};
pub(crate) use pyramid::Pyramid;
pub(crate) use smoother::{GridSmoother, Lattice, retention};
