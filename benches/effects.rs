//! Times each effect through the library, beside a plain copy of the frame, which is the floor.
//! Arguments pick the rows whose names contain them all.

use std::time::{Duration, Instant};

use gridfx::frame::{FrameBuf, FrameInfo, PixelFormat};
use gridfx::{Context, Effect, Workers, animate, edges, enhance, portrait, vec2};
use gridfx_scenes::{Person, RgbImage, Room, colour, noisy, picture_path};

const FORMATS: [PixelFormat; 5] =
    [PixelFormat::I420, PixelFormat::Nv12, PixelFormat::Yuy2, PixelFormat::Bgra, PixelFormat::P010];
const SIZES: [(usize, usize); 3] = [(640, 360), (1920, 1080), (3840, 2160)];
const POSITIONS: usize = 8;
const FRAMES: usize = 140;

/// Its name, whether its clip is dark and noisy, and its timer.
type Case = (&'static str, bool, Box<dyn Fn(&[FrameBuf], Workers) -> Timing>);

struct Timing {
    first: f64,
    analyse: f64,
    apply: f64,
    slowest: f64,
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// There and back, so that the clip holds no cut.
fn playback(clip: &[FrameBuf]) -> impl Iterator<Item = &FrameBuf> {
    clip.iter().chain(clip.iter().rev()).cycle().take(FRAMES)
}

fn case<E: Effect>(name: &'static str, settings: E::Settings) -> Case {
    let time = move |clip: &[FrameBuf], workers| {
        let mut target = clip[0].clone();
        let context = Context { elapsed: Some(Duration::from_secs(1) / 30), workers, ..Context::default() };
        let start = Instant::now();
        let mut effect = E::new(&settings).unwrap();
        effect.process(&mut target.view_mut(), &settings, &context).unwrap();
        let mut timing =
            Timing { first: start.elapsed().as_secs_f64() * 1e3, analyse: 0.0, apply: 0.0, slowest: 0.0 };
        for frame in playback(clip) {
            let analyse = milliseconds(|| effect.analyse(&frame.view(), &settings, &context).unwrap());
            let apply =
                milliseconds(|| effect.apply(&frame.view(), &mut target.view_mut(), workers).unwrap());
            timing.analyse += analyse / FRAMES as f64;
            timing.apply += apply / FRAMES as f64;
            timing.slowest = timing.slowest.max(analyse + apply);
        }
        timing
    };
    (name, false, Box::new(time))
}

fn at_night((name, _, time): Case) -> Case {
    (name, true, time)
}

fn cases() -> Vec<Case> {
    let wide = portrait::Settings { fov: 100.0, ..Default::default() };
    vec![
        case::<portrait::WidePortrait>("wideportrait", wide.clone()),
        case::<portrait::WidePortrait>(
            "wideportrait/bicubic",
            portrait::Settings { interpolation: portrait::Interpolation::Bicubic, ..wide.clone() },
        ),
        case::<portrait::WidePortrait>(
            "wideportrait/lens",
            portrait::Settings { method: portrait::Method::None, k1: -0.1, ..wide },
        ),
        case::<edges::EdgeDetect>("edgedetect", edges::Settings::default()),
        case::<edges::EdgeDetect>(
            "edgedetect/smoothed",
            edges::Settings { temporal_smoothing: 0.8, ..Default::default() },
        ),
        case::<edges::EdgeDetect>(
            "edgedetect/hed",
            edges::Settings { method: edges::Method::Hed, ..Default::default() },
        ),
        case::<enhance::HdrNetEnhance>("hdrnetenhance", enhance::Settings::default()),
        at_night(case::<enhance::HdrNetEnhance>(
            "hdrnetenhance/night/denoised",
            enhance::Settings::default(),
        )),
        at_night(case::<enhance::HdrNetEnhance>(
            "hdrnetenhance/night/noisy",
            enhance::Settings { denoise: 0.0, ..Default::default() },
        )),
        case::<enhance::HdrNetEnhance>(
            "hdrnetenhance/split",
            enhance::Settings { detail_split: true, ..Default::default() },
        ),
        case::<enhance::HdrNetEnhance>(
            "hdrnetenhance/roi",
            enhance::Settings { region: enhance::Region::OfInterest, ..Default::default() },
        ),
        case::<animate::MotionAnimate>(
            "motionanimate",
            animate::Settings {
                source_image: Some(picture_path("astronaut.png")),
                fit: animate::Fit::Cover,
                ..Default::default()
            },
        ),
    ]
}

fn main() {
    let filters: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let room = Room { width: 1920, height: 1080, fov: 100.0 };
    let people =
        |step: usize| [0.16, 0.8].map(|x| Person { at: vec2(x + 0.003 * step as f32, 0.35), size: 0.07 });
    let pictures: Vec<RgbImage> = (0..POSITIONS).map(|step| room.render(&people(step))).collect();
    let darken = |(picture, seed): (&RgbImage, u32)| {
        let mut dark = picture.clone();
        dark.iter_mut().for_each(|level| *level /= 4);
        noisy(&dark, 3.0, seed)
    };
    let dark_pictures: Vec<RgbImage> = pictures.iter().zip(0..).map(darken).collect();
    let mut machines: Vec<_> = Workers::default().at_each_simd_level().into_iter().take(2).collect();
    machines.push(("one-thread", Workers::new(1)));

    println!(
        "{:<52} {:>7} {:>7} {:>7} {:>7} {:>7} {:>7}",
        "milliseconds", "frame", "analyse", "apply", "slowest", "first", "copy"
    );
    for ((width, height), format) in SIZES.into_iter().flat_map(|size| FORMATS.map(|format| (size, format))) {
        let paint =
            |picture| FrameBuf::painted(FrameInfo::new(format, width, height), |at| colour(picture, at));
        let clips = [&pictures, &dark_pictures]
            .map(|pictures| std::cell::LazyCell::new(move || pictures.iter().map(paint).collect::<Vec<_>>()));
        for (name, night, time) in cases() {
            let clip = &clips[usize::from(night)];
            for &(machine, workers) in &machines {
                let row = format!("{name} {format:?} {height}p {machine}");
                if filters.iter().all(|filter| row.contains(filter)) {
                    let Timing { first, analyse, apply, slowest } = time(clip, workers);
                    let mut target = clip[0].clone();
                    let copy = milliseconds(|| {
                        playback(clip).for_each(|frame| target.copy_from(&frame.view(), workers))
                    }) / FRAMES as f64;
                    println!(
                        "{row:<52} {:>7.2} {analyse:>7.2} {apply:>7.2} {slowest:>7.2} {first:>7.0} {copy:>7.2}",
                        analyse + apply
                    );
                }
            }
        }
    }
}
