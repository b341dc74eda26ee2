//! Adjure's built-in decision model.
