//! Frames in memory: pixel layouts, planes, colour and thumbnails.

mod colour;
mod depth;
mod draw;
mod enlarge;
mod format;
mod luma;
mod orientation;
mod paint;
mod parts;
mod planes;
mod preview;
mod rows;
mod scale;
mod still;
mod thumbnail;
pub mod v210;

pub use colour::{Matrix, Range, Transfer};
pub(crate) use depth::{Depth, from_word, to_word};
pub(crate) use draw::Line;
pub(crate) use enlarge::{Enlargement, WideRows};
pub(crate) use format::Component;
pub use format::{FrameInfo, MAX_SIDE, PixelFormat};
pub(crate) use luma::luma_of;
pub use orientation::Orientation;
pub use parts::Window;
pub use planes::{Frame, FrameBuf, FrameMut, FrameRef, Plane};
pub(crate) use preview::Preview;
pub(crate) use rows::{Band, Row, repeat_ends};
pub(crate) use scale::scale_part;
pub(crate) use still::open_still;
pub(crate) use thumbnail::Thumbnailer;
