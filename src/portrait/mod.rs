//! Undoes a wide lens's stretching of faces, and its bending of lines.

mod close_up;
mod correction;
#[cfg(feature = "gl")]
mod gl;
mod heads;
mod lens;
mod network;
mod overlay;
mod sheet;
mod solver;

use std::path::PathBuf;

use glam::Vec2;

use self::correction::FaceCorrection;
use self::lens::Lens;
pub use self::lens::LensModel;
pub use self::overlay::Overlay;
use self::sheet::Sheet;
use crate::frame::{FrameBuf, FrameInfo, FrameMut, FrameRef};
pub use crate::warp::Interpolation;
use crate::warp::{Mesh, Remapper};
use crate::{Context, Effect, Engine, Outcome, Rect, Result, Workers};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Finds faces and solves for a mesh that restores their shape.
    #[default]
    Mesh,
    /// Predicts the mesh from a thumbnail, with no face detector.
    Network,
    /// Corrects the lens alone, and needs no ONNX Runtime.
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub method: Method,
    /// The diagonal field of view, in degrees.
    pub fov: f32,
    /// How much of the correction to apply, from 0 to 1.
    pub strength: f32,
    /// With [`Method::Mesh`], how much of a near face's foreshortening to remove, from 0 to 1.
    pub close_up: f32,
    /// The share of the previous mesh that is kept over 1/30 s.
    pub temporal_smoothing: f32,
    pub interpolation: Interpolation,
    pub lens: LensModel,
    /// Radial distortion, as OpenCV's calibration gives it for the lens model.
    pub k1: f32,
    pub k2: f32,
    pub overlay: Overlay,
    /// The method's network, in place of the installed one.
    pub model_file: Option<PathBuf>,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        method: Method::Mesh,
        fov: 78.0,
        strength: 1.0,
        close_up: 0.0,
        temporal_smoothing: 0.5,
        interpolation: Interpolation::Bilinear,
        lens: LensModel::Perspective,
        k1: 0.0,
        k2: 0.0,
        overlay: Overlay::None,
        model_file: None,
    };

    fn needs_landmarks(&self) -> bool {
        self.method == Method::Mesh && self.close_up > 0.0
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}

pub struct WidePortrait {
    correction: Option<FaceCorrection>,
    /// The lens, and the frame and settings that it and `mesh` were made for.
    lens: Option<(Lens, FrameInfo, Settings)>,
    /// From the result to the perspective view.
    face_mesh: Option<Mesh>,
    /// From the result to the camera's picture.
    mesh: Mesh,
    warps: bool,
    interpolation: Interpolation,
    overlay: Overlay,
    remapper: Remapper,
    copy: Option<FrameBuf>,
}

impl Effect for WidePortrait {
    type Settings = Settings;

    fn load(settings: &Settings, engine: &Engine) -> Result<Self> {
        Ok(Self {
            correction: FaceCorrection::load(engine, settings)?,
            lens: None,
            face_mesh: None,
            mesh: Mesh::identity(1, 1),
            warps: false,
            interpolation: settings.interpolation,
            overlay: settings.overlay,
            remapper: Remapper::default(),
            copy: None,
        })
    }

    fn is_idle(settings: &Settings) -> bool {
        settings.strength <= 0.0 && settings.overlay == Overlay::None
    }

    fn same_files(a: &Settings, b: &Settings) -> bool {
        (a.method, &a.model_file, a.needs_landmarks()) == (b.method, &b.model_file, b.needs_landmarks())
    }

    fn analyse(&mut self, frame: &FrameRef, settings: &Settings, context: &Context) -> Result<Outcome> {
        let info = frame.info();
        (self.interpolation, self.overlay) = (settings.interpolation, settings.overlay);
        self.lens.take_if(|(_, old_info, old_settings)| (&*old_info, &*old_settings) != (info, settings));
        let mut changed = self.lens.is_none();
        let &mut (lens, ..) = self.lens.get_or_insert_with(|| {
            (
                Lens::new(settings.lens, settings.fov, [settings.k1, settings.k2], info.shape()),
                *info,
                settings.clone(),
            )
        });
        if let Some(correction) = &mut self.correction
            && let Some(mesh) = correction.advance(frame, lens, settings, context)?
        {
            (self.face_mesh, changed) = (Some(mesh.inverse()), true);
        }
        if changed {
            let mesh = self.face_mesh.clone().unwrap_or_else(|| Sheet::at_rest(info.shape()));
            self.mesh = if lens.is_ideal() {
                mesh
            } else {
                mesh.then(|point| point.lerp(lens.to_camera(point), settings.strength))
            };
            self.warps = settings.strength > 0.0 && self.mesh.reach(info.size()) > 0.0;
        }
        Ok(if self.warps || self.overlay != Overlay::None { Outcome::Changed } else { Outcome::Unchanged })
    }

    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) {
        self.remapper.remap(&self.mesh, self.interpolation, source, target, workers);
        target.draw_lines(&self.overlay.lines(source.info().size(), &self.mesh, &self.faces()));
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) {
        let mut slot = self.copy.take();
        let copy = FrameBuf::reuse(&mut slot, frame.info());
        copy.copy_from(&frame.view(), workers);
        self.apply(&copy.view(), frame, workers);
        self.copy = slot;
    }

    fn faces(&self) -> Vec<Rect> {
        let faces = self.correction.iter().flat_map(FaceCorrection::faces);
        faces.filter_map(|face| face.bounds.mapped(|point| self.locate(point)).visible()).collect()
    }

    fn was_cut(&self) -> bool {
        self.correction.as_ref().is_some_and(FaceCorrection::was_cut)
    }

    fn locate(&self, point: Vec2) -> Vec2 {
        if self.warps { self.mesh.unmap(point) } else { point }
    }
}
