//! Certificates: which rows may prove a bound, at which threshold, and when audits disprove it.

mod audit;
mod plan;
mod roles;
mod score;

use serde::{Deserialize, Serialize};
use statrs::function::beta::beta_reg;

pub use audit::Evidence;
pub use plan::{Outlook, Plan};
pub use roles::{RowKey, certifying_share};
pub use score::Scorer;

/// The chance that any certificate of a decision is false, over all attempts together.
pub const RISK: f64 = 0.1;

/// The part of [`RISK`] that an attempt may take, counting from 1: a half, a sixth, a twelfth and
/// so on. The parts sum to one however many attempts follow.
pub fn risk_of(attempt: usize) -> f64 {
    RISK / (attempt * (attempt + 1)) as f64
}

/// What a certificate is to prove.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// The share of automatic decisions that may be wrong.
    pub max_error: f64,
    /// For some actions, the share of their true cases that may be acted on as something else.
    pub max_miss: Vec<(usize, f64)>,
}

/// One labelled row, decided as it would be in use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Case {
    /// The proposal's [score](Scorer). There is none if the gate would stop it at any threshold.
    pub score: Option<f64>,
    /// Whether the familiarity check lets it through.
    pub familiar: bool,
    /// The number of the action that the labels give. If nobody said, it may be any.
    pub truth: Option<usize>,
    /// Whether the proposed action is another, or may be.
    pub wrong: bool,
}

impl Case {
    fn reaches(&self, threshold: f64) -> bool {
        self.score.is_some_and(|score| score >= threshold)
    }

    fn is_automated(&self, threshold: f64) -> bool {
        self.familiar && self.reaches(threshold)
    }
}

/// Some rows, and how many of them were acted on wrongly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// How many rows.
    pub rows: usize,
    /// How many were acted on wrongly.
    pub wrong: usize,
}

impl Tally {
    /// The cases that are automated at `threshold`.
    pub fn automated(cases: &[Case], threshold: f64) -> Self {
        let automated = cases.iter().filter(|case| case.is_automated(threshold));
        Self::of(automated.map(|case| case.wrong))
    }

    /// The true cases of `action`. One that goes to a person is not missed.
    pub fn missed(cases: &[Case], action: usize, threshold: f64) -> Self {
        let is_own = |case: &&Case| match case.truth {
            Some(truth) => truth == action,
            None => case.is_automated(threshold),
        };
        let own = cases.iter().filter(is_own);
        Self::of(own.map(|case| case.wrong && case.is_automated(threshold)))
    }

    /// The share that is wrong, or 0 if there are no rows.
    pub fn share(self) -> f64 {
        self.wrong as f64 / self.rows.max(1) as f64
    }

    fn of(wrong: impl Iterator<Item = bool>) -> Self {
        wrong.fold(Self::default(), |tally, wrong| Self {
            rows: tally.rows + 1,
            wrong: tally.wrong + usize::from(wrong),
        })
    }

    /// The exact binomial test: so few mistakes would have a chance of at most `risk` if the true
    /// share were `bound`.
    fn proves(self, bound: f64, risk: f64) -> bool {
        let (right, wrong) = ((self.rows - self.wrong) as f64, self.wrong as f64);
        bound >= 1.0 || (right > 0.0 && beta_reg(right, wrong + 1.0, 1.0 - bound) <= risk)
    }

    /// The same test the other way: so many mistakes would be rare if the true share were `bound`.
    fn contradicts(self, bound: f64) -> bool {
        let (right, wrong) = ((self.rows - self.wrong) as f64, self.wrong as f64);
        wrong > 0.0 && beta_reg(wrong, right + 1.0, bound) < RISK / 2.0
    }
}

impl Bounds {
    /// Whether `cases` show, beyond chance, that some bound is broken at `threshold`.
    pub fn are_contradicted_by(&self, cases: &[Case], threshold: f64) -> bool {
        let missed = |&(action, bound): &(usize, f64)| {
            Tally::missed(cases, action, threshold).contradicts(bound)
        };
        Tally::automated(cases, threshold).contradicts(self.max_error)
            || self.max_miss.iter().any(missed)
    }

    /// Whether `rows` rows could prove `max_error` even with no mistake among them.
    pub fn can_be_proven_by(&self, rows: usize, risk: f64) -> bool {
        Tally { rows, wrong: 0 }.proves(self.max_error, risk)
    }

    /// Whether `cases` prove every bound at `threshold`.
    ///
    /// A false pass needs the test of a broken bound to pass, which has a chance of at most `risk`
    /// whatever the others do. So each test gets the whole risk (an intersection-union test).
    fn hold(&self, cases: &[Case], threshold: f64, risk: f64) -> bool {
        // The familiarity check is a margin against drift, so the bound must hold without it too.
        let reaching = cases.iter().filter(|case| case.reaches(threshold));
        let unchecked = Tally::of(reaching.map(|case| case.wrong));
        let miss = |(action, bound): &(usize, f64)| {
            Tally::missed(cases, *action, threshold).proves(*bound, risk)
        };
        unchecked.proves(self.max_error, risk)
            && Tally::automated(cases, threshold).proves(self.max_error, risk)
            && self.max_miss.iter().all(miss)
    }
}
