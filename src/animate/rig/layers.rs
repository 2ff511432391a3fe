//! Takes a portrait apart: what moves with the head, what with the body, and what is behind them.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use ndarray::{Array2, Array3};

use super::head_movement::RIM_DEPTH;
use super::spline::Spline;
use crate::face::landmarks::SKIN;
use crate::face::{Head, Segmenter};
use crate::frame::{Preview, Thumbnailer};
use crate::geometry::{sample, smoothstep};
use crate::{Engine, Rect, Result, Workers};

/// Nothing moves beyond this. Like all places here, it is in widths of the face from the head's origin.
const SCOPE: Rect = Rect { min: vec2(-2.75, -2.0), max: vec2(2.75, 3.5) };
const CELL: f32 = 1.0 / 48.0;
/// A surface that is no steeper than this still faces the camera when the head has turned its furthest.
const MAX_SLOPE: f32 = 1.55;
/// The half width and half height of a head with its hair.
const SKULL: Vec2 = vec2(0.66, 0.92);
/// The distances from the person over which the background goes from made up to real, and over
/// which the moving layer then fades out. At rest, the one hides all of the other.
const HOLE_EDGE: [f32; 2] = [0.015, 0.04];
const MATTE_EDGE: [f32; 2] = [0.055, 0.12];

/// How a point of the portrait takes part in a movement.
#[derive(Clone, Copy)]
pub struct Binding {
    pub head: f32,
    pub body: f32,
    pub depth: f32,
}

pub struct Layers {
    /// The part of the picture that can move, which the grids cover.
    pub scope: Rect,
    bindings: Array3<f32>,
    matte: Array3<f32>,
    /// The made-up background's RGB, and its share.
    behind: Array3<f32>,
}

impl Layers {
    /// `bounds` are those of the whole picture.
    pub fn new(
        engine: &Engine,
        picture: &Preview,
        bounds: Rect,
        head: &Head,
        workers: Workers,
    ) -> Result<Self> {
        let scope = Rect { min: SCOPE.min.max(bounds.min), max: SCOPE.max.min(bounds.max) };
        let in_picture = |point: Vec2| ((point - bounds.min) / bounds.size()).clamp(Vec2::ZERO, Vec2::ONE);
        let crop = Rect { min: in_picture(scope.min), max: in_picture(scope.max) };
        let cells = (scope.size() / CELL).ceil().max(Vec2::ONE);
        let shape = (cells.y as usize, cells.x as usize);
        let fraction = |(row, column): (usize, usize)| (vec2(column as f32, row as f32) + 0.5) / cells;
        let place = |cell| scope.min + fraction(cell) * scope.size();
        let level = (head.pose.rotation * Vec3::X).truncate().normalize_or(Vec2::X);
        let upright = |cell| vec2(level.x, -level.y).rotate(place(cell));

        let mut segmenter = Segmenter::load(engine)?;
        segmenter.look(picture, crop, workers);
        let people = segmenter.segment()?;
        let distances = no_steeper_than(
            1.0,
            Array2::from_shape_fn(shape, |cell| {
                // The segmenter may not know a painting for a person, but the head is certain.
                let in_head = ((upright(cell) - vec2(0.0, 0.05)) / vec2(0.5, 0.75)).length() < 1.0;
                if in_head || read::<1>(&people, fraction(cell))[0] > 0.3 { 0.0 } else { f32::MAX }
            }),
        );
        let within = |cell, [near, far]: [f32; 2]| 1.0 - smoothstep(near, far, distances[cell]);

        let mut colours = Array3::zeros((3, shape.0, shape.1));
        Thumbnailer::default().rgb(picture, crop, colours.view_mut(), workers);
        let background = filled(grid(shape, |(row, column)| {
            let colour = Vec3::from_array([0, 1, 2].map(|channel| colours[[channel, row, column]]));
            (colour.extend(1.0) * (1.0 - within((row, column), MATTE_EDGE))).to_array()
        }));

        let relief = relief(head, level);
        let depths = no_steeper_than(
            MAX_SLOPE,
            Array2::from_shape_fn(shape, |cell| RIM_DEPTH + relief.at(place(cell)).x),
        );
        Ok(Self {
            scope,
            bindings: grid(shape, |cell| [head_share(upright(cell)), body_share(place(cell)), depths[cell]]),
            matte: grid(shape, |cell| [within(cell, MATTE_EDGE)]),
            behind: grid(shape, |cell| {
                Vec4::from(read(&background, fraction(cell))).with_w(within(cell, HOLE_EDGE)).to_array()
            }),
        })
    }

    #[inline]
    fn fraction(&self, point: Vec2) -> Vec2 {
        (point - self.scope.min) / self.scope.size()
    }

    pub fn binding(&self, point: Vec2) -> Binding {
        let [head, body, depth] = read(&self.bindings, self.fraction(point));
        Binding { head, body, depth }
    }

    /// 1 on the person, and 0 on the background.
    #[inline]
    pub fn matte(&self, point: Vec2) -> f32 {
        read::<1>(&self.matte, self.fraction(point))[0]
    }

    /// The picture's `colour` at a point, as it would be without the person.
    #[inline]
    pub fn background(&self, point: Vec2, colour: Vec3) -> Vec3 {
        let behind = Vec4::from(read(&self.behind, self.fraction(point)));
        colour.lerp(behind.truncate(), behind.w)
    }
}

/// How far the head stands behind its rim, in `x`: the face's own depths, inside rings that have none.
fn relief(head: &Head, level: Vec2) -> Spline {
    const RING: usize = 96;

    let face = head.shape[..SKIN].iter().map(|&point| head.pose.rotation * point);
    let middle = (head.pose.rotation * vec3(0.0, 0.05, RIM_DEPTH)).truncate();
    let rings = (0..3 * RING).map(|index| {
        let around =
            Vec2::from_angle(index as f32 * TAU / RING as f32) * (1.0 + 0.15 * (index / RING) as f32);
        (middle + level.rotate(around * SKULL)).extend(RIM_DEPTH)
    });
    let heights = face.chain(rings).map(|point| (point.truncate(), vec2(point.z - RIM_DEPTH, 0.0)));
    Spline::fit(heights.collect(), &[0.2, 0.12, 0.08])
}

/// All of the head and its hair, fading down the neck.
fn head_share(upright: Vec2) -> f32 {
    let jaw = 0.7 - upright.x.powi(2).min(0.36);
    (1.0 - smoothstep(1.25, 1.95, upright.length())) * (1.0 - smoothstep(jaw, jaw + 0.55, upright.y))
}

/// Fades out before the edge of the scope.
fn body_share(point: Vec2) -> f32 {
    let inside = (point - SCOPE.min).min(SCOPE.max - point);
    smoothstep(0.05, 1.5, inside.x) * smoothstep(0.05, 1.2, inside.y)
}

fn grid<const CHANNELS: usize>(
    (rows, columns): (usize, usize),
    cell: impl Fn((usize, usize)) -> [f32; CHANNELS],
) -> Array3<f32> {
    let values = (0..rows * columns).flat_map(|index| cell((index / columns, index % columns)));
    Array3::from_shape_vec((rows, columns, CHANNELS), values.collect()).expect("one value for each place")
}

/// Reads a grid of cells at a point given in fractions of it.
#[inline]
fn read<const CHANNELS: usize>(grid: &Array3<f32>, at: Vec2) -> [f32; CHANNELS] {
    let (rows, columns, _) = grid.dim();
    sample(grid, at * vec2(columns as f32, rows as f32) - 0.5)
}

/// Lowers values until none rises from its neighbours by more than `slope`, in a sweep each way.
fn no_steeper_than(slope: f32, mut values: Array2<f32>) -> Array2<f32> {
    for _ in 0..2 {
        for (row, column) in ndarray::indices_of(&values) {
            for (x, y) in [(-1, 0), (-1, -1), (0, -1), (1, -1)] {
                if let Some(&near) = values.get((row.wrapping_add_signed(y), column.wrapping_add_signed(x))) {
                    values[[row, column]] =
                        values[[row, column]].min(near + slope * CELL * vec2(x as f32, y as f32).length());
                }
            }
        }
        values.slice_collapse(ndarray::s![..;-1, ..;-1]);
    }
    values
}

/// Makes premultiplied RGBA opaque, with ever coarser averages showing through its holes.
fn filled(colours: Array3<f32>) -> Array3<f32> {
    let (rows, columns, _) = colours.dim();
    let opaque = |colour: Vec4| colour / colour.w.max(1e-9);
    if rows * columns == 1 {
        return grid((1, 1), |_| opaque(read(&colours, Vec2::ZERO).into()).to_array());
    }
    let centre = |(row, column): (usize, usize), (rows, columns): (usize, usize)| {
        (vec2(column as f32, row as f32) + 0.5) / vec2(columns as f32, rows as f32)
    };
    let halved = (rows.div_ceil(2), columns.div_ceil(2));
    let coarse = filled(grid(halved, |cell| {
        let mean = Vec4::from(read(&colours, centre(cell, halved)));
        (opaque(mean) * (2.0 * mean.w).min(1.0)).to_array()
    }));
    grid((rows, columns), |cell| {
        let [own, behind] =
            [&colours, &coarse].map(|grid| Vec4::from(read(grid, centre(cell, (rows, columns)))));
        (own + behind * (1.0 - own.w)).to_array()
    })
}
