//! Real-time video effects on plain frames.
//!
//! Every [`Effect`] analyses a thumbnail, smooths a small grid along the optical flow, and applies
//! that grid at full size.
//!
//! ```
//! use gridfx::frame::{FrameBuf, FrameInfo, PixelFormat};
//! use gridfx::portrait::{Method, Settings, WidePortrait};
//! use gridfx::{Context, Effect};
//!
//! let settings = Settings { method: Method::None, k1: -0.2, ..Settings::default() };
//! let mut effect = WidePortrait::new(&settings)?;
//! let mut frame = FrameBuf::black(FrameInfo::new(PixelFormat::I420, 640, 360));
//! effect.process(&mut frame.view_mut(), &settings, &Context::default())?;
//! # Ok::<(), gridfx::Error>(())
//! ```

pub mod animate;
pub mod edges;
mod effect;
pub mod enhance;
mod error;
mod face;
pub mod frame;
mod geometry;
#[cfg(feature = "gl")]
pub mod gl;
mod inference;
pub mod portrait;
mod simd;
mod temporal;
#[cfg(test)]
mod testing;
mod warp;
mod workers;

pub use effect::{Context, Effect, Outcome};
pub use error::{Error, Result};
pub use geometry::Rect;
pub use glam::{Vec2, Vec3, vec2, vec3};
pub use inference::{Engine, Placement, Provider};
pub use workers::Workers;
