use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex};

use gridfx::Workers;
use gst::glib;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::{GenerateOutputSuccess, InputBuffer, PrepareOutputBufferSuccess};
use gst_video::prelude::*;
use gst_video::subclass::prelude::*;

use super::stage::Stage;
use super::stream::{Failure, Stream};
use super::{CAT, caps, metas};

const DEFAULT_N_THREADS: u32 = 0;

type NewStage = fn(&super::Filter) -> gridfx::Result<Box<dyn Stage>>;

#[repr(C)]
pub struct Class {
    parent: gst_video::ffi::GstVideoFilterClass,
    pub(super) new_stage: Option<NewStage>,
}

// SAFETY: the struct is `repr(C)`, begins with the parent's class, and is valid when zeroed.
unsafe impl ClassStruct for Class {
    type Type = Filter;
}

#[derive(Default)]
struct State {
    stage: Option<Box<dyn Stage>>,
    stream: Option<Stream>,
}

#[derive(Default, glib::Properties)]
#[properties(wrapper_type = super::Filter)]
pub struct Filter {
    #[property(get, set, nick = "Threads", blurb = "Most threads to use (0 = one for each core)",
        maximum = i32::MAX as u32, default = DEFAULT_N_THREADS, mutable_playing)]
    n_threads: AtomicU32,
    downstream_reads_strides: AtomicBool,
    state: Mutex<State>,
}

#[glib::object_subclass]
impl ObjectSubclass for Filter {
    const NAME: &'static str = "GstGridfxFilter";
    const ABSTRACT: bool = true;
    type Type = super::Filter;
    type ParentType = gst_video::VideoFilter;
    type Class = Class;
}

#[glib::derived_properties]
impl ObjectImpl for Filter {}

impl GstObjectImpl for Filter {}

impl ElementImpl for Filter {
    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 2]> = LazyLock::new(|| {
            [("sink", gst::PadDirection::Sink), ("src", gst::PadDirection::Src)].map(|(name, direction)| {
                gst::PadTemplate::new(name, direction, gst::PadPresence::Always, &caps::template()).unwrap()
            })
        });
        &*TEMPLATES
    }
}

fn to_message(error: &gridfx::Error) -> gst::ErrorMessage {
    use gridfx::Error;
    match error {
        Error::Runtime { .. } => gst::error_msg!(gst::LibraryError::Init, ("{error}")),
        Error::ModelNotInstalled { .. } => gst::error_msg!(gst::ResourceError::NotFound, ("{error}")),
        Error::Inference { .. } => gst::error_msg!(gst::LibraryError::Failed, ("{error}")),
        Error::Setting(_) => gst::error_msg!(gst::LibraryError::Settings, ("{error}")),
        Error::Frame(_) => gst::error_msg!(gst::StreamError::Format, ("{error}")),
        _ => gst::error_msg!(gst::ResourceError::OpenRead, ("{error}")),
    }
}

impl BaseTransformImpl for Filter {
    // This makes the parent negotiate a pool, which allocates nothing until it is used.
    // `generate_output` chooses, buffer by buffer, between the pool and working in place.
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        let element = self.obj();
        let new_stage = element.class().as_ref().new_stage.expect("set for every subclass");
        let stage = new_stage(&element).map_err(|error| to_message(&error))?;
        *self.state.lock().unwrap() = State { stage: Some(stage), stream: None };
        Ok(())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        *self.state.lock().unwrap() = State::default();
        Ok(())
    }

    fn transform_caps(
        &self,
        _: gst::PadDirection,
        caps: &gst::Caps,
        filter: Option<&gst::Caps>,
    ) -> Option<gst::Caps> {
        Some(caps::transform(caps, filter))
    }

    fn fixate_caps(&self, direction: gst::PadDirection, caps: &gst::Caps, other: gst::Caps) -> gst::Caps {
        self.parent_fixate_caps(direction, caps, caps::closest(caps, other))
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        let answered = BaseTransformImplExt::parent_query(self, direction, query);
        if let gst::QueryViewMut::Caps(query) = query.view_mut()
            && direction == gst::PadDirection::Sink
            && query.filter().is_none()
            && let Some(ordered) = query.result().map(caps::fluid_first)
        {
            query.set_result(&ordered);
        }
        answered
    }

    fn decide_allocation(&self, query: &mut gst::query::Allocation) -> Result<(), gst::LoggableError> {
        let reads_strides = query.find_allocation_meta::<gst_video::VideoMeta>().is_some();
        self.downstream_reads_strides.store(reads_strides, Ordering::Relaxed);
        self.parent_decide_allocation(query)
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        if matches!(event.type_(), gst::EventType::FlushStop | gst::EventType::StreamStart)
            && let Some(stream) = &mut self.state.lock().unwrap().stream
        {
            stream.previous = None;
        }
        self.parent_sink_event(event)
    }

    fn transform_meta<'a>(
        &self,
        _: &mut gst::BufferRef,
        meta: gst::MetaRef<'a, gst::Meta>,
        _: &'a gst::BufferRef,
    ) -> bool {
        metas::survives(&meta)
    }

    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        let Some(input) = self.take_queued_buffer() else {
            return Ok(GenerateOutputSuccess::NoOutput);
        };
        let allocate =
            |input: &gst::BufferRef| match self.parent_prepare_output_buffer(InputBuffer::Readable(input))? {
                PrepareOutputBufferSuccess::Buffer(output) => Ok(output),
                PrepareOutputBufferSuccess::InputBuffer => Err(gst::FlowError::NotSupported),
            };
        let workers = Workers::new(self.obj().n_threads() as usize);
        let reads_strides = self.downstream_reads_strides.load(Ordering::Relaxed);
        let result = match &mut *self.state.lock().unwrap() {
            State { stage: Some(stage), stream: Some(stream) } => {
                stream.process(&self.obj(), &mut **stage, input, reads_strides, workers, allocate)
            }
            _ => Err(Failure::Flow(gst::FlowError::NotNegotiated)),
        };
        result.map(GenerateOutputSuccess::Buffer).map_err(|failure| match failure {
            Failure::Flow(error) => error,
            Failure::Effect(error) => {
                self.post_error_message(to_message(&error));
                gst::FlowError::Error
            }
        })
    }
}

impl VideoFilterImpl for Filter {
    fn set_info(
        &self,
        input_caps: &gst::Caps,
        input: &gst_video::VideoInfo,
        output_caps: &gst::Caps,
        output: &gst_video::VideoInfo,
    ) -> Result<(), gst::LoggableError> {
        gst::debug!(CAT, imp = self, "Filtering {input_caps} to {output_caps}");
        let mut stream = Stream::new(input, output, self.obj().n_threads())?;
        let mut state = self.state.lock().unwrap();
        // Only the output changed, so the picture goes on.
        if let Some(old) = state.stream.take().filter(|old| old.input == *input) {
            stream.previous = old.previous;
        }
        state.stream = Some(stream);
        Ok(())
    }
}
