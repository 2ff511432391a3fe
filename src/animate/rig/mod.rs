//! The portrait as a puppet: what is worked out from it once, and how a performance moves it.

pub mod aperture;
pub mod driver_mouth;
mod eye;
pub mod fomm;
pub mod gesture;
pub mod head_movement;
pub mod layers;
pub mod lip_shape;
mod mouth;
pub mod portrait;
pub mod puppet;
pub mod shade;
mod spline;
mod teeth;
