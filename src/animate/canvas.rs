//! The portrait at a stream's size and in its format, made once for all its frames.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{ResizeOptions, Resizer};
use glam::{Affine2, Vec2, Vec3, vec2};

use super::layers::Binding;
use super::portrait::Portrait;
use super::{Fit, Method};
use crate::Rect;
use crate::frame::{Frame, FrameBuf, FrameInfo, FrameMut, MAX_SIDE, Plane};
use crate::warp::Mesh;

/// Mesh cells across the face.
const CELLS_A_FACE: f32 = 32.0;
const LEAST_CELL_PIXELS: f32 = 3.0;
/// The point of the portrait that `cover` tries to put in the middle of the frame.
const FOCUS: Vec2 = vec2(0.0, 0.05);

/// Rectangles here are in pixels of the frame, and start on even ones so as not to split chroma.
pub struct Canvas {
    pub fit: Fit,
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
    pub fn new(portrait: &Portrait, info: FrameInfo, fit: Fit, method: Method) -> Self {
        let frame = Rect { min: Vec2::ZERO, max: info.size() };
        let picture = place(portrait.bounds, &info, fit);
        let face = picture.size() / portrait.bounds.size();
        let placement =
            Affine2::from_scale_angle_translation(face, 0.0, picture.min - portrait.bounds.min * face);
        let to_portrait = placement.inverse();

        let margin = even(face.min((MAX_SIDE as f32 - info.size()) / 2.0 - 1.0).max(Vec2::ZERO));
        let scaled =
            Scaled::new(portrait, picture, overlap(picture, Rect { min: -margin, max: frame.max + margin }));
        let scope = portrait.layers.scope;
        let scope = Rect {
            min: even(placement.transform_point2(scope.min)),
            max: even(placement.transform_point2(scope.max) + 2.0),
        };
        let figure = overlap(scope, scaled.extent);
        let stage = overlap(figure, frame);

        let cells = (stage.size() / (face / CELLS_A_FACE).max(Vec2::splat(LEAST_CELL_PIXELS))).ceil();
        let mesh = Mesh::identity(cells.x as usize, cells.y as usize);
        let vertices =
            mesh.vertices().map(|vertex| to_portrait.transform_point2(stage.min + vertex * stage.size()));
        Self {
            fit,
            placement,
            backdrop: FrameBuf::painted(info, |at| match at * info.size() {
                pixel if method == Method::Landmarks && stage.contains(pixel) => {
                    portrait.layers.background(to_portrait.transform_point2(pixel), scaled.colour(pixel))
                }
                pixel if picture.contains(pixel) => scaled.colour(pixel),
                _ => Vec3::ZERO,
            }),
            stage,
            figure: FrameBuf::painted(resized(info, figure), |at| {
                scaled.colour(figure.min + at * figure.size())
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
        let planes = frame.planes.iter_mut().enumerate().map(|(plane, Plane { data, stride })| {
            let [[left, top], _] = self.stage_in(plane);
            Plane { data: &mut data[top * *stride + left..], stride: *stride }
        });
        Frame::new(resized(*self.backdrop.info(), self.stage), planes.collect())
            .expect("the stage is inside the frame")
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

/// Where the whole picture goes, which for `cover` is beyond the frame.
fn place(bounds: Rect, info: &FrameInfo, fit: Fit) -> Rect {
    let (frame, shape) = (info.size(), bounds.size() / vec2(info.pixel_aspect, 1.0));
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
    pixels: TypedImage<'static, U8x3>,
    extent: Rect,
}

impl Scaled {
    fn new(portrait: &Portrait, picture: Rect, extent: Rect) -> Self {
        let (width, height) = portrait.image.dimensions();
        let source =
            TypedImageRef::<U8x3>::from_buffer(width, height, &portrait.image).expect("an RGB image");
        let size = vec2(width as f32, height as f32).as_dvec2();
        // On a lattice that doubles hold exactly, so that the crop cannot end a hair outside the image.
        let in_image = |pixel: Vec2| {
            ((pixel - picture.min).as_dvec2() / picture.size().as_dvec2() * size * 65536.0).round() / 65536.0
        };
        let (corner, span) = (in_image(extent.min), in_image(extent.max) - in_image(extent.min));
        let mut pixels = TypedImage::new(extent.size().x as u32, extent.size().y as u32);
        let options = ResizeOptions::new().crop(corner.x, corner.y, span.x, span.y);
        Resizer::new().resize_typed(&source, &mut pixels, &options).expect("the crop is inside the image");
        Self { pixels, extent }
    }

    /// RGB in 0..1 at the centre or a corner of a pixel, which is where samples lie.
    #[inline]
    fn colour(&self, pixel: Vec2) -> Vec3 {
        let (at, size) = (pixel - self.extent.min, self.extent.size());
        let [first, last] = [-0.25, 0.25].map(|step| (at + step).clamp(Vec2::ZERO, size - 1.0).as_ivec2());
        let tap = |x: i32, y: i32| {
            Vec3::from(self.pixels.pixels()[(y * size.x as i32 + x) as usize].0.map(f32::from))
        };
        if first == last {
            return tap(first.x, first.y) / 255.0;
        }
        (tap(first.x, first.y) + tap(last.x, first.y) + tap(first.x, last.y) + tap(last.x, last.y))
            / (4.0 * 255.0)
    }
}
