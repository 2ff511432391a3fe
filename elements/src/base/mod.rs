//! What the elements share: negotiation, buffers, timing, loading and errors. An element adds its
//! properties and names its [`Effect`].

mod caps;
mod frames;
mod imp;
mod metas;
mod stage;
mod stream;

use std::sync::LazyLock;

use gridfx::Effect;
use gst::glib;
use gst::prelude::*;
use gst_video::subclass::prelude::*;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new("gridfx", gst::DebugColorFlags::empty(), Some("gridfx video filters"))
});

glib::wrapper! {
    pub struct Filter(ObjectSubclass<imp::Filter>)
        @extends gst_video::VideoFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

pub trait FilterImpl: VideoFilterImpl + ObjectSubclass<Type: IsA<Filter>> {
    type Effect: Effect;

    /// A copy of the properties, taken once a frame.
    fn settings(&self) -> <Self::Effect as Effect>::Settings;
}

// SAFETY: the parent's class is initialised first, and only this class's own field is then written.
unsafe impl<T: FilterImpl> IsSubclassable<T> for Filter {
    fn class_init(class: &mut glib::Class<Self>) {
        Self::parent_class_init::<T>(class);
        class.as_mut().new_stage = Some(stage::new::<T>);
    }
}

/// Makes a [`Filter`] of a struct that derives its properties and keeps them in `settings`.
/// `object` holds any further `ObjectImpl` functions.
macro_rules! filter {
    ($element:ident { type_name: $type_name:literal, effect: $effect:ty, name: $name:literal, description: $description:literal, $(object: { $($object:item)* },)? }) => {
        #[glib::object_subclass]
        impl ObjectSubclass for $element {
            const NAME: &'static str = $type_name;
            type Type = super::$element;
            type ParentType = $crate::base::Filter;
        }

        #[glib::derived_properties]
        impl ObjectImpl for $element {
            $($($object)*)?
        }

        impl GstObjectImpl for $element {}

        impl ElementImpl for $element {
            fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
                use gst::subclass::ElementMetadata;
                static METADATA: std::sync::LazyLock<ElementMetadata> = std::sync::LazyLock::new(|| {
                    ElementMetadata::new($name, "Filter/Effect/Video", $description, "The gridfx developers")
                });
                Some(&METADATA)
            }
        }

        impl gst_base::subclass::prelude::BaseTransformImpl for $element {
            const MODE: gst_base::subclass::BaseTransformMode =
                gst_base::subclass::BaseTransformMode::NeverInPlace;
            const PASSTHROUGH_ON_SAME_CAPS: bool = false;
            const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;
        }

        impl gst_video::subclass::prelude::VideoFilterImpl for $element {}

        impl $crate::base::FilterImpl for $element {
            type Effect = $effect;

            fn settings(&self) -> <$effect as gridfx::Effect>::Settings {
                self.settings.lock().unwrap().clone()
            }
        }
    };
}

pub(crate) use filter;
