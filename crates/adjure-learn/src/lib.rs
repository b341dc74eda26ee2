//! Metrics, calibration, heads and certificates for Adjure.
