use std::io;
use std::path::{Path, PathBuf};

/// Why a model could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file of the checkpoint is missing or unreadable.
    #[error("cannot read `{}`: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: io::Error,
    },
    /// A configuration file is malformed, or asks for something that the engine lacks.
    #[error("cannot use `{}`: {reason}", path.display())]
    Config {
        /// The file.
        path: PathBuf,
        /// The setting at fault.
        reason: String,
    },
    /// The checkpoint is of another model family.
    #[error(
        "`{}` describes a `{name}` model, which is not supported: use a `deberta-v2` or `bert` \
         checkpoint, or a Laya-format checkpoint on `modernbert`",
        path.display()
    )]
    UnsupportedArchitecture {
        /// The configuration file.
        path: PathBuf,
        /// Its `model_type`.
        name: String,
    },
    /// The weights file is cut off or damaged.
    #[error("`{}` is cut off or corrupt ({reason}): delete it and fetch it again", path.display())]
    CorruptWeights {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A tensor is missing, or is not what the configuration describes.
    #[error("tensor `{name}` in `{}` {reason}", path.display())]
    Tensor {
        /// The weights file.
        path: PathBuf,
        /// The tensor.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A sequence has no tokens.
    #[error("a sequence has no tokens")]
    EmptySequence,
    /// A sequence is longer than the model can read.
    #[error("a sequence has {tokens} tokens, and the model reads at most {max_tokens}")]
    TooLong {
        /// The length of the sequence.
        tokens: usize,
        /// The model's limit.
        max_tokens: usize,
    },
    /// A token id has no embedding.
    #[error(
        "token id {id} is outside the model's {vocab_size} tokens: use the checkpoint's own tokenizer"
    )]
    UnknownToken {
        /// The id.
        id: u32,
        /// The number of embeddings.
        vocab_size: usize,
    },
    /// A sequence's markers or kind do not fit it or the model.
    #[error(
        "a sequence's markers must be in order and before its second segment, and its kind under 3"
    )]
    BadMarkers,
}

impl Error {
    pub(crate) fn read(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Read {
            path: path.into(),
            source,
        }
    }

    pub(crate) fn config(path: &Path, reason: impl ToString) -> Self {
        Self::Config {
            path: path.into(),
            reason: reason.to_string(),
        }
    }

    pub(crate) fn corrupt(path: &Path, reason: impl ToString) -> Self {
        Self::CorruptWeights {
            path: path.into(),
            reason: reason.to_string(),
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
