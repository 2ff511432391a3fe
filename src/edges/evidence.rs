//! Averages a grey picture along the optical flow, so that the edges found in it do not sparkle.

use fearless_simd::dispatch;

use super::grey::BAND_ROWS;
use crate::Workers;
use crate::frame::{FrameBuf, FrameInfo, FrameRef};
use crate::temporal::{Motion, retention};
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

/// The map from each point to where it was.
pub fn origins(motion: &Motion, info: &FrameInfo) -> Mesh {
    let (shape, still) = (info.shape(), STILL.max(STILL_PIXELS / info.size().max_element()));
    Mesh::identity(MESH_CELLS, MESH_CELLS).then(|point| {
        let origin = motion.origin(point).point;
        if ((origin - point) * shape).length() < still { point } else { origin }
    })
}

pub fn kept_128ths(motion: &Motion, smoothing: f32) -> i16 {
    (128.0 * retention(smoothing, motion.elapsed)) as i16
}

impl Evidence {
    /// A pixel's past counts in full if it is within `noise` levels of its present, and not at all
    /// from twice that on. So where the flow is wrong, nothing trails.
    pub fn update(
        &mut self,
        fresh: &FrameRef,
        motion: Option<&Motion>,
        smoothing: f32,
        noise: i16,
        workers: Workers,
    ) -> &FrameBuf {
        let known = self.average.as_ref().is_some_and(|average| average.info() == fresh.info());
        let average = FrameBuf::reuse(&mut self.average, fresh.info());
        let Some(motion) = motion.filter(|_| known) else {
            average.copy_from(fresh, workers);
            return average;
        };
        let mesh = origins(motion, fresh.info());
        if mesh.reach(fresh.info().size()) > 0.0 {
            let moved = FrameBuf::reuse(&mut self.moved, fresh.info());
            self.remapper.remap(
                &mesh,
                Interpolation::Bicubic,
                &average.view(),
                &mut moved.view_mut(),
                workers,
            );
            std::mem::swap(average, moved);
        }
        let keep = kept_128ths(motion, smoothing);
        workers.run(average.rows_mut(BAND_ROWS), |(), (top, rows)| {
            dispatch!(workers.simd, _ => for (y, row) in (top..).zip(rows.chunks_exact_mut(fresh.info().width)) {
                for (past, &now) in row.iter_mut().zip(fresh.row(0, y)) {
                    let difference = i16::from(*past) - i16::from(now);
                    let trusted = difference.abs().min(2 * noise - difference.abs()).max(0);
                    let kept = (trusted * keep + 64) >> 7;
                    *past = (i16::from(now) + if difference < 0 { -kept } else { kept }) as u8;
                }
            });
        });
        average
    }
}
