//! Derive macros for Adjure's typed decisions.
