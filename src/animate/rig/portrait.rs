//! The source image, and all that is worked out from it once.
//!
//! Points of the portrait are in widths of its face from its head's origin.

use std::path::Path;

use glam::{Vec2, Vec3};
use image::{DynamicImage, ImageBuffer, Rgb, RgbImage};

use super::aperture::Outline;
use super::layers::Layers;
use super::lip_shape;
use super::teeth::Palette;
use crate::face::landmarks::{CHEEKS, EYES, LIPS, MID_LOWER_LIP, SKIN};
use crate::face::{FaceMesh, FaceModels, FaceTracker, Head, View};
use crate::frame::{FrameBuf, FrameInfo, PixelFormat, Plane, Preview, open_still};
use crate::{Engine, Error, Rect, Result};

/// A larger image is reduced as it is loaded, to bound the memory that it holds.
const MAX_SIDE: u32 = 4608;

pub struct Portrait {
    /// Packed RGB.
    pub picture: FrameBuf,
    /// The image's edges.
    pub bounds: Rect,
    pub head: Head,
    /// The landmarks at rest.
    pub points: Vec<Vec2>,
    /// The landmarks that steer the skin, each with the lip that it goes with.
    pub keypoints: Vec<(usize, usize)>,
    pub eyes: [Outline; 2],
    pub lips: Outline,
    pub palette: Palette,
    pub layers: Layers,
}

impl Portrait {
    pub fn load(engine: &Engine, path: &Path) -> Result<Self> {
        let picture = open(path)?;
        let face = find_face(engine, &Preview::upright(picture.view()))?;
        let face = face.ok_or_else(|| Error::Image {
            path: path.into(),
            cause: "no face was found in it. Use an upright photo of someone who faces the camera".into(),
        })?;
        let head = Head::new(&face.landmarks);
        let on_face = |point: Vec2| (point - head.pose.origin) / head.pose.size;
        let points: Vec<_> = face.landmarks.iter().map(|point| on_face(point.truncate())).collect();
        let bounds = Rect { min: on_face(Vec2::ZERO), max: on_face(picture.info().shape()) };
        let eyes = EYES.each_ref().map(|eye| Outline::new(eye, &points));
        let FrameInfo { width, height, .. } = *picture.info();
        let image =
            ImageBuffer::<Rgb<u8>, _>::from_raw(width as u32, height as u32, &picture.planes[0].data[..])
                .expect("packed RGB");
        let colour = |point: Vec2| {
            let at = ((point - bounds.min) / bounds.size()).clamp(Vec2::ZERO, Vec2::ONE);
            let pixel = image::imageops::sample_bilinear(&image, at.x, at.y).expect("a point of the image");
            Vec3::from(pixel.0.map(f32::from)) / 255.0
        };
        let sides = lip_shape::sides(&points);
        let keypoints = (0..SKIN).filter(|&index| !eyes.iter().any(|eye| is_on_lid(eye, points[index])));
        Ok(Self {
            keypoints: keypoints.map(|index| (index, sides[index])).collect(),
            eyes,
            lips: lip_shape::snap_to_seam(Outline::new(&LIPS, &points), |point| colour(point).element_sum()),
            palette: palette(&points, colour),
            layers: Layers::new(engine, &Preview::upright(picture.view()), bounds, &head, engine.workers())?,
            picture,
            bounds,
            head,
            points,
        })
    }
}

/// The largest face.
fn find_face(engine: &Engine, picture: &Preview) -> Result<Option<FaceMesh>> {
    let (mut models, mut tracker, shape) =
        (FaceModels::load(engine, None)?, FaceTracker::default(), picture.shape());
    tracker.search(&mut models, picture, &[], engine.workers())?;
    models.landmarker.largest(picture, View::around_each(&tracker.faces(), shape), engine.workers())
}

/// Whether a point of the portrait is on an eye's lid, where landmarks say less than the lids' own movement.
fn is_on_lid(eye: &Outline, point: Vec2) -> bool {
    let place = eye.to_local.transform_point2(point);
    (0.02..0.98).contains(&(place.x / eye.width)) && (-0.095..0.06).contains(&place.y)
}

fn open(path: &Path) -> Result<FrameBuf> {
    let image = over_black(open_still(path, MAX_SIDE)?);
    let info = FrameInfo::new(PixelFormat::Rgb, image.width() as usize, image.height() as usize);
    FrameBuf::new(info, vec![Plane { data: image.into_raw(), stride: 3 * info.width }])
}

fn over_black(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image[(x, y)].0.map(u16::from);
        [red, green, blue].map(|level| ((level * alpha + 127) / 255) as u8).into()
    })
}

fn palette(points: &[Vec2], colour: impl Fn(Vec2) -> Vec3) -> Palette {
    let around = |index: usize| {
        (-4..=4).map(|step| colour(points[index] + Vec2::X * 0.012 * step as f32)).sum::<Vec3>() / 9.0
    };
    // The whites of the eyes tell the light from the skin's own darkness.
    let whites =
        EYES.iter().flat_map(|eye| eye.pairs).map(|&[upper, lower]| points[upper].midpoint(points[lower]));
    let highlight = whites.map(&colour).chain(CHEEKS.map(around)).map(Vec3::max_element).fold(0.0, f32::max);
    Palette::new(around(CHEEKS[0]).midpoint(around(CHEEKS[1])), around(MID_LOWER_LIP), highlight)
}
