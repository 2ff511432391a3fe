//! `GstAnalyticsRelationMeta`, which GStreamer has from 1.24 on.
//!
//! Its library is opened at run time, so that one build loads on every version, with or without gst-plugins-bad.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use gst::ffi::{GstBuffer, GstClockTime};
use gst::glib::ffi::{GQuark, gboolean};
use gst::glib::translate::IntoGlib;
use gst::glib::{self, Quark};

const LIBRARY: &str = if cfg!(windows) {
    "gstanalytics-1.0-0.dll"
} else if cfg!(target_vendor = "apple") {
    "libgstanalytics-1.0.0.dylib"
} else {
    "libgstanalytics-1.0.so.0"
};
/// `GST_ANALYTICS_REL_TYPE_RELATE_TO`.
const RELATE_TO: c_int = 1 << 3;

/// A box's left, top, width and height in a buffer.
pub type Pixels = (u32, u32, u32, u32);

/// Something that is followed from frame to frame.
pub struct Object {
    pub id: u32,
    pub pixels: Pixels,
    pub score: f32,
    pub first_seen: Option<gst::ClockTime>,
}

type Meta = *mut c_void;

/// `GstAnalyticsMtd`: one entry of a meta.
#[repr(C)]
struct Entry {
    id: c_uint,
    meta: Meta,
}

const NO_ENTRY: Entry = Entry { id: 0, meta: null_mut() };

/// How the data of an object detection begins.
#[repr(C)]
struct Detection {
    kind: GQuark,
    place: [c_int; 4],
}

type Out<T> = *mut T;

pub struct Library {
    get_meta: unsafe extern "C" fn(*mut GstBuffer) -> Meta,
    add_meta: unsafe extern "C" fn(*mut GstBuffer) -> Meta,
    add_detection:
        unsafe extern "C" fn(Meta, GQuark, c_int, c_int, c_int, c_int, f32, Out<Entry>) -> gboolean,
    add_tracking: unsafe extern "C" fn(Meta, u64, GstClockTime, Out<Entry>) -> gboolean,
    relate: unsafe extern "C" fn(Meta, c_int, c_uint, c_uint) -> gboolean,
    detection_type: unsafe extern "C" fn() -> usize,
    iterate: unsafe extern "C" fn(Meta, Out<*mut c_void>, usize, Out<Entry>) -> gboolean,
    location: unsafe extern "C" fn(
        *const Entry,
        Out<c_int>,
        Out<c_int>,
        Out<c_int>,
        Out<c_int>,
        Out<f32>,
    ) -> gboolean,
    data: unsafe extern "C" fn(Meta, c_uint) -> *mut Detection,
    _handle: libloading::Library,
}

pub fn library() -> Option<&'static Library> {
    static OPENED: LazyLock<Option<Library>> =
        LazyLock::new(|| (gst::version() >= (1, 24, 0, 0)).then(Library::open)?.ok());
    OPENED.as_ref()
}

pub fn is_relation_meta(api: glib::Type) -> bool {
    api.name() == "GstAnalyticsRelationMetaAPI"
}

impl Library {
    fn open() -> Result<Self, libloading::Error> {
        // SAFETY: it is one of GStreamer's own libraries, each function has the type that its header gives, and
        // the handle is kept with them.
        unsafe {
            let handle = libloading::Library::new(LIBRARY)?;
            Ok(Self {
                get_meta: *handle.get(b"gst_buffer_get_analytics_relation_meta")?,
                add_meta: *handle.get(b"gst_buffer_add_analytics_relation_meta")?,
                add_detection: *handle.get(b"gst_analytics_relation_meta_add_od_mtd")?,
                add_tracking: *handle.get(b"gst_analytics_relation_meta_add_tracking_mtd")?,
                relate: *handle.get(b"gst_analytics_relation_meta_set_relation")?,
                detection_type: *handle.get(b"gst_analytics_od_mtd_get_mtd_type")?,
                iterate: *handle.get(b"gst_analytics_relation_meta_iterate")?,
                location: *handle.get(b"gst_analytics_od_mtd_get_location")?,
                data: *handle.get(b"gst_analytics_relation_meta_get_mtd_data")?,
                _handle: handle,
            })
        }
    }

    /// Adds an object detection of the type `face`, and the tracking that it relates to.
    pub fn add_face(&self, buffer: &mut gst::BufferRef, face: &Object) {
        let [x, y, width, height] = <[u32; 4]>::from(face.pixels).map(|pixels| pixels as c_int);
        let (kind, mut detection, mut tracking) = (Quark::from_str("face").into_glib(), NO_ENTRY, NO_ENTRY);
        // SAFETY: the buffer is writable, and the meta is its own and is not null where it is used.
        unsafe {
            let existing = (self.get_meta)(buffer.as_mut_ptr());
            let meta = if existing.is_null() { (self.add_meta)(buffer.as_mut_ptr()) } else { existing };
            if !meta.is_null()
                && (self.add_detection)(meta, kind, x, y, width, height, face.score, &mut detection) != 0
                && (self.add_tracking)(meta, face.id.into(), face.first_seen.into_glib(), &mut tracking) != 0
            {
                (self.relate)(meta, RELATE_TO, detection.id, tracking.id);
            }
        }
    }

    /// Changes each object detection for which `change` gives a new place.
    pub fn change_boxes(&self, buffer: &mut gst::BufferRef, change: impl Fn(Pixels) -> Option<Pixels>) {
        let (mut state, mut entry) = (null_mut(), NO_ENTRY);
        // SAFETY: the buffer is writable, and the meta and its entries are its own. The library has no setter for
        // a box. Its data has begun this way in every release, and is written only if it holds what the getter gave.
        unsafe {
            let meta = (self.get_meta)(buffer.as_mut_ptr());
            while !meta.is_null()
                && (self.iterate)(meta, &mut state, (self.detection_type)(), &mut entry) != 0
            {
                let (mut place, mut score) = ([0; 4], 0.0);
                let [x, y, width, height] = &mut place;
                if (self.location)(&entry, x, y, width, height, &mut score) != 0
                    && let Some(detection) =
                        (self.data)(meta, entry.id).as_mut().filter(|it| it.place == place)
                    && let Some(moved) = change(place.map(|pixels| pixels.max(0) as u32).into())
                {
                    detection.place = <[u32; 4]>::from(moved).map(|pixels| pixels as c_int);
                }
            }
        }
    }
}
