//! GStreamer's GL context and colour converter, as this plugin needs them.

use std::ffi::c_void;

use gst::glib::translate::{ToGlibPtr, from_glib_full};
use gst_gl::prelude::*;
use gst_gl::{GLColorConvert, GLContext};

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

/// The result has the input's timing and flags.
pub fn convert(converter: &GLColorConvert, input: &gst::Buffer) -> Option<gst::Buffer> {
    // SAFETY: the call borrows both arguments, and gives a new reference or null.
    let mut output: gst::Buffer = unsafe {
        let output =
            gst_gl::ffi::gst_gl_color_convert_perform(converter.to_glib_none().0, input.as_mut_ptr());
        from_glib_full::<_, Option<_>>(output)?
    };
    input
        .copy_into(output.make_mut(), gst::BufferCopyFlags::FLAGS | gst::BufferCopyFlags::TIMESTAMPS, ..)
        .ok()?;
    Some(output)
}
