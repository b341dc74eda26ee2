//! Routes: the built-in model sorts what it can, and a language model writes the replies.
//!
//! ```sh
//! OPENAI_BASE_URL=http://localhost:11434/v1 cargo run --example handoff -- openai-chat:smollm2
//! ```
//!
//! With no argument there is no language model, so a reply is left to a person.

use adjure::{Choice, Decision, Outcome};

#[derive(Debug, Choice)]
enum Team {
    /// A problem with a payment, a charge or an invoice.
    Billing,
    /// A crash, an error or another technical fault.
    Engineering,
}

#[derive(Debug, Decision)]
enum Support {
    /// The sender reports a problem.
    Ticket {
        /// What kind of problem is it?
        #[adjure(min_confidence = 0.5)]
        team: Team,
    },
    /// The sender asks how to do something.
    Reply {
        /// A short answer to send back.
        text: String,
    },
}

const MESSAGES: [&str; 2] = [
    "I was charged twice for my January invoice.",
    "How do I change my profile picture?",
];

#[tokio::main]
async fn main() -> Result<(), adjure::Error> {
    let mut support = Support::decider().min_route_probability(0.6);
    if let Some(language_model) = std::env::args().nth(1) {
        support = support.handoff(language_model.as_str());
    }
    let support = support.build()?;
    for message in MESSAGES {
        let outcome = support.decide(message).await?;
        println!("{message}\n  answered by {}", outcome.record().model);
        for reason in &outcome.record().reasons {
            println!("  {reason}");
        }
        match outcome {
            Outcome::Act(decided) => match decided.value {
                Support::Ticket { team } => println!("  ticket for {team:?}"),
                Support::Reply { text } => println!("  reply: {text}"),
            },
            Outcome::Review(_) => println!("  left to a person"),
            Outcome::Fail(failed) => println!("  {failed}"),
        }
    }
    Ok(())
}
