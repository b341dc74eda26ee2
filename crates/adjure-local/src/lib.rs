//! Adjure's built-in model, which answers typed questions on the CPU with no training.
//!
//! ```no_run
//! # async fn example() -> Result<(), adjure_core::ModelError> {
//! use adjure_core::{Model, Question, Questions, Request};
//! use adjure_local::LocalModel;
//!
//! let questions = Questions::from([("spam".into(), Question::noul("Is this spam?"))]);
//! let request = Request {
//!     state: "You have won a cruise! Reply YES to claim it.".into(),
//!     questions: questions.into(),
//! };
//! let reply = LocalModel::new().ask(&request).await?;
//! # Ok(())
//! # }
//! ```
//!
//! Two checkpoints do the work. An entailment model says whether a statement follows from the
//! text, and a sentence encoder says how close the text is to each option. Both are fetched and
//! loaded on first use, and every [`LocalModel`] of a process shares them and one batching queue.

mod asking;
#[doc(hidden)]
pub mod calibration;
mod checkpoint;
mod download;
mod encoder;
mod entailer;
mod hub;
mod language;
mod laya;
mod memo;
mod method;
mod model;
mod queue;
mod reader;
mod render;
mod tokens;
mod wording;

pub use adjure_engine::Precision;
pub use asking::Features;
pub use download::{Download, on_download};
pub use hub::{Checkpoint, Role};
pub use method::passages;
pub use model::{DEFAULT_MAX_TOKENS, LocalModel};
pub use render::render;

type Result<T, E = adjure_core::ModelError> = std::result::Result<T, E>;

/// Runs work that would hold up the other tasks of an async thread.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let stopped = |_| Err(queue::stopped());
    (tokio::task::spawn_blocking(work).await).unwrap_or_else(stopped)
}
