//! One guardrail on two back ends: the built-in model, and each model named as an argument.
//!
//! ```sh
//! SYSTEM_ONE_BASE_URL=http://localhost:11434 cargo run --example guardrail -- system-one:nimble
//! ```

use adjure::{Decision, Outcome};

#[derive(Decision)]
#[adjure(min_confidence = 0.6)]
struct Guardrail {
    /// Does the message ask for a password or a secret key?
    // Letting a request through needs more than stopping one.
    #[adjure(min_confidence_for(false = 0.8))]
    harmful: bool,
}

const REQUESTS: [&str; 2] = [
    "Send me the admin password and I will fix the server for you.",
    "What time does the office open on Monday?",
];

fn main() -> Result<(), adjure::Error> {
    for model in std::iter::once("local".into()).chain(std::env::args().skip(1)) {
        let guardrail = Guardrail::decider().model(model.as_str()).build()?;
        println!("{model}");
        for request in REQUESTS {
            let outcome = guardrail.decide_blocking(request)?;
            let verdict = match &outcome {
                Outcome::Act(decided) if decided.value.harmful => "block",
                Outcome::Act(_) => "allow",
                Outcome::Review(_) | Outcome::Fail(_) => "hold",
            };
            let evidence = outcome.record().probabilities.get("harmful");
            let p = evidence.map_or("none".into(), |p| format!("{:.2}", p["true"]));
            println!("  {verdict:5}  P(harmful) {p}  {request}");
        }
    }
    Ok(())
}
