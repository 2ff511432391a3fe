//! Converts what cameras and decoders give to RGBA, with GStreamer's converter.

use std::ops::ControlFlow;

use gridfx::Error;
use gst::buffer::BufferMetaForeachAction::{Keep, Remove};
use gst::glib::translate::{ToGlibPtr, from_glib_full};
use gst::meta::MetaTransformCopy;
use gst_gl::prelude::*;
use gst_gl::{GLColorConvert, GLContext, GLSyncMeta};

use crate::base::Failure;
use crate::metas;

/// Whether a meta goes on to a buffer with another texture, which has a sync point of its own.
pub fn survives(meta: &gst::MetaRef<gst::Meta>) -> bool {
    metas::survives(meta) && meta.downcast_ref::<GLSyncMeta>().is_none()
}

pub struct Converter {
    converter: GLColorConvert,
    /// The input's and the output's.
    caps: [gst::Caps; 2],
    /// The size of the textures that it is set up for.
    size: Option<[usize; 2]>,
}

impl Converter {
    pub fn new(context: &GLContext, caps: &[gst::Caps; 2]) -> Self {
        Self { converter: GLColorConvert::new(context), caps: caps.clone(), size: None }
    }

    /// The result has the input's timing, flags and metas. It has the `size` of the input's texture and
    /// not that of the caps, or the converter would squeeze a decoder's spare rows into the picture.
    pub fn convert(&mut self, input: &gst::Buffer, size: [usize; 2]) -> Result<gst::Buffer, Failure> {
        if self.size != Some(size) {
            let [from, to] = self.caps.clone().map(|mut caps| {
                caps.make_mut().set("width", size[0] as i32);
                caps.make_mut().set("height", size[1] as i32);
                caps
            });
            self.converter.set_caps(&from, &to)?;
            self.size = Some(size);
        }
        // SAFETY: the call borrows both arguments, and gives a new reference or null.
        let output: Option<gst::Buffer> = unsafe {
            let converter = self.converter.to_glib_none().0;
            from_glib_full(gst_gl::ffi::gst_gl_color_convert_perform(converter, input.as_mut_ptr()))
        };
        let mut output = output.ok_or(Error::Gl("the conversion to RGBA failed".into()))?;
        copy_metadata(input, output.make_mut())?;
        Ok(output)
    }
}

/// Older converters copy some metas and newer ones none, so theirs are dropped first.
fn copy_metadata(input: &gst::BufferRef, output: &mut gst::BufferRef) -> Result<(), Failure> {
    output.foreach_meta_mut(|meta| {
        let copied = survives(meta.as_ref()) || meta.api() == gst::ParentBufferMeta::meta_api();
        ControlFlow::Continue(if copied { Remove } else { Keep })
    });
    input.copy_into(output, gst::BufferCopyFlags::FLAGS | gst::BufferCopyFlags::TIMESTAMPS, ..)?;
    for meta in input.iter_meta::<gst::Meta>().filter(survives) {
        // It fails for a meta that cannot be copied, which every other filter drops too.
        let _ = meta.transform(output, &MetaTransformCopy::new(..));
    }
    Ok(())
}
