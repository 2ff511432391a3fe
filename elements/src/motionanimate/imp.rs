use std::sync::{LazyLock, Mutex};

use gridfx::animate::{self, Settings};
use gst::glib;
use gst::glib::subclass::Signal;
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::{Fit, Mode, Mouth, Neutral, Overlay};
use crate::base;
use crate::properties::{getter, setter};

const DEFAULT: &Settings = &Settings::DEFAULT;

#[derive(Default, glib::Properties)]
#[properties(wrapper_type = super::MotionAnimate)]
pub struct MotionAnimate {
    #[property(name = "source-image", type = Option<String>, get = getter!(path source_image),
        set = setter!(path source_image), mutable_playing,
        nick = "Source image", blurb = "The portrait to animate: a JPEG, PNG or WebP file")]
    #[property(name = "mode", type = Mode, get = getter!(mode: Mode), set = setter!(mode: Mode),
        mutable_playing,
        nick = "Mode", blurb = "How the driver's face steers the portrait", builder(Mode::from(DEFAULT.mode)))]
    #[property(name = "neutral", type = Neutral, get = getter!(neutral: Neutral), set = setter!(neutral: Neutral),
        mutable_playing,
        nick = "Neutral", blurb = "Which of the driver's faces leaves the portrait at rest",
        builder(Neutral::from(DEFAULT.neutral)))]
    #[property(name = "strength", type = f32, member = strength, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.strength, mutable_playing, controllable,
        nick = "Strength", blurb = "How much of the driver's movement to show (0 = the resting portrait)")]
    #[property(name = "temporal-smoothing", type = f32, member = temporal_smoothing, get, set,
        minimum = 0.0, maximum = 1.0, default = DEFAULT.temporal_smoothing, mutable_playing, controllable,
        nick = "Temporal smoothing", blurb = "Share of the previous pose that is kept over 1/30 s while the driver is still")]
    #[property(name = "fit", type = Fit, get = getter!(fit: Fit), set = setter!(fit: Fit),
        mutable_playing,
        nick = "Fit", blurb = "How the portrait is placed in the frame", builder(Fit::from(DEFAULT.fit)))]
    #[property(name = "mouth", type = Mouth, get = getter!(mouth: Mouth), set = setter!(mouth: Mouth),
        mutable_playing,
        nick = "Mouth", blurb = "Where the inside of an open mouth comes from", builder(Mouth::from(DEFAULT.mouth)))]
    #[property(name = "overlay", type = Overlay, get = getter!(overlay: Overlay), set = setter!(overlay: Overlay),
        mutable_playing,
        nick = "Overlay", blurb = "What to draw over the picture", builder(Overlay::from(DEFAULT.overlay)))]
    settings: Mutex<Settings>,
}

base::filter!(MotionAnimate {
    type_name: "GstMotionAnimate",
    effect: animate::MotionAnimate,
    name: "Portrait animation",
    description: "Replaces each frame with a still portrait that moves as the person on camera does",
    object: {
        fn signals() -> &'static [Signal] {
            static SIGNALS: LazyLock<[Signal; 1]> = LazyLock::new(|| {
                let take_neutral = |arguments: &[glib::Value]| {
                    let element =
                        arguments[0].get::<super::MotionAnimate>().expect("the signal's own element");
                    let mut settings = element.imp().settings.lock().unwrap();
                    settings.neutral_requests = settings.neutral_requests.wrapping_add(1);
                    None
                };
                [Signal::builder("take-neutral").action().class_handler(take_neutral).build()]
            });
            &*SIGNALS
        }
    },
});
