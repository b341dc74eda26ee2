//! Decides a file's rows: many at once, and in their order.

use std::path::Path;
use std::pin::pin;
use std::time::Instant;

use adjure::{Decider, ModelError, Record, Status};
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use super::output::Output;
use super::tally::Tally;
use super::{Args, recording};
use crate::error::{Error, Exit, Result};
use crate::print;
use crate::signals::Signals;
use crate::table::{Row, Rows};
use crate::terminal::{count, row_progress, safe};

/// Rows in flight beyond those with the model, so that the ledger's commits are shared and one
/// slow row does not leave the model idle.
const SLACK: usize = 256;

/// After this many rows on end that a model failed, it is taken to be down.
const PATIENCE: usize = 10;

/// What became of a row.
pub enum Outcome {
    New(Record),
    Reused(Record),
    /// The row is at fault.
    Bad(String),
    /// The model is.
    Unanswered(String),
}

impl Outcome {
    pub fn record(&self) -> Result<&Record, &str> {
        match self {
            Self::New(record) | Self::Reused(record) => Ok(record),
            Self::Bad(why) | Self::Unanswered(why) => Err(why),
        }
    }

    /// Why the row failed, with or without a record.
    pub fn failure(&self) -> Option<String> {
        match self.record() {
            Ok(record) => (record.status == Status::Failed).then(|| record.reasons.join("; ")),
            Err(why) => Some(why.into()),
        }
    }
}

pub async fn run(args: &Args, decider: Decider, path: &Path) -> Result<Exit> {
    let decision = decider.decision().clone();
    let open = || Ok::<_, Error>(Rows::open(path, &decision, &args.table)?.with_ids());
    if args.show_request {
        return show_requests(args, &decider, open()?).await;
    }
    let survey = open()?.survey()?;
    if args.wait.is_some() && survey.is_none() {
        return Err(Error::bad_input(
            "`--wait` reads the rows twice; give them as a file",
        ));
    }
    let total = survey.as_ref().map(|survey| survey.rows);
    let mut output = Output::new(args, &decision, survey)?;
    let mut run = Run {
        decider: &recording(args, decider).await?,
        tally: Tally::new(&decision),
        total,
        wait: None,
    };
    let ledger = run.decider.ledger();
    let mut signals = Signals::new().map_err(Error::failed)?;
    let work = async {
        crate::learned::warn(run.decider, &[]).await?;
        if let Some(limit) = args.wait {
            // Every review is opened before the first is waited for.
            run.pass(open()?, None).await?;
            run.wait = Some(limit.and_then(|limit| Instant::now().checked_add(limit)));
            run.tally.restart();
        }
        run.pass(open()?, Some(&mut output)).await
    };
    let outcome = tokio::select! {
        outcome = crate::ledger::announcing(ledger, work) => outcome,
        () = signals.next() => Err(Error::failed("interrupted")),
    };
    let for_people = output.is_for_people();
    let outcome = outcome.and_then(|()| output.finish());
    crate::ledger::close(ledger).await;
    if let Err(error) = outcome {
        let done = run.tally.recorded();
        return Err(match args.dry_run || done == 0 {
            true => error,
            false => error.then(format!(
                "the ledger holds the decisions for {} or more; add `--resume` to continue",
                count(done, "row")
            )),
        });
    }
    let summary = run.tally.summary(args, &decision);
    match for_people {
        true => say!("{summary}")?,
        false => note!("{summary}"),
    }
    Ok(run.tally.exit())
}

struct Run<'a> {
    decider: &'a Decider,
    tally: Tally,
    total: Option<u64>,
    /// Whether to wait for reviews, and until when.
    wait: Option<Option<Instant>>,
}

impl Run<'_> {
    async fn pass(&mut self, rows: Rows, mut output: Option<&mut Output<'_>>) -> Result<()> {
        let (file, decider, wait) = (rows.name(), self.decider, self.wait);
        let (bar, turns) = (
            row_progress(self.total),
            &Semaphore::new(decider.concurrency()),
        );
        bar.tick();
        let rows = stream::try_unfold(rows, async |mut rows| {
            Ok(rows.next().await?.map(|row| (row, rows)))
        });
        // Not `try_buffered`, which would report a fault in the file ahead of the rows before it.
        let decided = rows.into_stream().map(|row: Result<Row>| async move {
            let row = row?;
            let outcome = decide(decider, &row, turns, wait).await?;
            Ok::<_, Error>((row, outcome))
        });
        let mut decided = pin!(decided.buffered(decider.concurrency() + SLACK));
        let mut unanswered = 0;
        loop {
            let next = match decided.next().now_or_never() {
                Some(next) => next,
                None => {
                    // What is done goes out before waiting, so that a pipe sees it at once.
                    output.as_mut().map_or(Ok(()), |output| output.flush())?;
                    decided.next().await
                }
            };
            let Some((row, outcome)) = next.transpose()? else {
                return Ok(());
            };
            match &outcome {
                Outcome::Unanswered(why) if unanswered + 1 == PATIENCE => {
                    return Err(Error::failed(why));
                }
                Outcome::Unanswered(_) => unanswered += 1,
                Outcome::New(_) => unanswered = 0,
                Outcome::Reused(_) | Outcome::Bad(_) => {}
            }
            self.tally.add(&outcome);
            if let Some(output) = &mut output {
                output.row(&file, row, &outcome)?;
            }
            bar.inc(1);
        }
    }
}

async fn decide(
    decider: &Decider,
    row: &Row,
    turns: &Semaphore,
    wait: Option<Option<Instant>>,
) -> Result<Outcome> {
    let input = match &row.input {
        Ok(input) => input.clone(),
        Err(why) => return Ok(Outcome::Bad(why.clone())),
    };
    let key = row.key(decider.decision());
    if let Some(ledger) = decider.ledger()
        && let Some(mut record) = ledger.by_key(decider.decision().name(), &key).await?
    {
        if let (Some(until), Status::Pending) = (wait, record.status) {
            let left = until.map(|until| until.saturating_duration_since(Instant::now()));
            record = ledger.wait(record.id, left).await?;
        }
        return Ok(Outcome::Reused(record));
    }
    let turn = turns.acquire().await;
    let assessed = decider.assess(input).await;
    drop(turn);
    match assessed {
        Ok(assessment) => Ok(Outcome::New(
            decider
                .store(decider.record(assessment), Some(&key))
                .await?,
        )),
        Err(error) if error.is_bad_input() => Ok(Outcome::Bad(error.to_string())),
        Err(error) => match &error {
            adjure::Error::Model { source, .. } if !matches!(source, ModelError::Setup(_)) => {
                Ok(Outcome::Unanswered(error.to_string()))
            }
            _ => Err(error.into()),
        },
    }
}

async fn show_requests(args: &Args, decider: &Decider, mut rows: Rows) -> Result<Exit> {
    let mut exit = Exit::Done;
    while let Some(row) = rows.next().await? {
        let shown = |input| {
            decider
                .show_request(input)
                .map_err(|error| error.to_string())
        };
        match row.input.and_then(shown) {
            Ok(request) => print::request(&request, args.json.json)?,
            Err(why) => {
                note!(
                    "{}",
                    safe(&format!("{}: {}: {why}", rows.name(), row.place))
                );
                exit = Exit::Failed;
            }
        }
    }
    Ok(exit)
}
