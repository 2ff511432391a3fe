//! Joins the lens's and the faces' corrections in one mesh, and resamples the picture through it.

use glam::Vec2;

use super::correction::FaceCorrection;
use super::lens::Lens;
use super::network::MeshNetwork;
use super::settings::{Method, Overlay, Settings};
use super::sheet::Sheet;
use crate::effect::{Algorithm, Analysis, Rendering};
use crate::frame::{FrameBuf, FrameMut, FrameRef, Line, Orientation};
use crate::scene::{Change, Needs, Scene};
use crate::warp::{Mesh, Remapper};
use crate::{Engine, Outcome, Result};

#[derive(Default)]
pub struct Warping {
    correction: FaceCorrection,
    /// The lens, and the picture's size and shape and the settings that it and `mesh` were made for.
    lens: Option<(Lens, [Vec2; 2], Settings)>,
    /// From the result to the perspective view.
    face_mesh: Option<Mesh>,
    /// From the result to the camera's picture, both upright, if anything moves.
    mesh: Option<Mesh>,
    /// The same for the frame before.
    previous_mesh: Option<Mesh>,
    remapper: Remapper,
    copy: Option<FrameBuf>,
}

impl Warping {
    /// The mesh for a picture as it is stored, and the overlay's lines on it.
    pub(super) fn drawing(&self, rendering: &Rendering<Settings>) -> (Mesh, Vec<Line>) {
        let (picture, overlay) = (rendering.scene.picture, rendering.settings.overlay);
        let shape = self.lens.as_ref().map_or(Vec2::ONE, |(_, [_, shape], _)| *shape);
        let mesh = self.mesh.clone().unwrap_or_else(|| Sheet::at_rest(shape));
        let faces = rendering.scene.faces().iter().filter(|face| overlay == Overlay::Faces && !face.departed);
        let faces: Vec<_> =
            faces.filter_map(|face| face.bounds.mapped(|point| self.locate(point)).visible()).collect();
        let (mut lines, to_stored) =
            (overlay.lines(picture.size(), &mesh, &faces), picture.orientation.inverse());
        lines.iter_mut().for_each(|line| line.ends = line.ends.map(|end| to_stored.point(end)));
        (if to_stored == Orientation::Upright { mesh } else { mesh.turned(to_stored) }, lines)
    }
}

impl Algorithm for Warping {
    type Settings = Settings;
    type Assets = Option<MeshNetwork>;

    fn needs(settings: &Settings) -> Needs {
        let faces = settings.method == Method::Mesh;
        let detector_file = settings.model_file.clone().filter(|_| faces);
        Needs {
            picture: true,
            motion: settings.method != Method::None,
            faces,
            detector_file,
            ..Needs::default()
        }
    }

    fn load(settings: &Settings, engine: &Engine) -> Result<Self::Assets> {
        (settings.method == Method::Network)
            .then(|| MeshNetwork::load(engine, settings.model_file.as_deref()))
            .transpose()
    }

    fn same_assets(a: &Settings, b: &Settings) -> bool {
        (a.method, &a.model_file) == (b.method, &b.model_file)
    }

    fn is_idle(settings: &Settings) -> bool {
        settings.strength <= 0.0 && settings.overlay == Overlay::None
    }

    fn analyse(&mut self, network: &mut Self::Assets, mut analysis: Analysis<Settings>) -> Result<Outcome> {
        let (settings, extent @ [size, shape]) =
            (analysis.settings, [analysis.preview.size(), analysis.preview.shape()]);
        self.lens
            .take_if(|(_, old_extent, old_settings)| (*old_extent, &*old_settings) != (extent, settings));
        let mut changed = self.lens.is_none();
        let &mut (lens, ..) = self.lens.get_or_insert_with(|| {
            (
                Lens::new(settings.lens, settings.fov, [settings.k1, settings.k2], shape),
                extent,
                settings.clone(),
            )
        });
        if settings.method == Method::None {
            (self.correction, self.face_mesh) = Default::default();
        } else if !matches!(analysis.change, Change::Flash)
            && let Some(mesh) = self.correction.advance(network.as_mut(), lens, &mut analysis)?
        {
            (self.face_mesh, changed) = (Some(mesh.inverse()), true);
        }
        if changed {
            let mut mesh = self.face_mesh.clone().unwrap_or_else(|| Sheet::at_rest(shape));
            if !lens.is_ideal() {
                mesh = mesh.then(|point| point.lerp(lens.to_camera(point), settings.strength));
            }
            self.mesh = Some(mesh).filter(|mesh| settings.strength > 0.0 && mesh.reach(size) > 0.0);
        }
        Ok(if self.mesh.is_some() || settings.overlay != Overlay::None {
            Outcome::Changed
        } else {
            Outcome::Unchanged
        })
    }

    fn apply(
        &mut self,
        _: &mut Self::Assets,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        let ((mesh, lines), workers) = (self.drawing(rendering), rendering.workers);
        let source = source.cloned().unwrap_or_else(|| {
            let copy = FrameBuf::reuse(&mut self.copy, target.info());
            copy.copy_from(&target.view(), workers);
            copy.view()
        });
        self.remapper.remap(&mesh, rendering.settings.interpolation, &source, target, workers);
        target.draw_lines(&lines);
        Ok(())
    }

    fn carry(&mut self, scene: &Scene) -> Option<Scene> {
        let previous = std::mem::replace(&mut self.previous_mesh, self.mesh.clone());
        if previous.is_none() && self.mesh.is_none() {
            return Some(scene.clone());
        }
        let at_rest = Mesh::identity(1, 1);
        Some(scene.warped(self.mesh.as_ref().unwrap_or(&at_rest), previous.as_ref().unwrap_or(&at_rest)))
    }

    fn locate(&self, point: Vec2) -> Vec2 {
        self.mesh.as_ref().map_or(point, |mesh| mesh.unmap(point))
    }
}
