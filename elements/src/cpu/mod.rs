//! The class of the elements that work in system memory.

mod caps;
mod conceal;
mod frames;
mod imp;
mod stream;
mod viewport;

pub use self::imp::Filter;
