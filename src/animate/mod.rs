//! Replaces each frame with a still portrait that moves as the person on camera does.
//!
//! The `driver` reduces the camera's picture to a performance. The `rig` says how that moves the portrait,
//! and `render` draws it from the portrait alone, which is what keeps the camera's pixels out of the result.
//! `driver` and `render` import `rig`, and not each other.

mod animation;
mod driver;
mod render;
mod rig;
mod settings;

pub use self::settings::{Fit, Method, Mode, Mouth, Neutral, Overlay, Settings};

pub type MotionAnimate = crate::Filter<animation::Animation>;
