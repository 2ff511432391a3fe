//! The face correction of one stream: the method's mesh for each frame, smoothed along the optical flow.

use super::heads::Heads;
use super::lens::Lens;
use super::network::{MeshNetwork, Steadier};
use super::settings::Settings;
use super::sheet::Sheet;
use crate::Result;
use crate::effect::Analysis;
use crate::temporal::{GridSmoother, Lattice, Origin, retention};
use crate::warp::Mesh;

/// The smoothed mesh has arrived when it is this many pixels from the method's.
const SETTLED: f32 = 0.02;
/// The network tracks nothing, so its past is kept this many times longer than the solver's.
const NETWORK_MEMORY: u32 = 2;

#[derive(Default)]
pub struct FaceCorrection {
    heads: Heads,
    steadier: Steadier,
    sheet: Option<Sheet>,
    /// The lens, `strength` and `close_up` of the last frame.
    settings: Option<(Lens, f32, f32)>,
    smoother: GridSmoother,
    settled: bool,
}

impl FaceCorrection {
    /// The map from the perspective view to the corrected one, if it has changed. It is the `network`'s if there is one.
    pub fn advance(
        &mut self,
        network: Option<&mut MeshNetwork>,
        lens: Lens,
        analysis: &mut Analysis<Settings>,
    ) -> Result<Option<Mesh>> {
        let Analysis { settings, preview, change, workers, .. } = *analysis;
        let (shape, motion) = (preview.shape(), change.motion());
        self.sheet.take_if(|sheet| sheet.shape() != shape);
        let sheet = self.sheet.get_or_insert_with(|| Sheet::new(shape));
        // A new setting shows at once: it is for the application to ease one in.
        let now = (lens, settings.strength, settings.close_up);
        let same_settings = self.settings.replace(now) == Some(now);

        let (target, memory) = match network {
            Some(network) => {
                let mesh = network.predict(preview, lens, workers)?;
                (
                    self.steadier.steady(mesh, shape, same_settings && motion.is_some(), settings.strength),
                    NETWORK_MEMORY,
                )
            }
            None => (self.heads.advance(lens, sheet, analysis)?, 1),
        };
        if self.settled && same_settings && self.smoother.grid() == target.offsets {
            return Ok(None);
        }

        if let Some(motion) = motion.filter(|_| same_settings) {
            let keep = retention(settings.temporal_smoothing, motion.elapsed / memory);
            self.smoother.blend(&target.offsets, Lattice::Corners, workers, |point| {
                let seen = lens.to_camera(point);
                let origin = motion.origin(seen);
                Origin { point: point + origin.point - seen, confidence: keep * origin.confidence }
            });
            let lag = Mesh { offsets: self.smoother.grid() - &target.offsets };
            if lag.reach(preview.size()) > SETTLED {
                self.settled = false;
                return Ok(Some(Mesh { offsets: target.offsets + sheet.relax(&lag).offsets }));
            }
        }
        self.smoother.restart(&target.offsets);
        self.settled = true;
        Ok(Some(target))
    }
}
