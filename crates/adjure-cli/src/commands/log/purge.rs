//! `adjure log purge`

use std::io::{self, IsTerminal};

use adjure::Ledger;
use adjure::ledger::{Filter, Purge};
use adjure::text::yes_or_no;
use jiff::Timestamp;
use serde_json::json;

use crate::error::{Error, Result};
use crate::records::{local_time, moment};
use crate::terminal::{count, say_json};

/// Delete records for good, leaving no copy of their text
///
/// Their labels and open reviews go with them. The ledger is then rewritten, which needs room
/// for a second copy and makes other writers wait.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure log purge 3f9c21ab
  adjure log purge --older-than 90d --yes")]
pub struct Args {
    /// Each record's id, or its first or last digits
    #[arg(
        value_name = "ID",
        required_unless_present = "older_than",
        conflicts_with = "older_than"
    )]
    ids: Vec<String>,
    /// Every record from before this time: a time ago such as 90d, or a date
    #[arg(long, visible_alias = "before", value_name = "TIME", value_parser = moment)]
    older_than: Option<Timestamp>,
    /// Do not ask before purging by age
    #[arg(short, long)]
    yes: bool,
}

impl Args {
    pub(super) async fn run(&self, log: &super::Args, ledger: &Ledger) -> Result<()> {
        if self.older_than > Some(Timestamp::now()) {
            return Err(Error::bad_input(
                "`--older-than` is in the future, and would delete every record; for that, give `1s`",
            ));
        }
        let mut ids = Vec::new();
        for typed in &self.ids {
            ids.push(ledger.find(typed).await?.id);
        }
        if let (Some(time), false) = (self.older_than, self.yes) {
            confirm(ledger, time).await?;
        }
        let purged = ledger
            .purge(self.older_than.map_or(Purge::Ids(ids), Purge::Before))
            .await?;
        match log.json.json {
            true => say_json(&json!({"purged": purged})),
            false => say!("Purged {}.", count(purged as usize, "record")),
        }
    }
}

/// Spells out what an age comes to, as `6m` is six minutes and not six months.
async fn confirm(ledger: &Ledger, time: Timestamp) -> Result<()> {
    let old = Filter {
        until: Some(time),
        ..Filter::default()
    };
    let all = ledger.count(&old).await?;
    if all == 0 {
        return Ok(());
    }
    let open = ledger
        .count(&Filter {
            open: Some(true),
            ..old
        })
        .await?;
    let what = format!(
        "{} made before {}, with {}",
        count(all as usize, "record"),
        local_time(time),
        count(open as usize, "open review"),
    );
    if !io::stdin().is_terminal() {
        return Err(Error::bad_input(format!(
            "this would delete {what}; add `--yes` to do it"
        )));
    }
    note!("Delete {what}? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(Error::failed)?;
    match yes_or_no(&answer) {
        Some(true) => Ok(()),
        _ => Err(Error::failed("nothing was deleted")),
    }
}
