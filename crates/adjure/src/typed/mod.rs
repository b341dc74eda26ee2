//! Decisions written as Rust types.
//!
//! A field's type picks its question and its doc comment is the wording. The answer comes back
//! as an [`Outcome`], which holds a value only if the gate or a person let it through.
//!
//! ```
//! use std::sync::Arc;
//!
//! use adjure::testing::{Script, ScriptedModel};
//! use adjure::{Decision, Outcome, Rubric};
//!
//! #[derive(Debug, PartialEq, PartialOrd, Rubric)]
//! enum Urgency {
//!     /// It can wait.
//!     Low,
//!     /// It is needed now.
//!     High,
//! }
//!
//! /// Sort a message sent to a support desk.
//! #[derive(Decision)]
//! #[adjure(min_confidence = 0.5)]
//! struct Triage {
//!     /// How soon does it need an answer?
//!     urgency: Urgency,
//!     /// Is the sender about to cancel?
//!     leaving: bool,
//! }
//!
//! let script = Script::new().distribution("urgency", [0.1, 0.9]).yes("leaving", 0.05);
//! let triage = Triage::decider()
//!     .with_model(Arc::new(ScriptedModel::new(script)))
//!     .rules(|t| if t.leaving || t.urgency >= Urgency::High { "P1" } else { "P3" })
//!     .build()?;
//!
//! match triage.decide_blocking("Nobody on our team can sign in.")? {
//!     Outcome::Act(decided) => {
//!         assert_eq!(decided.action, "P1");
//!         assert_eq!(decided.evidence.urgency.probability(Urgency::High), Some(0.9));
//!     }
//!     Outcome::Review(pending) => panic!("{:?}", pending.record().reasons),
//!     Outcome::Fail(failed) => panic!("{failed}"),
//! }
//! # Ok::<(), adjure::Error>(())
//! ```
//!
//! # What does not compile
//!
//! A type that cannot be asked:
//!
//! ```compile_fail,E0277
//! #[derive(adjure::Decision)]
//! struct Order { items: u32 }
//! ```
//!
//! An `Option` or a `Vec` of anything but a choice:
//!
//! ```compile_fail,E0277
//! #[derive(adjure::Decision)]
//! struct Order { paid: Option<bool> }
//! ```
//!
//! A setting that does not suit the field's type:
//!
//! ```compile_fail,E0277
//! #[derive(adjure::Decision)]
//! struct Order { #[adjure(escalate_at = 0.3)] paid: bool }
//! ```
//!
//! A bar for an outcome that the field does not have:
//!
//! ```compile_fail,E0308
//! #[derive(adjure::Decision)]
//! struct Order { #[adjure(min_confidence_for("yes" = 0.9))] paid: bool }
//! ```
//!
//! A value taken without looking at what the gate said:
//!
//! ```compile_fail,E0609
//! fn is_spam(outcome: adjure::Outcome<bool>) -> bool { outcome.value }
//! ```
//!
//! A `match` that forgets the review:
//!
//! ```compile_fail,E0004
//! use adjure::Outcome;
//!
//! fn is_spam(outcome: Outcome<bool>) -> bool {
//!     match outcome {
//!         Outcome::Act(decided) => decided.value,
//!         Outcome::Fail(_) => false,
//!     }
//! }
//! ```

mod answerable;
mod builder;
mod decider;
#[doc(hidden)]
pub mod derive;
mod evidence;
mod outcome;
mod rules;
mod tabulate;

pub use adjure_derive::{Choice, Rubric};
pub use answerable::{Answerable, Choice, Enumerated, Rubric, Typed};
pub use builder::Builder;
pub use decider::TypedDecider;
pub use evidence::Evidence;
pub use outcome::{Decided, Failed, Outcome, Pending};
pub use rules::Rule;
