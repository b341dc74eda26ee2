//! Support triage: three questions, escalation, a gate, and rules in plain Rust.
//!
//! ```sh
//! cargo run --example triage              # decides with the built-in model
//! cargo run --example triage -- export    # prints the decision file
//! ```

use adjure::{Choice, Decision, Outcome, Rubric};

#[derive(Debug, Choice)]
enum Intent {
    /// The sender is pleased.
    Praise,
    /// The sender is unhappy.
    Complaint,
    /// The sender wants information.
    Question,
}

#[derive(Debug, Rubric)]
enum Urgency {
    /// It can wait.
    Low,
    /// It is needed this week.
    Medium,
    /// It is needed now.
    High,
}

/// Sort a message sent to a support desk.
#[derive(Debug, Decision)]
#[adjure(min_confidence = 0.3)]
struct Triage {
    /// What kind of message is this?
    #[adjure(gate = false)]
    intent: Intent,
    /// How soon does it need an answer?
    #[adjure(escalate_at = 0.3)]
    urgency: Urgency,
    /// Is the sender about to cancel?
    leaving: bool,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
enum Priority {
    P1,
    P2,
    P3,
}

fn priority(triage: &Triage) -> Priority {
    match (&triage.urgency, &triage.intent, triage.leaving) {
        (Urgency::High, _, _) | (_, _, true) => Priority::P1,
        (_, Intent::Complaint, _) => Priority::P2,
        _ => Priority::P3,
    }
}

const MESSAGES: [&str; 3] = [
    "Checkout is down and we are losing orders. We need a fix right now.",
    "Thanks, the new dashboard is lovely. No need to reply.",
    "I have had enough of the double charges. Cancel my plan.",
];

#[tokio::main]
async fn main() -> Result<(), adjure::Error> {
    let triage = Triage::decider().rules(priority);
    if std::env::args().any(|argument| argument == "export") {
        print!("{}", triage.to_toml()?);
        return Ok(());
    }
    let triage = triage.build()?;
    for message in MESSAGES {
        println!("{message}");
        match triage.decide(message).await? {
            Outcome::Act(decided) => {
                println!("  {:?}: {:?}", decided.action, decided.value);
                for (level, p) in decided.evidence.urgency.distribution().unwrap_or_default() {
                    println!("    {level:?} {p:.2}");
                }
            }
            Outcome::Review(pending) => {
                println!("  review: {}", pending.record().reasons.join("; "))
            }
            Outcome::Fail(failed) => println!("  {failed}"),
        }
    }
    Ok(())
}
