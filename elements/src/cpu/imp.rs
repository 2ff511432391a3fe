use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};

use gst::glib;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use gst_video::prelude::*;
use gst_video::subclass::prelude::*;

use super::stream::Stream;
use super::{caps, frames};
use crate::allocation::Demand;
use crate::base::{self, Base, Controls, Failure, info};
use crate::kind::{self, Kind};
use crate::{CAT, metas};

pub struct Filter<K: Kind> {
    base: Base<K>,
    downstream_reads_strides: AtomicBool,
    demand: Mutex<Demand>,
    stream: Mutex<Option<Stream>>,
}

impl<K: Kind> Default for Filter<K> {
    fn default() -> Self {
        Self {
            base: Base::default(),
            downstream_reads_strides: AtomicBool::default(),
            demand: Mutex::default(),
            stream: Mutex::default(),
        }
    }
}

/// A filter that has been given its GObject type.
pub trait Class:
    ObjectSubclass<
        ParentType = gst_video::VideoFilter,
        Type: IsA<gst_video::VideoFilter>
                  + IsA<gst_base::BaseTransform>
                  + IsA<gst::Element>
                  + IsA<gst::Object>
                  + IsA<glib::Object>,
    >
{
}
impl<
    T: ObjectSubclass<
            ParentType = gst_video::VideoFilter,
            Type: IsA<gst_video::VideoFilter>
                      + IsA<gst_base::BaseTransform>
                      + IsA<gst::Element>
                      + IsA<gst::Object>
                      + IsA<glib::Object>,
        >,
> Class for T
{
}

impl<K: Kind> ObjectImpl for Filter<K>
where
    Self: Class,
{
    fn properties() -> &'static [glib::ParamSpec] {
        Controls::<K>::specs()
    }

    fn signals() -> &'static [glib::subclass::Signal] {
        Controls::<K>::signals(|element| {
            &Self::from_obj(
                element.get::<&glib::Object>().ok().and_then(Cast::downcast_ref).expect("its own element"),
            )
            .base
            .controls
        })
    }

    fn property(&self, _: usize, spec: &glib::ParamSpec) -> glib::Value {
        self.base.controls.property(spec)
    }

    fn set_property(&self, _: usize, value: &glib::Value, spec: &glib::ParamSpec) {
        self.base.controls.set_property(self.obj().upcast_ref(), spec, value);
    }
}

impl<K: Kind> GstObjectImpl for Filter<K> where Self: Class {}

impl<K: Kind> ElementImpl for Filter<K>
where
    Self: Class,
{
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        Some(kind::metadata::<K>(""))
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 2]> =
            LazyLock::new(|| info::pad_templates(&caps::template(), &caps::template()));
        &*TEMPLATES
    }
}

impl<K: Kind> BaseTransformImpl for Filter<K>
where
    Self: Class,
{
    // This makes the parent negotiate a pool, which allocates nothing until it is used.
    // `generate_output` chooses, buffer by buffer, between the pool and working in place.
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        self.base.start(self.obj().upcast_ref())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.base.stop();
        *self.stream.lock().unwrap() = None;
        Ok(())
    }

    fn transform_caps(
        &self,
        _: gst::PadDirection,
        caps: &gst::Caps,
        filter: Option<&gst::Caps>,
    ) -> Option<gst::Caps> {
        Some(info::other_caps(caps, &caps::template(), filter))
    }

    fn fixate_caps(&self, direction: gst::PadDirection, caps: &gst::Caps, other: gst::Caps) -> gst::Caps {
        caps::keep_hdr(caps, self.parent_fixate_caps(direction, caps, caps::closest(caps, other)))
    }

    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        self.base.query(self, direction, query)
    }

    fn propose_allocation(
        &self,
        decided: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.parent_propose_allocation(decided, query)?;
        query.add_allocation_meta::<gst_video::VideoCropMeta>(None);
        if self.stream.lock().unwrap().as_ref().is_some_and(Stream::can_forward) {
            self.demand.lock().unwrap().relay_to(query);
        }
        Ok(())
    }

    fn decide_allocation(&self, query: &mut gst::query::Allocation) -> Result<(), gst::LoggableError> {
        let reads_strides = query.find_allocation_meta::<gst_video::VideoMeta>().is_some();
        self.downstream_reads_strides.store(reads_strides, Ordering::Relaxed);
        *self.demand.lock().unwrap() = Demand::of(query);
        self.parent_decide_allocation(query)
    }

    fn sink_event(&self, event: gst::Event) -> bool {
        self.base.sink_event(self, event)
    }

    fn src_event(&self, event: gst::Event) -> bool {
        self.base.src_event(self, event)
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
        self.base.generate_output(self, |input, runner| {
            let mut stream = self.stream.lock().unwrap();
            let stream = stream.as_mut().ok_or(Failure::Flow(gst::FlowError::NotNegotiated))?;
            let reads_strides = self.downstream_reads_strides.load(Ordering::Relaxed);
            stream.process(input, runner, reads_strides, |input| base::allocate(self, input))
        })
    }
}

impl<K: Kind> VideoFilterImpl for Filter<K>
where
    Self: Class,
{
    fn set_info(
        &self,
        input_caps: &gst::Caps,
        input: &gst_video::VideoInfo,
        output_caps: &gst::Caps,
        output: &gst_video::VideoInfo,
    ) -> Result<(), gst::LoggableError> {
        gst::debug!(CAT, imp = self, "Filtering {input_caps} to {output_caps}");
        *self.stream.lock().unwrap() =
            Some(Stream::new(input, output, self.base.controls.request().options.n_threads)?);
        let frames = info::describe(input, frames::pixel_format(input), input.is_interlaced());
        self.base.set_input(self.obj().upcast_ref(), input, frames)
    }
}
