//! How a picture follows from the one before it. Places are in fractions of the picture.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use glam::{Vec2, vec2};
use ndarray::Array3;

use crate::geometry::sample;

/// Where a point was in the previous frame.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub point: Vec2,
    /// From 0, where the picture there is new, to 1.
    pub confidence: f32,
}

/// For each patch: the shift to its origin, the confidence, and the change in the light. It is worked out when it is
/// first read, since a motion that is passed downstream often has no reader.
type Field = Arc<LazyLock<Array3<f32>, Box<dyn FnOnce() -> Array3<f32> + Send>>>;

pub(super) fn field(make: impl FnOnce() -> Array3<f32> + Send + 'static) -> Field {
    Arc::new(LazyLock::new(Box::new(make)))
}

#[derive(Clone, Debug)]
pub struct Motion {
    pub(super) field: Field,
    pub elapsed: Duration,
    /// By what share the picture as a whole has brightened. Neither a pan nor a small lamp counts.
    pub light_change: f32,
    /// The picture's mean luma, in 0..1.
    pub brightness: f32,
}

impl Motion {
    #[inline]
    fn at(&self, point: Vec2) -> [f32; 4] {
        let patches: &Array3<f32> = &self.field;
        let (rows, columns, _) = patches.dim();
        sample(patches, point * vec2(columns as f32, rows as f32) - 0.5)
    }

    #[inline]
    pub fn origin(&self, point: Vec2) -> Origin {
        let [x, y, confidence, _] = self.at(point);
        Origin { point: point + vec2(x, y), confidence }
    }

    /// By what share the thing at a point has brightened.
    pub fn light_change_at(&self, point: Vec2) -> f32 {
        self.at(point)[3]
    }

    /// As many patches, each made by `patch` from its centre.
    fn patches(&self, patch: impl Fn(Vec2) -> (Origin, f32)) -> Array3<f32> {
        let shape @ (rows, columns, _) = self.field.dim();
        let mut patches = Array3::zeros(shape);
        let cells = patches.as_slice_mut().expect("grids are contiguous").as_chunks_mut().0;
        for (index, cell) in cells.iter_mut().enumerate() {
            let centre = (vec2((index % columns) as f32, (index / columns) as f32) + 0.5)
                / vec2(columns as f32, rows as f32);
            let (Origin { point, confidence }, light_change) = patch(centre);
            *cell = [point.x - centre.x, point.y - centre.y, confidence, light_change];
        }
        patches
    }

    fn with_patches(&self, patch: impl Fn(Vec2) -> (Origin, f32)) -> Self {
        let patches = self.patches(patch);
        Self { field: field(|| patches), ..*self }
    }

    /// The same time and light, with nothing known to have moved.
    pub fn unknown(&self) -> Self {
        self.with_patches(|point| (Origin { point, confidence: 0.0 }, self.light_change))
    }

    /// The motion over both steps.
    pub fn after(&self, earlier: &Self) -> Self {
        let both = self.with_patches(|centre| {
            let step = self.origin(centre);
            let Origin { point, confidence } = earlier.origin(step.point);
            let light_change = self.light_change_at(centre) + earlier.light_change_at(step.point);
            (Origin { point, confidence: confidence.min(step.confidence) }, light_change)
        });
        Self {
            elapsed: self.elapsed + earlier.elapsed,
            light_change: self.light_change + earlier.light_change,
            ..both
        }
    }

    /// The motion between warped pictures. `source` takes a point of the later one to the unwarped picture.
    /// `earlier` takes a point of that picture's predecessor to its warped place, which is near its second argument.
    pub fn warped(
        &self,
        source: impl Fn(Vec2) -> Vec2 + Send + 'static,
        earlier: impl Fn(Vec2, Vec2) -> Vec2 + Send + 'static,
    ) -> Self {
        let unwarped = self.clone();
        let patches = move || {
            unwarped.patches(|centre| {
                let seen = source(centre);
                let origin = unwarped.origin(seen);
                let point = earlier(origin.point, centre + origin.point - seen);
                (Origin { point, ..origin }, unwarped.light_change_at(seen))
            })
        };
        Self { field: field(patches), ..*self }
    }
}
