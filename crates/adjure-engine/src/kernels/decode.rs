//! Stored numbers to `f32`.

use rten_simd::ops::{BitOps, Extend};
use rten_simd::{Isa, Simd, SimdOp, f16};

/// How a checkpoint stores a number, in little-endian order.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    F32,
    F16,
    Bf16,
}

impl Format {
    pub fn size(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
        }
    }

    pub fn decode(self, bytes: &[u8], values: &mut [f32]) {
        Decode {
            format: self,
            bytes,
            values,
        }
        .dispatch();
    }
}

struct Decode<'a> {
    format: Format,
    bytes: &'a [u8],
    values: &'a mut [f32],
}

impl SimdOp for Decode<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        match self.format {
            Format::F32 => {
                for (value, bytes) in self.values.iter_mut().zip(self.bytes.as_chunks().0) {
                    *value = f32::from_le_bytes(*bytes);
                }
            }
            Format::Bf16 => {
                for (value, bytes) in self.values.iter_mut().zip(self.bytes.as_chunks().0) {
                    *value = f32::from_bits(u32::from(u16::from_le_bytes(*bytes)) << 16);
                }
            }
            Format::F16 => {
                let (ops, halves) = (isa.f32(), isa.f16());
                let bytes = self.bytes.chunks_exact(2 * halves.len());
                let rest = bytes.remainder().as_chunks().0;
                let mut values = self.values.chunks_exact_mut(halves.len());
                for (bytes, values) in bytes.zip(&mut values) {
                    let x: I::F16 = isa.u8().load(bytes).reinterpret_cast();
                    ops.store(halves.extend_low(x), values);
                    ops.store(halves.extend_high(x), &mut values[ops.len()..]);
                }
                for (value, bytes) in values.into_remainder().iter_mut().zip(rest) {
                    *value = f16::from_bits(u16::from_le_bytes(*bytes)).to_f32();
                }
            }
        }
    }
}
