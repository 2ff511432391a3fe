//! GObject properties as a table over a struct of settings, so that several classes can share them.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use gst::glib::value::FromValue;
use gst::glib::{self, ParamFlags, ParamSpec, Value};
use gst::prelude::*;

/// Declares the GLib twin of one of the library's enums, and conversions both ways.
macro_rules! mirror_enum {
    ($name:ident($type_name:literal) for $original:ty { $($variant:ident($nick:literal, $blurb:literal)),+ $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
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

        impl $crate::properties::Mirrored for $original {
            type Twin = $name;
        }
    };
}

pub(crate) use mirror_enum;

pub trait Mirrored: Copy + 'static {
    type Twin: From<Self>
        + Into<Self>
        + StaticType
        + ToValue
        + for<'a> FromValue<'a>
        + glib::translate::IntoGlib<GlibType = i32>
        + glib::translate::FromGlib<i32>;
}

/// A property's name, nick and blurb.
type Label = [&'static str; 3];
type Field<Settings, T> = fn(&mut Settings) -> &mut T;
type Setter<Settings> = Box<dyn Fn(&mut Settings, &Value) + Send + Sync>;

/// Its default is that of the settings, and it can be set while playing.
pub struct Property<Settings> {
    spec: Box<dyn Fn(ParamFlags) -> ParamSpec + Send + Sync>,
    flags: ParamFlags,
    get: Box<dyn Fn(&mut Settings) -> Value + Send + Sync>,
    set: Setter<Settings>,
}

/// Makes a constructor for numbers of one type, which a `GstController` can drive.
macro_rules! number {
    ($name:ident, $type:ty, $spec:ty) => {
        pub fn $name(
            [name, nick, blurb]: Label,
            field: Field<Settings, $type>,
            range: RangeInclusive<$type>,
        ) -> Self {
            let (default, (least, most)) = (*field(&mut Settings::default()), range.into_inner());
            let mut property = Self::stored_as::<$type, _>(field, move |flags| {
                let builder = <$spec>::builder(name).minimum(least).maximum(most).default_value(default);
                builder.nick(nick).blurb(blurb).flags(flags).build()
            });
            property.flags |= gst::PARAM_FLAG_CONTROLLABLE;
            property
        }
    };
}

impl<Settings: Default + 'static> Property<Settings> {
    number!(float, f32, glib::ParamSpecFloat);
    number!(int, i32, glib::ParamSpecInt);
    number!(unsigned, u32, glib::ParamSpecUInt);

    pub fn boolean([name, nick, blurb]: Label, field: Field<Settings, bool>) -> Self {
        let default = *field(&mut Settings::default());
        Self::stored_as::<bool, _>(field, move |flags| {
            glib::ParamSpecBoolean::builder(name)
                .default_value(default)
                .nick(nick)
                .blurb(blurb)
                .flags(flags)
                .build()
        })
    }

    pub fn choice<T: Mirrored>([name, nick, blurb]: Label, field: Field<Settings, T>) -> Self {
        Self::stored_as::<T::Twin, _>(field, move |flags| {
            let default = T::Twin::from(*field(&mut Settings::default()));
            glib::ParamSpecEnum::builder_with_default(name, default)
                .nick(nick)
                .blurb(blurb)
                .flags(flags)
                .build()
        })
    }

    /// Empty text unsets it.
    pub fn path([name, nick, blurb]: Label, field: Field<Settings, Option<PathBuf>>) -> Self {
        Self {
            spec: Box::new(move |flags| {
                glib::ParamSpecString::builder(name).nick(nick).blurb(blurb).flags(flags).build()
            }),
            flags: gst::PARAM_FLAG_MUTABLE_PLAYING,
            get: Box::new(move |settings| {
                field(settings).as_ref().map(|path| path.to_string_lossy().into_owned()).to_value()
            }),
            set: Box::new(move |settings, value| {
                let text: Option<&str> = value.get().expect("checked by GObject");
                *field(settings) = text.filter(|text| !text.is_empty()).map(Into::into);
            }),
        }
    }

    pub fn before_playing(self) -> Self {
        Self { flags: gst::PARAM_FLAG_MUTABLE_READY, ..self }
    }

    fn stored_as<Stored, T>(
        field: Field<Settings, T>,
        spec: impl Fn(ParamFlags) -> ParamSpec + Send + Sync + 'static,
    ) -> Self
    where
        Stored: From<T> + Into<T> + ToValue + for<'a> FromValue<'a>,
        T: Copy + 'static,
    {
        Self {
            spec: Box::new(spec),
            flags: gst::PARAM_FLAG_MUTABLE_PLAYING,
            get: Box::new(move |settings| Stored::from(*field(settings)).to_value()),
            set: Box::new(move |settings, value| {
                *field(settings) = value.get::<Stored>().expect("checked by GObject").into()
            }),
        }
    }
}

/// The properties of one struct of settings.
pub struct Table<Settings> {
    pub specs: Vec<ParamSpec>,
    properties: Vec<Property<Settings>>,
}

impl<Settings> Table<Settings> {
    pub fn new(properties: Vec<Property<Settings>>) -> Self {
        let specs = properties.iter().map(|property| (property.spec)(property.flags | ParamFlags::READWRITE));
        Self { specs: specs.collect(), properties }
    }

    fn find(&self, name: &str) -> Option<&Property<Settings>> {
        self.specs.iter().position(|spec| spec.name() == name).map(|index| &self.properties[index])
    }

    /// The value, if the table has the property.
    pub fn get(&self, name: &str, settings: &mut Settings) -> Option<Value> {
        self.find(name).map(|property| (property.get)(settings))
    }

    /// Does nothing unless the table has the property.
    pub fn set(&self, name: &str, settings: &mut Settings, value: &Value) {
        self.find(name).into_iter().for_each(|property| (property.set)(settings, value));
    }
}
