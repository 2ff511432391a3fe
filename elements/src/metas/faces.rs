//! Tells applications of a frame's faces: as regions of interest, as analytics and on the bus.

use std::ops::ControlFlow;

use gridfx::Face;
use gridfx::frame::Window;
use gst::buffer::BufferMetaForeachAction::{Keep, Remove};
use gst_base::BaseTransform;
use gst_base::prelude::*;
use gst_video::VideoRegionOfInterestMeta as RegionMeta;

use super::analytics::{self, Object};
use super::regions::to_pixels;

/// The name of a region's parameters, and the value of their `detector` field in the regions made here.
const DETECTION: &str = "detection";
const DETECTOR: &str = "gridfx";

#[derive(Default)]
pub struct FaceWriter {
    /// The faces of the frame in hand, and of the one before.
    faces: Vec<Object>,
    previous: Vec<Object>,
}

fn is_ours(region: &RegionMeta) -> bool {
    region.param(DETECTION).is_some_and(|detection| detection.get("detector") == Ok(DETECTOR))
}

impl FaceWriter {
    /// Puts `faces` on a buffer in place of those that an earlier element put there. They are `found_here` unless
    /// they came in the scene. In a picture that has been `replaced`, the earlier analytics are of something else.
    pub fn write(
        &mut self,
        buffer: &mut gst::Buffer,
        window: Window,
        faces: &[Face],
        found_here: bool,
        replaced: bool,
    ) {
        let describe = |face: &Face| {
            let known = self.previous.iter().find(|known| known.id == face.id);
            let first_seen = known.map_or(buffer.pts(), |known| known.first_seen);
            Object { id: face.id, pixels: to_pixels(face.bounds, window), score: face.score, first_seen }
        };
        self.faces = faces.iter().map(describe).collect();
        let had_faces = buffer.iter_meta::<RegionMeta>().any(|region| is_ours(&region));
        if !had_faces && faces.is_empty() {
            return;
        }
        let buffer = buffer.make_mut();
        buffer.foreach_meta_mut(|mut meta| {
            let outdated = replaced && had_faces && analytics::is_relation_meta(meta.api());
            let ours = meta.downcast_ref::<RegionMeta>().is_some_and(|region| is_ours(region));
            ControlFlow::Continue(if ours || outdated { Remove } else { Keep })
        });
        for face in &self.faces {
            let mut region = RegionMeta::add(buffer, "face", face.pixels);
            region.set_id(face.id as i32);
            let detection = gst::Structure::builder(DETECTION).field("detector", DETECTOR);
            region.add_param(detection.field("confidence", f64::from(face.score)).build());
        }
        // Analytics cannot be removed one by one. Those that an earlier element wrote have been moved.
        if let Some(library) = analytics::library().filter(|_| replaced || (found_here && !had_faces)) {
            self.faces.iter().for_each(|face| library.add_face(buffer, face));
        }
    }

    /// The message of the stock `facedetect`, with each face's id and score added.
    pub fn message(&self, element: &BaseTransform, buffer: &gst::BufferRef) -> gst::Message {
        let face = |&Object { id, pixels: (x, y, width, height), score, .. }: &Object| {
            let place = gst::Structure::builder("face")
                .field("x", x)
                .field("y", y)
                .field("width", width)
                .field("height", height);
            place.field("id", id).field("confidence", f64::from(score)).build()
        };
        let (pts, segment) = (buffer.pts(), element.segment());
        let segment = segment.downcast_ref::<gst::ClockTime>();
        let structure = gst::Structure::builder("facedetect")
            .field("timestamp", pts)
            .field("stream-time", segment.and_then(|segment| segment.to_stream_time(pts)))
            .field("running-time", segment.and_then(|segment| segment.to_running_time(pts)))
            .field("duration", buffer.duration())
            .field("faces", gst::List::new(self.faces.iter().map(face)));
        gst::message::Element::builder(structure.build()).src(element).build()
    }

    pub fn end_frame(&mut self) {
        self.previous = std::mem::take(&mut self.faces);
    }
}
