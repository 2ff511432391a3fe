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
//!
//! A stream keeps one effect, and says how much time has passed. Frames may be in your own memory, and
//! an [`Engine`] says where networks run. ONNX Runtime is looked for in gridfx's data folder.
//!
//! ```
//! use std::time::Duration;
//!
//! use gridfx::enhance::{HdrNetEnhance, Settings};
//! use gridfx::frame::{Frame, FrameInfo, PixelFormat, Plane};
//! use gridfx::{Context, Effect, Engine, Provider, Workers};
//!
//! let settings = Settings { strength: 0.8, ..Settings::default() };
//! let mut effect = HdrNetEnhance::load(&settings, &Engine::new(Provider::Cpu, 0, Workers::default()))?;
//! let context = Context { elapsed: Some(Duration::from_secs(1) / 30), ..Context::default() };
//! let info = FrameInfo::new(PixelFormat::Rgb, 320, 180);
//! for _ in 0..3 {
//!     let mut pixels = vec![30; 3 * 320 * 180];
//!     let mut frame = Frame::new(info, vec![Plane { data: &mut pixels[..], stride: 3 * 320 }])?;
//!     effect.process(&mut frame, &settings, &context)?;
//! }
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
mod per_process;
pub mod portrait;
mod scene;
mod simd;
mod temporal;
#[cfg(test)]
mod testing;
mod warp;
mod workers;

pub use effect::{Context, Effect, Filter, Outcome, Report, StreamFormat};
pub use error::{Error, Result};
pub use face::Face;
pub use geometry::Rect;
pub use glam::{Vec2, Vec3, vec2, vec3};
pub use inference::{Engine, Placement, Provider};
pub use scene::Scene;
pub use workers::Workers;
