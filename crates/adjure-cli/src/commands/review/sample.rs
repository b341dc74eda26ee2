//! `adjure review sample`

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use adjure::{Decider, Ledger, Webhooks};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::args::{ModelArg, TableArgs};
use crate::digest::digest;
use crate::error::{Error, Exit, Result};
use crate::table::Rows;
use crate::terminal::{DIM, count, paint, row_progress, safe, say_json};

/// Queue a random sample of rows for blind labelling
///
/// A fair sample is what `adjure learn` needs to certify an error rate. A row that was sampled
/// before is not drawn again, so a second run adds to the first.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  adjure review sample triage.toml --input messages.csv -n 200")]
pub struct Args {
    /// The decision file
    file: PathBuf,
    /// The file of rows to draw from: CSV, TSV, JSON Lines, JSON or xlsx
    #[arg(short, long, value_name = "ROWS")]
    input: PathBuf,
    /// How many rows to draw
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    #[command(flatten)]
    model: ModelArg,
    #[command(flatten)]
    table: TableArgs,
}

struct Drawn {
    /// The same under every wording of the decision, as labels survive rewording.
    key: String,
    place: String,
    input: Value,
}

impl Args {
    pub(super) async fn run(&self, review: &super::Args) -> Result<Exit> {
        let decider = self.model.decider(&self.file)?;
        Webhooks::check(decider.decision()).map_err(Error::bad_input)?;
        let rows = Rows::open(&self.input, decider.decision(), &self.table)?;
        rows.survey()?;
        let ledger = review.ledger.open().await?;
        let decider = decider.with_ledger(ledger.clone());
        let queued = self.queue(review, &decider, &ledger, rows);
        let exit = crate::ledger::announcing(Some(&ledger), queued).await;
        crate::ledger::close(Some(&ledger)).await;
        exit
    }

    /// Gives each distinct input a random rank, and keeps the lowest ranks that are new.
    async fn draw(&self, decider: &Decider, ledger: &Ledger, mut rows: Rows) -> Result<Vec<Drawn>> {
        let (ranks, mut drawn, mut skipped) = (RandomState::new(), BTreeMap::new(), 0);
        while let Some(row) = rows.next().await? {
            let Ok(input) = row.input else {
                skipped += 1;
                continue;
            };
            let key = format!("sample:{}", digest(&json!(input)));
            let (rank, full) = (ranks.hash_one(&key), drawn.len() == self.count as usize);
            if full && drawn.last_key_value().is_some_and(|(last, _)| rank > *last)
                || ledger
                    .by_key(decider.decision().name(), &key)
                    .await?
                    .is_some()
            {
                continue;
            }
            let place = format!("{}: {}", rows.name(), row.place);
            if drawn.insert(rank, Drawn { key, place, input }).is_none() && full {
                drawn.pop_last();
            }
        }
        if skipped > 0 {
            note!(
                "Left out {} that had no text or could not be read.",
                count(skipped, "row")
            );
        }
        Ok(drawn.into_values().collect())
    }

    async fn queue(
        &self,
        review: &super::Args,
        decider: &Decider,
        ledger: &Ledger,
        rows: Rows,
    ) -> Result<Exit> {
        let drawn = self.draw(decider, ledger, rows).await?;
        if drawn.len() < self.count as usize {
            note!(
                "The file has only {} not sampled before.",
                count(drawn.len(), "distinct row")
            );
        }
        let bar = row_progress(Some(drawn.len() as u64));
        let store = async |key: String, input| {
            let mut record = decider.record(decider.assess(input).await?);
            record.queue_sample();
            decider.store(record, Some(&key)).await
        };
        let records =
            stream::iter(drawn).map(async |row| (store(row.key, row.input).await, row.place));
        let (mut records, mut queued, mut exit) =
            (records.buffered(decider.concurrency()), 0, Exit::Done);
        while let Some((record, place)) = records.next().await {
            bar.inc(1);
            match record {
                Ok(record) if review.json.json => say_json(&record.for_reviewer())?,
                Ok(_) => queued += 1,
                Err(error) if error.is_bad_input() => {
                    note!("{}", safe(&format!("{place}: {error}")));
                    exit = Exit::Failed;
                }
                Err(error) => return Err(Error::from(error).at(place)),
            }
        }
        drop(bar);
        if !review.json.json {
            say!("Queued {} for blind labelling.", count(queued, "row"))?;
            say!("{} {}", paint(DIM, "To start:"), review.suggest("show"))?;
        }
        Ok(exit)
    }
}
