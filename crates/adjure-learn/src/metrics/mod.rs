//! How good answers are, measured against labels. Every figure comes with a 95% interval.

mod coverage;
mod interval;
mod paired;
mod question;

pub use coverage::{Coverage, coverage_curve};
pub use interval::Interval;
pub use paired::{Paired, holm};
pub use question::{BINS, Bin, Case, Quality, reliability};
