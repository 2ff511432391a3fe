//! Makes a grid for each picture, and slices it at full size.

use ndarray::Array3;

use super::detail::BaseLayer;
use super::grid;
use super::mask::Mask;
use super::predictor::{GridNetwork, Predictor};
use super::region::Confinement;
use super::render::Render;
use super::settings::{Region, Settings};
use super::slice::Table;
use crate::effect::{Algorithm, Analysis, Rendering};
use crate::frame::{FrameMut, FrameRef, Transfer};
use crate::scene::Needs;
use crate::{Engine, Error, Outcome, Result};

pub struct Assets {
    network: GridNetwork,
    mask: Option<Mask>,
}

#[derive(Default)]
pub struct Enhancement {
    predictor: Predictor,
    confinement: Option<Confinement>,
    /// The affines on the frame's own codes, and any weights. Both are turned as the picture is stored.
    pub(super) affines: Array3<f32>,
    pub(super) weights: Option<Array3<f32>>,
    tables: [Table; 2],
    base: Option<BaseLayer>,
}

impl Settings {
    /// The gain with which detail is added back, if it is split off.
    pub(super) fn detail_gain(&self) -> Option<f32> {
        self.detail_split.then_some(1.0 + self.strength * (self.detail - 1.0))
    }
}

impl Algorithm for Enhancement {
    type Settings = Settings;
    type Assets = Assets;

    fn needs(settings: &Settings) -> Needs {
        let people = settings.region == Region::People;
        let motion = people || settings.temporal_smoothing > 0.0;
        Needs { picture: true, motion, light: true, faces: people, people, ..Needs::default() }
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
        self.affines = stored(self.predictor.advance(&assets.network, &analysis)?);
        grid::fold(&mut self.affines, settings.strength, info);

        let confined = assets.mask.is_some() || settings.region != Region::All;
        self.confinement = confined.then(|| self.confinement.take().unwrap_or_default());
        self.weights =
            self.confinement.as_mut().map(|it| stored(it.advance(assets.mask.as_ref(), &analysis)));
        Ok(Outcome::Changed)
    }

    fn apply(
        &mut self,
        _: &mut Assets,
        source: Option<&FrameRef>,
        target: &mut FrameMut,
        rendering: &Rendering<Settings>,
    ) -> Result<()> {
        let ([affines, weights], gain) = (&mut self.tables, rendering.settings.detail_gain());
        affines.fill(&self.affines, grid::AFFINE);
        self.weights.iter().for_each(|grid| weights.fill(grid, 1));
        self.base = gain.map(|_| self.base.take().unwrap_or_default());
        if let Some(base) = &mut self.base {
            base.fit(source.unwrap_or(&target.view()), rendering.workers);
        }
        let weights = self.weights.is_some().then_some(&*weights);
        Render { affines, weights, base: self.base.as_ref().zip(gain) }.run(
            source,
            target,
            rendering.workers,
        );
        Ok(())
    }
}
