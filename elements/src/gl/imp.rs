use std::sync::{LazyLock, Mutex};

use gridfx::gl::GlEffect;
use gst::glib;
use gst_base::subclass::BaseTransformMode;
use gst_base::subclass::base_transform::GenerateOutputSuccess;
use gst_gl::prelude::*;
use gst_gl::subclass::GLFilterMode;
use gst_gl::subclass::prelude::*;
use gst_video::{VideoCapsBuilder, VideoFormat, VideoInfo};

use super::stream::{self, Stream};
use super::{api, convert};
use crate::CAT;
use crate::allocation::Demand;
use crate::base::{self, Base, Controls, Failure, info};
use crate::kind::{self, Kind};

/// What cameras and decoders give is converted on the way in. The output is always RGBA.
fn template(direction: gst::PadDirection) -> gst::Caps {
    use VideoFormat::{Bgra, Bgrx, I420, Nv12, Rgba, Rgbx, Uyvy, Yuy2};
    let formats: &[_] = if direction == gst::PadDirection::Src {
        &[Rgba]
    } else {
        &[Rgba, Nv12, I420, Yuy2, Uyvy, Bgra, Rgbx, Bgrx]
    };
    let sides = 1..=gridfx::frame::MAX_SIDE as i32;
    VideoCapsBuilder::new()
        .features([gst_gl::CAPS_FEATURE_MEMORY_GL_MEMORY])
        .format_list(formats.iter().copied())
        .width_range(sides.clone())
        .height_range(sides)
        .field("texture-target", "2D")
        .build()
}

/// A kind whose effect can work on textures.
pub trait GlKind: Kind<Effect: GlEffect> {}
impl<K: Kind<Effect: GlEffect>> GlKind for K {}

pub struct Filter<K: Kind> {
    base: Base<K>,
    caps: Mutex<Option<[gst::Caps; 2]>>,
    demand: Mutex<Demand>,
    stream: Mutex<Option<Stream>>,
}

impl<K: Kind> Default for Filter<K> {
    fn default() -> Self {
        Self {
            base: Base::default(),
            caps: Mutex::default(),
            demand: Mutex::default(),
            stream: Mutex::default(),
        }
    }
}

/// A filter that has been given its GObject type.
pub trait Class:
    ObjectSubclass<
        ParentType = gst_gl::GLFilter,
        Type: IsA<gst_gl::GLFilter>
                  + IsA<gst_gl::GLBaseFilter>
                  + IsA<gst_base::BaseTransform>
                  + IsA<gst::Element>
                  + IsA<gst::Object>
                  + IsA<glib::Object>,
    >
{
}
impl<
    T: ObjectSubclass<
            ParentType = gst_gl::GLFilter,
            Type: IsA<gst_gl::GLFilter>
                      + IsA<gst_gl::GLBaseFilter>
                      + IsA<gst_base::BaseTransform>
                      + IsA<gst::Element>
                      + IsA<gst::Object>
                      + IsA<glib::Object>,
        >,
> Class for T
{
}

impl<K: GlKind> ObjectImpl for Filter<K>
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

    fn constructed(&self) {
        self.parent_constructed();
        self.obj().set_property("qos", true);
    }
}

impl<K: GlKind> GstObjectImpl for Filter<K> where Self: Class {}

impl<K: GlKind> ElementImpl for Filter<K>
where
    Self: Class,
{
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        Some(kind::metadata::<K>(" (OpenGL)"))
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        static TEMPLATES: LazyLock<[gst::PadTemplate; 2]> = LazyLock::new(|| {
            info::pad_templates(&template(gst::PadDirection::Sink), &template(gst::PadDirection::Src))
        });
        &*TEMPLATES
    }

    fn set_context(&self, context: &gst::Context) {
        if context.context_type() == gst_gl::GL_DISPLAY_CONTEXT_TYPE.as_str()
            && let Some(display) = context.gl_display()
        {
            api::choose(&display);
        }
        self.parent_set_context(context);
    }
}

impl<K: GlKind> BaseTransformImpl for Filter<K>
where
    Self: Class,
{
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        self.parent_start()?;
        self.base.start(self.obj().upcast_ref())
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.base.stop();
        *self.stream.lock().unwrap() = None;
        self.parent_stop()
    }

    fn transform_caps(
        &self,
        direction: gst::PadDirection,
        caps: &gst::Caps,
        filter: Option<&gst::Caps>,
    ) -> Option<gst::Caps> {
        let other = if direction == gst::PadDirection::Sink {
            gst::PadDirection::Src
        } else {
            gst::PadDirection::Sink
        };
        Some(info::other_caps(caps, &template(other), filter))
    }

    /// A sink starts first, and makes its context at once. Its search for a display is thus the last
    /// chance to choose the API.
    fn query(&self, direction: gst::PadDirection, query: &mut gst::QueryRef) -> bool {
        let answered = self.base.query(self, direction, query);
        if answered || direction != gst::PadDirection::Src || !api::seeks_display(query) {
            return answered;
        }
        api::open_display(self.obj().upcast_ref());
        self.base.query(self, direction, query)
    }

    fn propose_allocation(
        &self,
        decided: Option<&gst::query::Allocation>,
        query: &mut gst::query::Allocation,
    ) -> Result<(), gst::LoggableError> {
        self.parent_propose_allocation(decided, query)?;
        if self.stream.lock().unwrap().as_ref().is_some_and(Stream::can_forward) {
            self.demand.lock().unwrap().add_to(query);
        }
        Ok(())
    }

    /// This is where the parent settles on a context, after each change of caps.
    fn decide_allocation(&self, query: &mut gst::query::Allocation) -> Result<(), gst::LoggableError> {
        *self.demand.lock().unwrap() = Demand::of(query);
        self.parent_decide_allocation(query)?;
        let (context, caps) = (GLBaseFilterExt::context(&*self.obj()), self.caps.lock().unwrap().clone());
        let (context, caps) = context.zip(caps).ok_or_else(|| gst::loggable_error!(CAT, "Not negotiated"))?;
        let old = self.stream.lock().unwrap().take();
        let (stream, goes_on) = Stream::new(context, &caps, old).map_err(|failure| {
            gst::loggable_error!(CAT, "Cannot use the context: {}", failure.post(self.obj().upcast_ref()))
        })?;
        *self.stream.lock().unwrap() = Some(stream);
        if !goes_on {
            self.base.restart();
        }
        Ok(())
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
        convert::survives(&meta)
    }

    /// In place of the parent's `filter`, which would keep the GL thread busy with the analysis.
    fn generate_output(&self) -> Result<GenerateOutputSuccess, gst::FlowError> {
        self.base.generate_output(self, |input, runner| {
            let mut stream = self.stream.lock().unwrap();
            let stream = stream.as_mut().ok_or(Failure::Flow(gst::FlowError::NotNegotiated))?;
            stream.process(input, runner, |input| base::allocate(self, input))
        })
    }
}

impl<K: GlKind> GLBaseFilterImpl for Filter<K> where Self: Class {}

impl<K: GlKind> GLFilterImpl for Filter<K>
where
    Self: Class,
{
    const MODE: GLFilterMode = GLFilterMode::Buffer;
    const ADD_RGBA_PAD_TEMPLATES: bool = false;

    fn set_caps(&self, input: &gst::Caps, output: &gst::Caps) -> Result<(), gst::LoggableError> {
        gst::debug!(CAT, imp = self, "Filtering {input} to {output}");
        let [from, to] = [VideoInfo::from_caps(input)?, VideoInfo::from_caps(output)?];
        self.base.set_input(
            self.obj().upcast_ref(),
            &from,
            stream::describe(&from, &to, from.is_interlaced()),
        )?;
        *self.caps.lock().unwrap() = Some([input.clone(), output.clone()]);
        Ok(())
    }
}
