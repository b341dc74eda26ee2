//! Learning from labels, and deciding with what was learned.
//!
//! [`Decider::learn`](crate::Decider::learn) fits a recipe for each question, tries to certify the
//! decision's `max_error`, and writes the `.learned` file. Every [`Decider`](crate::Decider) that
//! was loaded from the same decision file picks it up within a moment.
//!
//! ```no_run
//! use adjure::Decider;
//! use adjure::learn::Label;
//!
//! # async fn run(labels: Vec<Label>) -> Result<(), adjure::Error> {
//! let report = Decider::load("triage.toml")?.learn(labels, |_| {}).await?;
//! match report.certificate {
//!     Some(certificate) => println!("{:.0}% automated", 100.0 * certificate.automated_share()),
//!     None => println!("{}", report.next_steps.join("\n")),
//! }
//! # Ok(())
//! # }
//! ```

mod active;
mod file;
mod learning;
mod matching;
mod pupil;
mod shared;
mod train;
mod watch;

pub use adjure_learn::{Figures, Method, RISK, Tally};
pub use file::Certificate;
pub use train::{Label, Miss, Progress, QuestionReport, Report, RowCounts};
pub use watch::Standing;

pub(crate) use learning::Learning;
pub(crate) use pupil::Pupil;

/// A share as a percentage for people, with no more digits than it needs.
fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).round() / 10.0)
}

fn row_key(input: &adjure_core::Input) -> adjure_learn::RowKey {
    adjure_learn::RowKey::new(&adjure_core::text::plain(&input.state))
}
