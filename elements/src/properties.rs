//! Glue between GObject properties and the library's settings.

/// Declares the GLib twin of one of the library's enums, and conversions both ways.
macro_rules! mirror_enum {
    ($name:ident($type_name:literal) for $original:ty { $($variant:ident($nick:literal, $blurb:literal)),+ $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, gst::glib::Enum)]
        #[enum_type(name = $type_name)]
        pub enum $name {
            $(#[enum_value(name = $blurb, nick = $nick)] $variant),+
        }

        impl From<$original> for $name {
            fn from(value: $original) -> Self {
                match value {
                    $(<$original>::$variant => Self::$variant),+
                }
            }
        }

        impl From<$name> for $original {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => Self::$variant),+
                }
            }
        }
    };
}

/// Reads a field of `self.settings` whose property has another type.
macro_rules! getter {
    (path $field:ident) => {
        |this: &Self| {
            this.settings.lock().unwrap().$field.as_ref().map(|path| path.to_string_lossy().into_owned())
        }
    };
    ($field:ident: $type:ty) => {
        |this: &Self| <$type>::from(this.settings.lock().unwrap().$field)
    };
}

/// Writes such a field. Empty text unsets a path.
macro_rules! setter {
    (path $field:ident) => {
        |this: &Self, text: Option<String>| {
            this.settings.lock().unwrap().$field = text.filter(|text| !text.is_empty()).map(Into::into)
        }
    };
    ($field:ident: $type:ty) => {
        |this: &Self, value: $type| this.settings.lock().unwrap().$field = value.into()
    };
}

pub(crate) use {getter, mirror_enum, setter};
