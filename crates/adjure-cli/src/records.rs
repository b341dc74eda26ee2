//! What `review` and `log` share: picking stored records, and showing them.

use adjure::ledger::{Filter, short_id};
use adjure::text::{plain, quoted, suggestion};
use adjure::{Ledger, Record, Timeout};
use futures_util::{StreamExt, TryStreamExt};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde_json::Value;

use crate::args::LedgerArg;
use crate::error::{Error, Result};
use crate::print;
use crate::terminal::{BOLD, DIM, clip, columns, heading, paint, safe, say_json, width};

/// How many records a list shows to people, unless they ask for more.
const SHOWN: usize = 20;

/// Runs `work` on a ledger that exists, then sends the webhooks that are due and closes it.
pub async fn with_ledger<T>(
    place: &LedgerArg,
    work: impl AsyncFnOnce(&Ledger) -> Result<T>,
) -> Result<T> {
    let ledger = place.open_existing().await?;
    let outcome = work(&ledger).await;
    crate::ledger::close(Some(&ledger)).await;
    outcome
}

/// The filters of every list.
#[derive(clap::Args)]
pub struct PickArgs {
    /// Only this decision, by name
    #[arg(long, value_name = "NAME")]
    decision: Option<String>,
    /// Only records with this proposed action
    #[arg(long, value_name = "ACTION")]
    proposed: Option<String>,
    /// Only records with all these words in the input, the note or the reviewer's name
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
}

impl PickArgs {
    /// Narrows `filter` down. A misspelt decision is refused, as it would look like an empty queue.
    pub async fn filter(&self, ledger: &Ledger, filter: Filter) -> Result<Filter> {
        if let Some(name) = &self.decision {
            let known = ledger.decisions().await?;
            if !known.contains(name) {
                let (name, advice) = (quoted(name), suggestion(name, &known));
                return Err(Error::bad_input(format!(
                    "the ledger has no records of a decision {name}; {advice}"
                )));
            }
        }
        Ok(Filter {
            decision: self.decision.clone(),
            proposed: self.proposed.clone(),
            search: self.search.clone(),
            ..filter
        })
    }
}

/// `--limit`
#[derive(clap::Args)]
pub struct LimitArg {
    /// The most records to show [default: 20, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl LimitArg {
    pub fn is_given(&self) -> bool {
        self.limit.is_some()
    }
}

/// Reads a time ago such as `7d`, a local date or time, or a timestamp with its offset.
pub fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || {
        Timestamp::now()
            .checked_sub(text.parse::<Timeout>().ok()?.get())
            .ok()
    };
    let local = || {
        TimeZone::system()
            .to_timestamp(text.parse::<civil::DateTime>().ok()?)
            .ok()
    };
    (text.parse().ok().or_else(local).or_else(ago))
        .ok_or("write a time ago such as `24h` or `7d`, a date such as `2027-01-31`, or `2027-01-31T09:00Z`")
}

/// A time on this machine's clock, to the minute.
pub fn local_time(time: Timestamp) -> String {
    TimeZone::system()
        .to_datetime(time)
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}

/// A list of records, for people or as JSON lines.
pub struct List<'a> {
    pub filter: Filter,
    pub limit: &'a LimitArg,
    pub json: bool,
    /// Applied to each record before it is shown.
    pub view: fn(Record) -> Record,
    /// The heading and the cell of the column that says where a record stands.
    pub standing: (&'a str, fn(&Record) -> String),
    /// What to say when there is no record.
    pub empty: &'a str,
}

impl List<'_> {
    /// Prints the list, and says whether it showed people any record.
    pub async fn print(self, ledger: &Ledger) -> Result<bool> {
        let mut records = ledger.export(self.filter).map_ok(self.view);
        if self.json {
            let mut records = records.take(self.limit.limit.unwrap_or(usize::MAX));
            while let Some(record) = records.try_next().await? {
                say_json(&record)?;
            }
            return Ok(false);
        }
        let mut rows = vec![heading([
            "id",
            "time",
            "decision",
            self.standing.0,
            "action",
        ])];
        let mut inputs = vec![paint(DIM, "input")];
        while rows.len() <= self.limit.limit.unwrap_or(SHOWN)
            && let Some(record) = records.try_next().await?
        {
            let decision = ledger.definition(&record.version).await?;
            let show = |action| clip(&print::action(&decision, action), 24);
            rows.push(vec![
                paint(BOLD, short_id(record.id)),
                local_time(record.created_at),
                clip(&record.decision, 24),
                (self.standing.1)(&record),
                match (&record.action, &record.proposed) {
                    (Some(action), _) => show(action),
                    (None, Some(proposed)) => paint(DIM, show(proposed) + "?"),
                    (None, None) => paint(DIM, "-"),
                },
            ]);
            inputs.push(clip(&excerpt(&record.input), width()));
        }
        let more = records.try_next().await?.is_some();
        if rows.len() == 1 && !more {
            say!("{}", self.empty)?;
            return Ok(false);
        }
        let table = columns(&rows);
        let taken = table.lines().map(console::measure_text_width).max();
        let room = width()
            .saturating_sub(taken.unwrap_or_default() + 2)
            .max(24);
        for (row, input) in rows.iter_mut().zip(inputs) {
            row.push(console::truncate_str(&input, room + 1, "…").into());
        }
        say!("{}", columns(&rows))?;
        if more {
            say!(
                "{}",
                paint(DIM, "There are more: raise -n, or add a filter.")
            )?;
        }
        Ok(true)
    }
}

fn excerpt(input: &Value) -> String {
    match input {
        Value::Object(fields) => fields.values().map(plain).collect::<Vec<_>>().join(" · "),
        other => plain(other).into(),
    }
}

/// A record's identity and its whole input. The input is set off by a rule, so that no text can
/// pass itself off as a part of the record.
pub fn head(record: &Record) -> String {
    let input = match &record.input {
        Value::Object(fields) => {
            let field = |(name, value)| format!("{name}: {}", plain(value));
            fields.iter().map(field).collect::<Vec<_>>().join("\n")
        }
        other => plain(other).into(),
    };
    let about = format!(
        "{}  {}  {}",
        record.id,
        local_time(record.created_at),
        clip(&record.model, 60)
    );
    let mut text = format!(
        "{}  {}\n",
        paint(BOLD, safe(&record.decision)),
        paint(DIM, about)
    );
    for line in safe(&input).lines() {
        text += &format!("\n{} {line}", paint(DIM, "│"));
    }
    text
}
