//! `adjure check`

use std::path::{Path, PathBuf};

use adjure::text::{listed, plain};
use adjure::{Decision, Field, GateDef};
use serde_json::json;

use crate::args::JsonArg;
use crate::error::{Exit, Result};
use crate::terminal::{BOLD, DIM, GOOD, clip, columns, heading, paint, safe, say_json};

/// Check decision files and say what they do, without asking a model
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure check triage.toml
  adjure check decisions/*.toml")]
pub struct Args {
    /// The decision files
    #[arg(required = true)]
    file: Vec<PathBuf>,
    /// Print the decision as a JSON Schema
    #[arg(long, conflicts_with = "json")]
    schema: bool,
    #[command(flatten)]
    output: JsonArg,
}

pub async fn run(args: &Args) -> Result<Exit> {
    let mut exit = Exit::Done;
    for (i, path) in args.file.iter().enumerate() {
        match load(path).await {
            Ok((decision, _)) if args.schema => {
                say!("{}", safe(&format!("{:#}", decision.to_schema())))?
            }
            Ok((decision, learned)) if args.output.json => say_json(&json!({
                "file": path.to_string_lossy(),
                "name": decision.name(),
                "version": decision.version(),
                "definition": decision.definition(),
                "learned": learned,
            }))?,
            Ok((decision, learned)) => say!(
                "{}{}",
                if i > 0 { "\n" } else { "" },
                describe(path, &decision, learned)
            )?,
            Err(error) => exit = error.report(),
        }
    }
    Ok(exit)
}

async fn load(path: &Path) -> Result<(Decision, Option<String>)> {
    Ok((adjure::load(path)?, crate::learned::describe(path).await?))
}

fn describe(path: &Path, decision: &Decision, learned: Option<String>) -> String {
    let definition = decision.definition();
    let title = format!(
        "{} {}",
        paint(BOLD, safe(&path.to_string_lossy())),
        paint(GOOD, "is valid")
    );
    let fact = |name: &str, value: &str| vec![paint(DIM, name), clip(value, 200)];
    let mut facts = vec![
        fact("decision", decision.name()),
        fact("version", decision.version()),
        fact("model", &definition.model.name),
    ];
    if let Some(handoff) = &definition.handoff {
        let causes = listed(handoff.on.iter().map(|cause| cause.as_str()));
        facts.push(fact(
            "hand-off",
            &format!("{} on {causes}", handoff.model.name),
        ));
    }
    facts.push(fact("gate", &gate(decision, &definition.gate)));
    facts.extend(learned.map(|standing| fact("learned", &standing)));
    let mut questions = vec![heading([
        "question",
        "type",
        "minimum confidence",
        "outcomes",
    ])];
    questions.extend(
        (decision.route_field().into_iter().chain(decision.fields())).map(|field| {
            let outcomes: Vec<&str> = (0..field.outcomes().len())
                .map(|i| field.label(i))
                .collect();
            let (name, kind) = (clip(field.name(), 40), field.question_type().to_string());
            vec![
                name,
                kind,
                bars(decision, field),
                clip(&outcomes.join(", "), 60),
            ]
        }),
    );
    let mut parts = vec![title, columns(&facts), columns(&questions)];
    if !definition.rules.is_empty() {
        let mut rules = vec![heading(["action", "when"])];
        rules.extend(definition.rules.iter().map(|rule| {
            let route = rule
                .route
                .as_ref()
                .map(|route| format!("on the route {route}: "));
            let when = route.unwrap_or_default() + rule.when.as_deref().unwrap_or("otherwise");
            vec![clip(&plain(&rule.action), 40), clip(&when, 80)]
        }));
        parts.push(columns(&rules));
    }
    parts.join("\n\n")
}

fn gate(decision: &Decision, gate: &GateDef) -> String {
    let has_bar = |field: &Field| {
        decision.bar(field, None).is_some() || !field.def().min_confidence_for.is_empty()
    };
    let otherwise = match gate.on_uncertain {
        adjure::OnUncertain::Review => "goes to review",
        adjure::OnUncertain::Fail => "fails",
    };
    match gate.max_error {
        _ if gate.require_approval => "every decision needs approval".into(),
        Some(bound) => format!("what no certificate of an error under {bound} covers {otherwise}"),
        None if decision.fields().any(has_bar) => {
            format!("an answer under its minimum confidence {otherwise}")
        }
        None => "no minimum confidence, so even a toss-up is acted on".into(),
    }
}

fn bars(decision: &Decision, field: &Field) -> String {
    if let Some(least) = decision
        .definition()
        .routing
        .min_probability
        .filter(|_| field.name() == adjure::ROUTE)
    {
        return format!("probability {least}");
    }
    let general = decision.bar(field, None).map(|bar| bar.to_string());
    let own = (field.def().min_confidence_for.iter())
        .map(|(outcome, bar)| format!("{bar} for {outcome}"));
    match general
        .into_iter()
        .chain(own)
        .collect::<Vec<_>>()
        .join(", ")
    {
        none if none.is_empty() => "none".into(),
        bars => clip(&bars, 60),
    }
}
