//! Transformer encoders for the CPU: token ids in, vectors or logits out.
//!
//! A model loads from a folder in the Hugging Face layout. [`Classifier`] and
//! [`SentenceEncoder`] read DeBERTa-v2 and BERT checkpoints, and [`MarkerModel`] reads
//! Laya-format checkpoints on ModernBERT.
//!
//! ```no_run
//! use adjure_engine::{Classifier, Precision, Sequence};
//!
//! let model = Classifier::load("checkpoint".as_ref(), Precision::Int8)?;
//! let logits = model.logits(&[Sequence::pair(vec![1, 279, 2, 365, 2], 3)])?;
//! assert_eq!(logits[0].len(), model.labels().len());
//! # Ok::<(), adjure_engine::Error>(())
//! ```
//!
//! Calls block, and spread their work over rayon's current thread pool. A call takes any
//! number of sequences of any lengths. Nothing is padded, and a sequence gets the same
//! answer, bit for bit, in any batch and on any number of threads.

mod batch;
mod config;
mod error;
mod kernels;
mod layers;
mod models;
mod weights;

pub use batch::Sequence;
pub use config::check_architecture;
pub use error::Error;
pub use models::{Classifier, MarkerModel, SentenceEncoder};

/// The arithmetic of the dense layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Precision {
    /// Eight-bit weights and activations, rotated first so that outliers cost no accuracy.
    #[default]
    Int8,
    /// The checkpoint's own arithmetic, against which `Int8` is checked.
    F32,
}
