use glam::{Vec2, Vec4, vec4};
use ndarray::Array3;

/// A rectangle in fractions of the frame: (0, 0) is its top left corner and (1, 1) its bottom right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    pub const FRAME: Self = Self { min: Vec2::ZERO, max: Vec2::ONE };

    pub fn around(centre: Vec2, size: Vec2) -> Self {
        Self { min: centre - size / 2.0, max: centre + size / 2.0 }
    }

    pub(crate) fn enclosing(points: impl IntoIterator<Item = Vec2>) -> Self {
        let grown = |rect: Self, point| Self { min: rect.min.min(point), max: rect.max.max(point) };
        points.into_iter().fold(Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY }, grown)
    }

    #[inline]
    pub(crate) fn contains(&self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    pub fn centre(&self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    pub fn size(&self) -> Vec2 {
        self.max - self.min
    }

    /// The part inside the frame, if any.
    pub fn visible(&self) -> Option<Self> {
        let (min, max) = (self.min.max(Vec2::ZERO), self.max.min(Vec2::ONE));
        min.cmplt(max).all().then_some(Self { min, max })
    }

    pub(crate) fn corners(&self) -> [Vec2; 4] {
        [self.min, self.min.with_x(self.max.x), self.max, self.min.with_y(self.max.y)]
    }

    /// The rectangle around the images of the middles of this one's sides. Unlike one around the
    /// corners, it does not grow when `map` shears.
    pub fn mapped(&self, map: impl Fn(Vec2) -> Vec2) -> Self {
        let middle = self.centre();
        let sides = [
            self.min.with_x(middle.x),
            self.min.with_y(middle.y),
            self.max.with_x(middle.x),
            self.max.with_y(middle.y),
        ]
        .map(map);
        Self::enclosing(sides)
    }
}

/// Rises smoothly from 0 at `low` to 1 at `high`.
pub(crate) fn smoothstep(low: f32, high: f32, value: f32) -> f32 {
    let t = ((value - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Reads a `[row, column, channel]` grid bilinearly at a fractional (column, row), clamped to it.
#[inline]
pub(crate) fn sample<const CHANNELS: usize>(grid: &Array3<f32>, at: Vec2) -> [f32; CHANNELS] {
    let (rows, columns, _) = grid.dim();
    let cells = grid.as_slice().expect("grids are contiguous").as_chunks::<CHANNELS>().0;
    let at = at.clamp(Vec2::ZERO, Vec2::new(columns as f32, rows as f32) - 1.0);
    let (left, top) = (at.x as u32 as usize, at.y as u32 as usize);
    let (right, bottom) = ((left + 1).min(columns - 1), (top + 1).min(rows - 1));
    let mix = |a: [f32; CHANNELS], b: [f32; CHANNELS], t: f32| {
        std::array::from_fn(|channel| a[channel] + (b[channel] - a[channel]) * t)
    };
    let along = |row| mix(cells[row * columns + left], cells[row * columns + right], at.x - left as f32);
    mix(along(top), along(bottom), at.y - top as f32)
}

/// Catmull-Rom's for four samples, at a place that is `t` past the second.
#[inline(always)]
pub(crate) fn cubic_weights(t: f32) -> Vec4 {
    let cubic = vec4(-0.5, 1.5, -1.5, 0.5) * t + vec4(1.0, -2.5, 2.0, -0.5);
    (cubic * t + vec4(-0.5, 0.0, 0.5, 0.0)) * t + Vec4::Y
}

/// The four of `count` samples around a place, which is clamped to them, and their weights.
#[inline(always)]
pub(crate) fn cubic_taps(at: f32, count: usize) -> ([usize; 4], Vec4) {
    let last = count as i32 - 1;
    let at = at.clamp(0.0, last as f32);
    let weights = cubic_weights(at - (at as i32) as f32);
    ([-1, 0, 1, 2].map(|step| (at as i32 + step).clamp(0, last) as usize), weights)
}
