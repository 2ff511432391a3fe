//! The `stats` property.

use std::time::Duration;

use gridfx::{Placement, Provider, Report};

#[derive(Default)]
pub struct Stats {
    pub frames: u64,
    pub analysed: u64,
    pub failed: u64,
    pub cuts: u64,
    /// Frames whose optical flow, and whose faces, this element worked out itself.
    pub flow_estimated: u64,
    pub faces_tracked: u64,
    /// In the last frame.
    pub faces: u32,
    pub analysis_time: Duration,
    pub apply_time: Duration,
    pub last_frame_time: Duration,
    provider: Option<String>,
}

impl Stats {
    pub fn count(&mut self, report: Report) {
        self.analysed += u64::from(report.analysed);
        self.cuts += u64::from(report.cut);
        self.flow_estimated += u64::from(report.estimated_flow);
        self.faces_tracked += u64::from(report.tracked_faces);
    }

    /// A GPU that runs any of the networks is the one to name.
    pub fn place(&mut self, placements: &[Placement]) {
        let chief = placements
            .iter()
            .max_by_key(|placement| (placement.provider != Provider::Cpu, placement.partial));
        self.provider =
            chief.map(|chief| format!("{}{}", chief.provider, if chief.partial { "+cpu" } else { "" }));
    }

    pub fn provider(&self) -> &str {
        self.provider.as_deref().unwrap_or("none")
    }

    pub fn to_structure(&self) -> gst::Structure {
        let mean = |total: Duration| (total.as_nanos() / u128::from(self.frames.max(1))) as u64;
        gst::Structure::builder("gridfx-stats")
            .field("frames", self.frames)
            .field("frames-analysed", self.analysed)
            .field("frames-failed", self.failed)
            .field("frames-flow-estimated", self.flow_estimated)
            .field("frames-faces-tracked", self.faces_tracked)
            .field("analysis-time", mean(self.analysis_time))
            .field("apply-time", mean(self.apply_time))
            .field("last-frame-time", self.last_frame_time.as_nanos() as u64)
            .field("faces", self.faces)
            .field("cuts", self.cuts)
            .field("execution-provider", self.provider())
            .build()
    }
}
