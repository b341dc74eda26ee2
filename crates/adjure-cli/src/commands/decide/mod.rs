//! `adjure decide`

mod listing;
mod output;
mod rows;
mod tally;

use std::path::{Path, PathBuf};
use std::time::Duration;

use adjure::json::with_long_numbers_quoted;
use adjure::text::{plain, quoted, suggestion};
use adjure::{Decider, Decision, Record, Status, Timeout, Webhooks};
use serde_json::Value;

use crate::args::{JsonArg, LedgerArg, ModelArg, TableArgs};
use crate::error::{Error, Exit, Result};
use crate::terminal::{BOLD, DIM, paint, safe, say_json};
use crate::{print, text};

/// Decide one text or every row of a file, and record the decisions
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  adjure decide triage.toml "Nobody on our team can sign in."
  adjure decide triage.toml --input messages.csv --output triaged.csv
  adjure decide triage.toml --input export.xlsx --column Subject --column Description -o out.xlsx
  adjure decide guardrail.toml - --expect allow < prompt.txt && echo "safe to send"

One decision exits with 0 when it has an action, 3 when it awaits review, 4 when it was failed,
rejected or expired, and 5 when its action is not the one expected."#)]
pub struct Args {
    /// The decision file
    file: PathBuf,
    /// The text, or `-` to read it from standard input
    #[arg(required_unless_present = "input", conflicts_with_all = ["input", "output", "format", "resume", "column", "encoding", "decimal", "sheet"])]
    text: Option<String>,
    /// Read the text as a JSON object [default: when it starts with `{` and the decision takes objects]
    #[arg(long, conflicts_with = "input")]
    object: bool,
    /// A file of rows to decide: CSV, TSV, JSON Lines, JSON or xlsx, or `-` for standard input
    #[arg(short, long, value_name = "ROWS")]
    input: Option<PathBuf>,
    /// Write the rows, with their decisions, to a .csv, .tsv, .xlsx, .jsonl or .json file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How rows are shown [default: by the output's name; `list` in a terminal; `csv` in a pipe]
    #[arg(long, conflicts_with = "json")]
    format: Option<output::Style>,
    /// Continue a run that was cut short, and fail if its ledger is not there
    #[arg(long, conflicts_with = "dry_run")]
    resume: bool,
    /// Exit with 5 unless the action is this one
    #[arg(long, value_name = "ACTION", conflicts_with = "input")]
    expect: Option<String>,
    /// Wait for a review to end, for ever or for a time such as 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = duration, conflicts_with = "dry_run")]
    wait: Option<Option<Duration>>,
    /// Record nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the endpoint and exactly what the model would be asked, and ask nothing
    #[arg(long, conflicts_with_all = ["output", "format", "expect", "wait", "resume"])]
    show_request: bool,
    #[command(flatten)]
    model: ModelArg,
    #[command(flatten)]
    ledger: LedgerArg,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    table: TableArgs,
}

pub async fn run(args: Args) -> Result<Exit> {
    let decider = args.model.decider(&args.file)?;
    match &args.input {
        Some(path) => rows::run(&args, decider, path).await,
        None => one(&args, decider).await,
    }
}

async fn one(args: &Args, decider: Decider) -> Result<Exit> {
    let decision = decider.decision().clone();
    let expected = args
        .expect
        .as_ref()
        .map(|word| expected(&decision, word))
        .transpose()?;
    let input = input(args, &decision)?;
    if args.show_request {
        print::request(&decider.show_request(input)?, args.json.json)?;
        return Ok(Exit::Done);
    }
    // Checked first, so that a blank text leaves no ledger behind.
    decision.prepare(input.clone()).map_err(Error::bad_input)?;
    let decider = recording(args, decider).await?;
    let decided = async {
        let mut record = decider.decide(input).await?;
        if let (Some(limit), Some(ledger), Status::Pending) =
            (args.wait, decider.ledger(), record.status)
        {
            note!("Waiting for the review of {}", print::short_id(&record));
            record = crate::ledger::announcing(Some(ledger), ledger.wait(record.id, limit)).await?;
        }
        show(args, &decision, &record)?;
        Ok(match expected {
            Some(expected)
                if record
                    .action
                    .as_ref()
                    .is_some_and(|action| plain(action) != plain(&expected)) =>
            {
                Exit::Unexpected
            }
            _ => record.status.into(),
        })
    };
    let exit = decided.await;
    crate::ledger::close(decider.ledger()).await;
    exit
}

fn show(args: &Args, decision: &Decision, record: &Record) -> Result<()> {
    if args.json.json {
        return say_json(record);
    }
    say!("{}", print::record(decision, record))?;
    if record.status == Status::Pending && !args.dry_run {
        let command = format!(
            "adjure review show {}{}",
            print::short_id(record),
            safe(&args.ledger.flag())
        );
        say!("\n{} {}", paint(DIM, "To review it:"), paint(BOLD, command))?;
    }
    Ok(())
}

/// The decider with its ledger, unless this is a dry run.
async fn recording(args: &Args, decider: Decider) -> Result<Decider> {
    if args.dry_run {
        return Ok(decider);
    }
    Webhooks::check(decider.decision()).map_err(Error::bad_input)?;
    Ok(decider.with_ledger(match args.resume {
        true => args.ledger.open_existing().await?,
        false => args.ledger.open().await?,
    }))
}

fn input(args: &Args, decision: &Decision) -> Result<Value> {
    let argument = args.text.as_deref().unwrap_or_default();
    if crate::table::is_table(Path::new(argument)) {
        return Err(Error::bad_input(format!(
            "{} names a file; put `--input` before it to decide its rows, or give such a text on standard input",
            quoted(argument)
        )));
    }
    let text = text::read(argument)?;
    // Elsewhere a text that happens to be JSON is read whole, so that no part of it escapes the model.
    let fields = &decision.definition().input;
    let is_nested = fields.text.iter().any(|name| name.contains('.'));
    let takes_objects =
        is_nested || fields.text.len() > 1 || !fields.keep.is_empty() || fields.id.is_some();
    if !args.object && !takes_objects {
        return Ok(text.into());
    }
    let json = text.trim_prefix('\u{feff}').trim_start();
    // Broken JSON, taken as a text, would hide its fields from the rules and show all to the model.
    let holds_fields = json.trim_prefix('[').trim_start().starts_with('{');
    if !args.object && !holds_fields {
        return Ok(text.into());
    }
    match serde_json::from_slice(&with_long_numbers_quoted(json.as_bytes())) {
        Ok(value) if holds_fields => Ok(value),
        Ok(_) => Err(Error::bad_input("the text is not a JSON object")),
        Err(error) => Err(Error::bad_input(format!(
            "the text is not a JSON object: {error}; mend it, or give a plain text inside an object"
        ))),
    }
}

/// The action that `--expect` names. One that can never be taken would fail every run in silence.
fn expected(decision: &Decision, word: &str) -> Result<Value> {
    match (decision.action_named(word), decision.actions()) {
        (Some(action), _) => Ok(action),
        (None, None) => Ok(serde_json::from_str(word).unwrap_or(word.into())),
        (None, Some(actions)) => Err(Error::bad_input(format!(
            "{} is not an action of this decision; {}",
            quoted(word),
            suggestion(word, actions.iter().map(plain))
        ))),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    if let Ok(seconds) = text.parse() {
        return Ok(Duration::from_secs(seconds));
    }
    let timeout = text.parse::<Timeout>().map_err(|error| error.message)?;
    Ok(timeout.get().unsigned_abs())
}
