//! A soft matte of the people in a picture.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use glam::{Vec2, vec2};
use ndarray::Array3;

use crate::face::Segmenter;
use crate::frame::Preview;
use crate::geometry::sample;
use crate::temporal::Motion;
use crate::warp::Mesh;
use crate::workers::Pending;
use crate::{Rect, Result, Workers};

/// The time from one run of the segmenter to the next. Between them the matte goes along the flow.
const INTERVAL: Duration = Duration::from_millis(250);
/// It runs at once after a greater relative change than this in the light, in which it will see more or less.
const MAX_LIGHT_CHANGE: f32 = 0.15;
const DRIFT_CELLS: usize = 24;

#[derive(Clone, Debug)]
pub struct Matte {
    /// What the segmenter gave, as `[row, column, 1]`.
    levels: Arc<Array3<f32>>,
    /// From this picture to the one that it saw. Moving this, and not the levels, costs little and blurs nothing.
    drift: Mesh,
}

impl Matte {
    fn new(levels: Array3<f32>) -> Self {
        Self { levels: levels.into(), drift: Mesh::identity(DRIFT_CELLS, DRIFT_CELLS) }
    }

    /// 1 on a person, and 0 elsewhere.
    #[inline]
    pub fn at(&self, point: Vec2) -> f32 {
        let (rows, columns, _) = self.levels.dim();
        sample::<1>(&self.levels, self.drift.map(point) * vec2(columns as f32, rows as f32) - 0.5)[0]
    }

    /// The matte of a picture in which each point shows what was at its `origin`.
    pub(super) fn moved(&self, origin: impl Fn(Vec2) -> Vec2) -> Self {
        let drift = Mesh::identity(DRIFT_CELLS, DRIFT_CELLS).then(|point| self.drift.map(origin(point)));
        Self { levels: Arc::clone(&self.levels), drift }
    }
}

#[derive(Default)]
pub struct MatteTracker {
    matte: Option<Matte>,
    age: Duration,
    /// A run beside the rest of its frame's work. It is always collected at the next frame.
    pending: Option<Pending<Result<Array3<f32>>>>,
}

impl MatteTracker {
    /// With no `motion` it starts afresh. It does not run the segmenter for a stream that must `save_time`.
    pub fn advance(
        &mut self,
        segmenter: &Arc<Mutex<Segmenter>>,
        picture: &Preview,
        motion: Option<&Motion>,
        save_time: bool,
        workers: Workers,
    ) -> Result<Matte> {
        let fresh = self.pending.take().map(Pending::wait).transpose()?.map(Matte::new);
        let Some((matte, motion)) = fresh.or(self.matte.take()).zip(motion) else {
            let mut segmenter = segmenter.lock().unwrap();
            segmenter.look(picture, Rect::FRAME, workers);
            self.age = Duration::ZERO;
            return Ok(self.matte.insert(Matte::new(segmenter.segment()?)).clone());
        };
        self.age += motion.elapsed;
        let is_stale = self.age >= INTERVAL || motion.light_change.abs() > MAX_LIGHT_CHANGE;
        if is_stale && !save_time {
            let segmenter = Arc::clone(segmenter);
            segmenter.lock().unwrap().look(picture, Rect::FRAME, workers);
            (self.age, self.pending) =
                (Duration::ZERO, Some(workers.start(move || segmenter.lock().unwrap().segment())));
        }
        Ok(self.matte.insert(matte.moved(|point| motion.origin(point).point)).clone())
    }
}
