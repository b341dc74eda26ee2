//! The count by status and by action that ends a run.

use std::collections::HashMap;
use std::time::Instant;

use adjure::{Decision, Status};
use indicatif::HumanCount;
use serde_json::Value;

use super::Args;
use super::rows::Outcome;
use crate::error::Exit;
use crate::print;
use crate::terminal::{BOLD, DIM, clip, count, paint, safe};

/// With more actions than this, only the commonest are named.
const MOST_ACTIONS: usize = 8;

pub struct Tally {
    started: Instant,
    statuses: HashMap<Status, usize>,
    /// Only actions that the decision can list, so that the count does not grow with the file.
    actions: Vec<(Value, usize)>,
    new: usize,
    reused: usize,
    /// Records made by an earlier pass of this run, which the next pass finds in the ledger.
    own: usize,
}

impl Tally {
    pub fn new(decision: &Decision) -> Self {
        let actions = decision.actions().into_iter().flatten();
        Self {
            started: Instant::now(),
            statuses: HashMap::new(),
            actions: actions.map(|action| (action, 0)).collect(),
            new: 0,
            reused: 0,
            own: 0,
        }
    }

    /// Starts the count afresh for a second pass over the same rows.
    pub fn restart(&mut self) {
        self.statuses.clear();
        self.actions.iter_mut().for_each(|(_, n)| *n = 0);
        (self.own, self.new, self.reused) = (self.new, 0, 0);
    }

    pub fn add(&mut self, outcome: &Outcome) {
        self.new += usize::from(matches!(outcome, Outcome::New(_)));
        self.reused += usize::from(matches!(outcome, Outcome::Reused(_)));
        let record = outcome.record().ok();
        *self
            .statuses
            .entry(record.map_or(Status::Failed, |r| r.status))
            .or_default() += 1;
        let action = record.and_then(|record| record.action.as_ref());
        if let Some((_, n)) = self
            .actions
            .iter_mut()
            .find(|(known, _)| Some(known) == action)
        {
            *n += 1;
        }
    }

    /// How many rows have a record.
    pub fn recorded(&self) -> usize {
        self.own.max(self.new + self.reused)
    }

    pub fn exit(&self) -> Exit {
        match self.statuses.contains_key(&Status::Failed) {
            true => Exit::Failed,
            false => Exit::Done,
        }
    }

    pub fn summary(&self, args: &Args, decision: &Decision) -> String {
        let statuses: Vec<String> = (Status::ALL.iter())
            .filter_map(|status| {
                let n = HumanCount(*self.statuses.get(status)? as u64);
                Some(paint(print::status_style(*status), format!("{n} {status}")))
            })
            .collect();
        let rows = paint(BOLD, count(self.statuses.values().sum(), "row"));
        let seconds = self.started.elapsed().as_secs_f64();
        let mut lines = vec![match statuses.is_empty() {
            true => rows,
            false => format!("{rows} in {seconds:.1} s: {}", statuses.join(", ")),
        }];
        let mut remark =
            |name: &str, text: String| lines.push(format!("{} {text}", paint(DIM, name)));
        let mut taken: Vec<_> = self.actions.iter().filter(|(_, n)| *n > 0).collect();
        let more = taken.len().saturating_sub(MOST_ACTIONS);
        if more > 0 {
            taken.sort_by_key(|(_, n)| std::cmp::Reverse(*n));
        }
        let named = taken.iter().take(MOST_ACTIONS).map(|(action, n)| {
            format!(
                "{} × {}",
                HumanCount(*n as u64),
                clip(&print::action(decision, action), 40)
            )
        });
        let actions: Vec<String> = named
            .chain((more > 0).then(|| format!("and {more} more")))
            .collect();
        if !actions.is_empty() {
            remark("Actions:", actions.join(", "));
        }
        if self.reused > self.own {
            remark(
                "Reused:",
                count(self.reused - self.own, "record") + " from the ledger",
            );
        }
        if let Some(path) = args
            .output
            .as_ref()
            .filter(|path| !crate::table::is_stdin(path))
        {
            remark("Written to:", safe(&path.to_string_lossy()));
        }
        if args.dry_run {
            remark("Dry run:", "nothing was recorded".into());
        } else if self.statuses.contains_key(&Status::Pending) {
            let command = format!("adjure review list{}", safe(&args.ledger.flag()));
            remark("To review:", paint(BOLD, command));
        }
        lines.join("\n")
    }
}
