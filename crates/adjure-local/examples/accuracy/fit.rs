//! Fits the method's constants, and checks the fit by leaving each task out of it in turn.

use adjure_core::{Distribution, Kind};
use adjure_local::LocalModel;
use adjure_local::calibration::{Constants, Observed};

use crate::figures::{judge, mean, print_header, report};
use crate::tasks::{self, Task};
use crate::{Args, Result};

/// The rows of each other question about a task.
const REWORDED_ROWS: usize = 60;
/// The share of rows that may be confident and wrong at no extra cost. Twice as many may in the
/// other questions, whose labels are looser.
const CONFIDENT_ERRORS: f64 = 0.02;
/// The shares of a task's own choices and yes/no answers that should be confident.
const CONFIDENT: (f64, f64) = (0.46, 0.76);
/// What missing those shares costs, beside a log loss of about 0.5.
const PENALTY: f64 = 20.0;
/// A step that takes less than this off the summed loss follows noise.
const LEAST_GAIN: f64 = 2.0;

struct Sample {
    /// The place of its task among the arguments.
    source: usize,
    is_reworded: bool,
    task: Task,
    observed: Vec<Observed>,
}

impl Sample {
    fn answers(&self, constants: &Constants) -> Vec<Option<Distribution>> {
        self.observed
            .iter()
            .map(|row| row.answer(constants))
            .collect()
    }

    /// The log loss, and a penalty for too many confident errors or too few confident answers.
    fn loss(&self, constants: &Constants) -> f64 {
        let answers = self.answers(constants);
        let surprise = |(answer, (_, label)): (&Option<Distribution>, &(String, usize))| {
            -answer
                .as_ref()
                .map_or(0.0, |d| d.as_slice()[*label])
                .max(1e-6)
                .ln()
        };
        let outcomes = judge(&self.task, &answers, false);
        let errors = mean(outcomes.iter().map(|row| row.confident && !row.is_right()));
        let wanted = match self.task.question.kind {
            Kind::Choice(_) if !self.is_reworded => CONFIDENT.0,
            Kind::Noul { .. } if !self.is_reworded => CONFIDENT.1,
            _ => 0.0,
        };
        let timid = wanted - mean(outcomes.iter().map(|row| row.confident));
        let allowed = CONFIDENT_ERRORS * if self.is_reworded { 2.0 } else { 1.0 };
        let penalty = PENALTY * ((errors - allowed).max(0.0) + timid.max(0.0));
        (mean(answers.iter().zip(&self.task.rows).map(surprise)) + penalty) * answers.len() as f64
    }

    fn report(&self, constants: &Constants) {
        let outcomes = judge(&self.task, &self.answers(constants), false);
        report(&self.task.name, &self.task.question.kind, &outcomes);
    }
}

fn stepped(constants: &Constants, which: usize, steps: f64) -> Constants {
    let mut constants = constants.clone();
    let (value, step) = constants.each().swap_remove(which);
    *value = ((*value + steps * step) * 100.0).round() / 100.0;
    constants
}

/// Moves one constant at a time, from those in use, until no step lowers the loss.
fn fit(samples: &[&Sample]) -> Constants {
    let mut best = Constants::FITTED;
    let affected = |which| {
        let other = stepped(&Constants::FITTED, which, 1.0);
        let differs = |sample: &&Sample| sample.loss(&other) != sample.loss(&Constants::FITTED);
        samples.iter().copied().filter(differs).collect::<Vec<_>>()
    };
    let affected: Vec<_> = (0..best.each().len()).map(affected).collect();
    let mut moved = true;
    while std::mem::take(&mut moved) {
        for (which, samples) in affected.iter().enumerate() {
            let loss =
                |constants: &Constants| samples.iter().map(|s| s.loss(constants)).sum::<f64>();
            let mut least = loss(&best);
            for steps in [4.0, -4.0, 1.0, -1.0] {
                let other = stepped(&best, which, steps);
                let loss = loss(&other);
                if loss < least - LEAST_GAIN && other.is_sound() {
                    (best, least, moved) = (other, loss, true);
                }
            }
        }
    }
    best
}

pub async fn run(args: &Args, model: &LocalModel) -> Result<()> {
    let mut samples = Vec::new();
    for (source, path) in args.tasks.iter().enumerate() {
        let own = tasks::read(path, args)?
            .into_iter()
            .map(|task| (task, false));
        let others = tasks::reworded(path, args, REWORDED_ROWS)?.into_iter();
        for (task, is_reworded) in own.chain(others.map(|task| (task, true))) {
            let observe = async |request| Ok(Observed::all(model, &request).await?.remove(0));
            let observed = task.ask(model, observe).await?;
            samples.push(Sample {
                source,
                is_reworded,
                task,
                observed,
            });
        }
    }
    let fitted = fit(&Vec::from_iter(&samples));
    println!("{fitted:?}\n");
    print_header();
    samples.iter().for_each(|sample| sample.report(&fitted));
    println!("\nEach task, with constants fitted on the others\n");
    print_header();
    for own in samples.iter().filter(|sample| !sample.is_reworded) {
        let others = samples.iter().filter(|other| other.source != own.source);
        own.report(&fit(&others.collect::<Vec<_>>()));
    }
    Ok(())
}
