//! Averages a grey picture along the optical flow, so that the edges found in it do not sparkle.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::grey::BAND_ROWS;
use crate::Workers;
use crate::frame::{FrameBuf, FrameInfo, FrameRef};
use crate::scene::Scene;
use crate::temporal::retention;
use crate::warp::{Interpolation, Mesh, Remapper};

const MESH_CELLS: usize = 32;
/// Less movement than this share of the frame is the flow's own noise. Following it would blur.
const STILL: f32 = 1.0 / 2000.0;
/// A small picture has few pixels over which to average its noise, so the flow's is never less than this.
const STILL_PIXELS: f32 = 0.25;

/// The differences between frames that are taken for noise: in grey levels, and in 255ths of probability.
pub const SENSOR_NOISE: i16 = 8;
pub const NETWORK_NOISE: i16 = 48;

#[derive(Default)]
pub struct Evidence {
    average: Option<FrameBuf>,
    moved: Option<FrameBuf>,
    remapper: Remapper,
}

/// How an average follows from the last one.
pub struct Smoothing {
    /// The map from each point to where it was.
    pub origins: Mesh,
    pub kept_128ths: i16,
}

impl Smoothing {
    /// For a stored picture that `info` describes, if the scene has motion.
    pub fn of(scene: &Scene, smoothing: f32, info: &FrameInfo) -> Option<Self> {
        let (motion, orientation) = (scene.motion()?, scene.picture.orientation);
        let (shape, still) = (info.shape(), STILL.max(STILL_PIXELS / info.size().max_element()));
        let origins = Mesh::identity(MESH_CELLS, MESH_CELLS).then(|point| {
            let origin = orientation.inverse().point(motion.origin(orientation.point(point)).point);
            if ((origin - point) * shape).length() < still { point } else { origin }
        });
        Some(Self { origins, kept_128ths: (128.0 * retention(smoothing, motion.elapsed)) as i16 })
    }
}

impl Evidence {
    /// A pixel's past counts in full if it is within `noise` levels of its present, and not at all
    /// from twice that on. So where the flow is wrong, nothing trails.
    pub fn update(
        &mut self,
        fresh: &FrameRef,
        smoothing: Option<&Smoothing>,
        noise: i16,
        workers: Workers,
    ) -> &FrameBuf {
        let known = self.average.as_ref().is_some_and(|average| average.info() == fresh.info());
        let average = FrameBuf::reuse(&mut self.average, fresh.info());
        let Some(&Smoothing { origins: ref mesh, kept_128ths: keep }) = smoothing.filter(|_| known) else {
            average.copy_from(fresh, workers);
            return average;
        };
        if mesh.reach(fresh.info().size()) > 0.0 {
            let moved = FrameBuf::reuse(&mut self.moved, fresh.info());
            self.remapper.remap(
                mesh,
                Interpolation::Bicubic,
                &average.view(),
                &mut moved.view_mut(),
                workers,
            );
            std::mem::swap(average, moved);
        }
        workers.run(average.rows_mut(BAND_ROWS), |(), (top, rows)| {
            dispatch!(workers.simd, simd => average_rows(simd, fresh, keep, noise, top, rows));
        });
        average
    }
}

/// Moves rows of the average towards `fresh`. They keep `keep` 128ths of a difference that may be noise.
#[simd]
fn average_rows<S: Simd>(_: S, fresh: &FrameRef, keep: i16, noise: i16, top: usize, rows: &mut [u8]) {
    for (y, row) in (top..).zip(rows.chunks_exact_mut(fresh.info().width)) {
        for (past, &now) in row.iter_mut().zip(fresh.row(0, y)) {
            let difference = i16::from(*past) - i16::from(now);
            let trusted = difference.abs().min(2 * noise - difference.abs()).max(0);
            let kept = (trusted * keep + 64) >> 7;
            *past = (i16::from(now) + if difference < 0 { -kept } else { kept }) as u8;
        }
    }
}
