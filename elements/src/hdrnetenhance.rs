//! `hdrnetenhance` fixes bad lighting with a learned bilateral grid.

use gridfx::enhance;
use gst::glib;

use crate::kind::{Kind, class, register};
use crate::properties::{Property, mirror_enum};

class!(cpu, HdrNetEnhance, "GstHdrNetEnhance");
class!(gl, HdrNetEnhance, "GstGLHdrNetEnhance");

pub fn register_elements(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    #[cfg(feature = "gl")]
    register::<gl::Class>(plugin, "glhdrnetenhance")?;
    register::<cpu::Class>(plugin, "hdrnetenhance")
}

pub struct HdrNetEnhance;

impl Kind for HdrNetEnhance {
    type Effect = enhance::HdrNetEnhance;
    const TITLE: &str = "HDRNet enhancement";
    const DESCRIPTION: &str = "Fixes bad lighting with a learned bilateral grid";

    fn properties() -> Vec<Property<enhance::Settings>> {
        type Row = Property<enhance::Settings>;
        vec![
            Row::float(
                ["strength", "Strength", "How much of the effect to apply (0 = passthrough)"],
                |it| &mut it.strength,
                0.0..=1.0,
            ),
            Row::float(
                [
                    "temporal-smoothing",
                    "Temporal smoothing",
                    "Share of the previous grid that is kept over 1/30 s while the light is steady",
                ],
                |it| &mut it.temporal_smoothing,
                0.0..=1.0,
            ),
            Row::float(
                ["white-balance", "White balance", "How much of a color cast to take off people"],
                |it| &mut it.white_balance,
                0.0..=1.0,
            ),
            Row::float(
                ["max-gain", "Maximum gain", "The most that anything is lifted, in stops"],
                |it| &mut it.max_gain,
                0.0..=12.0,
            ),
            Row::float(
                ["denoise", "Denoise", "How strongly to take noise out of what is lifted (0 = off)"],
                |it| &mut it.denoise,
                0.0..=2.0,
            ),
            Row::boolean(
                ["detail-split", "Detail split", "Enhance the picture's base layer, and add its detail back"],
                |it| &mut it.detail_split,
            ),
            Row::float(
                ["detail", "Detail", "Gain of the detail, with detail-split"],
                |it| &mut it.detail,
                0.0..=16.0,
            ),
            Row::choice(["region", "Region", "Where the effect applies"], |it| &mut it.region),
            Row::path(
                ["mask-file", "Mask file", "A grey image that is white where the effect applies"],
                |it| &mut it.mask_file,
            ),
            Row::path(
                ["model-file", "Model file", "A network as an ONNX file, in place of the built-in one"],
                |it| &mut it.model_file,
            ),
        ]
    }
}

mirror_enum!(Region("GstHdrNetEnhanceRegion") for enhance::Region {
    All("all", "The whole frame"),
    OfInterest("roi", "The buffer's regions of interest, and all of a person whose face is one"),
    People("people", "The people in view"),
});
