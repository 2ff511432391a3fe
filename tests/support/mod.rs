//! Runs effects on generated pictures through the library's public interface.
#![allow(dead_code, reason = "each test program uses a part")]

use std::time::Duration;

use gridfx::frame::{Frame, FrameInfo, PixelFormat, Plane};
use gridfx::{Context, Effect};
use gridfx_scenes::RgbImage;

pub struct Player<E: Effect> {
    pub effect: E,
    pub settings: E::Settings,
    pub context: Context<'static>,
}

impl<E: Effect> Player<E> {
    /// At 30 frames a second.
    pub fn new(settings: E::Settings) -> Self {
        let context = Context { elapsed: Some(Duration::from_secs(1) / 30), ..Context::default() };
        Self { effect: E::new(&settings).unwrap(), settings, context }
    }

    pub fn play(&mut self, picture: &RgbImage) -> RgbImage {
        let mut result = picture.clone();
        let info = FrameInfo::new(PixelFormat::Rgb, picture.width() as usize, picture.height() as usize);
        let mut frame = Frame::new(info, vec![Plane { data: &mut *result, stride: 3 * info.width }]).unwrap();
        self.effect.process(&mut frame, &self.settings, &self.context).unwrap();
        result
    }
}
