//! Why a server cannot start, and why a request gets no answer.

use std::net::SocketAddr;
use std::time::Duration;

use adjure::ledger::{self, ErrorKind};
use adjure::text::quoted;
use adjure::{Error, ModelError};
use adjure_wire::{Fault, FaultKind, Protocol};
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};

/// When to try again, if nothing says otherwise.
const RETRY_SOON: Duration = Duration::from_secs(1);

/// Why a server cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// Other machines could reach a server that has no keys.
    #[error(
        "`{0}` is open to other machines, so it needs keys; give `--keys FILE`, or listen on `127.0.0.1`"
    )]
    KeysNeeded(SocketAddr),
    /// Two decisions have one name.
    #[error("two decisions are called {}; give one another `name`", quoted(.0))]
    SameName(String),
    /// The address cannot be taken.
    #[error("cannot listen on `{address}`: {cause}; pick another address with `--listen`")]
    Listen {
        /// The address.
        address: SocketAddr,
        /// What the system said.
        cause: std::io::Error,
    },
}

/// A refusal or a failure, as a response that every stock client can read.
#[derive(Debug, thiserror::Error)]
#[error("{fault}")]
pub struct ApiError {
    fault: Fault,
    /// Whose statuses apply. Our own routes use System One's.
    protocol: Protocol,
}

impl ApiError {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Fault::new(kind, message).into()
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Invalid, message)
    }

    /// The server already has as many of `what` as it takes.
    pub(crate) fn busy(what: &str) -> Self {
        let message = format!("the server has too many {what} at once; try again shortly");
        Self::new(FaultKind::Overloaded, message)
    }

    pub(crate) fn on(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.fault.status(self.protocol)).expect("a fault has a valid status")
    }

    /// The cause and the fix, fit for the caller to see.
    pub fn message(&self) -> &str {
        &self.fault.message
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let media = [(CONTENT_TYPE, "application/json")];
        let mut response = (self.status(), media, self.fault.body()).into_response();
        let headers = response.headers_mut();
        match self.fault.kind {
            FaultKind::Overloaded | FaultKind::Unavailable => {
                let wait = self.fault.retry_after.unwrap_or(RETRY_SOON);
                let seconds = wait.as_secs_f64().ceil().max(1.0) as u64;
                headers.insert(RETRY_AFTER, seconds.into());
            }
            FaultKind::Unauthorized => {
                headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            }
            _ => {}
        }
        response
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        let protocol = Protocol::SystemOne;
        Self { fault, protocol }
    }
}

impl From<ModelError> for ApiError {
    fn from(error: ModelError) -> Self {
        let fault = Fault::from(error);
        if fault.kind == FaultKind::Unavailable {
            // Another server's message may quote the input, so it stays out of the log.
            tracing::warn!("the model gave no usable answer; the response has the cause");
        }
        fault.into()
    }
}

impl From<ledger::Error> for ApiError {
    fn from(error: ledger::Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::NotFound => FaultKind::NotFound,
            ErrorKind::Conflict => FaultKind::Conflict,
            ErrorKind::Forbidden => FaultKind::Forbidden,
            ErrorKind::Invalid => FaultKind::Invalid,
            // The cause names the database, which is for the operator to know.
            ErrorKind::Unavailable => {
                tracing::warn!("{error}");
                let message = "the ledger is unavailable; try again shortly";
                return Self::new(FaultKind::Unavailable, message);
            }
            ErrorKind::Unusable => {
                tracing::error!("{error}");
                let message = "the ledger cannot be used; the server's log has the cause";
                return Self::new(FaultKind::Internal, message);
            }
        };
        Self::new(kind, error.to_string())
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::Model { source, .. } => source.into(),
            Error::Ledger(error) => error.into(),
            error if error.is_bad_input() => Self::invalid(error.to_string()),
            error => {
                tracing::error!("{error}");
                Self::new(
                    FaultKind::Internal,
                    "the server failed; its log has the cause",
                )
            }
        }
    }
}

impl From<QueryRejection> for ApiError {
    fn from(rejection: QueryRejection) -> Self {
        let cause = std::error::Error::source(&rejection).map(ToString::to_string);
        Self::invalid(format!(
            "the query is not valid: {}",
            cause.unwrap_or_default()
        ))
    }
}

impl From<PathRejection> for ApiError {
    fn from(_: PathRejection) -> Self {
        Self::new(
            FaultKind::NotFound,
            "the path is not UTF-8; percent-encode it",
        )
    }
}
