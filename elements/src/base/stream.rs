//! Takes each buffer of a negotiated stream through the effect, with as few copies as it can.

use std::time::Duration;

use gridfx::frame::FrameBuf;
use gridfx::{Context, Outcome, Workers};
use gst::glib;
use gst_video::{VideoConverter, VideoConverterConfig, VideoFrameRef, VideoInfo};

use super::stage::Stage;
use super::{Filter, frames, metas};

pub enum Failure {
    Effect(gridfx::Error),
    Flow(gst::FlowError),
}

impl From<gridfx::Error> for Failure {
    fn from(error: gridfx::Error) -> Self {
        Self::Effect(error)
    }
}

impl From<glib::BoolError> for Failure {
    fn from(error: glib::BoolError) -> Self {
        Self::Effect(gridfx::Error::Frame(format!("the buffer does not match its caps ({error})")))
    }
}

struct Conversion {
    converter: VideoConverter,
    /// The effect's result, still in the input's format.
    result: gst::Buffer,
}

pub struct Stream {
    pub input: VideoInfo,
    output: VideoInfo,
    conversion: Option<Conversion>,
    device_copy: Option<FrameBuf>,
    /// The previous buffer's timestamp, if there has been a buffer since the last reset.
    pub previous: Option<Option<gst::ClockTime>>,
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
                result: gst::Buffer::with_size(input.size())?,
            })
        };
        Ok(Self {
            input: input.clone(),
            output: output.clone(),
            conversion,
            device_copy: None,
            previous: None,
        })
    }

    /// Buffers that say nothing of time, in a stream with no frame rate, are separate photos.
    fn elapsed(&mut self, buffer: &gst::BufferRef) -> Option<Duration> {
        let previous = self.previous.replace(buffer.pts())?;
        match (previous, buffer.pts(), self.input.fps()) {
            (Some(before), Some(now), _) if before != now => Some(now.absdiff(before).into()),
            (.., fps) if fps.numer() > 0 => {
                Some(Duration::from_secs(fps.denom() as u64) / fps.numer() as u32)
            }
            _ => None,
        }
    }

    /// `allocate` gives an output buffer with the input's timing and metas.
    pub fn process(
        &mut self,
        element: &Filter,
        stage: &mut dyn Stage,
        mut input: gst::Buffer,
        downstream_reads_strides: bool,
        workers: Workers,
        allocate: impl FnOnce(&gst::BufferRef) -> Result<gst::Buffer, gst::FlowError>,
    ) -> Result<gst::Buffer, Failure> {
        let regions = metas::regions(&input, &self.input);
        let context = Context { elapsed: self.elapsed(&input), regions: &regions, workers };
        let on_device = frames::is_device_memory(&input);
        let forwardable = self.conversion.is_none()
            && (downstream_reads_strides || frames::has_default_layout(&input, &self.input));
        let ours = input.is_writable() && input.is_all_memory_writable() && !on_device;

        let mapped = VideoFrameRef::from_buffer_ref_readable(&input, &self.input)?;
        let mut source = frames::readable(&mapped)?;
        if on_device {
            let copy = FrameBuf::reuse(&mut self.device_copy, source.info());
            copy.copy_from(&source, workers);
            source = copy.view();
        }
        let outcome = stage.analyse(element, &source, &context)?;

        let mut output = if forwardable && (outcome == Outcome::Unchanged || ours) {
            drop(mapped);
            if outcome == Outcome::Changed {
                let mut frame = VideoFrameRef::from_buffer_ref_writable(input.make_mut(), &self.input)?;
                stage.apply_in_place(&mut frames::writable(&mut frame)?, workers);
            }
            input
        } else {
            let mut output = allocate(&input).map_err(Failure::Flow)?;
            let mut write = |buffer: &mut gst::BufferRef| -> Result<(), Failure> {
                let mut frame = VideoFrameRef::from_buffer_ref_writable(buffer, &self.input)?;
                match outcome {
                    Outcome::Changed => stage.apply(&source, &mut frames::writable(&mut frame)?, workers),
                    Outcome::Unchanged => frames::writable(&mut frame)?.copy_from(&source, workers),
                }
                Ok(())
            };
            match &mut self.conversion {
                None => write(output.make_mut())?,
                Some(Conversion { converter, result }) => {
                    write(result.make_mut())?;
                    let result = VideoFrameRef::from_buffer_ref_readable(result, &self.input)?;
                    converter.frame_ref(
                        &result,
                        &mut VideoFrameRef::from_buffer_ref_writable(output.make_mut(), &self.output)?,
                    );
                }
            }
            output
        };
        if outcome == Outcome::Changed {
            metas::move_regions(output.make_mut(), &self.output, |point| stage.locate(point));
        }
        metas::add_faces(&mut output, &self.output, stage.faces());
        Ok(output)
    }
}
