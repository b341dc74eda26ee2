//! Typed questions answered with probabilities, gated, recorded and learned from.
