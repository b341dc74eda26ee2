//! Says why there is no certificate, and what would bring one.

use adjure_core::text::quoted;
use adjure_learn::{Case, Outlook, Plan, certifying_share};

use super::RowCounts;
use super::cases::Judge;
use crate::learn::percent;

/// With fewer validated rows, their error rate is too rough to give up on.
const ENOUGH_TO_TELL: usize = 150;
/// With fewer, they say nothing of how much could be automated.
const ENOUGH_TO_GUESS: usize = 30;
const LOOSER_BOUNDS: [f64; 6] = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3];

/// All that advice is drawn from.
pub(super) struct Adviser<'a> {
    pub judge: &'a Judge,
    pub validated: &'a [Case],
    pub counts: &'a RowCounts,
    /// The risk that the next attempt may take.
    pub risk: f64,
    pub fits_heads: bool,
    /// Whether the heads have so few rows that more will clearly improve them.
    pub still_learning: bool,
}

impl Judge {
    /// Why `max_error` would prove nothing: always giving one action meets it.
    pub fn constant_suffices(&self, max_error: f64) -> Option<String> {
        let (commonest, (_, count)) = (self.actions.iter().enumerate()).max_by_key(|(_, a)| a.1)?;
        let all: usize = self.actions.iter().map(|(_, count)| count).sum();
        let others = || (0..self.actions.len()).filter(|action| *action != commonest);
        let guards = self.bounds(max_error).max_miss;
        let guarded = guards
            .iter()
            .any(|(a, bound)| *a != commonest && *bound < 1.0);
        let error = 1.0 - *count as f64 / all.max(1) as f64;
        let rarer = others().max_by_key(|action| self.actions[*action].1)?;
        (error <= max_error && !guarded).then(|| {
            format!(
                "always answering {} would be wrong on only {} of the labels, so `max_error` would \
                 hold while every other case is missed; bound those too, as in \
                 `max_miss = {{ {} = 0.1 }}` under `[gate]`",
                quoted(&self.name(commonest)),
                percent(error),
                serde_json::Value::from(self.name(rarer)),
            )
        })
    }
}

impl Adviser<'_> {
    /// About how many more fairly drawn labels would give `rows` certifying ones.
    fn labels_for(&self, rows: usize) -> usize {
        let fair = self.counts.fair;
        let totals = std::iter::successors(Some(10_usize), |n| n.checked_add(n / 20 + 1));
        let enough =
            |n: &usize| *n as f64 * certifying_share(*n, self.fits_heads) >= rows as f64 - 1.0;
        // A failed attempt takes risk, so a few more rows are not worth another.
        let more = totals
            .take(400)
            .find(enough)
            .unwrap_or_default()
            .saturating_sub(fair);
        let more = more.max(fair / 2).max(50);
        let unit = 10_usize.pow(more.ilog10() - 1).max(10);
        more.div_ceil(unit) * unit
    }

    fn outlook(&self, max_error: f64) -> Outlook {
        Plan::new(self.validated, self.judge.bounds(max_error)).outlook(self.risk)
    }

    /// Why `max_error` is not proven, and how many more labels it needs if they would help.
    pub fn shortfall(&self, max_error: f64) -> (String, Option<usize>) {
        let (bound, fair) = (percent(max_error), self.counts.fair);
        let too_few =
            format!("{fair} fairly drawn labels do not prove an error of at most {bound}");
        let can_tell = self.validated.len() >= ENOUGH_TO_TELL;
        match self.outlook(max_error) {
            Outlook::Needs {
                rows,
                automated,
                because_of,
            } => {
                let more = self.labels_for(rows);
                let rare = because_of.map(|action| {
                    let action = quoted(&self.judge.name(action));
                    format!(", as `max_miss` needs enough true cases of {action}")
                });
                let gain = match self.validated.len() >= ENOUGH_TO_GUESS {
                    true => format!("would automate about {:.0}%", 100.0 * automated),
                    false => "are needed, even if the answers are good".into(),
                };
                let rare = rare.unwrap_or_default();
                (
                    format!("{too_few}; about {more} more {gain}{rare}"),
                    Some(more),
                )
            }
            Outlook::OutOfReach { lowest_error: None } if can_tell => {
                let why = "nearly every row is stopped by a bar or lacks an answer, so more labels \
                           are unlikely to help; lower the bars, or drop `text` questions";
                (why.into(), None)
            }
            Outlook::OutOfReach {
                lowest_error: Some(error),
            } if can_tell && !self.still_learning => {
                let cause = match error < 0.8 * max_error
                    && !self.judge.bounds(max_error).max_miss.is_empty()
                {
                    true => "the actions under `max_miss` are too rare or too often missed".into(),
                    false => format!(
                        "even the surest answers are wrong {} of the time",
                        percent(error)
                    ),
                };
                let why = format!(
                    "{cause}, so more labels are unlikely to prove the bounds; loosen them, or \
                     reword or merge the outcomes that `adjure eval` shows are confused"
                );
                (why, None)
            }
            Outlook::OutOfReach { .. } => {
                let least = (self.risk.ln() / (1.0 - max_error.max(1e-4)).ln()) as usize;
                let more = self
                    .labels_for((2 * least).min(4000))
                    .max(fair.next_multiple_of(100));
                let why = format!(
                    "{too_few}, and the answers are not yet good enough to say how many would; \
                     add about {more} more and learn again"
                );
                (why, Some(more))
            }
        }
    }

    /// The strictest round bound over `max_error` that today's labels would probably prove.
    pub fn within_reach(&self, max_error: f64) -> Option<String> {
        let fair = self.counts.fair;
        let have = fair as f64 * certifying_share(fair, self.fits_heads);
        let mut bounds = LOOSER_BOUNDS.into_iter().filter(|bound| *bound > max_error);
        bounds.find_map(|bound| {
            let plan = Plan::new(self.validated, self.judge.bounds(bound));
            let automated = plan.likely_share(have as usize, self.risk)?;
            self.judge.constant_suffices(bound).is_none().then(|| {
                format!(
                    "with `max_error = {bound}` under `[gate]`, these labels would probably \
                     certify about {:.0}% of decisions",
                    100.0 * automated
                )
            })
        })
    }

    /// What kept labels from certifying.
    pub fn remarks(&self) -> Vec<String> {
        let RowCounts {
            distinct,
            fair,
            picked,
            unanswered,
            ..
        } = *self.counts;
        let mut remarks = Vec::new();
        if picked > 0 {
            remarks.push(format!(
                "reviews that only train, as others around them are unanswered: {picked}; work the queue in order"
            ));
        }
        if unanswered > 0 {
            remarks.push(format!(
                "rejected or skipped reviews, which have no labels and count as mistakes: {unanswered}; correct a wrong proposal with `edit`"
            ));
        }
        if distinct > fair + picked {
            remarks.push(format!(
                "labels that only train: {}; uncertain cases, audits, partly labelled rows and rows from \
                 before a withdrawal cannot certify",
                distinct - fair - picked
            ));
        }
        remarks
    }
}
