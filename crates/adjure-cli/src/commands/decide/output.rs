//! Where decided rows go: a list for people, the user's table with more columns, or records.

use std::io::{self, IsTerminal};
use std::path::Path;

use adjure::text::quoted;
use adjure::{Decision, Field, Status};
use serde_json::{Map, Value, json};

use super::Args;
use super::listing::Listing;
use super::rows::Outcome;
use crate::error::{Error, Result};
use crate::table::{Format, Row, Survey, Writer, is_stdin, refuse_overwrite};
use crate::terminal::{BAD, paint, safe, say_json};

/// Failed rows beyond this many are only counted. The output names the cause of each.
const MOST_REMARKS: usize = 20;

const OWN_COLUMNS: [&str; 4] = [
    "adjure_id",
    "adjure_status",
    "adjure_action",
    "adjure_error",
];

/// The values of `--format`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    List,
    Csv,
    Tsv,
    Jsonl,
}

pub struct Output<'a> {
    decision: &'a Decision,
    listing: Option<Listing<'a>>,
    records: bool,
    /// The table's file, or none for standard output, and its format.
    table: Option<(Option<&'a Path>, Format)>,
    /// Rows from a pipe show their columns only with the first of them.
    writer: Option<Writer>,
    remarks: usize,
}

impl<'a> Output<'a> {
    pub fn new(args: &'a Args, decision: &'a Decision, survey: Option<Survey>) -> Result<Self> {
        let path = args.output.as_deref().filter(|path| !is_stdin(path));
        if let Some(path) = path {
            let sources = args.input.iter().map(AsRef::as_ref);
            refuse_overwrite(
                path,
                sources.chain([&args.file, Path::new(&args.ledger.ledger)]),
            )?;
        }
        let records = args.json.json;
        let listed = match args.format {
            Some(style) => style == Style::List,
            None => !records && args.output.is_none() && io::stdout().is_terminal(),
        };
        let format = match (args.format, path) {
            (Some(Style::Csv), _) => Some(Format::Csv),
            (Some(Style::Tsv), _) => Some(Format::Tsv),
            (Some(Style::Jsonl), _) => Some(Format::JsonLines),
            (_, Some(path)) => Some(Format::of(path)?),
            (_, None) => (!listed && !records).then_some(Format::Csv),
        };
        if let Some(path) =
            path.filter(|path| Format::of(path).is_ok_and(|named| Some(named) != format))
        {
            let path = path.display();
            return Err(Error::bad_input(format!(
                "`--format` is not that of `{path}`; leave it out"
            )));
        }
        let mut output = Self {
            decision,
            listing: listed.then(|| Listing::new(decision, !args.dry_run)),
            records,
            table: format.map(|format| (path, format)),
            writer: None,
            remarks: 0,
        };
        if let Some(survey) = survey {
            output.start(survey.columns)?;
        }
        Ok(output)
    }

    /// Whether standard output is free of data that a program will read.
    pub fn is_for_people(&self) -> bool {
        !self.records && !matches!(self.table, Some((None, _)))
    }

    pub fn row(&mut self, file: &str, row: Row, outcome: &Outcome) -> Result<()> {
        let place = row.place;
        match (&self.listing, outcome.failure()) {
            (Some(listing), _) => say!("{}", listing.row(&row, outcome.record()))?,
            (None, Some(why)) if self.remarks < MOST_REMARKS => {
                self.remarks += 1;
                note!(
                    "{} {}",
                    paint(BAD, "failed:"),
                    safe(&format!("{file}: {place}: {why}"))
                );
            }
            _ => {}
        }
        match outcome.record() {
            _ if !self.records => {}
            Ok(record) => say_json(record)?,
            Err(why) => {
                say_json(&json!({"status": Status::Failed, "row": place.number(), "error": why}))?
            }
        }
        let Some((_, format)) = self.table else {
            return Ok(());
        };
        let mut cells = row.into_map();
        self.start(cells.keys().cloned())?;
        cells.extend(self.added(Some(outcome), format));
        let Some(writer) = &mut self.writer else {
            return Ok(());
        };
        match writer.unplaced(&cells) {
            None => writer.row(&cells),
            Some(key) => Err(Error::bad_input(format!(
                "{file}: {place}: the first row has no {}, so the table has no column for it; use `--format jsonl`",
                quoted(key)
            ))),
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.as_mut().map_or(Ok(()), Writer::flush)
    }

    pub fn finish(mut self) -> Result<()> {
        self.start([])?;
        self.writer.map_or(Ok(()), Writer::finish)
    }

    fn start(&mut self, own: impl IntoIterator<Item = String>) -> Result<()> {
        if let (Some((path, format)), None) = (self.table, &self.writer) {
            let added = self.added(None, format);
            // A table that was decided before has its old decisions replaced.
            let own = own.into_iter().filter(|name| !added.contains_key(name));
            let columns = own.chain(added.keys().cloned()).collect();
            self.writer = Some(Writer::create(path, format, columns)?);
        }
        Ok(())
    }

    /// The cells that a row gains. With no outcome they only give the columns' names.
    fn added(&self, outcome: Option<&Outcome>, format: Format) -> Map<String, Value> {
        let [id, status, action, error] = OWN_COLUMNS.map(String::from);
        let record = outcome.and_then(|outcome| outcome.record().ok());
        let mut cells = Map::new();
        cells.insert(id, json!(record.map(|record| record.id)));
        cells.insert(
            status,
            json!(record.map_or(Status::Failed, |record| record.status)),
        );
        cells.insert(
            action,
            json!(record.and_then(|record| record.action.as_ref())),
        );
        let values = record
            .map(|record| record.final_values())
            .unwrap_or_default();
        let decision = self.decision;
        for field in decision.route_field().into_iter().chain(decision.fields()) {
            let value = values
                .get(field.name())
                .map(|value| match format.is_table() {
                    true => field.show(value).into(),
                    false => value.clone(),
                });
            cells.insert(column(field), value.into());
        }
        cells.insert(error, outcome.and_then(Outcome::failure).into());
        cells
    }
}

/// A question's column. One called `status`, say, must not take the place of the record's.
fn column(field: &Field) -> String {
    let name = format!("adjure_{}", field.name());
    match OWN_COLUMNS.contains(&name.as_str()) {
        true => name + ".value",
        false => name,
    }
}
