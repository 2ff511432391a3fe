//! Finds edges, by Canny's method or by a holistically-nested network (Xie and Tu 2015).

mod evidence;
mod grey;
mod link;
mod network;
mod paint;
mod ridge;
mod settings;
mod sobel;
mod thin;

use glam::Vec3;
use ndarray::Array2;

use self::evidence::Evidence;
use self::link::EdgeMap;
use self::network::BoundaryNetwork;
pub use self::network::Quality;
use self::paint::{Coverage, Painter};
use self::ridge::{CERTAIN, LEVEL, RidgeMap};
pub use self::settings::{Method, Output, Settings};
use self::sobel::Sobel;
use crate::frame::{FrameBuf, FrameMut, FrameRef, Thumbnailer};
use crate::temporal::{MotionEstimator, retention};
use crate::{Context, Effect, Outcome, Result, Workers};

/// The differences between frames that are taken for noise: in grey levels, and in 255ths of probability.
const SENSOR_NOISE: i16 = 8;
const NETWORK_NOISE: i16 = 48;

const RIPPLE_SIGMA: f32 = 1.0;

pub struct EdgeDetect {
    settings: Settings,
    network: Option<BoundaryNetwork>,
    motion: MotionEstimator,
    luma: Option<FrameBuf>,
    blurred: Option<FrameBuf>,
    smooth_probabilities: Option<FrameBuf>,
    steady_luma: Evidence,
    steady_probabilities: Evidence,
    thumbnailer: Thumbnailer,
    lighting: f32,
    ridges: RidgeMap,
    edges: EdgeMap,
}

/// How bright the picture's whites are, where 1 is well lit.
fn lighting(thumbnailer: &mut Thumbnailer, frame: &FrameRef, workers: Workers) -> f32 {
    const WELL_LIT: f32 = 0.8;
    /// Lower thresholds would find only noise.
    const LEAST: f32 = 0.15;
    let mut thumbnail = Array2::zeros((48, 64));
    thumbnailer.luma(frame, thumbnail.view_mut(), workers);
    let levels = thumbnail.as_slice_mut().expect("grids are contiguous");
    (*levels.select_nth_unstable_by(levels.len() * 95 / 100, f32::total_cmp).1 / WELL_LIT).max(LEAST)
}

impl EdgeDetect {
    fn painter(&self) -> Painter<'_> {
        let Settings { method, output, mask, gate, edge_colour, .. } = self.settings;
        let coverage = match (output, method) {
            (Output::Probability, _) => Coverage::Strength(&self.ridges),
            (_, Method::Gated) => {
                Coverage::Gated(&self.edges, &self.ridges, (gate * f32::from(CERTAIN)) as i16)
            }
            _ => Coverage::Edges(&self.edges),
        };
        let (foreground, background) = match output {
            Output::Edges if mask => (None, Some(Vec3::ZERO)),
            Output::Edges | Output::Probability => (Some(Vec3::ONE), Some(Vec3::ZERO)),
            Output::Overlay => {
                let [_, rgb @ ..] = edge_colour.to_be_bytes();
                (Some(Vec3::from(rgb.map(f32::from)) / 255.0), None)
            }
        };
        Painter { coverage, foreground, background }
    }
}

impl Effect for EdgeDetect {
    type Settings = Settings;

    fn new(settings: &Settings) -> Result<Self> {
        settings.check()?;
        let load = || BoundaryNetwork::load(settings.quality, settings.model_file.as_deref());
        Ok(Self {
            settings: settings.clone(),
            network: (settings.method != Method::Canny).then(load).transpose()?,
            motion: MotionEstimator::default(),
            luma: None,
            blurred: None,
            smooth_probabilities: None,
            steady_luma: Evidence::default(),
            steady_probabilities: Evidence::default(),
            thumbnailer: Thumbnailer::default(),
            lighting: 1.0,
            ridges: RidgeMap::default(),
            edges: EdgeMap::default(),
        })
    }

    fn same_files(a: &Settings, b: &Settings) -> bool {
        let [a, b] = [a, b].map(|settings| {
            (settings.method != Method::Canny).then_some((settings.quality, &settings.model_file))
        });
        a == b
    }

    fn analyse(&mut self, frame: &FrameRef, settings: &Settings, context: &Context) -> Result<Outcome> {
        settings.check()?;
        let (info, workers, smoothing) = (frame.info(), context.workers, settings.temporal_smoothing);
        let method = if self.network.is_some() { settings.method } else { Method::Canny };
        self.settings = Settings { method, ..settings.clone() };
        let motion = self.motion.advance_if(smoothing > 0.0, frame, context);
        let thinned = settings.output != Output::Probability;
        let mut thresholds = [settings.threshold1, settings.threshold2];
        thresholds.sort_unstable();
        self.edges.resize(info.width, info.height);
        if method != Method::Canny || !thinned {
            self.ridges.resize(info.width, info.height);
        }

        if let Some(network) = self.network.as_mut().filter(|_| method != Method::Canny) {
            let mut probabilities = network.run(frame, settings.max_resolution as usize, workers)?;
            if smoothing > 0.0 {
                probabilities = self.steady_probabilities.update(
                    &probabilities.view(),
                    motion.as_ref(),
                    smoothing,
                    NETWORK_NOISE,
                    workers,
                );
            }
            if thinned {
                // The network ripples a little, which would split a broad ridge in two.
                self.ridges.enlarge(
                    &grey::blur(&probabilities.view(), RIPPLE_SIGMA, &mut self.smooth_probabilities, workers),
                    workers,
                );
            } else {
                self.ridges.enlarge(&probabilities.view(), workers);
            }
        }

        if method != Method::Hed {
            let mut grey = grey::luma(frame, &mut self.luma, workers);
            if smoothing > 0.0 {
                grey =
                    self.steady_luma.update(&grey, motion.as_ref(), smoothing, SENSOR_NOISE, workers).view();
            }
            if settings.sigma > 0.0 {
                grey = grey::blur(&grey, settings.sigma, &mut self.blurred, workers);
            }
            let fresh =
                if settings.auto_threshold { lighting(&mut self.thumbnailer, frame, workers) } else { 1.0 };
            self.lighting = fresh
                + (self.lighting - fresh) * motion.map_or(0.0, |motion| retention(smoothing, motion.elapsed));

            let sobel = Sobel { grey: &grey, aperture: settings.aperture, l2: settings.l2_gradient };
            let limits @ [_, high] = thresholds
                .map(|threshold| (threshold.max(0) as f32 * sobel.threshold_scale() * self.lighting) as i16);
            let weight = settings.canny_weight;
            match method {
                Method::Fused => self.ridges.mix_gradient(&sobel, high, workers, |learned, gradient| {
                    learned + weight * (gradient - learned)
                }),
                _ if thinned => thin::trace(&sobel, limits, &mut self.edges, workers),
                Method::Gated => self.ridges.mix_gradient(&sobel, high, workers, |learned, gradient| {
                    learned * (2.0 * gradient).min(1.0)
                }),
                _ => self.ridges.mix_gradient(&sobel, high, workers, |_, gradient| gradient),
            }
        }

        if thinned && matches!(method, Method::Hed | Method::Fused) {
            thin::trace(
                &self.ridges,
                thresholds.map(|threshold| threshold.clamp(0, 1000) as i16 * LEVEL),
                &mut self.edges,
                workers,
            );
        }
        Ok(Outcome::Changed)
    }

    fn apply(&mut self, source: &FrameRef, target: &mut FrameMut, workers: Workers) {
        self.painter().run(Some(source), target, workers);
    }

    fn apply_in_place(&mut self, frame: &mut FrameMut, workers: Workers) {
        self.painter().run(None, frame, workers);
    }
}
