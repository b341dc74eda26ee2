//! The typed API, through the derive macros.

mod fields;
#[cfg(feature = "ledger")]
mod reviews;
mod rules;

use std::sync::Arc;

use adjure::testing::{Script, ScriptedModel};
use adjure::{Choice, Decision, Rubric};

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
enum Intent {
    /// The sender is pleased.
    Praise,
    /// The sender is unhappy.
    Complaint,
    #[adjure(rename = "how \"to\"")]
    Question,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Rubric)]
enum Urgency {
    /// It can wait.
    Low,
    /// It is needed this week.
    Medium,
    /// It is needed now.
    High,
}

/// Sort a message.
#[derive(Clone, Debug, PartialEq, Decision)]
#[adjure(min_confidence = 0.3)]
struct Triage {
    /// What kind of message is this?
    #[adjure(gate = false)]
    intent: Intent,
    /// How soon does it need an answer?
    #[adjure(escalate_at = 0.3)]
    urgency: Urgency,
    /// Is the sender about to cancel?
    #[adjure(min_confidence_for(true = 0.8))]
    leaving: bool,
}

#[derive(Clone, Debug, PartialEq, Decision)]
enum Support {
    Sort(Triage),
    /// A short answer will do.
    Reply {
        /// The answer.
        text: String,
    },
    /// It is not meant for us.
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
enum Priority {
    P1,
    P2,
    P3,
}

fn priority(triage: &Triage) -> Priority {
    match triage {
        Triage { leaving: true, .. }
        | Triage {
            urgency: Urgency::High,
            ..
        } => Priority::P1,
        Triage {
            intent: Intent::Complaint,
            ..
        } => Priority::P2,
        _ => Priority::P3,
    }
}

const CALM: Triage = Triage {
    intent: Intent::Praise,
    urgency: Urgency::Low,
    leaving: false,
};

fn model(script: Script) -> Arc<ScriptedModel> {
    Arc::new(ScriptedModel::new(script))
}

/// A calm message, but for a doubt that the gate stops.
fn unsure() -> Arc<ScriptedModel> {
    model(Script::certain(&CALM).yes("leaving", 0.45))
}
