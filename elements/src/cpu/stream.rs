//! Takes each buffer of a negotiated stream through the effect, with as few copies as it can.

use gridfx::frame::{FrameBuf, FrameMut, FrameRef};
use gridfx::{Effect, Outcome};
use gst::glib;
use gst_video::{VideoConverter, VideoConverterConfig, VideoFormat, VideoFrameRef, VideoInfo};

use super::viewport::Viewport;
use super::{conceal, frames};
use crate::base::{Failure, Runner};
use crate::kind::Kind;

struct Conversion {
    converter: VideoConverter,
    /// The effect's result, still in the input's format.
    result: gst::Buffer,
}

pub struct Stream {
    input: VideoInfo,
    output: VideoInfo,
    conversion: Option<Conversion>,
    /// For frames that cannot be read, or written, where they lie.
    source_copy: Option<FrameBuf>,
    target_copy: Option<FrameBuf>,
}

impl Stream {
    pub fn new(input: &VideoInfo, output: &VideoInfo, threads: u32) -> Result<Self, glib::BoolError> {
        let encoding = |info: &VideoInfo| (info.format(), info.colorimetry(), info.chroma_site());
        let conversion = if encoding(input) == encoding(output) {
            None
        } else {
            let mut config = VideoConverterConfig::new();
            config.set_threads(threads);
            Some(Conversion {
                converter: VideoConverter::new(input, output, Some(config))?,
                result: gst::Buffer::from_mut_slice(vec![0; input.size()]),
            })
        };
        Ok(Self {
            input: input.clone(),
            output: output.clone(),
            conversion,
            source_copy: None,
            target_copy: None,
        })
    }

    /// Whether an input buffer can come out as the output.
    pub fn can_forward(&self) -> bool {
        self.conversion.is_none()
    }

    /// `allocate` gives an output buffer with the input's timing and metas.
    pub fn process<K: Kind>(
        &mut self,
        mut input: gst::Buffer,
        runner: &mut Runner<K>,
        downstream_reads_strides: bool,
        allocate: impl FnOnce(&gst::BufferRef) -> Result<gst::Buffer, Failure>,
    ) -> Result<gst::Buffer, Failure> {
        let (workers, on_device) = (runner.workers(), frames::is_device_memory(&input));
        let whole = frames::describe(&input, &self.input)?;
        let viewport = Viewport::of(&input, &self.input, &whole);
        let forwardable = self.can_forward()
            && !viewport.cuts_out
            && (downstream_reads_strides || frames::has_default_layout(&input, &self.input));
        if forwardable && runner.is_idle() {
            return Ok(input);
        }
        let ours = input.is_writable() && input.is_all_memory_writable() && !on_device;
        let conceals = K::Effect::CONCEALS;
        let in_place = ours
            && viewport.shows_all()
            && self.input.format() != VideoFormat::V210
            && (!conceals || conceal::can_reuse(&input, &self.input));

        let mapped = VideoFrameRef::from_buffer_ref_readable(&input, &self.input)?;
        let picture =
            frames::read(&mapped, whole, on_device, &mut self.source_copy, workers)?.part(viewport.picture);
        let outcome = runner.analyse(&input, viewport.shown_in_buffer(), |effect, settings, context| {
            effect.analyse(&picture.part(viewport.shown), settings, context)
        })?;

        let mut output = if forwardable && (outcome == Outcome::Unchanged || in_place) {
            let info = *picture.info();
            drop(mapped);
            if conceals {
                conceal::clear_around_picture(input.make_mut(), &self.input)?;
            }
            if outcome == Outcome::Changed {
                let apply = |frame: &mut FrameMut| {
                    runner.apply(|effect, workers| effect.apply_in_place(frame, workers)).map(drop)
                };
                frames::write(input.make_mut(), &self.input, &info, &mut self.target_copy, workers, apply)?;
            }
            input
        } else {
            let mut output = allocate(&input)?;
            if conceals {
                conceal::clear_around_picture(output.make_mut(), &self.output)?;
            }
            let target = self.conversion.as_mut().map_or(&mut output, |conversion| &mut conversion.result);
            let fill = |target: &mut FrameMut| fill(target, &picture, viewport, outcome, runner);
            frames::write(
                target.make_mut(),
                &self.input,
                picture.info(),
                &mut self.target_copy,
                workers,
                fill,
            )?;
            if let Some(Conversion { converter, result }) = &mut self.conversion {
                // The converter keeps fields apart only if the buffer says that it has them.
                result.make_mut().unset_flags(gst::BufferFlags::all());
                input.copy_into(result.make_mut(), gst::BufferCopyFlags::FLAGS, ..)?;
                converter.frame_ref(
                    &VideoFrameRef::from_buffer_ref_readable(result, &self.input)?,
                    &mut VideoFrameRef::from_buffer_ref_writable(output.make_mut(), &self.output)?,
                );
            }
            viewport.settle(output.make_mut());
            output
        };
        runner.annotate(&mut output, viewport.shown);
        Ok(output)
    }
}

fn fill<K: Kind>(
    target: &mut FrameMut,
    picture: &FrameRef,
    viewport: Viewport,
    outcome: Outcome,
    runner: &mut Runner<K>,
) -> Result<(), Failure> {
    if outcome == Outcome::Unchanged || !viewport.shows_all() {
        let black = K::Effect::CONCEALS.then(|| FrameBuf::black(*picture.info()));
        target.copy_from(&black.as_ref().map_or_else(|| picture.clone(), FrameBuf::view), runner.workers());
    }
    if outcome == Outcome::Changed {
        let (source, mut target) =
            (picture.part(viewport.shown), target.view_mut().into_part(viewport.shown));
        runner.apply(|effect, workers| effect.apply(&source, &mut target, workers))?;
    }
    Ok(())
}
