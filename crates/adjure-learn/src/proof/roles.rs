//! Which rows train and which certify.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// About the most rows that are held out. More would cost model calls and add little.
pub(crate) const MAX_CERTIFYING_ROWS: usize = 5000;

/// The hash of a text without its case, spacing and sentence punctuation.
///
/// Copies share a key, so they count once and never stand on both sides. Sorting rows by it puts
/// them in an order that depends neither on their labels nor on how they came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RowKey(u64);

impl RowKey {
    /// The key of `text`.
    pub fn new(text: &str) -> Self {
        let mut text = text.to_lowercase();
        text.retain(|c| !c.is_whitespace() && !".,;!?'\"‘’“”…\u{200b}\u{feff}".contains(c));
        let digest = Sha256::digest(text);
        Self(u64::from_be_bytes(std::array::from_fn(|i| digest[i])))
    }

    /// Whether the row is among the `share` of rows that are held out. One that trains at some
    /// share trains at every smaller one.
    pub fn certifies(self, share: f64) -> bool {
        // The high bits set the order, so the role comes from the low ones.
        f64::from(self.0 as u16) < share * 65_536.0
    }
}

/// The share of `rows` fairly drawn rows that is held out to certify. It never rises with more rows.
///
/// A proof needs some hundred rows whatever the total, so beside a head the share starts at two
/// fifths and falls to a fifth. Calibration alone needs few rows and leaves most.
pub fn certifying_share(rows: usize, fits_heads: bool) -> f64 {
    let share = match fits_heads {
        true => (250.0 / rows as f64).clamp(0.2, 0.4),
        false => 0.7,
    };
    share.min(MAX_CERTIFYING_ROWS as f64 / rows as f64)
}
