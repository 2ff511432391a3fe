//! GStreamer's GL context, as the library needs it.

use std::ffi::c_void;

use gst_gl::GLContext;
use gst_gl::prelude::*;

pub struct Context(pub GLContext);

// SAFETY: `thread_add` runs its function with the context current, and the addresses are the context's own.
unsafe impl gridfx::gl::GlContext for Context {
    fn run(&self, work: &mut (dyn FnMut() + Send)) {
        self.0.thread_add(|_| work());
    }

    fn address(&self, function: &str) -> *const c_void {
        std::ptr::with_exposed_provenance(self.0.proc_address(function))
    }
}
