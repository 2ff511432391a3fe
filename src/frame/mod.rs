//! Frames in memory: pixel layouts, planes, colour and thumbnails.

mod colour;
mod draw;
mod format;
mod planes;
mod rows;
mod still;
mod thumbnail;

pub use colour::{Matrix, Range};
pub(crate) use draw::draw_line;
pub(crate) use format::Component;
pub use format::{FrameInfo, MAX_SIDE, PixelFormat};
pub use planes::{Frame, FrameBuf, FrameMut, FrameRef, Plane};
pub(crate) use rows::{Band, Row};
pub(crate) use still::open_still;
pub(crate) use thumbnail::{RESIZER, Thumbnailer};
