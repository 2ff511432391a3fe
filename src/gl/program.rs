//! Compute shaders, and their arguments.

use glam::{Vec2, Vec4};

use super::{Image, Texture};

pub const GROUP: [usize; 2] = [16, 8];

/// GLSL that defines `void run(ivec2 pixel)`, which is called for each pixel below `extent`. It may
/// use what `shaders/common.glsl` defines.
pub struct Shader {
    pub name: &'static str,
    pub source: &'static str,
}

/// The shader in a file, or in several that are joined. They are named from the calling one.
macro_rules! shader {
    ($($path:literal),+) => {
        $crate::gl::Shader { name: concat!(module_path!(), $("/", $path),+), source: concat!($(include_str!($path)),+) }
    };
}

pub(crate) use shader;

impl Shader {
    pub(super) fn program_text(&self, embedded: bool) -> String {
        let version = if embedded { "310 es" } else { "430" };
        let (common, source, [across, down]) = (include_str!("shaders/common.glsl"), self.source, GROUP);
        format!(
            "#version {version}\nlayout(local_size_x = {across}, local_size_y = {down}) in;\n{common}\n#line 1\n{source}"
        )
    }
}

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Int(i32),
    Ints(&'a [i32]),
    IVec2([usize; 2]),
    Float(f32),
    Floats(&'a [f32]),
    Vec2(Vec2),
    Vec4(Vec4),
    Sampler(u32),
    /// The image at the next binding, from 0 on.
    Target(Image),
}

macro_rules! arguments {
    ($($value:ident: $type:ty => $argument:expr),+ $(,)?) => {
        $(impl From<$type> for Argument<'_> {
            fn from($value: $type) -> Self {
                $argument
            }
        })+
    };
}

arguments! {
    value: bool => Self::Int(value.into()),
    value: i16 => Self::Int(value.into()),
    value: usize => Self::Int(value as i32),
    value: [usize; 2] => Self::IVec2(value),
    value: f32 => Self::Float(value),
    value: Vec2 => Self::Vec2(value),
    value: Vec4 => Self::Vec4(value),
    image: Image => Self::Sampler(image.texture.0.get()),
    texture: &Texture => Self::Sampler(texture.name),
}
