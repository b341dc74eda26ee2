//! `adjure log export`

use std::path::{Path, PathBuf};

use adjure::ledger::Filter;
use adjure::{Decision, Ledger, Record};
use futures_util::TryStreamExt;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::FilterArgs;
use crate::error::{Error, Result};
use crate::table::{Format, Writer, is_stdin, refuse_overwrite};
use crate::terminal::{count, row_progress, safe};

/// A table's columns, before the two for each question. Each is a key of the record or of its
/// resolution.
const COLUMNS: [&str; 18] = [
    "id",
    "created_at",
    "decision",
    "version",
    "input",
    "status",
    "action",
    "proposed",
    "decided_by",
    "review",
    "queued",
    "reasons",
    "model",
    "values",
    "verdict",
    "reviewer",
    "resolved_at",
    "note",
];

/// Write records, oldest first, as JSON Lines or a table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure log export > decisions.jsonl
  adjure log export --decision triage --since 30d --output triage.csv")]
pub struct Args {
    /// Write to a new .jsonl, .json, .csv, .tsv or .xlsx file in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(long)]
    replace: bool,
    /// The format [default: by the output's name, or jsonl]
    #[arg(long)]
    format: Option<Style>,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Style {
    Jsonl,
    Csv,
    Tsv,
}

impl Args {
    pub(super) async fn run(&self, log: &super::Args, ledger: &Ledger) -> Result<()> {
        let path = self.output.as_deref().filter(|path| !is_stdin(path));
        if let Some(path) = path {
            refuse_overwrite(path, [Path::new(&log.ledger.ledger)])?;
            // After a purge, an earlier export is the only copy of its records.
            if path.is_file() && !self.replace {
                let path = path.display();
                return Err(Error::bad_input(format!(
                    "`{path}` exists; name another file, or add `--replace`"
                )));
            }
        }
        let format = match (self.format, path) {
            (Some(Style::Csv), _) => Format::Csv,
            (Some(Style::Tsv), _) => Format::Tsv,
            (None, Some(path)) if !log.json.json => Format::of(path)?,
            _ => Format::JsonLines,
        };
        let filter = Filter {
            oldest_first: true,
            ..self.filter.filter(ledger).await?
        };
        let mut writer = Writer::create(path, format, columns(ledger, &filter).await?)?;
        let (mut records, mut written) = (ledger.export(filter), 0);
        let bar = path.map(|_| row_progress(None));
        while let Some(record) = records.try_next().await? {
            let Value::Object(mut row) = json!(record) else {
                return Err(Error::failed("a record is not an object"));
            };
            if matches!(format, Format::Csv | Format::Tsv) {
                flatten(
                    &*ledger.definition(&record.version).await?,
                    &record,
                    &mut row,
                );
            }
            writer.row(&row)?;
            written += 1;
            bar.iter().for_each(|bar| bar.inc(1));
        }
        drop(bar);
        writer.finish()?;
        if let Some(path) = path {
            note!(
                "Wrote {} to {}.",
                count(written, "record"),
                safe(&path.display().to_string())
            );
        }
        Ok(())
    }
}

async fn columns(ledger: &Ledger, filter: &Filter) -> Result<Vec<String>> {
    let mut columns: IndexSet<String> = COLUMNS.map(String::from).into();
    for decision in ledger.definitions().await? {
        if filter
            .decision
            .as_ref()
            .is_none_or(|name| name == decision.name())
        {
            for field in decision.route_field().into_iter().chain(decision.fields()) {
                columns
                    .extend(["value", "confidence"].map(|kind| format!("{kind}.{}", field.name())));
            }
        }
    }
    Ok(columns.into_iter().collect())
}

/// Adds the cells that a table has and a record's JSON does not.
fn flatten(decision: &Decision, record: &Record, row: &mut Map<String, Value>) {
    for key in ["verdict", "reviewer", "resolved_at", "note"] {
        row.insert(key.into(), row["resolution"][key].clone());
    }
    row.insert("reasons".into(), record.reasons.join("; ").into());
    for (name, value) in record.final_values() {
        let shown = decision.field(&name).map(|field| field.show(&value));
        row.insert(format!("value.{name}"), json!(shown));
    }
    let route = record
        .route
        .iter()
        .filter_map(|route| Some((adjure::ROUTE, route.confidence?)));
    for (name, confidence) in route.chain(
        record
            .confidence
            .iter()
            .map(|(name, c)| (name.as_str(), *c)),
    ) {
        row.insert(format!("confidence.{name}"), confidence.get().into());
    }
}
