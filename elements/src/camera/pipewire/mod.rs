//! Finds the modes of the camera behind a `pipewiresrc`, which offers any caps.
//!
//! PipeWire takes the first structure of the answer that the camera can meet. But 0.3.65 grants a size and
//! a format even if they lack the rate, so a size is asked for only if the daemon has listed it.

mod daemon;
mod pod;

use gst::Fraction;
use gst::glib::translate::IntoGlib;
use gst::prelude::*;
use gst_video::{VideoCapsBuilder, VideoFormat};

use super::mode::{FLUID_RATE, Mode};
use daemon::{Daemon, Global};
use pod::Pod;

/// What to ask for, best first: each of the `modes` in the formats that it is `offered` in, and then just
/// a good rate, which is all that there is for a camera whose modes are not known.
pub fn ranking(modes: &[Mode], offered: &gst::Caps) -> Vec<gst::Caps> {
    let in_its_formats = |mode: &Mode| {
        let mut caps = offered.intersect(&mode.to_caps());
        caps.simplify();
        // 0.3.65 misses an exact rate that the driver has not reduced to its lowest terms.
        caps.make_mut().set("framerate", gst::FractionRange::new(mode.rate, Fraction::from(i32::MAX)));
        caps
    };
    let at_least = |rate: Fraction| VideoCapsBuilder::new().any_features().framerate_range(rate..).build();
    modes.iter().map(in_its_formats).chain([FLUID_RATE, Fraction::from(15)].map(at_least)).collect()
}

/// The caps of the camera that `source` will open, if it is certain which one that is.
pub fn camera_caps(source: &gst::Element) -> Option<gst::Caps> {
    // A portal's descriptor is a conversation of the source's own, perhaps with another daemon.
    let has_portal = property::<i32>(source, "fd").is_some_and(|fd| fd >= 0);
    let is_routed_otherwise = std::env::var_os("PIPEWIRE_NODE").is_some()
        || property(source, "autoconnect") == Some(false)
        || property::<gst::Structure>(source, "stream-properties")
            .is_some_and(|stream| stream.has_field("target.object") || stream.has_field("node.target"));
    // Linking asks for caps too, but the source chooses only once it has started.
    if has_portal || is_routed_otherwise || source.current_state() == gst::State::Null {
        return None;
    }
    let (mut daemon, globals) = Daemon::connect()?;
    let camera = target(source, &mut daemon, &globals)?;
    let structures = daemon.formats(camera, structure)?;
    Some(structures.into_iter().map(|structure| (structure, gst::CapsFeatures::new_any())).collect())
}

/// A property that not every release has.
fn property<T: for<'a> gst::glib::value::FromValue<'a>>(source: &gst::Element, name: &str) -> Option<T> {
    source.has_property(name).then(|| source.property_value(name).get().ok())?
}

/// The camera that the source names, or else the default one.
fn target<'a>(source: &gst::Element, daemon: &mut Daemon, globals: &'a [Global]) -> Option<&'a Global> {
    let mut cameras = globals.iter().filter(|global| global.property("media.class") == Some("Video/Source"));
    if let Some(name) = property::<String>(source, "target-object") {
        let keys = ["object.serial", "node.name", "object.path"];
        cameras.find(|camera| keys.iter().any(|key| camera.property(key) == Some(&name)))
    } else if let Some(id) = property::<String>(source, "path") {
        cameras.find(|camera| id.parse() == Ok(camera.id))
    } else {
        let defaults = globals.iter().find(|global| global.property("metadata.name") == Some("default"))?;
        // The setting reads {"name": "NAME"}.
        let setting = daemon.setting(defaults, "default.video.source")?;
        let name = setting.split('"').nth(3)?;
        cameras.find(|camera| camera.property("node.name") == Some(name))
    }
}

/// One of a node's formats, if it has one size and a list of rates.
fn structure(format: Pod) -> Option<gst::Structure> {
    const SUBTYPE: u32 = 2;
    const PIXEL_FORMAT: u32 = 0x2_0001;
    const SIZE: u32 = 0x2_0003;
    const RATE: u32 = 0x2_0004;
    const RAW: u32 = 1;
    const H264: u32 = 0x2_0001;
    const MJPEG: u32 = 0x2_0002;
    /// PipeWire numbers its first pixel formats as GStreamer does.
    const SHARED_FORMATS: u32 = 78;

    let only = |key| <[Pod; 1]>::try_from(format.options(key)?).ok().map(|[value]| value);
    let positive_pair = |value: Pod| {
        let pair: [i32; 2] = value.words()?.map(u32::cast_signed);
        pair.iter().all(|number| (1..i32::MAX).contains(number)).then_some((pair[0], pair[1]))
    };
    let kind = match only(SUBTYPE)?.words()? {
        [RAW] => {
            let [id @ ..SHARED_FORMATS] = only(PIXEL_FORMAT)?.words()? else { return None };
            let pixels = VideoFormat::iter_raw().find(|known| known.into_glib() == id.cast_signed())?;
            gst::Structure::builder("video/x-raw").field("format", pixels.to_str())
        }
        [H264] => gst::Structure::builder("video/x-h264"),
        [MJPEG] => gst::Structure::builder("image/jpeg"),
        _ => return None,
    };
    let (width, height) = positive_pair(only(SIZE)?)?;
    let rates: Vec<_> =
        format.options(RATE)?.into_iter().filter_map(positive_pair).map(Fraction::from).collect();
    let kind = kind.field("width", width).field("height", height);
    (!rates.is_empty()).then(|| kind.field("framerate", gst::List::new(rates)).build())
}
