//! The OpenGL calls. A `Device` is only ever reached with its context current, which is what each
//! `unsafe` block here relies on, beside what it says itself.

use std::collections::HashMap;
use std::ffi::c_void;
use std::num::NonZeroU32;
use std::sync::Weak;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use glow::HasContext;

use super::program::{Argument, GROUP, Shader};
use crate::frame::Window;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    R8,
    Rgba8,
    Rgba16f,
    R32f,
    Rg32f,
    Rgba32f,
}

impl Format {
    /// OpenGL's sized format, channels and type, and the bytes in a pixel.
    fn layout(self) -> (u32, u32, u32, usize) {
        match self {
            Self::R8 => (glow::R8, glow::RED, glow::UNSIGNED_BYTE, 1),
            Self::Rgba8 => (glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE, 4),
            Self::Rgba16f => (glow::RGBA16F, glow::RGBA, glow::HALF_FLOAT, 8),
            Self::R32f => (glow::R32F, glow::RED, glow::FLOAT, 4),
            Self::Rg32f => (glow::RG32F, glow::RG, glow::FLOAT, 8),
            Self::Rgba32f => (glow::RGBA32F, glow::RGBA, glow::FLOAT, 16),
        }
    }
}

/// A texture of the device's own.
#[derive(Clone, Copy)]
pub struct Image {
    pub(super) texture: glow::Texture,
    format: Format,
    pub size: [usize; 2],
}

/// A name for an image, and which of its kind it is.
pub type Key = (&'static str, usize);

pub struct Device {
    gl: glow::Context,
    programs: HashMap<&'static str, glow::Program>,
    images: HashMap<Key, Image>,
    /// The storage buffer at binding 0, and its bytes.
    words: (glow::Buffer, usize),
    framebuffer: glow::Framebuffer,
    /// What each still was last uploaded for.
    pub(super) owners: HashMap<&'static str, Weak<dyn Send + Sync>>,
    failure: Option<String>,
}

impl Device {
    /// # Safety
    /// `address` must give the functions of the current context.
    pub(super) unsafe fn new(address: impl Fn(&str) -> *const c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let gl = glow::Context::from_loader_function(address);
            let glow::Version { major, minor, is_embedded, .. } = *gl.version();
            if (major, minor) < if is_embedded { (3, 1) } else { (4, 3) } {
                let api = if is_embedded { "OpenGL ES" } else { "OpenGL" };
                return Err(Error::Gl(format!(
                    "compute shaders need OpenGL 4.3 or OpenGL ES 3.1, but this is {api} {major}.{minor}"
                )));
            }
            let words = (gl.create_buffer().map_err(Error::Gl)?, 0);
            let framebuffer = gl.create_framebuffer().map_err(Error::Gl)?;
            Ok(Self {
                gl,
                programs: HashMap::new(),
                images: HashMap::new(),
                words,
                framebuffer,
                owners: HashMap::new(),
                failure: None,
            })
        }
    }

    /// Reports the first thing that went wrong in `work`, and leaves the context as other users expect it.
    pub(super) fn checked<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T> {
        // Errors that are already there are someone else's. A lost context repeats its own for ever.
        let _ = (0..8).find(|_| self.error().is_none());
        let result = work(self);
        // SAFETY: these only unbind.
        unsafe {
            self.gl.use_program(None);
            self.gl.active_texture(glow::TEXTURE0);
            self.gl.bind_texture(glow::TEXTURE_2D, None);
            self.gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, 0, None);
        }
        self.failure.take().or(self.error()).map_or(Ok(result), |failure| Err(Error::Gl(failure)))
    }

    fn error(&self) -> Option<String> {
        // SAFETY: it takes no arguments.
        match unsafe { self.gl.get_error() } {
            glow::NO_ERROR => None,
            glow::CONTEXT_LOST => Some("the device was lost".into()),
            glow::OUT_OF_MEMORY => Some("the device is out of memory".into()),
            code => Some(format!("the driver gave error {code:#06x}")),
        }
    }

    fn note<T>(&mut self, result: std::result::Result<T, String>) -> Option<T> {
        result.map_err(|failure| self.failure.get_or_insert(failure)).ok()
    }

    /// It keeps its pixels for as long as its format and size stay the same.
    pub fn image(&mut self, key: Key, format: Format, size: [usize; 2]) -> Image {
        if let Some(&image) =
            self.images.get(&key).filter(|image| (image.format, image.size) == (format, size))
        {
            return image;
        }
        // SAFETY: no pointers are passed.
        unsafe {
            if let Some(old) = self.images.remove(&key) {
                self.gl.delete_texture(old.texture);
            }
            let Some(texture) = self.note(self.gl.create_texture()) else {
                // Nothing is drawn after a failure, so this name is never used.
                return Image { texture: glow::NativeTexture(NonZeroU32::MAX), format, size };
            };
            self.gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            self.gl.tex_storage_2d(glow::TEXTURE_2D, 1, format.layout().0, size[0] as i32, size[1] as i32);
            // OpenGL ES reads a float texture as black if it is set to be filtered.
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                self.gl.tex_parameter_i32(glow::TEXTURE_2D, filter, glow::NEAREST as i32);
            }
            *self.images.entry(key).or_insert(Image { texture, format, size })
        }
    }

    /// Gives each of two images the other's key.
    pub fn swap(&mut self, a: Key, b: Key) {
        if let [Some(a), Some(b)] = self.images.get_disjoint_mut([&a, &b]) {
            std::mem::swap(a, b);
        }
    }

    /// The rows of `pixels` are packed.
    pub fn upload(&mut self, key: Key, format: Format, size: [usize; 2], pixels: &[impl Pod]) -> Image {
        let (image, (_, channels, kind, bytes)) = (self.image(key, format, size), format.layout());
        let pixels = glow::PixelUnpackData::Slice(Some(&cast_slice(pixels)[..bytes * size[0] * size[1]]));
        if self.failure.is_none() {
            // SAFETY: the slice holds every pixel, in the layout that is set here.
            unsafe {
                self.gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
                for name in [glow::UNPACK_ROW_LENGTH, glow::UNPACK_SKIP_ROWS, glow::UNPACK_SKIP_PIXELS] {
                    self.gl.pixel_store_i32(name, 0);
                }
                self.gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
                self.gl.bind_texture(glow::TEXTURE_2D, Some(image.texture));
                self.gl.tex_sub_image_2d(
                    glow::TEXTURE_2D,
                    0,
                    0,
                    0,
                    size[0] as i32,
                    size[1] as i32,
                    channels,
                    kind,
                    pixels,
                );
                self.gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
            }
        }
        image
    }

    /// Makes room for this many 32-bit words.
    fn reserve_words(&mut self, count: usize) {
        // SAFETY: no pointers are passed.
        unsafe {
            self.gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, 0, Some(self.words.0));
            if self.words.1 < 4 * count {
                self.words.1 = 4 * count;
                self.gl.buffer_data_size(glow::SHADER_STORAGE_BUFFER, self.words.1 as i32, glow::STREAM_READ);
            }
        }
    }

    pub fn write_words(&mut self, words: &[impl Pod]) {
        self.reserve_words(size_of_val(words) / 4);
        // SAFETY: the call is given the slice's own length.
        unsafe { self.gl.buffer_sub_data_u8_slice(glow::SHADER_STORAGE_BUFFER, 0, cast_slice(words)) };
    }

    /// Runs a shader that fills `words`, and waits for it.
    pub fn compute_words(
        &mut self,
        shader: &Shader,
        extent: [usize; 2],
        arguments: &[(&str, Argument)],
        words: &mut [impl Pod],
    ) {
        self.reserve_words(size_of_val(words) / 4);
        self.dispatch(shader, extent, arguments);
        let bytes: &mut [u8] = cast_slice_mut(words);
        // SAFETY: a mapping that is not null has the length that was asked for, until it is unmapped.
        unsafe {
            let mapped = self.gl.map_buffer_range(
                glow::SHADER_STORAGE_BUFFER,
                0,
                bytes.len() as i32,
                glow::MAP_READ_BIT,
            );
            if !mapped.is_null() {
                bytes.copy_from_slice(std::slice::from_raw_parts(mapped, bytes.len()));
                self.gl.unmap_buffer(glow::SHADER_STORAGE_BUFFER);
            }
        }
    }

    fn program(&mut self, shader: &Shader) -> std::result::Result<glow::Program, String> {
        if let Some(&program) = self.programs.get(shader.name) {
            return Ok(program);
        }
        let gl = &self.gl;
        // SAFETY: the text is passed with its length.
        unsafe {
            let (program, stage) = (gl.create_program()?, gl.create_shader(glow::COMPUTE_SHADER)?);
            gl.shader_source(stage, &shader.program_text(gl.version().is_embedded));
            gl.compile_shader(stage);
            gl.attach_shader(program, stage);
            gl.link_program(program);
            let log = gl.get_shader_info_log(stage) + &gl.get_program_info_log(program);
            gl.delete_shader(stage);
            if !gl.get_program_link_status(program) {
                gl.delete_program(program);
                return Err(format!("the driver refused {}: {log}", shader.name));
            }
            Ok(*self.programs.entry(shader.name).or_insert(program))
        }
    }

    pub fn dispatch(&mut self, shader: &Shader, extent: [usize; 2], arguments: &[(&str, Argument)]) {
        let program = self.program(shader);
        let Some(program) = self.note(program).filter(|_| self.failure.is_none()) else { return };
        let (gl, mut unit, mut binding) = (&self.gl, 0, 0);
        // SAFETY: slices are passed with their lengths. The shaders keep within the words that were reserved.
        unsafe {
            gl.use_program(Some(program));
            for &(name, argument) in [("extent", extent.into())].iter().chain(arguments) {
                let location = gl.get_uniform_location(program, name);
                let location = location.as_ref();
                match argument {
                    Argument::Int(value) => gl.uniform_1_i32(location, value),
                    Argument::Ints(values) => gl.uniform_1_i32_slice(location, values),
                    Argument::IVec2([x, y]) => gl.uniform_2_i32(location, x as i32, y as i32),
                    Argument::Float(value) => gl.uniform_1_f32(location, value),
                    Argument::Floats(values) => gl.uniform_1_f32_slice(location, values),
                    Argument::Vec2(value) => gl.uniform_2_f32(location, value.x, value.y),
                    Argument::Vec4(value) => gl.uniform_4_f32_slice(location, &value.to_array()),
                    Argument::Sampler(texture) => {
                        gl.active_texture(glow::TEXTURE0 + unit);
                        gl.bind_texture(glow::TEXTURE_2D, NonZeroU32::new(texture).map(glow::NativeTexture));
                        gl.uniform_1_i32(location, unit as i32);
                        unit += 1;
                    }
                    Argument::Target(Image { texture, format, .. }) => {
                        gl.bind_image_texture(
                            binding,
                            Some(texture),
                            0,
                            false,
                            0,
                            glow::READ_WRITE,
                            format.layout().0,
                        );
                        binding += 1;
                    }
                }
            }
            let [across, down] = [0, 1].map(|axis| extent[axis].div_ceil(GROUP[axis]) as u32);
            gl.dispatch_compute(across, down, 1);
            gl.memory_barrier(glow::ALL_BARRIER_BITS);
        }
    }

    /// Copies a part of the texture named `source` to `corner` in the one named `target`.
    pub(super) fn copy(&mut self, source: u32, part: Window, target: u32, corner: [usize; 2]) {
        const READ: u32 = glow::READ_FRAMEBUFFER;
        let [[left, top], [width, height], [x, y]] =
            [part.corner, part.size, corner].map(|pair| pair.map(|it| it as i32));
        let [source, target] = [source, target].map(|name| NonZeroU32::new(name).map(glow::NativeTexture));
        // SAFETY: no pointers are passed.
        unsafe {
            self.gl.bind_framebuffer(READ, Some(self.framebuffer));
            self.gl.framebuffer_texture_2d(READ, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, source, 0);
            self.gl.bind_texture(glow::TEXTURE_2D, target);
            self.gl.copy_tex_sub_image_2d(glow::TEXTURE_2D, 0, x, y, left, top, width, height);
            self.gl.framebuffer_texture_2d(READ, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, None, 0);
            self.gl.bind_framebuffer(READ, None);
        }
    }

    pub(super) fn finish(&mut self) {
        // SAFETY: it takes no arguments.
        unsafe { self.gl.finish() };
    }

    pub(super) fn release(&mut self) {
        // SAFETY: no pointers are passed.
        unsafe {
            self.programs.drain().for_each(|(_, program)| self.gl.delete_program(program));
            self.images.drain().for_each(|(_, image)| self.gl.delete_texture(image.texture));
            self.gl.delete_buffer(self.words.0);
            self.gl.delete_framebuffer(self.framebuffer);
        }
    }
}
