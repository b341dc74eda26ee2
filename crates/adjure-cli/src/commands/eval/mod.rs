//! `adjure eval`

mod findings;
mod limits;
mod plot;
mod report;
mod summary;

use std::io::Write;
use std::path::PathBuf;

use findings::Findings;
use limits::Limits;

use crate::args::{JsonArg, ModelArg, TableArgs};
use crate::error::{Error, Exit, Result};
use crate::measure::cache::{Cache, CacheArgs};
use crate::measure::try_all;
use crate::table::{self, Destination};
use crate::terminal::{BAD, paint, safe, say_json};

/// Measure a decision against labelled rows, recording nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure eval triage.toml --labels labelled.csv
  adjure eval triage.toml --labels labelled.csv --report report.html
  adjure eval triage.toml --labels labelled.csv --min-accuracy 0.9 --max-error 0.05

It exits with 1 when a limit is missed or some rows got no answer.")]
pub struct Args {
    /// The decision file
    file: PathBuf,
    /// The rows, with one more column per question; with a single question it may be `label`
    #[arg(short, long, value_name = "ROWS")]
    labels: PathBuf,
    /// Write a self-contained HTML page with plots and the most confident mistakes
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    model: ModelArg,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    output: JsonArg,
    #[command(flatten)]
    table: TableArgs,
}

pub async fn run(args: Args) -> Result<Exit> {
    let cache = Cache::new(&args.cache);
    let decider = cache.cover(args.model.decider(&args.file)?)?;
    let decision = decider.decision();
    let rows = table::labels(&args.labels, decision, &args.table).await?;
    // The limits are tried on no answers first, so that a slip in them costs no model call.
    let unanswered: Vec<_> = rows.iter().map(|_| Default::default()).collect();
    let in_file = |error: Error| error.at(format!("`{}`", args.labels.display()));
    args.limits
        .missed(&Findings::of(&decider, &rows, &unanswered).map_err(in_file)?)?;
    if let Some(path) = &args.report {
        table::refuse_overwrite(path, [&*args.file, &args.labels])?;
        report::refuse_other_file(path)?;
    }

    let inputs: Vec<_> = rows.iter().map(|row| Ok(row.input.clone())).collect();
    let notes = crate::learned::warn(&decider, &inputs).await?;
    let trials = try_all(&decider, inputs, "").await;
    cache.report();
    let findings = Findings {
        notes,
        ..Findings::of(&decider, &rows, &trials?)?
    };
    if let Some(path) = &args.report {
        let page = report::page(&findings, &args.labels)?;
        let write =
            |mut file: Destination| file.write_all(page.as_bytes()).and_then(|()| file.finish());
        (Destination::create(path).and_then(write)).map_err(|error| Error::write(path, error))?;
    }
    match args.output.json {
        true => say_json(&findings)?,
        false => say!("{}", summary::text(&findings))?,
    }
    if let Some(path) = &args.report {
        note!("The report is in {}", safe(&path.to_string_lossy()));
    }
    let missed = args.limits.missed(&findings)?;
    for limit in &missed {
        note!("{} {}", paint(BAD.bold(), "missed:"), safe(limit));
    }
    Ok(match missed.is_empty() && findings.failures.is_empty() {
        true => Exit::Done,
        false => Exit::Failed,
    })
}
