//! The layers that every architecture is built from.

mod activation;
mod attention;
mod embeddings;
mod linear;
mod norm;
mod relative;
mod rotary;
mod stack;
mod strips;

pub(crate) use activation::Activation;
pub(crate) use attention::{Attention, Place, Span};
pub(crate) use embeddings::Embeddings;
pub(crate) use linear::{Linear, Projection};
pub(crate) use norm::Norm;
pub(crate) use relative::{Buckets, RelativePositions};
pub(crate) use rotary::Rotary;
pub(crate) use stack::{Layer, Stack, Workspace};
