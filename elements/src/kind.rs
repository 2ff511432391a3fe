//! A kind of element is an effect and its properties. Each kind has a class for system memory and one for GL.

use std::sync::Mutex;

#[cfg(not(feature = "gl"))]
pub use gridfx::Effect as AnyEffect;
#[cfg(feature = "gl")]
pub use gridfx::gl::GlEffect as AnyEffect;
use gst::glib;
use gst::prelude::*;

use crate::properties::{Property, Table};

pub type Settings<K> = <<K as Kind>::Effect as gridfx::Effect>::Settings;
/// The name of an action signal, and what it does.
pub type Action<K> = (&'static str, fn(&mut Settings<K>));

pub trait Kind: 'static {
    type Effect: AnyEffect<Settings: Default>;
    const TITLE: &str;
    const DESCRIPTION: &str;
    const ACTIONS: &[Action<Self>] = &[];

    fn properties() -> Vec<Property<Settings<Self>>>;

    /// Finds what the properties' ranges let through.
    fn check(_settings: &Settings<Self>) -> gridfx::Result<()> {
        Ok(())
    }
}

/// A bad value stops an element from starting, but is no reason to stop a stream.
pub fn set_property<K: Kind>(
    element: &gst::Element,
    table: &Table<Settings<K>>,
    settings: &Mutex<Settings<K>>,
    id: usize,
    value: &glib::Value,
) {
    let started = element.current_state() > gst::State::Ready;
    let mut settings = settings.lock().unwrap();
    let mut changed = settings.clone();
    table.set(id, &mut changed, value);
    match K::check(&changed) {
        Err(error) if started => {
            drop(settings);
            gst::element_warning!(element, gst::LibraryError::Settings, ("{error}"));
        }
        _ => *settings = changed,
    }
}

/// Defines `register`, and the classes that it registers. Each is given as its element's name and its type's.
macro_rules! elements {
    ($kind:ty, cpu: ($cpu:literal, $cpu_type:literal), gl: ($gl:literal, $gl_type:literal)) => {
        mod cpu {
            $crate::kind::class!($kind, $cpu_type, "", $crate::cpu::Filter, gst_video::VideoFilter);
            impl gst_video::subclass::prelude::VideoFilterImpl for Imp {}
        }

        #[cfg(feature = "gl")]
        mod gl {
            $crate::kind::class!(
                $kind,
                $gl_type,
                " (OpenGL)",
                $crate::gl::Filter,
                gst_gl::GLFilter,
                gst_gl::GLBaseFilter
            );
            impl gst_gl::subclass::prelude::GLBaseFilterImpl for Imp {}
            impl gst_gl::subclass::prelude::GLFilterImpl for Imp {
                const MODE: gst_gl::subclass::GLFilterMode = gst_gl::subclass::GLFilterMode::Buffer;
                const ADD_RGBA_PAD_TEMPLATES: bool = false;
            }
        }

        pub fn register(plugin: &gst::Plugin) -> Result<(), gst::glib::BoolError> {
            #[cfg(feature = "gl")]
            gl::register(plugin, $gl)?;
            cpu::register(plugin, $cpu)
        }
    };
}

macro_rules! class {
    ($kind:ty, $type_name:literal, $title_suffix:literal, $parent:ty, $($ancestor:ty),+) => {
        use std::sync::{Arc, LazyLock, Mutex};

        use gst::glib::subclass::Signal;
        use gst::glib::{self, ParamSpec, Value};
        use gst::prelude::*;
        use gst::subclass::ElementMetadata;
        use gst_base::subclass::BaseTransformMode;
        use gst_base::subclass::prelude::*;
        use $crate::kind::{Kind, Settings};
        use $crate::properties::Table;

        use super::*;

        glib::wrapper! {
            pub struct Element(ObjectSubclass<Imp>)
                @extends $parent, $($ancestor),+, gst_base::BaseTransform, gst::Element, gst::Object;
        }

        pub fn register(plugin: &gst::Plugin, name: &str) -> Result<(), glib::BoolError> {
            gst::Element::register(Some(plugin), name, gst::Rank::NONE, Element::static_type())
        }

        static TABLE: LazyLock<Table<Settings<$kind>>> = LazyLock::new(|| Table::new(<$kind>::properties()));

        #[derive(Default)]
        pub struct Imp {
            settings: Arc<Mutex<Settings<$kind>>>,
        }

        #[glib::object_subclass]
        impl ObjectSubclass for Imp {
            const NAME: &'static str = $type_name;
            type Type = Element;
            type ParentType = $parent;
        }

        impl ObjectImpl for Imp {
            fn properties() -> &'static [ParamSpec] {
                &TABLE.specs
            }

            fn property(&self, id: usize, _: &ParamSpec) -> Value {
                TABLE.get(id, &mut self.settings.lock().unwrap())
            }

            fn set_property(&self, id: usize, value: &Value, _: &ParamSpec) {
                $crate::kind::set_property::<$kind>(self.obj().upcast_ref(), &TABLE, &self.settings, id, value);
            }

            fn signals() -> &'static [Signal] {
                static SIGNALS: LazyLock<Vec<Signal>> = LazyLock::new(|| {
                    let signal = |&(name, act): &$crate::kind::Action<$kind>| {
                        let handler = move |arguments: &[Value]| {
                            let element: &Element = arguments[0].get().expect("the signal's own element");
                            act(&mut element.imp().settings.lock().unwrap());
                            None
                        };
                        Signal::builder(name).action().class_handler(handler).build()
                    };
                    <$kind>::ACTIONS.iter().map(signal).collect()
                });
                &SIGNALS
            }

            fn constructed(&self) {
                self.parent_constructed();
                self.obj().upcast_ref::<$parent>().base().attach::<<$kind as Kind>::Effect>(Arc::clone(&self.settings));
            }
        }

        impl GstObjectImpl for Imp {}

        impl ElementImpl for Imp {
            fn metadata() -> Option<&'static ElementMetadata> {
                static METADATA: LazyLock<ElementMetadata> = LazyLock::new(|| {
                    let title = [<$kind>::TITLE, $title_suffix].concat();
                    ElementMetadata::new(&title, "Filter/Effect/Video", <$kind>::DESCRIPTION, "The gridfx developers")
                });
                Some(&METADATA)
            }
        }

        impl BaseTransformImpl for Imp {
            const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
            const PASSTHROUGH_ON_SAME_CAPS: bool = false;
            const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;
        }
    };
}

pub(crate) use {class, elements};
