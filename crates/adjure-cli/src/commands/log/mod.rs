//! `adjure log`

mod export;
mod purge;

use adjure::ledger::Filter;
use adjure::{Ledger, Record, Status};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;

use crate::args::{JsonArg, LedgerArg};
use crate::error::{Error, Exit, Result};
use crate::print;
use crate::records::{LimitArg, List, PickArgs, head, moment, with_ledger};
use crate::terminal::{DIM, paint, say_json};

/// Read, export and purge the ledger
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure log
  adjure log --decision triage --status rejected --since 7d
  adjure log show 3f9c21ab
  adjure log export --output decisions.csv
  adjure log purge --older-than 90d")]
#[command(mut_arg("ledger", |arg| arg.global(true)), mut_arg("json", |arg| arg.global(true)))]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    limit: LimitArg,
    #[command(flatten)]
    ledger: LedgerArg,
    #[command(flatten)]
    json: JsonArg,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show one record in full
    #[command(after_help = "Examples:\n  adjure log show 3f9c21ab --json")]
    Show {
        /// The record's id, or its first or last digits
        id: String,
    },
    Export(export::Args),
    Purge(purge::Args),
}

#[derive(clap::Args)]
struct FilterArgs {
    #[command(flatten)]
    pick: PickArgs,
    /// Only records with this status
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(Status::ALL.iter().map(|status| status.as_str()))
        .try_map(|word| word.to_lowercase().parse::<Status>()))]
    status: Option<Status>,
    /// Only records from this time on: a time ago such as 24h, or a date such as 2027-01-31
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,
    /// Only records from before this time
    #[arg(long, value_name = "TIME", value_parser = moment)]
    until: Option<Timestamp>,
}

impl FilterArgs {
    async fn filter(&self, ledger: &Ledger) -> Result<Filter> {
        let Self {
            status,
            since,
            until,
            ..
        } = *self;
        self.pick
            .filter(
                ledger,
                Filter {
                    status,
                    since,
                    until,
                    ..Filter::default()
                },
            )
            .await
    }
}

pub async fn run(args: Args) -> Result<Exit> {
    let work = async |ledger: &Ledger| {
        let filter = args.filter.filter(ledger).await?;
        match &args.command {
            None => list(&args, ledger, filter).await,
            // Ignoring a filter would make `adjure log --decision a purge ...` delete too much.
            Some(_) if filter != Filter::default() || args.limit.is_given() => {
                Err(Error::bad_input(
                    "a filter before the subcommand does not apply to it; `export` takes filters after its name",
                ))
            }
            Some(Command::Show { id }) => show(&args, ledger, id).await,
            Some(Command::Export(export)) => export.run(&args, ledger).await,
            Some(Command::Purge(purge)) => purge.run(&args, ledger).await,
        }
    };
    with_ledger(&args.ledger, work).await.map(|()| Exit::Done)
}

async fn list(args: &Args, ledger: &Ledger, filter: Filter) -> Result<()> {
    let status = |record: &Record| {
        let by = record.decided_by.map(|by| paint(DIM, format!(" by {by}")));
        paint(print::status_style(record.status), record.status) + &by.unwrap_or_default()
    };
    let list = List {
        empty: if filter == Filter::default() {
            "The ledger is empty."
        } else {
            "No record matches."
        },
        filter,
        limit: &args.limit,
        json: args.json.json,
        view: std::convert::identity,
        standing: ("status", status),
    };
    list.print(ledger).await.map(drop)
}

async fn show(args: &Args, ledger: &Ledger, id: &str) -> Result<()> {
    let record = ledger.find(id).await?;
    if args.json.json {
        return say_json(&record);
    }
    let decision = ledger.definition(&record.version).await?;
    say!("{}\n\n{}", head(&record), print::record(&decision, &record))
}
