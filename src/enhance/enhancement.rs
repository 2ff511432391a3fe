//! Makes a grid for each picture, and slices it at full size.

use ndarray::Array3;

use super::grid;
use super::mask::Mask;
use super::network::GridNetwork;
use super::predictor::Predictor;
use super::region::Confinement;
use super::renderer::{Correction, Renderer};
use super::settings::{Region, Settings};
use crate::effect::{Algorithm, Analysis, Rendering};
use crate::frame::{FrameMut, FrameRef, Transfer};
use crate::scene::{Change, Needs};
use crate::{Engine, Error, Outcome, Result};

pub struct Assets {
    network: GridNetwork,
    mask: Option<Mask>,
}

#[derive(Default)]
pub struct Enhancement {
    predictor: Predictor,
    confinement: Option<Confinement>,
    pub(super) correction: Correction,
    pub(super) renderer: Renderer,
}

impl Algorithm for Enhancement {
    type Settings = Settings;
    type Assets = Assets;

    fn needs(_: &Settings) -> Needs {
        Needs { picture: true, motion: true, light: true, faces: true, people: true, ..Needs::default() }
    }

    fn wants_faces(&self, assets: &Assets, settings: &Settings, _: &Change) -> bool {
        !assets.network.is_look || settings.region != Region::All
    }

    fn load(settings: &Settings, engine: &Engine) -> Result<Assets> {
        Ok(Assets {
            mask: settings.mask_file.as_deref().map(Mask::open).transpose()?,
            network: GridNetwork::load(engine, settings.model_file.as_deref())?,
        })
    }

    fn same_assets(a: &Settings, b: &Settings) -> bool {
        (&a.model_file, &a.mask_file) == (&b.model_file, &b.mask_file)
    }

    fn is_idle(settings: &Settings) -> bool {
        settings.strength <= 0.0
    }

    fn analyse(&mut self, assets: &mut Assets, analysis: Analysis<Settings>) -> Result<Outcome> {
        let (settings, info) = (analysis.settings, analysis.preview.stored_info());
        if info.transfer != Transfer::Sdr {
            return Err(Error::HighDynamicRange);
        }
        if Self::is_idle(settings) {
            self.predictor = Predictor::default();
            return Ok(Outcome::Unchanged);
        }
        let to_stored = analysis.scene.picture.orientation.inverse();
        let stored = |grid: &Array3<f32>| to_stored.array(grid.view(), 0).as_standard_layout().into_owned();
        let mut affines = stored(self.predictor.advance(&assets.network, &analysis)?);
        if !assets.network.is_look {
            grid::limit_gain(&mut affines, settings.max_gain);
        }
        let idle = !assets.network.is_look && !settings.detail_split && grid::is_identity(&affines);
        grid::fold(&mut affines, settings.strength, info);
        self.correction.affines = affines;

        let confined = assets.mask.is_some() || settings.region != Region::All;
        self.confinement = confined.then(|| self.confinement.take().unwrap_or_default());
        self.correction.weights =
            self.confinement.as_mut().map(|it| stored(it.advance(assets.mask.as_ref(), &analysis)));
        self.correction.denoise = if assets.network.is_look { 0.0 } else { settings.denoise };
        Ok(if idle { Outcome::Unchanged } else { Outcome::Changed })
    }

    fn apply(
        &mut self,
        _: &mut Assets,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        self.renderer.render(&self.correction, source, target, rendering);
        Ok(())
    }
}
