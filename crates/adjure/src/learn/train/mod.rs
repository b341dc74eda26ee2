//! One run of learning: gather the labels, teach, certify, and write the file.

mod advice;
mod cases;
mod report;
mod reporting;
mod rows;
mod teach;

use std::sync::Arc;

use adjure_learn::{Case, Plan, Tally, certifying_share, risk_of};

pub use report::{Label, Miss, Progress, QuestionReport, Report, RowCounts};

use super::active::Active;
use super::file::{self, Certificate, History, Learned, LearnedQuestion};
use crate::{Decider, Error};
use cases::Judge;
use teach::{Course, Teacher};

/// The name of the ledger's copy of the history.
const HISTORY: &str = "learning";

/// Runs work that would hold up other tasks.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work)
        .await
        .map_err(|e| e.try_into_panic())
    {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// One run, from when its rows are read.
struct Run<'a> {
    teacher: Teacher<'a>,
    judge: Judge,
    history: History,
    counts: RowCounts,
    model: String,
}

/// The recipes that are kept, with their certificate if they have one.
struct Outcome {
    course: Course,
    certificate: Option<Certificate>,
    /// The certifying rows, or with no certificate the validated ones.
    cases: Vec<Case>,
}

impl Decider {
    /// Learns from `labels` and from the ledger's reviews, and tries to certify `max_error`.
    ///
    /// The result replaces the `.learned` file, and this decider and its clones use it at once.
    /// It does not depend on the order of the labels. Too few labels are not an error: the report
    /// says what is missing.
    ///
    /// # Errors
    ///
    /// When there are no labels, or none are passed in although some were last time, a label does
    /// not suit its question, the model or the ledger fails, or the file cannot be written. The old
    /// file is then left as it was.
    pub async fn learn(
        &self,
        labels: impl IntoIterator<Item = Label>,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<Report, Error> {
        let (mut history, mut counts) = (self.history().await?, RowCounts::default());
        let labels: Vec<_> = labels.into_iter().collect();
        let earlier = self.active().await.ok().flatten();
        if labels.is_empty() && earlier.as_ref().is_some_and(|earlier| earlier.file.given) {
            let problem = "the `.learned` file rests on labels that are not in the ledger and would \
                           be forgotten; give their file again with `--labels`, or delete the \
                           `.learned` file";
            return Err(Error::Labels(problem.into()));
        }
        let rows = self.gather(labels, &mut history, &mut counts).await?;
        counts.distinct = rows.len();
        counts.fair = rows.iter().filter(|row| row.may_certify()).count();
        counts.unanswered = rows.iter().filter(|row| row.values.is_empty()).count();
        if counts.unanswered == rows.len() {
            let left = match earlier {
                Some(_) => ". The `.learned` file still rests on earlier ones, until you delete it",
                None => "",
            };
            return Err(Error::Labels(format!(
                "there are no labels for `{}`; give a labels file, or approve or edit some reviews{left}",
                self.decision().name()
            )));
        }
        let judge = Judge::new(self.decision(), &rows);
        let teacher = Teacher::new(self, rows, &progress).await?;
        counts.unreadable = teacher.reads.iter().filter(|read| read.is_none()).count();
        let mut run = Run {
            model: self.identity().await?,
            teacher,
            judge,
            history,
            counts,
        };
        let outcome = match run.certify().await? {
            Some(certified) => certified,
            None => run.teach_on_all().await?,
        };
        run.finish(outcome).await
    }

    /// What earlier runs have used up, by the file and by the ledger.
    async fn history(&self) -> Result<History, Error> {
        // A damaged file is about to be replaced.
        let active = self.active().await.ok().flatten();
        let filed = active.map(|a| a.file.history.clone()).unwrap_or_default();
        let mut history = self.share_history(filed).await?;
        history.withdraw(self.withdrawn().await?.map(|latest| latest.at));
        Ok(history)
    }

    async fn share_history(&self, history: History) -> Result<History, Error> {
        let merge = |shared: Option<History>| history.clone().merge(shared.unwrap_or_default());
        Ok(self.share(HISTORY, merge).await?.unwrap_or(history))
    }
}

impl Run<'_> {
    fn max_error(&self) -> Option<f64> {
        let gate = &self.teacher.decider.decision().definition().gate;
        gate.max_error.map(|bound| bound.get())
    }

    /// Teaches on the training rows alone and tests the others, unless that is hopeless.
    async fn certify(&mut self) -> Result<Option<Outcome>, Error> {
        let meaningful = |bound: &f64| self.judge.constant_suffices(*bound).is_none();
        let Some(max_error) = self.max_error().filter(meaningful) else {
            return Ok(None);
        };
        let (rows, bounds) = (&self.teacher.rows, self.judge.bounds(max_error));
        let share = certifying_share(self.counts.fair, self.teacher.fits_heads());
        let (held_out, training): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|i| rows[*i].may_certify() && rows[*i].key.certifies(share));
        let labels: Vec<_> = (rows.iter().map(|row| (row.key, &row.values, row.fair))).collect();
        let policy = file::policy(self.teacher.decider.decision());
        let hash = file::hash(&(labels, policy, &self.model, max_error, &bounds.max_miss));
        let earlier = self
            .history
            .attempts
            .iter()
            .position(|other| *other == hash);
        let attempt = earlier.unwrap_or(self.history.attempts.len()) + 1;
        let risk = risk_of(attempt);
        if !bounds.can_be_proven_by(held_out.len(), risk) {
            return Ok(None);
        }
        let course = self.teacher.teach(training).await?;
        let plan = Plan::new(
            &self.judge.validated(&self.teacher, &course),
            bounds.clone(),
        );
        if !plan.is_worth_trying(held_out.len(), risk) {
            return Ok(None);
        }
        // Everything is now fixed, and only now are the held-out rows decided.
        let learned = Arc::new(self.learned(&course, Err(String::new())));
        let cases = self
            .judge
            .held_out(&self.teacher, &learned, &held_out)
            .await?;
        self.history
            .attempts
            .extend(earlier.is_none().then_some(hash));
        let Some(threshold) = plan.certify(&cases, risk) else {
            return Ok(None);
        };
        let action = |(action, bound): (usize, f64)| (self.judge.actions[action].0.clone(), bound);
        let certificate = Some(Certificate {
            threshold,
            max_error,
            max_miss: bounds.max_miss.into_iter().map(action).collect(),
            rows: cases.len(),
            automated: Tally::automated(&cases, threshold),
            attempt,
            risk,
        });
        Ok(Some(Outcome {
            course,
            certificate,
            cases,
        }))
    }

    /// With no certificate to protect, every row may improve the proposals.
    async fn teach_on_all(&mut self) -> Result<Outcome, Error> {
        let all = (0..self.teacher.rows.len()).collect();
        let course = self.teacher.teach(all).await?;
        Ok(Outcome {
            cases: self.judge.validated(&self.teacher, &course),
            certificate: None,
            course,
        })
    }

    fn learned(&self, course: &Course, certificate: Result<Certificate, String>) -> Learned {
        let decision = self.teacher.decider.decision();
        let lessons = self.teacher.units.iter().zip(&course.lessons);
        let questions = lessons.map(|(unit, (_, taught))| LearnedQuestion {
            route: unit.route.clone(),
            id: unit.id.clone(),
            wording: file::hash(unit.question()),
            recipe: taught.recipe.clone(),
        });
        let mark = |row: &rows::Row| match row.may_certify() {
            true => row.mark(),
            false => row.key,
        };
        Learned {
            model: self.model.clone(),
            reported_model: self.teacher.reported_model.clone(),
            reads: decision.definition().input.text.clone(),
            policy: file::policy(decision),
            certificate,
            sample: self.teacher.rows.iter().map(mark).collect(),
            given: self.counts.given > 0,
            misses: Vec::new(),
            history: self.history.clone(),
            questions: questions.collect(),
            vocabulary: course.vocabulary.clone(),
            familiarity: course.familiarity.clone(),
        }
    }

    /// The file in use, if its certificate automates more than that of `new`. Every attempt has
    /// less risk to spend, so learning from a few more labels could otherwise lose a certificate.
    async fn better_than(&self, new: &Learned) -> Option<(Arc<Learned>, Certificate)> {
        let active = self.teacher.decider.active().await.ok()??;
        let earlier = active.certificate.as_ref().ok().zip(self.max_error())?.0;
        let share = (new.certificate.as_ref()).map_or(0.0, Certificate::automated_share);
        (active.file.history.since == self.history.since && earlier.automated_share() > share)
            .then(|| (active.file.clone(), earlier.clone()))
    }

    /// What today's labels have against an earlier certificate.
    async fn objection(
        &self,
        earlier: &Arc<Learned>,
        proof: &Certificate,
    ) -> Result<Option<&'static str>, Error> {
        let rows = &self.teacher.rows;
        let fair = rows.iter().filter(|row| row.may_certify());
        // Rows that only trained count too, so that a purged one does not live on in the file.
        let present = (fair.map(rows::Row::mark)).chain(rows.iter().map(|row| row.key));
        if !earlier.sample.is_subset(&present.collect()) {
            return Ok(Some("some of its labels are now missing or different"));
        }
        let is_new =
            |i: &usize| rows[*i].may_certify() && !earlier.sample.contains(&rows[*i].mark());
        let added: Vec<_> = (0..rows.len()).filter(is_new).collect();
        let cases = self.judge.held_out(&self.teacher, earlier, &added).await?;
        let bounds = self.judge.bounds(proof.max_error);
        Ok((bounds.are_contradicted_by(&cases, proof.threshold))
            .then_some("it gets too many of the new labels wrong"))
    }

    async fn finish(mut self, outcome: Outcome) -> Result<Report, Error> {
        let decider = self.teacher.decider;
        let mut report = self.report(&outcome);
        let unbounded = "`max_error` was not set at the time of learning; run `adjure learn` again";
        let why = || report.uncertified.clone().unwrap_or(unbounded.into());
        let certificate = outcome.certificate.ok_or_else(why);
        self.history = decider.share_history(self.history).await?;
        let mut learned = self.learned(&outcome.course, certificate);
        learned.misses.clone_from(&report.misses);
        if let Some((earlier, proof)) = self.better_than(&learned).await {
            match self.objection(&earlier, &proof).await? {
                Some(why) => report.next_steps.push(format!(
                    "the earlier certificate, which automated about {}, is gone: {why}",
                    super::percent(proof.automated_share())
                )),
                None => {
                    report.keep(&earlier);
                    learned = Learned {
                        history: learned.history,
                        ..Learned::clone(&earlier)
                    };
                }
            }
        }
        let learned = Arc::new(learned);
        let (file, path) = (learned.clone(), report.path.clone());
        report.learned = blocking(move || file.write(path.as_deref())).await?;
        let active = Active::new(
            report.learned.clone(),
            learned,
            decider.decision(),
            &self.model,
        );
        decider.learning.install(active).await;
        Ok(report)
    }
}
