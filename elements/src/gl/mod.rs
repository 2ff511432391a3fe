//! The parent class of the elements that work on GL memory.

mod api;
mod context;
mod convert;
mod imp;
mod stream;

use gst::glib;
use gst_gl::subclass::prelude::*;

use crate::base::Base;

glib::wrapper! {
    pub struct Filter(ObjectSubclass<imp::Filter>)
        @extends gst_gl::GLFilter, gst_gl::GLBaseFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

// SAFETY: the class adds nothing to its parent's, which the default functions initialise.
unsafe impl<T: GLFilterImpl> IsSubclassable<T> for Filter {}

impl Filter {
    pub fn base(&self) -> &Base {
        &self.imp().base
    }
}
