//! Turns labelled rows into cases: what the decision would do with each, and whether that is right.

use std::collections::HashMap;
use std::sync::Arc;

use adjure_core::text::plain;
use adjure_core::{Answer, Answers, Certification, Decision, Proposal, Provenance, ROUTE};
use adjure_learn::{Bounds, Case, Drift, Scorer};
use serde_json::Value;

use super::rows::Row;
use super::teach::{Course, Teacher, spare};
use crate::learn::active::Active;
use crate::learn::file::Learned;
use crate::{Decider, Error};

/// With fewer fairly drawn rows than this, the others help to plan.
const MIN_FAIR: usize = 50;

/// Numbers the actions, and judges proposals against labels.
pub(super) struct Judge {
    decision: Arc<Decision>,
    scorer: Scorer,
    /// Every action that the labels or `max_miss` name, and how many rows call for it.
    pub actions: Vec<(Value, usize)>,
    numbers: HashMap<String, usize>,
}

impl Judge {
    pub fn new(decision: &Arc<Decision>, rows: &[Row]) -> Self {
        let mut judge = Self {
            decision: decision.clone(),
            scorer: Scorer::new(decision.clone()),
            actions: Vec::new(),
            numbers: HashMap::new(),
        };
        let listed = decision.actions().into_iter().flatten();
        // Reviews of uncertain cases would make a rare action look common.
        let any_fair = rows.iter().any(Row::may_certify);
        let seen = |row: &Row| Some((row.truth.clone()?, usize::from(row.fair || !any_fair)));
        for (action, count) in listed.map(|a| (a, 0)).chain(rows.iter().filter_map(seen)) {
            let next = judge.actions.len();
            let number = *judge.numbers.entry(action.to_string()).or_insert(next);
            judge
                .actions
                .extend((number == next).then_some((action, 0)));
            judge.actions[number].1 += count;
        }
        judge
    }

    fn number(&self, action: &Value) -> Option<usize> {
        self.numbers.get(&action.to_string()).copied()
    }

    /// The action as `max_miss` names it.
    pub fn name(&self, action: usize) -> String {
        let action = &self.actions[action].0;
        let unruled = self.decision.definition().rules.is_empty();
        match self.decision.fields().collect::<Vec<_>>()[..] {
            [only] if unruled && self.decision.route_field().is_none() => only.show(action),
            _ => plain(action).into(),
        }
    }

    /// The gate's bounds, with `max_error` as given.
    pub fn bounds(&self, max_error: f64) -> Bounds {
        let misses = self.decision.definition().gate.max_miss.iter();
        let max_miss = misses.filter_map(|(name, bound)| {
            Some((
                self.number(&self.decision.action_named(name)?)?,
                bound.get(),
            ))
        });
        Bounds {
            max_error,
            max_miss: max_miss.collect(),
        }
    }

    fn case(&self, row: &Row, proposal: Option<&Proposal>, familiar: bool) -> Case {
        let covered = Provenance {
            certification: Certification::Covered,
            ..Provenance::default()
        };
        let passing = proposal.filter(|p| self.decision.doubt(p, &covered).is_none());
        let action = proposal.and_then(|proposal| proposal.action.as_ref().ok()?.as_ref());
        Case {
            score: passing.and_then(|proposal| self.scorer.score(&row.input.kept, proposal)),
            truth: row.truth.as_ref().and_then(|truth| self.number(truth)),
            wrong: row.truth.is_none() || action != row.truth.as_ref(),
            familiar,
        }
    }

    /// The training rows as cases, each from recipes that were fitted without it.
    pub fn validated(&self, teacher: &Teacher, course: &Course) -> Vec<Case> {
        let complete = (course.rows.iter()).filter(|row| teacher.rows[**row].truth.is_some());
        let fair = complete
            .clone()
            .filter(|row| teacher.rows[**row].fair)
            .count();
        let rows = complete.filter(|row| fair < MIN_FAIR || teacher.rows[**row].fair);
        rows.map_while(|row| self.validate(teacher, course, *row))
            .collect()
    }

    /// There is no case past the rows that the model was asked about.
    fn validate(&self, teacher: &Teacher, course: &Course, index: usize) -> Option<Case> {
        let (row, mut answers) = (&teacher.rows[index], Answers::new());
        for (unit, (rows, taught)) in teacher.units.iter().zip(&course.lessons) {
            if let Ok(place) = rows.binary_search(&index) {
                answers.insert(unit.id.clone(), taught.validated.get(place)?.clone());
            }
        }
        let pick = self.decision.pick_route(&answers).ok()?;
        let route = pick.as_ref().map(|pick| pick.choice.as_str());
        if let Some(pick) = pick
            .as_ref()
            .filter(|pick| row.values[ROUTE] != *pick.choice)
        {
            // The other route's questions were not asked, so only the route is scored.
            let score = pick.probabilities.get(&pick.choice).copied();
            let score = score.filter(|_| !self.decision.is_unsure(pick));
            let case = self.case(row, None, true);
            return Some(Case { score, ..case });
        }
        for id in self.decision.asked(route).keys() {
            answers.entry(id.clone()).or_insert(Answer::Refused);
        }
        let proposal = self.decision.propose(&row.input.kept, &answers).ok();
        Some(self.case(row, proposal.as_ref(), true))
    }

    /// The certifying rows as cases, decided by the pipeline itself with `learned` as its file.
    pub async fn held_out(
        &self,
        teacher: &Teacher<'_>,
        learned: &Arc<Learned>,
        rows: &[usize],
    ) -> Result<Vec<Case>, Error> {
        // It has no hand-off model, whose answers no certificate covers, and no ledger.
        let trial = &Decider::on(self.decision.clone(), teacher.decider.model().clone());
        let active = Active::new(
            String::new(),
            learned.clone(),
            &self.decision,
            &learned.model,
        );
        trial.learning.install(active).await;
        let case = |index: usize| async move {
            let row = &teacher.rows[index];
            let assessment = spare(trial.assess(row.input.kept.clone()).await)?;
            let read = teacher.reads.get(index).and_then(Option::as_ref);
            let rank = (learned.familiarity.as_ref().zip(read)).map(|(f, r)| f.rank(&r.vector));
            let familiar = rank.is_none_or(|rank| rank >= Drift::default().cut());
            // A server that swaps its model midway leaves these answers unlearned.
            let assessment = assessment.filter(|a| a.provenance.learned.is_some());
            Ok(self.case(row, assessment.as_ref().map(|a| &a.proposal), familiar))
        };
        (teacher.each("certifying", trial.concurrency(), rows.to_vec(), case)).await
    }
}
