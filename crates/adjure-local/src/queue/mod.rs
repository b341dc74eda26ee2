//! The one queue in front of the engine. A single thread forms batches and runs them.

mod admission;
mod schedule;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, mpsc};

use adjure_core::ModelError;
use adjure_engine::Sequence;

use crate::Result;
pub(crate) use admission::{CONCURRENCY, Door};
use schedule::{Job, Schedule};

/// A loaded model, as the queue sees it.
pub(crate) trait Runner: Send + Sync {
    /// The time that a token takes, where a token of the built-in sentence encoder takes 1.
    fn cost_per_token(&self) -> usize;

    /// One row of numbers for each sequence.
    fn run(&self, batch: &[Sequence]) -> Result<Vec<Vec<f32>>>;
}

static QUEUE: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel();
    // Without the thread the receiver is dropped, and callers get `stopped`.
    let thread = std::thread::Builder::new().name("adjure-queue".into());
    drop(thread.spawn(move || serve(&receiver)));
    sender
});

/// Runs `sequences` along with other callers' work. Dropping the future drops what has not run.
pub(crate) async fn run(
    runner: Arc<dyn Runner>,
    sequences: Vec<Sequence>,
) -> Result<Vec<Vec<f32>>> {
    if sequences.is_empty() {
        return Ok(Vec::new());
    }
    let (job, reply) = Job::new(runner, sequences);
    QUEUE.send(job).map_err(|_| stopped())?;
    reply.await.map_err(|_| stopped())?
}

pub(crate) fn tokens(sequences: &[Sequence]) -> usize {
    sequences.iter().map(|sequence| sequence.ids.len()).sum()
}

pub(crate) fn stopped() -> ModelError {
    ModelError::Unavailable("the built-in model stopped before it answered".into())
}

fn serve(arrivals: &mpsc::Receiver<Job>) {
    let mut schedule = Schedule::default();
    while let Ok(first) = arrivals.recv() {
        schedule.add(first);
        loop {
            arrivals.try_iter().for_each(|job| schedule.add(job));
            let Some(batch) = schedule.next_batch() else {
                break;
            };
            // A panic fails its own batch, and not every later request of the process.
            let run = AssertUnwindSafe(|| batch.runner.run(&batch.sequences));
            let rows = catch_unwind(run).unwrap_or_else(|_| Err(stopped()));
            schedule.finish(batch, rows);
        }
    }
}
