//! Draws up the report of a run.

use adjure_learn::{Case, Tally, risk_of};

use super::advice::Adviser;
use super::{Miss, Outcome, QuestionReport, Report, RowCounts, Run};
use crate::learn::file::Learned;

impl Run<'_> {
    pub(super) fn report(
        &self,
        Outcome {
            course,
            certificate,
            cases,
        }: &Outcome,
    ) -> Report {
        let (decider, units) = (self.teacher.decider, &self.teacher.units);
        let questions = units
            .iter()
            .zip(&course.lessons)
            .map(|(unit, (rows, taught))| QuestionReport {
                name: unit.name(),
                labels: rows.len(),
                method: taught.recipe.method(),
                asks_model: taught.asks_model,
                before: taught.before,
                after: taught.after,
            });
        let threshold = certificate.as_ref().map_or(0.0, |proof| proof.threshold);
        let bounds = self.judge.bounds(0.0).max_miss;
        let misses = (0..self.judge.actions.len()).map(|action| Miss {
            action: self.judge.name(action),
            cases: Tally::missed(cases, action, threshold),
            bound: bounds.iter().find(|(own, _)| *own == action).map(|b| b.1),
        });
        let mut report = Report {
            decision: decider.decision().name().into(),
            learned: String::new(),
            path: decider.learning.path.clone(),
            rows: RowCounts {
                training: course.rows.len(),
                certifying: certificate.as_ref().map_or(0, |proof| proof.rows),
                ..self.counts
            },
            questions: questions.collect(),
            certificate: certificate.clone(),
            kept: false,
            uncertified: None,
            labels_needed: None,
            misses: misses.collect(),
            next_steps: Vec::new(),
        };
        if certificate.is_none() {
            self.advise(cases, &mut report);
        }
        report
    }

    fn advise(&self, validated: &[Case], report: &mut Report) {
        let mut questions = self.teacher.units.iter().zip(&report.questions);
        let fits_heads = self.teacher.fits_heads();
        let adviser = Adviser {
            judge: &self.judge,
            counts: &self.counts,
            risk: risk_of(self.history.attempts.len() + 1),
            still_learning: fits_heads
                && questions.any(|(unit, q)| {
                    q.labels < 1000.max(25 * unit.question().kind.outcome_count())
                }),
            validated,
            fits_heads,
        };
        let Some(max_error) = self.max_error() else {
            return report.next_steps.extend(adviser.within_reach(0.03));
        };
        let (why, labels_needed) = match self.judge.constant_suffices(max_error) {
            Some(why) => (why, None),
            None => adviser.shortfall(max_error),
        };
        (report.uncertified, report.labels_needed) = (Some(why), labels_needed);
        report.next_steps.extend(adviser.within_reach(max_error));
        report.next_steps.extend(adviser.remarks());
    }
}

impl Report {
    /// Says what `earlier` proved, in place of what this run did.
    pub(super) fn keep(&mut self, earlier: &Learned) {
        self.certificate = earlier.certificate.clone().ok();
        self.misses.clone_from(&earlier.misses);
        (self.kept, self.uncertified, self.labels_needed) = (true, None, None);
        self.next_steps = vec![
            "the earlier heads and certificate are kept, as this run proved less; to prove more, \
             label a random sample with `adjure review sample`"
                .into(),
        ];
    }
}
