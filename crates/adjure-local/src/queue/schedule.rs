//! Chooses what runs next: the job that is due first, and others that fit beside it.
//!
//! The clock counts work done. A job is due its own cost after it arrives, so short jobs pass
//! long ones. That delay is capped and renewed after each turn, so a long job gets a steady share.

use std::collections::VecDeque;
use std::sync::Arc;

use adjure_engine::Sequence;
use tokio::sync::oneshot;

use super::{Runner, tokens};
use crate::Result;

/// The cost of one batch: 768 tokens of the entailment model, or a third of a second on two cores.
const BUDGET: usize = 4608;
const LONGEST_DELAY: usize = 4 * BUDGET;

type Rows = Result<Vec<Vec<f32>>>;

pub(super) struct Job {
    runner: Arc<dyn Runner>,
    waiting: VecDeque<Sequence>,
    /// The cost of `waiting`.
    cost: usize,
    done: Vec<Vec<f32>>,
    reply: oneshot::Sender<Rows>,
    due: u64,
}

impl Job {
    pub fn new(
        runner: Arc<dyn Runner>,
        sequences: Vec<Sequence>,
    ) -> (Self, oneshot::Receiver<Rows>) {
        let (reply, receiver) = oneshot::channel();
        let job = Self {
            cost: tokens(&sequences) * runner.cost_per_token(),
            runner,
            waiting: sequences.into(),
            done: Vec::new(),
            reply,
            due: 0,
        };
        (job, receiver)
    }
}

pub(super) struct Batch {
    pub runner: Arc<dyn Runner>,
    pub sequences: Vec<Sequence>,
    /// The jobs in it, each with its number of sequences.
    shares: Vec<(Job, usize)>,
}

#[derive(Default)]
pub(super) struct Schedule {
    jobs: Vec<Job>,
    clock: u64,
}

impl Schedule {
    pub fn add(&mut self, mut job: Job) {
        job.due = self.clock + job.cost.min(LONGEST_DELAY) as u64;
        self.jobs.push(job);
    }

    pub fn next_batch(&mut self) -> Option<Batch> {
        self.jobs.retain(|job| !job.reply.is_closed());
        self.jobs.sort_by_key(|job| job.due);
        let mut batch = Batch {
            runner: self.jobs.first()?.runner.clone(),
            sequences: Vec::new(),
            shares: Vec::new(),
        };
        let mut spent = 0;
        for mut job in std::mem::take(&mut self.jobs) {
            // Only the first job may be split, so a short one never waits for part of a long one.
            let fits = batch.shares.is_empty() || spent + job.cost <= BUDGET;
            if !fits || !Arc::ptr_eq(&job.runner, &batch.runner) {
                self.jobs.push(job);
                continue;
            }
            let before = batch.sequences.len();
            while spent < BUDGET
                && let Some(sequence) = job.waiting.pop_front()
            {
                let cost = sequence.ids.len() * job.runner.cost_per_token();
                spent += cost;
                job.cost -= cost;
                batch.sequences.push(sequence);
            }
            batch.shares.push((job, batch.sequences.len() - before));
        }
        self.clock += spent as u64;
        Some(batch)
    }

    pub fn finish(&mut self, batch: Batch, rows: Rows) {
        let mut rows = rows.map(Vec::into_iter);
        for (mut job, count) in batch.shares {
            match &mut rows {
                Ok(rows) => job.done.extend(rows.take(count)),
                Err(error) => {
                    drop(job.reply.send(Err(error.clone())));
                    continue;
                }
            }
            if job.waiting.is_empty() {
                drop(job.reply.send(Ok(job.done)));
            } else {
                self.add(job);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Answers each sequence with its first id.
    struct Echo;

    impl Runner for Echo {
        fn cost_per_token(&self) -> usize {
            6
        }

        fn run(&self, batch: &[Sequence]) -> Rows {
            Ok(batch.iter().map(|s| vec![s.ids[0] as f32]).collect())
        }
    }

    struct Bench(Schedule, Arc<dyn Runner>);

    impl Bench {
        fn new() -> Self {
            Self(Schedule::default(), Arc::new(Echo))
        }

        fn add(&mut self, count: u32, length: usize) -> oneshot::Receiver<Rows> {
            let sequences = (0..count).map(|id| Sequence::single(vec![id; length]));
            let (job, reply) = Job::new(self.1.clone(), sequences.collect());
            self.0.add(job);
            reply
        }

        /// Runs one batch, and gives its number of tokens.
        fn step(&mut self) -> Option<usize> {
            let batch = self.0.next_batch()?;
            let (size, rows) = (tokens(&batch.sequences), batch.runner.run(&batch.sequences));
            self.0.finish(batch, rows);
            Some(size)
        }
    }

    #[test]
    fn small_jobs_share_a_batch_up_to_the_budget() {
        let mut bench = Bench::new();
        let _replies: Vec<_> = (0..10).map(|_| bench.add(2, 50)).collect();
        assert_eq!(bench.step(), Some(700));
        assert_eq!(bench.step(), Some(300));
        assert_eq!(bench.step(), None);
    }

    #[test]
    fn a_short_job_passes_a_long_one() {
        let mut bench = Bench::new();
        let mut long = bench.add(100, 400);
        bench.step();
        let mut short = bench.add(1, 20);
        assert_eq!(bench.step(), Some(20));
        assert!(short.try_recv().is_ok() && long.try_recv().is_err());
    }

    #[test]
    fn a_long_job_finishes_in_order_under_a_stream_of_short_ones() {
        let mut bench = Bench::new();
        let mut long = bench.add(20, 400);
        let mut others = Vec::new();
        for _ in 0..100 {
            others.push(bench.add(7, 100));
            bench.step();
        }
        let expected: Vec<_> = (0..20).map(|id| vec![id as f32]).collect();
        assert_eq!(long.try_recv(), Ok(Ok(expected)));
    }

    #[test]
    fn the_work_of_a_caller_that_has_gone_is_dropped() {
        let mut bench = Bench::new();
        let reply = bench.add(100, 400);
        bench.step();
        drop(reply);
        assert_eq!(bench.step(), None);
    }
}
