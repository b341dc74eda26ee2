//! Why no decision could be made.

use std::path::PathBuf;

use adjure_core::{DefinitionError, InputError, ModelError};

/// Why there is no record. An answer that the gate stops is not an error: it has one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The decision file could not be read.
    #[error("cannot read the decision file `{}`: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// The decision file is not valid.
    #[error("`{}`, {error}", path.display())]
    Definition {
        /// The file.
        path: PathBuf,
        /// Its text, which the error's span points into.
        source_text: String,
        /// The fault.
        error: Box<DefinitionError>,
    },
    /// A definition built in code is not valid.
    #[error(transparent)]
    Invalid(#[from] DefinitionError),
    /// There is nothing to judge in the input.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A model gave no usable answers.
    #[error("model `{model}`: {source}")]
    Model {
        /// The model's name.
        model: String,
        /// What went wrong.
        source: ModelError,
    },
    /// The `.learned` file beside the decision file cannot be used, or cannot be written.
    #[error("`{}`: {reason}", path.display())]
    Learned {
        /// The file.
        path: PathBuf,
        /// What is wrong, and what to do.
        reason: String,
    },
    /// The labels are missing or do not suit the decision.
    #[error("cannot learn: {0}")]
    Labels(String),
    /// A key was used again with another input.
    #[error("this key was already used for another input; give each input its own key")]
    KeyReused,
    /// A record cannot be put in a typed decision's types.
    #[error(
        "record `{id}` does not fit this program's `{decision}`, as its questions or actions differ; read it from the ledger instead"
    )]
    ForeignRecord {
        /// The record's id.
        id: String,
        /// The typed decision's name.
        decision: String,
    },
    /// A review was awaited or a key was given, with nowhere to keep either.
    #[error("there is no ledger to keep reviews and keys in; add one with `with_ledger`")]
    NoLedger,
    /// A review of a record that is in no ledger was not accepted.
    #[error(transparent)]
    Review(#[from] adjure_core::ReviewError),
    /// The record could not be stored or read.
    #[cfg(feature = "ledger")]
    #[error(transparent)]
    Ledger(#[from] adjure_ledger::Error),
}

impl Error {
    /// Whether the fault lies with what the caller gave, so that trying again will not help.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Read { .. } | Self::Definition { .. } | Self::Invalid(_) | Self::Input(_) => true,
            Self::KeyReused | Self::ForeignRecord { .. } | Self::NoLedger | Self::Review(_) => true,
            Self::Labels(_) => true,
            Self::Learned { .. } => false,
            Self::Model { source, .. } => source.is_bad_input(),
            #[cfg(feature = "ledger")]
            Self::Ledger(error) => error.kind() == adjure_ledger::ErrorKind::Invalid,
        }
    }

    /// Names the model that an error came from.
    pub fn of_model(model: &str, source: ModelError) -> Self {
        let model = model.into();
        Self::Model { model, source }
    }
}
