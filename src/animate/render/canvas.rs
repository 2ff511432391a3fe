//! The portrait at a stream's size and in its format, made once for all its frames.

use fast_image_resize::FilterType;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use glam::{Affine2, Vec2, Vec3A, vec2};

use crate::animate::rig::layers::Binding;
use crate::animate::rig::portrait::Portrait;
use crate::animate::settings::{Fit, Method};
use crate::frame::{FrameBuf, FrameInfo, FrameMut, MAX_SIDE, Orientation, Window, scale_part};
use crate::warp::Mesh;
use crate::{Rect, StreamFormat, Workers};

/// Mesh cells across the face.
const CELLS_A_FACE: f32 = 32.0;
const MIN_CELL_PIXELS: f32 = 3.0;
/// The point of the portrait that `cover` tries to put in the middle of the frame.
const FOCUS: Vec2 = vec2(0.0, 0.05);

/// Rectangles here are in pixels of the frame, and start on even ones so as not to split chroma.
pub struct Canvas {
    pub fit: Fit,
    /// How a player will turn the frame. The portrait is drawn turned the other way.
    pub orientation: Orientation,
    /// From points of the portrait to pixels.
    pub placement: Affine2,
    /// The whole frame. The landmarks draw all of the person, so for them it is without the person.
    pub backdrop: FrameBuf,
    /// The part of the frame in which anything moves.
    pub stage: Rect,
    /// The portrait on the stage, and as far around it as may come into view.
    pub figure: FrameBuf,
    pub figure_corner: Vec2,
    /// The stage's mesh at rest.
    pub mesh: Mesh,
    /// For each of its vertices, row by row.
    pub bindings: Vec<(Vec2, Binding)>,
}

impl Canvas {
    pub fn new(
        portrait: &Portrait,
        format: StreamFormat,
        fit: Fit,
        method: Method,
        workers: Workers,
    ) -> Self {
        let StreamFormat { info, orientation } = format;
        let (frame, to_stored) = (Rect { min: Vec2::ZERO, max: info.size() }, orientation.inverse());
        let upright_size = Vec2::from(orientation.sides(info.size().into()));
        let pixel = Vec2::from(orientation.sides([info.pixel_aspect, 1.0]));
        let upright = place(portrait.bounds, upright_size, pixel.x / pixel.y, fit);
        let turned = upright.mapped(|point| to_stored.affine(upright_size).transform_point2(point));
        // A flip of an odd side would put the picture on an odd pixel.
        let picture = Rect { min: even(turned.min), max: even(turned.min) + turned.size() };
        let scale = upright.size() / portrait.bounds.size();
        let placement = Affine2::from_translation(picture.min)
            * to_stored.affine(upright.size())
            * Affine2::from_scale_angle_translation(scale, 0.0, -portrait.bounds.min * scale);
        let face = to_stored.vector(scale).abs();
        let to_portrait = placement.inverse();

        // A generator draws over the backdrop, and needs nothing from a stage or from beyond the frame.
        let (scope, margin) = match method {
            Method::Landmarks => (portrait.layers.scope, face),
            Method::Fomm => (Rect::around(Vec2::ZERO, Vec2::ZERO), Vec2::ZERO),
        };
        let margin = even(margin.min((MAX_SIDE as f32 - info.size()) / 2.0 - 1.0).max(Vec2::ZERO));
        let scaled = Scaled::new(
            portrait,
            picture,
            overlap(picture, Rect { min: -margin, max: frame.max + margin }),
            orientation,
            workers,
        );
        let scope = scope.mapped(|point| placement.transform_point2(point));
        let scope = Rect { min: even(scope.min), max: even(scope.max + 2.0) };
        let figure = overlap(scope, scaled.extent);
        let stage = overlap(figure, frame);

        let cells = (stage.size() / (face / CELLS_A_FACE).max(Vec2::splat(MIN_CELL_PIXELS))).ceil();
        let mesh = Mesh::identity(cells.x as usize, cells.y as usize);
        let vertices =
            mesh.vertices().map(|vertex| to_portrait.transform_point2(stage.min + vertex * stage.size()));
        let backdrop = FrameBuf::from_rows(info, workers, |y, row| {
            let middle = y as f32 + 0.5;
            scaled.paint(vec2(0.0, y as f32), row);
            if method == Method::Landmarks && (stage.min.y..stage.max.y).contains(&middle) {
                for (x, colour) in
                    row.iter_mut().enumerate().take(stage.max.x as usize).skip(stage.min.x as usize)
                {
                    let point = to_portrait.transform_point2(vec2(x as i32 as f32 + 0.5, middle));
                    *colour = portrait.layers.background(point, (*colour).into()).into();
                }
            }
        });
        Self {
            fit,
            orientation,
            placement,
            backdrop,
            stage,
            figure: FrameBuf::from_rows(resized(info, figure), workers, |y, row| {
                scaled.paint(figure.min + vec2(0.0, y as f32), row)
            }),
            figure_corner: figure.min,
            bindings: vertices.map(|point| (point, portrait.layers.binding(point))).collect(),
            mesh,
        }
    }

    /// The stage's top left and bottom right corners in a plane, in bytes across and rows down.
    pub fn stage_in(&self, plane: usize) -> [[usize; 2]; 2] {
        let up_to =
            |corner| resized(*self.backdrop.info(), Rect { min: Vec2::ZERO, max: corner }).plane_size(plane);
        [self.stage.min, self.stage.max].map(up_to)
    }

    /// The stage's part of a frame.
    pub fn stage_of<'a>(&self, frame: &'a mut FrameMut) -> FrameMut<'a> {
        let [corner, size] =
            [self.stage.min, self.stage.size()].map(|pair| pair.to_array().map(|pixels| pixels as usize));
        frame.view_mut().progressive().into_part(Window { corner, size })
    }

    /// From fractions of the stage to points of the portrait.
    pub fn stage_to_portrait(&self) -> Affine2 {
        self.placement.inverse()
            * Affine2::from_scale_angle_translation(self.stage.size(), 0.0, self.stage.min)
    }
}

fn resized(info: FrameInfo, part: Rect) -> FrameInfo {
    FrameInfo { width: part.size().x as usize, height: part.size().y as usize, ..info }
}

fn even(pixels: Vec2) -> Vec2 {
    (pixels / 2.0 + 0.01).floor() * 2.0
}

/// The part of `rect` inside `bounds`, or else the corner of `bounds` that is nearest to it.
fn overlap(rect: Rect, bounds: Rect) -> Rect {
    let min = rect.min.clamp(bounds.min, even(bounds.max - 1.0));
    Rect { min, max: rect.max.max(min + 2.0).min(bounds.max) }
}

/// Where the whole picture goes in an upright frame, which for `cover` is beyond the frame.
fn place(bounds: Rect, frame: Vec2, pixel_aspect: f32, fit: Fit) -> Rect {
    let shape = bounds.size() / vec2(pixel_aspect, 1.0);
    let scale = match fit {
        Fit::Contain => (frame / shape).min_element(),
        Fit::Cover => (frame / shape).max_element(),
    };
    let exact = shape * scale;
    let size = Vec2::select(
        (exact - frame).abs().cmplt(Vec2::splat(2.0)),
        frame,
        even(exact + 1.0).max(Vec2::splat(2.0)),
    );
    let min = match fit {
        Fit::Contain => even((frame - size) / 2.0),
        Fit::Cover => -even(
            ((FOCUS - bounds.min) / bounds.size() * size - frame / 2.0).min(size - frame).max(Vec2::ZERO),
        ),
    };
    Rect { min, max: min + size }
}

/// Part of the picture, with one pixel for each of the frame's.
struct Scaled {
    pixels: Vec<U8x3>,
    extent: Rect,
}

impl Scaled {
    /// The whole `picture` and its part are in pixels of a frame that a player turns by `orientation`.
    fn new(
        portrait: &Portrait,
        picture: Rect,
        extent: Rect,
        orientation: Orientation,
        workers: Workers,
    ) -> Self {
        let (size, bytes) = (portrait.picture.info().size().as_dvec2(), &portrait.picture.planes[0].data);
        let source =
            TypedImageRef::<U8x3>::from_buffer(size.x as u32, size.y as u32, bytes).expect("packed RGB");
        let upright =
            extent.mapped(|pixel| orientation.affine(picture.size()).transform_point2(pixel - picture.min));
        let in_image =
            |pixel: Vec2| pixel.as_dvec2() / orientation.vector(picture.size()).abs().as_dvec2() * size;
        let (columns, rows) = (upright.size().x as usize, upright.size().y as usize);
        let (mut pixels, band_rows) = (vec![U8x3::default(); columns * rows], rows.div_ceil(4));
        workers.run(pixels.chunks_mut(band_rows * columns).enumerate(), |(), (band, target)| {
            let top = upright.min + Vec2::Y * (band * band_rows) as f32;
            let size = upright.size().with_y((target.len() / columns) as f32);
            let mut target =
                TypedImage::from_pixels_slice(size.x as u32, size.y as u32, target).expect("sized to fit");
            scale_part(&source, [top, top + size].map(in_image), FilterType::Lanczos3, &mut target);
        });
        orientation.inverse().pixels(&mut pixels, columns);
        Self { pixels, extent }
    }

    /// Fills as much of a row of pixels, which begins at `start`, as the picture covers.
    fn paint(&self, start: Vec2, row: &mut [Vec3A]) {
        let ([x, y], size) = ((start - self.extent.min).to_array(), self.extent.size());
        if (0.0..size.y).contains(&y) {
            let pixels = &self.pixels[y as usize * size.x as usize..][..size.x as usize];
            for (colour, pixel) in row.iter_mut().skip(-x as usize).zip(pixels.iter().skip(x as usize)) {
                *colour = Vec3A::from(pixel.0.map(f32::from)) * (1.0 / 255.0);
            }
        }
    }
}
