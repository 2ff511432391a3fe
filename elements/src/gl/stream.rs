//! Takes each buffer of a negotiated GL stream through the effect.

use gridfx::frame::{FrameInfo, PixelFormat, Window};
use gridfx::gl::{Gpu, Texture};
use gridfx::{Error, Outcome};
use gst_gl::prelude::*;
use gst_gl::{GLColorConvert, GLContext, GLSyncMeta, GLVideoFrameRef};
use gst_video::{VideoFormat, VideoInfo};

use super::context::{Context, convert};
use crate::base::{Failure, Input, Turn, info, metas};

pub struct Stream {
    context: GLContext,
    gpu: Gpu,
    input: VideoInfo,
    output: VideoInfo,
    /// To RGBA, unless the input is that.
    converter: Option<GLColorConvert>,
}

impl Stream {
    /// It takes over what `old` has on the GPU if that is in the same context, and says whether it did.
    pub fn new(
        context: GLContext,
        [input, output]: &[gst::Caps; 2],
        old: Option<Self>,
    ) -> Result<(Self, bool), Failure> {
        let kept = old.filter(|old| old.context == context).map(|old| old.gpu);
        let goes_on = kept.is_some();
        let gpu = kept.map_or_else(|| Gpu::new(Context(context.clone())), Ok)?;
        let (input_info, output_info) = (VideoInfo::from_caps(input)?, VideoInfo::from_caps(output)?);
        let converter = (input_info.format() != VideoFormat::Rgba).then(|| GLColorConvert::new(&context));
        converter.iter().try_for_each(|converter| converter.set_caps(input, output))?;
        Ok((Self { context, gpu, input: input_info, output: output_info, converter }, goes_on))
    }

    /// `allocate` gives an output buffer with the input's timing and metas.
    pub fn process(
        &mut self,
        input: gst::Buffer,
        turn: &mut Turn,
        allocate: impl FnOnce(&gst::BufferRef) -> Result<gst::Buffer, Failure>,
    ) -> Result<gst::Buffer, Failure> {
        let rgba = match &self.converter {
            Some(converter) => {
                convert(converter, &input).ok_or(Error::Gl("the conversion to RGBA failed".into()))?
            }
            None => input,
        };
        if turn.is_idle() {
            return Ok(rgba);
        }
        if let Some(sync) = rgba.meta::<GLSyncMeta>() {
            sync.wait(&self.context);
        }
        let described =
            info::describe(&self.output, PixelFormat::Rgba, info::is_interlaced(&rgba, &self.input));
        let info = FrameInfo { transfer: info::transfer(&self.input.colorimetry()), ..described };
        let window = Window { corner: [0, 0], size: [info.width, info.height] };

        let mapped = GLVideoFrameRef::from_buffer_ref_readable(&rgba, &self.output)?;
        let source = Texture { name: mapped.texture_id(0)?, info };
        let mut output = None;
        if turn.analyse(Input::Texture(&mut self.gpu, &source), &metas::regions(&rgba, window))?
            == Outcome::Changed
        {
            let output = output.insert(allocate(&rgba)?);
            let frame = GLVideoFrameRef::from_buffer_ref_writable(output.make_mut(), &self.output)?;
            let (target, workers) = (Texture { name: frame.texture_id(0)?, info }, turn.workers);
            turn.stage().apply_texture(&mut self.gpu, &source, &target, workers)?;
            drop(frame);
            if let Some(sync) = output.meta::<GLSyncMeta>() {
                sync.set_sync_point(&self.context);
            }
        }
        drop(mapped);
        let mut output = output.unwrap_or(rgba);
        turn.mark_regions(&mut output, window);
        Ok(output)
    }
}
