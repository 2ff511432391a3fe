//! Carries a frame's scene from one element to the next, as a custom meta.
//!
//! Its tags make a flip or a crop drop it. One that gets past a scaler, or a crop in place, is for another
//! window of the buffer than the next element filters, and is not read.

use std::sync::Arc;

use gridfx::Scene;
use gridfx::frame::Window;
use gst::glib;
use gst::meta::CustomMeta;

const NAME: &str = "GstGridfxSceneMeta";
const FIELD: &str = "scene";

#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "GstGridfxScene")]
struct Carried {
    scene: Arc<Scene>,
    window: Window,
}

pub fn register() {
    if CustomMeta::is_registered(NAME) {
        return;
    }
    CustomMeta::register_with_transform(
        NAME,
        &["video", "size", "orientation"],
        |target, meta, _, transform| {
            // `videoconvert` is a scaler too, even when it keeps the size.
            let keeps_places = ["gst-copy", "gst-video-scale"].contains(&transform.as_str().as_str());
            meta.structure()
                .get(FIELD)
                .ok()
                .filter(|_| keeps_places)
                .is_some_and(|carried| add(target, carried))
        },
    );
}

fn add(buffer: &mut gst::BufferRef, carried: Carried) -> bool {
    CustomMeta::add(buffer, NAME).map(|mut meta| meta.mut_structure().set(FIELD, carried)).is_ok()
}

pub fn read(buffer: &gst::BufferRef, window: Window) -> Option<Arc<Scene>> {
    let carried: Carried = CustomMeta::from_buffer(buffer, NAME).ok()?.structure().get(FIELD).ok()?;
    (carried.window == window).then_some(carried.scene)
}

/// Replaces the buffer's scene, or removes it.
pub fn write(buffer: &mut gst::Buffer, window: Window, scene: Option<&Arc<Scene>>) {
    if CustomMeta::from_buffer(buffer, NAME).is_ok() {
        drop(CustomMeta::from_mut_buffer(buffer.make_mut(), NAME).and_then(|meta| meta.remove()));
    }
    if let Some(scene) = scene {
        add(buffer.make_mut(), Carried { scene: Arc::clone(scene), window });
    }
}
