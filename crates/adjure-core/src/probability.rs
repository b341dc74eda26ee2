//! A number that is always in [0, 1].

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A number from 0 to 1. It cannot hold NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Probability(f64);

/// The least confidence at which an answer is acted on.
pub type Bar = Probability;

/// How concentrated a distribution is. It is not the chance of being right.
pub type Confidence = Probability;

/// Something other than a number from 0 to 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a number from 0 to 1")]
pub struct OutOfRange(String);

impl Probability {
    /// Never.
    pub const ZERO: Self = Self(0.0);
    /// Even odds.
    pub const HALF: Self = Self(0.5);
    /// Certain.
    pub const ONE: Self = Self(1.0);

    /// Checks that `value` is in [0, 1].
    pub fn new(value: f64) -> Result<Self, OutOfRange> {
        if (0.0..=1.0).contains(&value) {
            // Adding zero turns -0 into 0, which keeps `Ord` and `Eq` in step.
            Ok(Self(value + 0.0))
        } else {
            Err(OutOfRange(value.to_string()))
        }
    }

    /// The nearest number in range. NaN gives 0.
    pub fn saturating(value: f64) -> Self {
        Self::new(value.clamp(0.0, 1.0)).unwrap_or(Self::ZERO)
    }

    /// Six decimals, so that last-bit noise never decides a comparison with a bar.
    pub(crate) fn rounded(value: f64) -> Self {
        Self::saturating(format!("{value:.6}").parse().unwrap_or(value))
    }

    /// The number itself.
    pub const fn get(self) -> f64 {
        self.0
    }
}

impl Eq for Probability {}

impl Ord for Probability {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Probability {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl TryFrom<f64> for Probability {
    type Error = OutOfRange;

    fn try_from(value: f64) -> Result<Self, OutOfRange> {
        Self::new(value)
    }
}

impl From<Probability> for f64 {
    fn from(value: Probability) -> f64 {
        value.0
    }
}

impl FromStr for Probability {
    type Err = OutOfRange;

    fn from_str(text: &str) -> Result<Self, OutOfRange> {
        Self::new(text.trim().parse().map_err(|_| OutOfRange(text.into()))?)
    }
}

impl fmt::Display for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
