//! Redraws the eyes and the mouth pixel by pixel, since their edges are finer than the mesh.

use std::ops::Range;

use glam::{Affine2, Vec2, Vec4, vec2};

use super::canvas::Canvas;
use super::field::Field;
use crate::animate::rig::aperture::{Aperture, OUTWARD};
use crate::animate::rig::puppet::Puppet;
use crate::animate::rig::shade::Shade;
use crate::frame::{Component, FrameBuf, FrameMut};
use crate::geometry::cubic_taps;
use crate::{Rect, Workers};

const ROWS_A_JOB: usize = 12;
/// The mesh is wrong in each cell that an edge crosses, so pixels are redrawn up to this many cells from one.
const MARGIN_CELLS: f32 = 1.3;

/// Some rows of one feature, in the components that share a subsampling.
pub struct Job {
    feature: usize,
    components: Range<usize>,
    /// In samples.
    columns: Range<usize>,
    rows: Range<usize>,
    /// Samples and their codes.
    pub drawn: Vec<([usize; 2], [f32; 3])>,
}

pub fn paint(canvas: &Canvas, puppet: &Puppet, field: &Field, workers: Workers) -> Vec<Job> {
    let info = canvas.backdrop.info();
    let components = info.format.colour_components();
    let painter = Painter::new(canvas, puppet, field);
    let mut jobs = Vec::new();
    for (feature, aperture) in puppet.apertures().into_iter().enumerate() {
        let bounds = painter.bounds(aperture);
        let mut first = 0;
        for alike in components.chunk_by(|a, b| a.subsampling == b.subsampling) {
            let [columns, rows] = [0, 1].map(|axis| {
                let pixels = alike[0].subsampling[axis];
                bounds.min[axis] as usize / pixels..(bounds.max[axis] as usize).div_ceil(pixels)
            });
            jobs.extend(rows.clone().step_by(ROWS_A_JOB).map(|row| Job {
                feature,
                components: first..first + alike.len(),
                columns: columns.clone(),
                rows: row..rows.end.min(row + ROWS_A_JOB),
                drawn: Vec::new(),
            }));
            first += alike.len();
        }
    }
    workers.run(&mut jobs, |scratch, job| painter.paint(job, scratch));
    jobs
}

pub fn draw(painted: &[Job], target: &mut FrameMut) {
    let components = target.info().format.colour_components();
    for job in painted {
        for (index, component) in job.components.clone().zip(&components[job.components.clone()]) {
            for &(sample, codes) in &job.drawn {
                target.set_sample(component, sample, codes[index]);
            }
        }
    }
}

struct Painter<'a> {
    canvas: &'a Canvas,
    puppet: &'a Puppet<'a>,
    field: &'a Field,
    stage_to_portrait: Affine2,
    /// A pixel's size, and the margin's, on the portrait.
    pixel: f32,
    margin: f32,
}

impl<'a> Painter<'a> {
    fn new(canvas: &'a Canvas, puppet: &'a Puppet, field: &'a Field) -> Self {
        let stage_to_portrait = canvas.stage_to_portrait();
        let size = |fractions: Vec2| stage_to_portrait.transform_vector2(fractions).abs().max_element();
        let (pixel, margin) =
            (size(canvas.stage.size().recip()), MARGIN_CELLS * size(canvas.mesh.vertex(1, 1)));
        Self { canvas, puppet, field, stage_to_portrait, pixel, margin }
    }

    /// The pixels of the stage around an aperture and its margin.
    fn bounds(&self, aperture: &Aperture) -> Rect {
        const STEPS: usize = 6;
        let to_stage = self.stage_to_portrait.inverse() * aperture.outline.from_local;
        let Rect { min, max } = Rect::enclosing((0..=STEPS).flat_map(|step| {
            let x = (aperture.outline.width + 2.0 * self.margin) * step as f32 / STEPS as f32 - self.margin;
            let [_, edges] = aperture.edges(x);
            (edges + 1.2 * self.margin * OUTWARD)
                .to_array()
                .map(|y| self.field.smooth.unmap(to_stage.transform_point2(vec2(x, y))))
        }));
        let stage = self.canvas.stage;
        let pixel = |point: Vec2| stage.min + point.clamp(Vec2::ZERO, Vec2::ONE) * stage.size();
        Rect { min: pixel(min), max: pixel(max) }
    }

    fn paint(&self, job: &mut Job, (places, shades): &mut (Vec<(usize, Vec2)>, Vec<Shade>)) {
        let Canvas { stage, figure, figure_corner, placement, .. } = self.canvas;
        let (info, encoding) = (figure.info(), figure.info().encoding());
        let components = &info.format.colour_components()[job.components.clone()];
        let pitch = Vec2::from(components[0].subsampling.map(|pixels| pixels as f32));
        let first = vec2(info.first_centre(&components[0], 0), info.first_centre(&components[0], 1));
        let samples_to_stage = Affine2::from_scale_angle_translation(
            pitch / stage.size(),
            0.0,
            (first - stage.min) / stage.size(),
        );
        let portrait_to_samples =
            Affine2::from_scale_angle_translation(pitch.recip(), 0.0, -(first + *figure_corner) / pitch)
                * *placement;
        let aperture = self.puppet.apertures()[job.feature];
        let stage_to_local = aperture.outline.to_local * self.stage_to_portrait;
        let softness = self.pixel * pitch.y;
        let samples = info.samples(&components[0]);
        // Short loops, one after another, let the processor work on several pixels at once.
        for row in job.rows.clone() {
            places.clear();
            places.extend(job.columns.clone().map(|column| {
                let at = samples_to_stage.transform_point2(vec2(column as i32 as f32, row as i32 as f32));
                (column, stage_to_local.transform_point2(self.field.smooth.map(at)))
            }));
            places.retain(|(_, place)| {
                let [_, edges] = aperture.edges(place.x);
                (edges.x - self.margin..edges.y + self.margin).contains(&place.y)
            });
            shades.clear();
            shades.extend(places.iter().map(|&(_, place)| self.puppet.shade(job.feature, place, softness)));
            job.drawn.extend(places.iter().zip(&*shades).map(|(&(column, _), shade)| {
                let mut codes = (encoding.transform_point3(info.transfer.signal(shade.paint))
                    * shade.paint_share())
                .to_array();
                for &(point, share) in shade.taps.iter().filter(|&&(_, share)| share > 0.0) {
                    let taps = Taps::new(portrait_to_samples.transform_point2(point), samples);
                    for (index, component) in job.components.clone().zip(components) {
                        codes[index] += share * taps.read(figure, component);
                    }
                }
                ([column, row], codes)
            }));
        }
    }
}

/// The 4x4 samples around a point and their Catmull-Rom weights, to match the mesh's resampling.
struct Taps {
    columns: [usize; 4],
    rows: [usize; 4],
    weights: [Vec4; 2],
}

impl Taps {
    #[inline(always)]
    fn new(at: Vec2, samples: [usize; 2]) -> Self {
        let [(columns, across), (rows, down)] = [0, 1].map(|axis| cubic_taps(at[axis], samples[axis]));
        Self { columns, rows, weights: [across, down] }
    }

    #[inline(always)]
    fn read(&self, frame: &FrameBuf, component: &Component) -> f32 {
        let (plane, depth) = (&frame.planes[component.plane], frame.info().format.depth());
        let bytes = self.columns.map(|column| column * component.step + component.offset);
        let row = |tap: usize| {
            let row = &plane.data[self.rows[tap] * plane.stride..];
            Vec4::from(bytes.map(|byte| depth.read(&row[byte..]))) * self.weights[1][tap]
        };
        (row(0) + row(1) + row(2) + row(3)).dot(self.weights[0])
    }
}
