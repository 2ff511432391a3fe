//! A kind of element is an effect and its properties. It has a class for system memory, and may have one for GL.

use gridfx::Effect;
use gst::glib;
use gst::prelude::*;
use gst::subclass::ElementMetadata;
use gst::subclass::prelude::*;

use crate::properties::Property;

pub type Settings<K> = <<K as Kind>::Effect as Effect>::Settings;
/// The name of an action signal, and what it does.
pub type Action<K> = (&'static str, fn(&mut Settings<K>));

pub trait Kind: Sized + 'static {
    type Effect: Effect;
    const TITLE: &str;
    const DESCRIPTION: &str;
    const ACTIONS: &[Action<Self>] = &[];

    fn properties() -> Vec<Property<Settings<Self>>>;

    /// Finds what the properties' ranges let through.
    fn check(_settings: &Settings<Self>) -> gridfx::Result<()> {
        Ok(())
    }
}

/// GStreamer asks for a class's metadata once, and keeps it for good.
pub fn metadata<K: Kind>(title_suffix: &str) -> &'static ElementMetadata {
    let title = [K::TITLE, title_suffix].concat();
    Box::leak(Box::new(ElementMetadata::new(
        &title,
        "Filter/Effect/Video",
        K::DESCRIPTION,
        "The gridfx developers",
    )))
}

pub fn register<Class: ObjectSubclass>(plugin: &gst::Plugin, name: &str) -> Result<(), glib::BoolError> {
    gst::Element::register(Some(plugin), name, gst::Rank::NONE, Class::Type::static_type())
}

/// Declares a module with the GObject type of a kind's class. A type cannot be generic, though all that it does is.
macro_rules! class {
    (cpu, $kind:ident, $type_name:literal) => {
        $crate::kind::class!(cpu, $kind, $type_name, gst_video::VideoFilter);
    };
    (gl, $kind:ident, $type_name:literal) => {
        #[cfg(feature = "gl")]
        $crate::kind::class!(gl, $kind, $type_name, gst_gl::GLFilter, gst_gl::GLBaseFilter);
    };
    ($memory:ident, $kind:ident, $type_name:literal, $parent:ty $(, $ancestor:ty)?) => {
        mod $memory {
            use gst::glib;
            use gst::subclass::prelude::*;

            pub type Class = $crate::$memory::Filter<super::$kind>;

            glib::wrapper! {
                pub struct Element(ObjectSubclass<Class>)
                    @extends $parent, $($ancestor,)? gst_base::BaseTransform, gst::Element, gst::Object;
            }

            #[glib::object_subclass]
            impl ObjectSubclass for Class {
                const NAME: &'static str = $type_name;
                type Type = Element;
                type ParentType = $parent;
            }
        }
    };
}

pub(crate) use class;
