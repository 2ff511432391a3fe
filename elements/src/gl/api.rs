//! Falls back to OpenGL ES where desktop OpenGL is too old for compute shaders, as on a Raspberry Pi.

use std::sync::Mutex;

use gst::glib::WeakRef;
use gst_gl::prelude::*;
use gst_gl::{GL_DISPLAY_CONTEXT_TYPE, GLAPI, GLContext, GLDisplay, GLPlatform};

use super::context::Context;
use crate::CAT;

/// The displays that have been tried, since each try makes a context.
static TRIED: Mutex<Vec<WeakRef<GLDisplay>>> = Mutex::new(Vec::new());

/// Whether `query` is a search for a display.
pub fn seeks_display(query: &gst::QueryRef) -> bool {
    matches!(query.view(), gst::QueryView::Context(query) if query.context_type() == GL_DISPLAY_CONTEXT_TYPE.as_str())
}

/// Gives `element` the application's display, or else a new one that the whole pipeline will share.
pub fn open_display(element: &gst::Element) {
    let kind = GL_DISPLAY_CONTEXT_TYPE.as_str();
    // It fails only for an element with no bus, which has nobody to ask.
    let _ = element.post_message(gst::message::NeedContext::builder(kind).src(element).build());
    if element.context(kind).is_none() {
        gst_gl::functions::gl_element_propagate_display_context(element, &GLDisplay::new());
    }
}

/// Limits `display` to OpenGL ES if its desktop OpenGL is too old, and nobody has chosen yet.
pub fn choose(display: &GLDisplay) {
    let mut tried = TRIED.lock().unwrap();
    tried.retain(|other| other.upgrade().is_some());
    if tried.iter().any(|other| other.upgrade().as_ref() == Some(display)) {
        return;
    }
    tried.push(display.downgrade());
    let apis = display.gl_api();
    let is_open = apis.contains(GLAPI::GLES2)
        && apis.intersects(GLAPI::OPENGL | GLAPI::OPENGL3)
        && std::env::var_os("GST_GL_API").is_none()
        && GLDisplay::get_gl_context_for_current_thread(&display.object_lock()).is_none();
    if is_open && desktop_is_too_old(display) {
        gst::info!(CAT, obj = display, "Desktop OpenGL has no compute shaders here, so OpenGL ES is used");
        display.filter_gl_api(GLAPI::GLES2);
    }
}

/// Makes the context that GStreamer would. Only EGL can make an OpenGL ES one instead.
fn desktop_is_too_old(display: &GLDisplay) -> bool {
    let trial = GLContext::new(display);
    trial.gl_platform() == GLPlatform::EGL
        && trial.create(GLContext::NONE).is_ok()
        && !trial.gl_api().contains(GLAPI::GLES2)
        && gridfx::gl::Gpu::new(Context(trial)).is_err()
}
