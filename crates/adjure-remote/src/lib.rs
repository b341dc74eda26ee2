//! Adjure's HTTP back ends.
