//! Fixes bad lighting with a learned bilateral grid of colour affines (HDRNet, Gharbi et al. 2017).

mod detail;
#[cfg(feature = "gl")]
mod gl;
mod grid;
mod mask;
mod predictor;
mod render;
mod slice;

use std::path::PathBuf;

use ndarray::Array3;

use self::detail::BaseLayer;
use self::mask::Mask;
use self::predictor::Predictor;
use self::render::Render;
use self::slice::Table;
use crate::frame::{FrameMut, FrameRef, Thumbnailer, Transfer};
use crate::temporal::{GridSmoother, Lattice, Motion, MotionEstimator, Origin, retention};
use crate::{Context, Effect, Engine, Error, Outcome, Rect, Result, Workers};

/// A mask is smoothed at most this much, so that it keeps up with what it covers.
const MOST_MASK_SMOOTHING: f32 = 0.7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Region {
    #[default]
    All,
    /// Only within [`Context::regions`].
    OfInterest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// How much of the effect to apply, from 0 to 1.
    pub strength: f32,
    /// The share of the previous grid that is kept over 1/30 s while the light is steady.
    pub temporal_smoothing: f32,
    /// Whether the grid applies to the picture's base layer alone.
    pub detail_split: bool,
    /// The gain with which the detail is then added back.
    pub detail: f32,
    pub region: Region,
    /// A grey image that is white where the effect applies.
    pub mask_file: Option<PathBuf>,
    /// A network in place of the built-in one.
    pub model_file: Option<PathBuf>,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        strength: 1.0,
        temporal_smoothing: 0.99,
        detail_split: false,
        detail: 1.0,
        region: Region::All,
        mask_file: None,
        model_file: None,
    };
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}

pub struct HdrNetEnhance {
    predictor: Predictor,
    motion: MotionEstimator,
    folded: Array3<f32>,
    affines: Table,
    mask: Option<Mask>,
    limit: Option<Limit>,
    base: Option<(BaseLayer, f32)>,
}

/// The weights that confine the effect.
#[derive(Default)]
struct Limit {
    thumbnailer: Thumbnailer,
    smoother: GridSmoother,
    table: Table,
}

impl Limit {
    fn advance(
        &mut self,
        frame: &FrameRef,
        mask: Option<&Mask>,
        motion: Option<&Motion>,
        settings: &Settings,
        context: &Context,
    ) {
        let mut thumbnail = Array3::zeros((3, mask::SIDE, mask::SIDE));
        self.thumbnailer.rgb(frame, Rect::FRAME, thumbnail.view_mut(), context.workers);
        let regions = (settings.region == Region::OfInterest).then_some(context.regions);
        let fresh = mask::weights(thumbnail.view(), mask, regions);
        match motion {
            None => self.smoother.restart(&fresh),
            Some(motion) => {
                let keep = retention(settings.temporal_smoothing.min(MOST_MASK_SMOOTHING), motion.elapsed);
                // A mask is fixed to the frame, and regions come already moved.
                self.smoother.blend(&fresh, Lattice::Centres, context.workers, |point| Origin {
                    point,
                    confidence: keep,
                });
            }
        }
    }
}

impl HdrNetEnhance {
    /// What the CPU and GL share: all but the kernel's tables and the base layer.
    fn analyse_grids(&mut self, frame: &FrameRef, settings: &Settings, context: &Context) -> Result<Outcome> {
        if frame.info().transfer != Transfer::Sdr {
            return Err(Error::HighDynamicRange);
        }
        let smooths = settings.strength > 0.0 && settings.temporal_smoothing > 0.0;
        let motion = self.motion.advance_or_forget(smooths.then_some(frame), context);
        if settings.strength <= 0.0 {
            return Ok(Outcome::Unchanged);
        }
        let grid =
            self.predictor.advance(frame, motion.as_ref(), settings.temporal_smoothing, context.workers)?;
        grid::fold(grid, settings.strength, frame.info(), &mut self.folded);

        let limited = self.mask.is_some() || settings.region == Region::OfInterest;
        self.limit = limited.then(|| self.limit.take().unwrap_or_default());
        if let Some(limit) = &mut self.limit {
            limit.advance(frame, self.mask.as_ref(), motion.as_ref(), settings, context);
        }
        self.base = settings.detail_split.then(|| self.base.take().unwrap_or_default());
        if let Some((_, gain)) = &mut self.base {
            *gain = 1.0 + settings.strength * (settings.detail - 1.0);
        }
        Ok(Outcome::Changed)
    }

    fn render(&self) -> Render<'_> {
        Render {
            affines: &self.affines,
            weights: self.limit.as_ref().map(|limit| &limit.table),
            base: self.base.as_ref().map(|(base, gain)| (base, *gain)),
        }
    }
}

impl Effect for HdrNetEnhance {
    type Settings = Settings;

    fn load(settings: &Settings, engine: &Engine) -> Result<Self> {
        Ok(Self {
            mask: settings.mask_file.as_deref().map(Mask::open).transpose()?,
            predictor: Predictor::load(engine, settings.model_file.as_deref())?,
            motion: MotionEstimator::default(),
            folded: Array3::default((0, 0, 0)),
            affines: Table::default(),
            limit: None,
            base: None,
        })
    }

    fn is_idle(settings: &Settings) -> bool {
        settings.strength <= 0.0
    }

    fn same_files(a: &Settings, b: &Settings) -> bool {
        (&a.model_file, &a.mask_file) == (&b.model_file, &b.mask_file)
    }

    fn analyse(&mut self, frame: &FrameRef, settings: &Settings, context: &Context) -> Result<Outcome> {
        if self.analyse_grids(frame, settings, context)? == Outcome::Unchanged {
            return Ok(Outcome::Unchanged);
        }
        self.affines.fill(&self.folded, grid::AFFINE);
        if let Some(Limit { table, smoother, .. }) = &mut self.limit {
            table.fill(smoother.grid(), 1);
        }
        if let Some((base, _)) = &mut self.base {
            base.fit(frame, context.workers);
        }
        Ok(Outcome::Changed)
    }

    fn was_cut(&self) -> bool {
        self.motion.was_cut()
    }

    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) {
        self.render().run(Some(source), target, workers);
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) {
        self.render().run(None, frame, workers);
    }
}
