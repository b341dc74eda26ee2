//! `adjure review show`

use adjure::ledger::{Filter, short_id};
use adjure::text::readable;
use adjure::{Decision, Field, Ledger, QuestionType, Record};

use crate::error::{Exit, Result};
use crate::print;
use crate::records::{PickArgs, head};
use crate::terminal::{BOLD, DIM, WARN, clip, columns, paint, safe, say_json};

/// Show one review, or the next that nobody else has open
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure review show 3f9c21ab
  adjure review show --decision triage")]
pub struct Args {
    /// The record's id, or its first or last digits [default: the next in the queue]
    #[arg(conflicts_with_all = ["decision", "proposed", "search"])]
    id: Option<String>,
    #[command(flatten)]
    pick: PickArgs,
}

impl Args {
    pub(super) async fn run(&self, review: &super::Args, ledger: &Ledger) -> Result<Exit> {
        let (reviewer, filter) = (
            review.reviewer(),
            self.pick.filter(ledger, Filter::queue()).await?,
        );
        let record = match &self.id {
            Some(id) => Some(ledger.find(id).await?),
            None => ledger.next(&filter, &reviewer, None).await?,
        };
        let Some(record) = record.map(Record::for_reviewer) else {
            match ledger.count(&filter).await? {
                0 => note!("Nothing awaits review."),
                _ => note!(
                    "Every open review is held by, or assigned to, someone other than {}.",
                    safe(&reviewer)
                ),
            }
            return Ok(Exit::Done);
        };
        if record.is_open()
            && let Some(other) = ledger.claim(record.id, &reviewer).await?
        {
            note!(
                "{}",
                paint(WARN, format!("{} has this review open.", safe(&other)))
            );
        }
        if review.json.json {
            return say_json(&record).map(|()| Exit::Done);
        }
        let decision = ledger.definition(&record.version).await?;
        let body = match record.is_blind() {
            true => questions(&decision),
            false => print::record(&decision, &record),
        };
        say!("{}\n\n{body}", head(&record))?;
        if record.is_open() {
            say!("\n{}", choices(review, &decision, &record))?;
        }
        Ok(Exit::Done)
    }
}

/// What a blind review asks, in place of the model's answers.
fn questions(decision: &Decision) -> String {
    let question = |field: &Field| {
        let asked = field.def().instructions.as_ref().map(readable);
        let mut text = format!(
            "{}: {}",
            paint(BOLD, safe(field.name())),
            safe(&asked.unwrap_or_default())
        );
        let outcomes: Vec<Vec<String>> = (0..field.outcomes().len())
            .map(|index| {
                let meaning = field.description(index).map(readable).unwrap_or_default();
                vec![
                    format!("  {}", clip(field.label(index), 60)),
                    paint(DIM, clip(&meaning, 200)),
                ]
            })
            .collect();
        if !outcomes.is_empty() {
            text += &format!("\n{}", columns(&outcomes));
        }
        text
    };
    let fields = decision.route_field().into_iter().chain(decision.fields());
    let mut parts = vec![paint(
        DIM,
        "This review is blind: the model's answer is hidden until you give yours.",
    )];
    parts.extend(fields.map(question));
    parts.join("\n\n")
}

/// The commands that would end this review.
fn choices(review: &super::Args, decision: &Decision, record: &Record) -> String {
    let id = short_id(record.id);
    let blank = |field: &Field| match field.question_type() {
        QuestionType::Multi => format!(" {}=A,B", field.name()),
        _ => format!(" {}=VALUE", field.name()),
    };
    let unanswered: String = match decision.route_field() {
        Some(route) if record.route.is_none() => blank(route) + " QUESTION=VALUE",
        _ => (decision.fields_of(record.route.as_ref().map(|route| route.choice.as_str())))
            .filter(|field| !record.values.contains_key(field.name()))
            .map(blank)
            .collect(),
    };
    let values = if unanswered.is_empty() {
        " QUESTION=VALUE"
    } else {
        &unanswered
    };
    let approve = record.proposed.as_ref().map(|_| format!("approve {id}"));
    let commands = approve
        .into_iter()
        .chain([format!("edit {id}{values}"), format!("reject {id}")]);
    commands
        .map(|words| review.suggest(&words))
        .collect::<Vec<_>>()
        .join("\n")
}
