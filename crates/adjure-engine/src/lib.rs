//! Transformer encoders for the CPU: token ids in, vectors or logits out.
