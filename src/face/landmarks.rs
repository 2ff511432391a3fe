//! Which landmark is which. Left and right are as seen in the picture.

use glam::Vec3;

/// Points on the skin. The irises follow them.
pub const SKIN: usize = 468;
pub const LANDMARKS: usize = SKIN + 10;

/// `x` runs right, `y` down and `z` away from the camera.
pub type Landmarks = [Vec3; LANDMARKS];

pub const CHIN: usize = 152;
pub const UNDER_NOSE: usize = 2;
pub const MID_LOWER_LIP: usize = 15;
pub const CHEEKS: [usize; 2] = [205, 425];
pub const IRISES: [usize; 2] = [SKIN, SKIN + 5];
/// The middle of each brow's lower edge.
pub const BROWS: [usize; 2] = [52, 282];

/// The edge of an eye's or the mouth's opening.
pub struct Rim {
    pub corners: [usize; 2],
    /// Points of the upper and the lower edge that meet when it is shut, from left to right.
    pub pairs: &'static [[usize; 2]],
}

pub const EYES: [Rim; 2] = [
    Rim {
        corners: [33, 133],
        pairs: &[[246, 7], [161, 163], [160, 144], [159, 145], [158, 153], [157, 154], [173, 155]],
    },
    Rim {
        corners: [362, 263],
        pairs: &[[398, 382], [384, 381], [385, 380], [386, 374], [387, 373], [388, 390], [466, 249]],
    },
];

pub const LIPS: Rim = Rim {
    corners: [78, 308],
    pairs: &[
        [191, 95],
        [80, 88],
        [81, 178],
        [82, 87],
        [13, 14],
        [312, 317],
        [311, 402],
        [310, 318],
        [415, 324],
    ],
};

impl Rim {
    pub fn middle(&self) -> [usize; 2] {
        self.pairs[self.pairs.len() / 2]
    }

    /// The opening's height over its width.
    pub fn openness(&self, shape: &Landmarks) -> f32 {
        let ([upper, lower], [left, right]) = (self.middle(), self.corners);
        (shape[lower].y - shape[upper].y).max(0.0) / shape[left].distance(shape[right])
    }
}
