//! Pictures and property-test inputs for the unit tests.

use std::time::Duration;

pub use gridfx_scenes::{hash, texture};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Workers;
use crate::effect::Analysis;
use crate::frame::{Depth, Frame, FrameBuf, FrameInfo, Orientation, PixelFormat, Plane, Preview, Range};
use crate::scene::{Picture, Scene, ShotDetector};

pub const ORIENTATIONS: [Orientation; 8] = {
    use Orientation::*;
    [Upright, Rotate90, Rotate180, Rotate270, FlipHorizontal, FlipVertical, Transpose, Transverse]
};

pub const PADDING: u8 = 0xa5;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Random samples, in rows that are followed by `padding` bytes of [`PADDING`], but for the last.
pub fn noise(info: FrameInfo, padding: usize, seed: u32) -> FrameBuf {
    let used = match info.format.depth() {
        Depth::Byte => [0xff; 2],
        Depth::Word { shift } => (1023u16 << shift).to_le_bytes(),
    };
    let planes = (0..info.format.planes()).map(|plane| {
        let [bytes, rows] = info.plane_size(plane);
        let stride = bytes + padding;
        let byte = |index: usize| match index % stride {
            x if x < bytes => {
                (256.0 * hash(seed + plane as u32, x as i32, (index / stride) as i32)) as u8 & used[x % 2]
            }
            _ => PADDING,
        };
        Plane { data: (0..stride * rows - padding).map(byte).collect(), stride }
    });
    Frame::new(info, planes.collect()).unwrap()
}

/// The frame's rows without their padding, which must be intact.
pub fn picture_bytes(frame: &FrameBuf) -> Vec<u8> {
    let mut picture = Vec::new();
    for (index, plane) in frame.planes().iter().enumerate() {
        for row in plane.data.chunks(plane.stride) {
            let (samples, padding) = row.split_at(frame.info().plane_size(index)[0]);
            assert!(padding.iter().all(|&byte| byte == PADDING), "padding was written");
            picture.extend(samples);
        }
    }
    picture
}

/// The largest difference between two pictures' bytes, in steps of the format's depth.
pub fn worst_difference(format: PixelFormat, a: &[u8], b: &[u8]) -> u16 {
    let depth = format.depth();
    let pairs = a.chunks(depth.bytes()).zip(b.chunks(depth.bytes()));
    pairs.map(|(a, b)| depth.steps((depth.read(a) - depth.read(b)).abs())).max().unwrap()
}

pub fn any_info() -> impl Strategy<Value = FrameInfo> {
    let side = |most: usize| prop_oneof![1 => 1..6usize, 4 => 1..most];
    (prop::sample::select(&PixelFormat::ALL[..]), side(200), side(120), any::<[bool; 4]>()).prop_map(
        |(format, width, height, [across, down, full, interlaced])| FrameInfo {
            cosited: [across, down],
            range: if full { Range::Full } else { Range::Limited },
            interlaced,
            ..FrameInfo::new(format, width, height)
        },
    )
}

/// Gives a part of an algorithm its frames, at 30 a second.
#[derive(Default)]
pub struct Camera(ShotDetector);

impl Camera {
    pub fn analyse<S, T>(
        &mut self,
        frame: &FrameBuf,
        settings: &S,
        work: impl FnOnce(Analysis<S>) -> T,
    ) -> T {
        let (preview, elapsed, workers) =
            (&Preview::upright(frame.view()), Duration::from_secs(1) / 30, Workers::default());
        let scene = &Scene::of(Picture::whole(frame.info(), Orientation::Upright));
        let change = &self.0.advance(preview, Some(elapsed), workers);
        work(Analysis {
            settings,
            preview,
            scene,
            change,
            elapsed,
            regions: &[],
            landmarker: None,
            new_assets: false,
            workers,
        })
    }
}
