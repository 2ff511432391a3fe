use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Region {
    #[default]
    All,
    /// Only within [`Context::regions`](crate::Context::regions).
    OfInterest,
    /// Only on the people in view.
    People,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// How much of the effect to apply, from 0 to 1.
    pub strength: f32,
    /// The share of the previous grid that is kept over 1/30 s while the light is steady.
    pub temporal_smoothing: f32,
    /// How much of a colour cast to take off people, from 0 to 1.
    pub white_balance: f32,
    /// The most that anything is lifted, in stops.
    pub max_gain: f32,
    /// How strongly to take noise out of what is lifted. 1 suits the measured noise, and 0 is off.
    pub denoise: f32,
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
        white_balance: 1.0,
        max_gain: 10.5,
        denoise: 1.0,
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
