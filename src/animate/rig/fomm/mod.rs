//! The First Order Motion Model (Siarohin et al. 2019), which redraws a square of the portrait.

mod framing;
mod keypoints;
mod networks;
mod patch;

use std::path::PathBuf;

use glam::{Affine2, Vec2};
use ndarray::Array3;

use self::framing::HeadBox;
pub use self::keypoints::{KEYPOINTS, Keypoints, Movement};
pub use self::networks::Networks;
use self::networks::{Detector, Generator, SIDE};
pub use self::patch::{Patch, PlacedPatch};
use super::portrait::Portrait;
use crate::face::{Cropper, Pose};
use crate::frame::Preview;
use crate::{Rect, Result, Workers};

/// A model that has been shown a portrait.
pub struct Fomm {
    folder: Option<PathBuf>,
    detector: Detector,
    generator: Generator,
    cropper: Cropper,
    /// From the portrait's crop to its points.
    to_portrait: Affine2,
    source: Keypoints,
    /// What the generator draws when nothing moves, which need not be quite the source.
    at_rest: Array3<f32>,
    /// What was last drawn.
    pub patch: Option<Patch>,
    pose: Keypoints,
}

impl Fomm {
    pub fn new(networks: Networks, portrait: &Portrait, workers: Workers) -> Result<Self> {
        let Networks { folder, mut detector, mut generator } = networks;
        let (picture, face) = (Preview::upright(portrait.picture.view()), &portrait.head.pose);
        let crop = HeadBox::around(face, picture.shape());
        let (mut cropper, mut image) = (Cropper::default(), Array3::zeros((3, SIDE, SIDE)));
        cropper.crop(&picture, crop.view(), image.view_mut(), workers);
        detector.image().assign(&image);
        let source = detector.detect()?;
        generator.set_source(image.view(), &source)?;
        let at_rest = generator.draw(&source)?.to_owned();
        Ok(Self {
            folder,
            detector,
            generator,
            cropper,
            to_portrait: crop.to_face(face),
            source,
            at_rest,
            patch: None,
            pose: source,
        })
    }

    /// Keypoints mean nothing to a model other than the one that found them.
    pub fn folder(&self) -> &Option<PathBuf> {
        &self.folder
    }

    /// Looks at a driver whose head is at `pose`, and would be at `rest`.
    pub fn detect(
        &mut self,
        picture: &Preview,
        rest: &Pose,
        pose: &Pose,
        workers: Workers,
    ) -> Result<DriverKeypoints> {
        let shape = picture.shape();
        let crop = HeadBox::following(rest, pose, shape);
        self.cropper.crop(picture, crop.view(), self.detector.image(), workers);
        let in_crop = self.detector.detect()?;
        Ok(DriverKeypoints {
            in_crop,
            on_face: in_crop.mapped(crop.to_face(pose)),
            from_resting_face: HeadBox::around(rest, shape).to_face(rest).inverse(),
        })
    }

    /// The driver's change from `neutral`, which is on their face, or else from the portrait itself.
    pub fn movement(&self, driver: &DriverKeypoints, neutral: Option<&Keypoints>) -> Movement {
        let neutral = neutral.map_or(self.source, |neutral| neutral.mapped(driver.from_resting_face));
        Movement::between(&neutral, &driver.in_crop, &self.source)
    }

    /// After a failure the last patch stays.
    pub fn draw(&mut self, movement: &Movement, portrait: &Portrait, workers: Workers) -> Result<()> {
        let pose = movement.applied_to(&self.source);
        if pose == self.source {
            self.patch = None;
        } else if pose != self.pose {
            let area =
                Rect::enclosing([-1.0, 1.0].map(|end| self.to_portrait.transform_point2(Vec2::splat(end))));
            let picture = self.generator.draw(&pose)?;
            self.patch = Some(Patch::new(picture, self.at_rest.view(), area, portrait.bounds, workers));
        }
        self.pose = pose;
        Ok(())
    }

    /// Where each keypoint is at rest and where it was last drawn, as points of the portrait.
    pub fn tracks(&self) -> [[Vec2; 2]; KEYPOINTS] {
        let [from, to] =
            [self.source, self.pose].map(|keypoints| keypoints.mapped(self.to_portrait).places());
        std::array::from_fn(|index| [from[index], to[index]])
    }
}

/// A driver's keypoints in one frame.
pub struct DriverKeypoints {
    in_crop: Keypoints,
    /// In widths of the face from the head's origin, so that they can be averaged however the driver sits.
    pub on_face: Keypoints,
    /// From those units to the crop, for the head at rest.
    from_resting_face: Affine2,
}
