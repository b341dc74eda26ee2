//! Adjure asks typed questions about a text, acts on the answers that it can trust, and sends
//! the rest to a person.
//!
//! ```no_run
//! use adjure::{Decider, Status};
//!
//! # async fn run() -> Result<(), adjure::Error> {
//! let triage = Decider::load("triage.toml")?;
//! let record = triage.decide("Nobody on our team can sign in.").await?;
//! match record.status {
//!     Status::Decided => println!("act on {:?}", record.action),
//!     other => println!("{other}: {}", record.reasons.join("; ")),
//! }
//! # Ok(())
//! # }
//! ```
//!
//! | Cargo feature | Default | Adds |
//! | --- | --- | --- |
//! | `local` | yes | The built-in model and its engine |
//! | `ledger` | yes | Records and reviews on SQLite or PostgreSQL |
//! | `otlp` | no | The export of spans to an OpenTelemetry collector |

pub mod blocking;
mod error;
mod file;
pub mod learn;
#[cfg(doctest)]
mod manual;
mod models;
mod pipeline;
#[cfg(feature = "otlp")]
pub mod telemetry;
pub mod testing;
pub mod typed;
#[cfg(feature = "ledger")]
mod webhook;

pub use adjure_core::*;
pub use adjure_derive::Decision;
#[cfg(feature = "ledger")]
pub use adjure_ledger::{self as ledger, Ledger};
#[cfg(feature = "local")]
pub use adjure_local as local;
pub use adjure_remote as remote;
pub use error::Error;
pub use file::load;
pub use models::{ask, model};
pub use pipeline::{Assessment, Decider};
pub use typed::{Choice, Evidence, Outcome, Rubric, Rule, Typed, TypedDecider};
#[cfg(feature = "ledger")]
pub use webhook::{Flushed, WebhookError, Webhooks};
