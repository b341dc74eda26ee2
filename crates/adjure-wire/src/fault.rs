//! A server's errors, with the status and body that each SDK understands.

use std::time::Duration;

use adjure_core::ModelError;
use serde_json::{Value, json};

use crate::{Protocol, to_bytes};

/// The `code` of an error that says that the model cannot read the input.
pub(crate) const UNREADABLE: &str = "unreadable_input";

/// Why a server gives no answers.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    /// What sort of fault it is.
    pub kind: FaultKind,
    /// The cause and the fix.
    pub message: String,
    /// When to try again, for the `Retry-After` header.
    pub retry_after: Option<Duration>,
    /// The keys and indexes that lead to the part of the body at fault.
    path: Vec<Value>,
}

/// The sorts of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The body breaks the protocol's schema, or asks for what is not supported.
    Invalid,
    /// Too many questions, options or levels.
    TooMany,
    /// Too many tokens.
    TooLong,
    /// The model cannot read the input.
    Unreadable,
    /// No model has the name.
    UnknownModel,
    /// The key is missing or wrong.
    Unauthorized,
    /// The caller may not do this.
    Forbidden,
    /// No such route or resource.
    NotFound,
    /// The route does not take the method.
    MethodNotAllowed,
    /// The request did not arrive in time.
    TimedOut,
    /// The request clashes with what was done before.
    Conflict,
    /// The body is over the size limit.
    BodyTooLarge,
    /// The body's type or encoding is not supported.
    UnsupportedMedia,
    /// The server has too much to do.
    Overloaded,
    /// The model is down, or gave a reply that cannot be used.
    Unavailable,
    /// A fault of the server's own.
    Internal,
}

impl Fault {
    /// A fault of the request as a whole.
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            path: Vec::new(),
        }
    }

    /// The refusal of a request that carries images.
    pub fn images() -> Self {
        Self::new(FaultKind::Invalid, NO_IMAGES)
    }

    pub(crate) fn at(kind: FaultKind, path: Vec<Value>, problem: &str) -> Self {
        let message = match &path[..] {
            [] => format!("the body: {problem}"),
            _ => format!("`{}`: {problem}", param(&path)),
        };
        Self {
            path,
            ..Self::new(kind, message)
        }
    }

    /// The status that the protocol's own vendor gives for this fault.
    pub fn status(&self, protocol: Protocol) -> u16 {
        use FaultKind::*;
        match (self.kind, protocol) {
            (Invalid | Unreadable, Protocol::SystemOne) => 422,
            (UnknownModel, Protocol::Decisions) | (NotFound, _) => 404,
            (Invalid | Unreadable | UnknownModel | TooMany | TooLong, _) => 400,
            (Unauthorized, _) => 401,
            (Forbidden, _) => 403,
            (MethodNotAllowed, _) => 405,
            (TimedOut, _) => 408,
            (Conflict, _) => 409,
            (BodyTooLarge, _) => 413,
            (UnsupportedMedia, _) => 415,
            (Overloaded, _) => 429,
            (Internal, _) => 500,
            (Unavailable, _) => 503,
        }
    }

    /// One JSON body for every SDK: OpenAI's `error` beside TypeSafe's `detail`.
    pub fn body(&self) -> Vec<u8> {
        use FaultKind::*;
        const REQUEST: &str = "invalid_request_error";
        const USAGE: &str = "api_usage_error";
        let (class, code, error_type) = match self.kind {
            Invalid => (REQUEST, "invalid_value", "value_error"),
            Unreadable => (REQUEST, UNREADABLE, UNREADABLE),
            TooMany => (REQUEST, "array_above_max_length", USAGE),
            TooLong => (REQUEST, "context_length_exceeded", "max_tokens_exceeded"),
            UnknownModel => (REQUEST, "model_not_found", USAGE),
            Unauthorized => (REQUEST, "invalid_api_key", "authentication_error"),
            Forbidden => (REQUEST, "forbidden", "permission_error"),
            NotFound => (REQUEST, "not_found", USAGE),
            MethodNotAllowed => (REQUEST, "method_not_allowed", USAGE),
            TimedOut => (REQUEST, "request_timeout", USAGE),
            Conflict => (REQUEST, "conflict", USAGE),
            BodyTooLarge => (REQUEST, "request_too_large", USAGE),
            UnsupportedMedia => (REQUEST, "unsupported_media_type", USAGE),
            Overloaded => (
                "rate_limit_error",
                "rate_limit_exceeded",
                "rate_limit_error",
            ),
            Unavailable => ("server_error", "unavailable", "server_error"),
            Internal => ("server_error", "internal_error", "server_error"),
        };
        let message = &self.message;
        let detail = if self.status(Protocol::SystemOne) == 422 {
            let loc = [&[json!("body")], &self.path[..]].concat();
            json!([{"loc": loc, "msg": message, "type": error_type}])
        } else {
            json!({"error_type": error_type, "message": message})
        };
        let param = (!self.path.is_empty()).then(|| param(&self.path));
        let error = json!({"message": message, "type": class, "param": param, "code": code});
        to_bytes(&json!({"error": error, "detail": detail}))
    }
}

pub(crate) const NO_IMAGES: &str = "images are not supported; send text or JSON";

/// A path as OpenAI writes it, such as `questions[0].levels`.
fn param(path: &[Value]) -> String {
    let steps = path.iter().enumerate().map(|(i, step)| match step {
        Value::String(key) if i == 0 => key.clone(),
        Value::String(key) => format!(".{key}"),
        index => format!("[{index}]"),
    });
    steps.collect()
}

impl From<ModelError> for Fault {
    fn from(error: ModelError) -> Self {
        let (kind, retry_after) = match error {
            ModelError::Rejected(_) => (FaultKind::Invalid, None),
            ModelError::TooLong(_) => (FaultKind::TooLong, None),
            ModelError::Overloaded { retry_after, .. } => (FaultKind::Overloaded, retry_after),
            _ => (FaultKind::Unavailable, None),
        };
        Self {
            retry_after,
            ..Self::new(kind, error.to_string())
        }
    }
}
