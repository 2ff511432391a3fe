//! What the kernels need that the portable SIMD layer lacks.

use fearless_simd::prelude::*;

/// Asks for the cache line at `index`, which may be out of bounds.
#[inline(always)]
pub fn prefetch(bytes: &[u8], index: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch neither reads nor faults at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(index).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (bytes, index);
}

/// Asks for the line at any address to be brought to the second-level cache.
#[inline(always)]
pub fn prefetch_for_later(address: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: as in `prefetch`.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Whether one instruction rearranges a vector's bytes.
#[inline(always)]
pub fn has_shuffles<S: Simd>(simd: S) -> bool {
    #[cfg(target_arch = "x86_64")]
    return simd.level().as_sse4_2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    return !simd.level().is_fallback();
}

/// `value` times `share`, which is in 32768ths and above the least `i16`, rounded.
#[inline(always)]
pub fn scaled<S: Simd>(simd: S, value: S::i16s, share: S::i16s) -> S::i16s {
    #[allow(unused_macros, reason = "some targets have no such instruction")]
    macro_rules! with {
        ($lanes:literal, $level:ident, $vector:ty, $multiply:ident) => {
            if S::i16s::LEN == $lanes && simd.level().$level().is_some() {
                // SAFETY: the level proves the instruction, and each read is exactly one vector's lanes.
                let product: [i16; $lanes] = unsafe {
                    let value = value.as_slice().as_ptr().cast::<$vector>().read_unaligned();
                    let share = share.as_slice().as_ptr().cast::<$vector>().read_unaligned();
                    std::mem::transmute::<$vector, _>($multiply(value, share))
                };
                return S::i16s::from_slice(simd, &product);
            }
        };
    }
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;
        with!(32, as_avx512, __m512i, _mm512_mulhrs_epi16);
        with!(16, as_avx2, __m256i, _mm256_mulhrs_epi16);
        with!(8, as_sse4_2, __m128i, _mm_mulhrs_epi16);
    }
    #[cfg(target_arch = "aarch64")]
    {
        use std::arch::aarch64::*;
        with!(8, as_neon, int16x8_t, vqrdmulhq_s16);
    }
    S::i16s::from_fn(simd, |lane| {
        ((i32::from(value[lane]) * i32::from(share[lane]) + (1 << 14)) >> 15) as i16
    })
}

/// Rounds a value in 0..=32767. Unlike a cast, which must saturate, this is vectorised.
#[inline(always)]
pub fn to_short(value: f32) -> i16 {
    (value + 8_388_608.0).to_bits() as i16
}

/// Rounds a value in 0..=255.
#[inline(always)]
pub fn to_byte(value: f32) -> u8 {
    to_short(value) as u8
}

/// A share in the 32768ths that [`scaled`] takes. It is kept from 0 to just short of 1.
#[inline(always)]
pub fn to_share(share: f32) -> i16 {
    to_short((32768.0 * share).clamp(0.0, 32767.0))
}
