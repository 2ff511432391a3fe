//! The parent class of the elements that work in system memory.

mod caps;
mod conceal;
mod crop;
mod frames;
mod imp;
mod stream;

use gst::glib;
use gst_video::subclass::prelude::*;

use crate::base::Base;

glib::wrapper! {
    pub struct Filter(ObjectSubclass<imp::Filter>)
        @extends gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

// SAFETY: the class adds nothing to its parent's, which the default functions initialise.
unsafe impl<T: VideoFilterImpl> IsSubclassable<T> for Filter {}

impl Filter {
    pub fn base(&self) -> &Base {
        &self.imp().base
    }
}
