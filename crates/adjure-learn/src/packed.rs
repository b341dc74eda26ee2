//! Arrays of numbers as base64 in JSON, and matrices of one byte a number.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A number of `N` little-endian bytes.
pub(crate) trait Number<const N: usize>: Copy {
    fn bytes(self) -> [u8; N];
    fn from_bytes(bytes: [u8; N]) -> Self;
}

macro_rules! numbers {
    ($($type:ty),+) => {$(
        impl Number<{ size_of::<$type>() }> for $type {
            fn bytes(self) -> [u8; size_of::<$type>()] {
                self.to_le_bytes()
            }
            fn from_bytes(bytes: [u8; size_of::<$type>()]) -> Self {
                Self::from_le_bytes(bytes)
            }
        }
    )+};
}
numbers!(i8, u32, f32);

pub(crate) fn serialize<const N: usize, T: Number<N>, S: Serializer>(
    numbers: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let bytes: Vec<[u8; N]> = numbers.iter().map(|number| number.bytes()).collect();
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes.as_flattened()))
}

pub(crate) fn deserialize<'de, const N: usize, T: Number<N>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let bytes = BASE64_STANDARD.decode(text).map_err(de::Error::custom)?;
    let (numbers, _) = bytes.as_chunks();
    Ok(numbers.iter().copied().map(T::from_bytes).collect())
}

/// A matrix with one scale a row and one byte a number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ByteMatrix {
    #[serde(with = "self")]
    scales: Vec<f32>,
    #[serde(with = "self")]
    bytes: Vec<i8>,
}

impl ByteMatrix {
    pub fn new<'a>(rows: impl IntoIterator<Item = &'a [f32]>) -> Self {
        let mut matrix = Self::default();
        for row in rows {
            let largest = row.iter().fold(1e-20, |top, x| x.abs().max(top));
            let scale = largest / 127.0;
            matrix.scales.push(scale);
            (matrix.bytes).extend(row.iter().map(|x| (x / scale).round() as i8));
        }
        matrix
    }

    pub fn len(&self) -> usize {
        self.scales.len()
    }

    /// The scale and bytes of one row, given how wide rows are.
    #[inline(always)]
    pub fn row(&self, index: usize, width: usize) -> Option<(f32, &[i8])> {
        let bytes = self.bytes.get(index * width..(index + 1) * width)?;
        Some((*self.scales.get(index)?, bytes))
    }
}
