//! Metrics, calibration, heads and certificates for Adjure.

pub mod metrics;
