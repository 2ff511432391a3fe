//! The class of the elements that work on GL memory.

mod api;
mod context;
mod convert;
mod imp;
mod stream;

pub use self::imp::Filter;
