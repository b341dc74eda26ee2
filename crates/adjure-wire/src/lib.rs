//! The System One and OpenAI Decisions protocols, to and from [`adjure_core`]'s types, with no I/O.
//!
//! A server reads a [`Call`], asks a model, and writes the reply or a [`Fault`]. A client writes a
//! request with [`system_one::write_request`] or [`decisions::write_request`], and reads the reply
//! with the function beside it, or an error with [`Complaint::read`].
//!
//! ```
//! use adjure_core::{Answer, Reply};
//! use adjure_wire::{Call, Limits, Protocol};
//!
//! let body = br#"{"state": "Lift stuck", "questions": {"q": {"type": "noul", "instructions": "Unsafe?"}}}"#;
//! let call = Call::read(Protocol::SystemOne, body, &Limits::default())?;
//! let answers = [("q".into(), Answer::noul(0.83, None)?)].into();
//! let written = call.write(&Reply { answers, ..Reply::default() })?;
//! assert!(String::from_utf8(written)?.contains(r#""noul":0.83"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod call;
mod complaint;
pub mod decisions;
mod fault;
mod node;
mod printed;
mod received;
pub mod system_one;
pub mod wording;

use serde_json::{Value, json};

pub use call::{Call, Limits};
pub use complaint::Complaint;
pub use fault::{Fault, FaultKind};
pub use received::{Entries, parse_reply};

/// The two public protocols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    /// TypeSafe's `POST /v1/systemone`.
    SystemOne,
    /// OpenAI's `POST /v1/decisions`.
    Decisions,
}

/// The headers that carry a request's id. Each SDK reads one, and TypeSafe's fails without it.
pub const REQUEST_ID_HEADERS: [&str; 2] = ["x-request-id", "x-typesafe-request-id"];

/// The body of `GET /v1/models` for these names and descriptions, in both SDKs' shapes at once.
pub fn models_body<'a>(models: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<u8> {
    // Both SDKs demand a date, and a served model has none, so it is the epoch.
    let entries = models.into_iter().map(|(name, description)| {
        (
            json!({"id": name, "object": "model", "created": 0, "owned_by": "adjure"}),
            json!({"name": name, "description": description, "release_date": "1970-01-01"}),
        )
    });
    let (data, models): (Vec<Value>, Vec<Value>) = entries.unzip();
    to_bytes(&json!({"object": "list", "data": data, "models": models}))
}

fn to_bytes(body: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(body).expect("every map in a body has string keys")
}
