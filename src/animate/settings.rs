use std::path::PathBuf;

/// What to draw over the result, to show what the effect is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overlay {
    #[default]
    None,
    /// A cross on each keypoint that steers the portrait.
    Keypoints,
    /// Lines from where points of the person were to where they are.
    Motion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Tracked landmarks warp the portrait at its own resolution.
    Landmarks,
    /// The First Order Motion Model redraws the square around the head.
    Fomm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The portrait moves by the driver's change from neutral, and keeps its own face.
    Relative,
    /// The portrait takes the driver's angle, expression and proportions.
    Absolute,
}

/// Which of the driver's faces leaves the portrait at rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neutral {
    /// A running mean of the frames in which the driver looks at rest.
    Estimated,
    /// The first one seen.
    FirstFrame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Shows all of the portrait, between black bars.
    Contain,
    /// Fills the frame, and crops around the face.
    Cover,
}

/// Where the inside of an open mouth comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mouth {
    Synthetic,
    /// The camera's picture, of which nothing else ever shows.
    Driver,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// A JPEG, PNG or WebP file with a face in it.
    pub source_image: Option<PathBuf>,
    pub method: Method,
    /// A folder of ONNX files for [`Method::Fomm`], in place of the installed ones.
    pub model_file: Option<PathBuf>,
    pub mode: Mode,
    pub neutral: Neutral,
    /// Change this count to take the driver's next face as neutral.
    pub neutral_requests: u32,
    /// How much of the driver's movement to show, from 0 to 1.
    pub strength: f32,
    /// The share of the previous pose that is kept over 1/30 s while the driver is still.
    pub temporal_smoothing: f32,
    pub fit: Fit,
    pub mouth: Mouth,
    pub overlay: Overlay,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        source_image: None,
        method: Method::Landmarks,
        model_file: None,
        mode: Mode::Relative,
        neutral: Neutral::Estimated,
        neutral_requests: 0,
        strength: 1.0,
        temporal_smoothing: 0.5,
        fit: Fit::Contain,
        mouth: Mouth::Synthetic,
        overlay: Overlay::None,
    };
}

impl Default for Settings {
    fn default() -> Self {
        Self::DEFAULT
    }
}
