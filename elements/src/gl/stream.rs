//! Takes each buffer of a negotiated GL stream through the effect.

use gridfx::frame::{FrameInfo, PixelFormat, Window};
use gridfx::gl::{GlEffect, Gpu, Texture};
use gridfx::{Error, Outcome};
use gst_gl::prelude::*;
use gst_gl::{GLContext, GLMemory, GLSyncMeta, GLVideoFrameRef};
use gst_video::{VideoFormat, VideoInfo};

use super::context::Context;
use super::convert::Converter;
use crate::base::{Failure, Runner, info};
use crate::kind::Kind;

pub struct Stream {
    context: GLContext,
    gpu: Gpu,
    input: VideoInfo,
    output: VideoInfo,
    /// To RGBA, unless the input is that.
    converter: Option<Converter>,
}

impl Stream {
    /// It takes over what `old` has on the GPU if that is in the same context, and says whether it did.
    pub fn new(
        context: GLContext,
        caps: &[gst::Caps; 2],
        old: Option<Self>,
    ) -> Result<(Self, bool), Failure> {
        let kept = old.filter(|old| old.context == context).map(|old| old.gpu);
        let goes_on = kept.is_some();
        let gpu =
            kept.map_or_else(|| Gpu::new(Context(context.clone())), Ok).map_err(|error| match error {
                Error::Gl(cause) => Error::Gl(format!("{cause}. {}", remedy(&context))),
                other => other,
            })?;
        let (input, output) = (VideoInfo::from_caps(&caps[0])?, VideoInfo::from_caps(&caps[1])?);
        let converter = (input.format() != VideoFormat::Rgba).then(|| Converter::new(&context, caps));
        Ok((Self { context, gpu, input, output, converter }, goes_on))
    }

    /// Whether an input buffer can come out as the output.
    pub fn can_forward(&self) -> bool {
        self.converter.is_none()
    }

    /// `allocate` gives an output buffer with the input's timing and metas.
    pub fn process(
        &mut self,
        input: gst::Buffer,
        runner: &mut Runner<impl Kind<Effect: GlEffect>>,
        allocate: impl Fn(&gst::BufferRef) -> Result<gst::Buffer, Failure>,
    ) -> Result<gst::Buffer, Failure> {
        if self.can_forward() && runner.is_idle() {
            return Ok(input);
        }
        let output = self.filter(&input, runner, allocate);
        // Upstream may refill the input once it is dropped, so the GPU must have read it by then. A parent
        // meta on the output would do, but an encoder would then hold more of a camera's buffers than it has.
        let finished = self.gpu.finish();
        drop(input);
        let (mut output, window) = output?;
        finished?;
        runner.annotate(&mut output, window);
        Ok(output)
    }

    /// Gives the output, and the part of it that was filtered.
    fn filter(
        &mut self,
        input: &gst::Buffer,
        runner: &mut Runner<impl Kind<Effect: GlEffect>>,
        allocate: impl Fn(&gst::BufferRef) -> Result<gst::Buffer, Failure>,
    ) -> Result<(gst::Buffer, Window), Failure> {
        let info = describe(&self.input, &self.output, info::is_interlaced(input, &self.input));
        let window = Window { corner: [0, 0], size: [info.width, info.height] };
        let size = texture_size(input, window.size)?;

        let mut rgba = match &mut self.converter {
            Some(converter) => converter.convert(input, size)?,
            None => input.clone(),
        };
        if let Some(sync) = rgba.meta::<GLSyncMeta>() {
            sync.wait(&self.context);
        }
        if size != window.size {
            let crop = |gpu: &mut Gpu, source: &_, target: &_| {
                Ok(gpu.crop(source, target).map(|()| Outcome::Changed)?)
            };
            rgba = self.draw(rgba, &allocate, info, crop)?;
        }
        let outcome = {
            let mapped = GLVideoFrameRef::from_buffer_ref_readable(&rgba, &self.output)?;
            let source = Texture { name: mapped.texture_id(0)?, info };
            runner.analyse(&rgba, window, |effect, settings, context| {
                effect.analyse_texture(&mut self.gpu, &source, settings, context)
            })?
        };
        if outcome == Outcome::Changed {
            rgba = self.draw(rgba, &allocate, info, |gpu, source, target| {
                runner.apply(|effect, workers| effect.apply_texture(gpu, source, target, workers))
            })?;
        }
        Ok((rgba, window))
    }

    /// A new buffer, whose texture `work` has filled from that of `input`; or else `input`, if it has left that unchanged.
    fn draw(
        &mut self,
        input: gst::Buffer,
        allocate: impl Fn(&gst::BufferRef) -> Result<gst::Buffer, Failure>,
        info: FrameInfo,
        work: impl FnOnce(&mut Gpu, &Texture, &Texture) -> Result<Outcome, Failure>,
    ) -> Result<gst::Buffer, Failure> {
        let mut output = allocate(&input)?;
        let source = GLVideoFrameRef::from_buffer_ref_readable(&input, &self.output)?;
        let target = GLVideoFrameRef::from_buffer_ref_writable(output.make_mut(), &self.output)?;
        let [from, to] = [source.texture_id(0)?, target.texture_id(0)?].map(|name| Texture { name, info });
        let outcome = work(&mut self.gpu, &from, &to)?;
        drop((source, target));
        if let Some(sync) = output.meta::<GLSyncMeta>() {
            sync.set_sync_point(&self.context);
        }
        Ok(if outcome == Outcome::Changed { output } else { input })
    }
}

/// The frames that the effect gets: RGBA, with the input's transfer function.
pub fn describe(input: &VideoInfo, output: &VideoInfo, interlaced: bool) -> FrameInfo {
    FrameInfo {
        transfer: info::transfer(&input.colorimetry()),
        ..info::describe(output, PixelFormat::Rgba, interlaced)
    }
}

/// The size of a buffer's first texture. One imported from a decoder can be larger than its `picture`.
fn texture_size(buffer: &gst::BufferRef, picture: [usize; 2]) -> Result<[usize; 2], Error> {
    let memory = buffer.iter_memories().next().and_then(|memory| memory.downcast_memory_ref::<GLMemory>());
    let memory = memory.ok_or_else(|| Error::Frame("the buffer holds no texture".into()))?;
    let size @ [width, height] = [memory.texture_width(), memory.texture_height()].map(|side| side as usize);
    if width < picture[0] || height < picture[1] {
        return Err(Error::Frame(format!("the texture is {width}x{height}, which does not match its caps")));
    }
    Ok(size)
}

/// What a user can do about a context that is too old.
fn remedy(context: &GLContext) -> &'static str {
    if context.gl_api().contains(gst_gl::GLAPI::GLES2) {
        "Use the element without `gl` in its name"
    } else {
        "Set GST_GL_API=gles2 and GST_GL_PLATFORM=egl, or use the element without `gl` in its name"
    }
}
