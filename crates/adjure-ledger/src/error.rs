//! What can go wrong with the ledger.

use adjure_core::text::quoted;
use adjure_core::{ReviewError, Status};

/// Why the ledger did not do what was asked. No message holds a password.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The database is down, busy or cannot be written.
    #[error("the ledger `{place}` is unavailable: {cause}")]
    Unavailable {
        /// The path or URL.
        place: String,
        /// What the database or the system said.
        cause: String,
    },
    /// There is no room for the write. What was stored before is intact.
    #[error("the disk that holds the ledger `{place}` is full; free some space and try again")]
    Full {
        /// The path or URL.
        place: String,
    },
    /// There is no ledger to read.
    #[error(
        "there is no ledger at `{place}`; record a decision first, or name another with `--ledger`"
    )]
    Missing {
        /// The path or URL.
        place: String,
    },
    /// A later release wrote the ledger. It was left untouched.
    #[error(
        "the ledger `{place}` has schema version {found} and this Adjure knows up to {known}; upgrade Adjure"
    )]
    NewerSchema {
        /// The path or URL.
        place: String,
        /// The ledger's version.
        found: i64,
        /// The latest version that this release knows.
        known: i64,
    },
    /// The database is damaged, is not a ledger, or refuses its user.
    #[error("the ledger `{place}` cannot be used: {cause}")]
    Unusable {
        /// The path or URL.
        place: String,
        /// What is wrong.
        cause: String,
    },
    /// No record has the id.
    #[error("there is no record {}", quoted(.0))]
    NotFound(String),
    /// Several records' ids start or end with the digits given.
    #[error("more than one record matches {}; give more of the id", quoted(.0))]
    Ambiguous(String),
    /// The review was resolved before, or there never was one.
    #[error("the record has no open review: it is already {status}{}", by(.reviewer.as_deref()))]
    Conflict {
        /// Where the record stands.
        status: Status,
        /// Who resolved it, if a person did.
        reviewer: Option<String>,
    },
    /// The review was refused, and is still open.
    #[error(transparent)]
    Review(ReviewError),
    /// An argument that the ledger cannot take.
    #[error("{0}")]
    Invalid(String),
}

fn by(reviewer: Option<&str>) -> String {
    reviewer.map_or_default(|name| format!(" by {}", quoted(name)))
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Try again later (HTTP 503).
    Unavailable,
    /// There is no such record or ledger (404).
    NotFound,
    /// Someone or something else resolved the review first (409).
    Conflict,
    /// The reviewer is not assigned (403).
    Forbidden,
    /// The request is at fault (400 or 422).
    Invalid,
    /// An operator has to step in (500).
    Unusable,
}

impl Error {
    /// The error's category.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Unavailable { .. } | Self::Full { .. } => ErrorKind::Unavailable,
            Self::Missing { .. } | Self::NotFound(_) => ErrorKind::NotFound,
            Self::NewerSchema { .. } | Self::Unusable { .. } => ErrorKind::Unusable,
            Self::Conflict { .. } => ErrorKind::Conflict,
            Self::Review(ReviewError::NotAssigned { .. }) => ErrorKind::Forbidden,
            Self::Review(_) | Self::Ambiguous(_) | Self::Invalid(_) => ErrorKind::Invalid,
        }
    }
}
