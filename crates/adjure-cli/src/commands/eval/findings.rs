//! What `eval` found, in the form that `--json` prints.

use std::cmp::Reverse;

use adjure::text::plain;
use adjure::{Decider, Decision, Field, QuestionType, ReviewReason};
use adjure_learn::metrics::{Bin, Case, Coverage, Interval, Quality, coverage_curve, reliability};
use indexmap::IndexMap;
use serde::Serialize;

use crate::error::Result;
use crate::measure::{Trial, Truth, is_right};
use crate::print;
use crate::table::Labelled;
use crate::terminal::clip;

const MOST_CONFUSIONS: usize = 10;
const MOST_MISTAKES: usize = 20;
const TEXT_WIDTH: usize = 400;

/// The confidence from which a mistake is a confident one.
pub const SURE: f64 = 0.8;

#[derive(Serialize)]
pub struct Findings {
    pub decision: String,
    pub version: String,
    pub model: String,
    /// The id of the `.learned` file that was used.
    pub learned: Option<String>,
    /// What a reader of the figures must know about that file.
    pub notes: Vec<String>,
    pub rows: usize,
    /// The rows that got no answers, and why. They count as wrong and as not automated.
    pub failures: Vec<String>,
    pub questions: IndexMap<String, QuestionFindings>,
    /// There is none if no row's labels give an action.
    pub gate: Option<GateFindings>,
}

#[derive(Serialize)]
pub struct QuestionFindings {
    #[serde(rename = "type")]
    pub kind: QuestionType,
    pub rows: usize,
    pub unanswered: usize,
    #[serde(flatten)]
    pub quality: Quality,
    /// The share of rows with a confidence of [`SURE`] or more.
    pub confident: Option<Interval>,
    /// The share of all rows that is that confident and wrong.
    pub confident_and_wrong: Option<Interval>,
    pub confusions: Vec<Confusion>,
    pub reliability: Vec<Bin>,
    /// The most confident first.
    pub mistakes: Vec<Mistake>,
}

#[derive(Serialize)]
pub struct Confusion {
    pub label: String,
    pub value: String,
    pub rows: usize,
}

#[derive(Serialize)]
pub struct Mistake {
    pub row: u64,
    pub text: String,
    pub label: String,
    pub value: String,
    pub confidence: Option<f64>,
}

#[derive(Serialize)]
pub struct GateFindings {
    pub rows: usize,
    /// What the decision's own gate does.
    #[serde(flatten)]
    pub own: Coverage,
    /// How many rows it stops, by reason.
    pub stopped: IndexMap<ReviewReason, usize>,
    /// What one `min_confidence` for every gated question would do, in steps of 0.01.
    pub bars: Vec<AtBar>,
    /// Per action, the share of its true cases that the gate acts on as something else.
    pub misses: Vec<Miss>,
}

#[derive(Serialize)]
pub struct AtBar {
    pub bar: f64,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Serialize)]
pub struct Miss {
    pub action: String,
    pub rows: usize,
    pub missed: Option<Interval>,
}

impl Findings {
    pub fn of(decider: &Decider, rows: &[Labelled], trials: &[Trial]) -> Result<Self> {
        let decision = decider.decision();
        let pairs: Vec<_> = rows.iter().zip(trials).collect();
        let fields = decision.route_field().into_iter().chain(decision.fields());
        let questions = fields
            .filter(|field| field.question_type() != QuestionType::Text)
            .map(|field| (field.name().to_owned(), question(field, &pairs)));
        let failure = |(row, trial): &(&Labelled, &Trial)| {
            Some(format!("{}: {}", row.place, trial.failure.as_ref()?))
        };
        Ok(Self {
            decision: decision.name().into(),
            version: decision.version().into(),
            model: decider.model().name().into(),
            learned: trials.iter().find_map(|trial| trial.learned.clone()),
            notes: Vec::new(),
            rows: rows.len(),
            failures: pairs.iter().filter_map(failure).collect(),
            questions: questions
                .filter(|(_, question)| question.rows > 0)
                .collect(),
            gate: gate(decision, &pairs)?,
        })
    }
}

impl QuestionFindings {
    /// Each figure that applies: its name, its value, and whether it is a share.
    pub fn figures(&self) -> Vec<(String, Option<Interval>, bool)> {
        let figures = [
            ("accuracy".into(), self.quality.accuracy, true),
            (
                "balanced accuracy".into(),
                self.quality.balanced_accuracy,
                true,
            ),
            (
                "mean error, in levels".into(),
                self.quality.mean_error,
                false,
            ),
            (
                "calibration error".into(),
                self.quality.calibration_error,
                false,
            ),
            ("Brier score".into(), self.quality.brier_score, false),
            (format!("confidence {SURE} or more"), self.confident, true),
            (
                "that confident and wrong".into(),
                self.confident_and_wrong,
                true,
            ),
        ];
        figures
            .into_iter()
            .filter(|(_, figure, _)| figure.is_some())
            .collect()
    }
}

impl GateFindings {
    /// The actions that were missed at all, the worst first.
    pub fn missed(&self) -> impl Iterator<Item = &Miss> {
        (self.misses.iter()).filter(|miss| miss.missed.is_some_and(|share| share.value > 0.0))
    }

    /// How many rows the gate stops for each reason, in words.
    pub fn stops(&self) -> String {
        let stops = (self.stopped.iter()).map(|(why, rows)| format!("{rows} {why}"));
        stops.collect::<Vec<_>>().join(", ")
    }

    /// The bars that a table shows. A model that gives no confidence has none.
    pub fn round_bars(&self) -> impl Iterator<Item = &AtBar> {
        let round =
            (self.bars.iter().enumerate()).filter(|(i, _)| i % 10 == 0 || [95, 99].contains(i));
        round.map(|(_, at)| at).filter(|at| at.coverage.acted > 0)
    }
}

fn question(field: &Field, pairs: &[(&Labelled, &Trial)]) -> QuestionFindings {
    let name = field.name();
    let pairs: Vec<_> = pairs
        .iter()
        .filter(|(row, _)| row.values.contains_key(name))
        .collect();
    let (mut confusions, mut mistakes) = (IndexMap::<_, usize>::new(), Vec::new());
    let (mut right, mut confident, mut unanswered) = (0, 0, 0);
    for (row, trial) in &pairs {
        let confidence = trial.confidence.get(name).copied();
        confident += usize::from(confidence >= Some(SURE));
        match trial.values.get(name) {
            None => unanswered += 1,
            Some(_) if is_right(field, row, trial) == Some(true) => right += 1,
            Some(value) => {
                let (label, value) = (picks(field, &row.values[name]), picks(field, value));
                *confusions
                    .entry((label.clone(), value.clone()))
                    .or_default() += 1;
                let (row, text) = (row.place.number(), clip(&row.text, TEXT_WIDTH));
                mistakes.push(Mistake {
                    row,
                    text,
                    label,
                    value,
                    confidence,
                });
            }
        }
    }
    let rank = |mistake: &Mistake| mistake.confidence.unwrap_or(-1.0);
    mistakes.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let confident_mistakes = mistakes
        .iter()
        .filter(|mistake| rank(mistake) >= SURE)
        .count();
    mistakes.truncate(MOST_MISTAKES);
    confusions.sort_by_key(|_, rows| Reverse(*rows));
    let confusions = confusions.into_iter().take(MOST_CONFUSIONS);

    let (mut quality, reliability) = quality(field, &pairs);
    // For a `multi` the other figures are over its options, and this one is over whole answers.
    quality.accuracy = Interval::share(right, pairs.len());
    let has_confidence = pairs
        .iter()
        .any(|(_, trial)| trial.confidence.contains_key(name));
    let share = |rows| Interval::share(rows, pairs.len()).filter(|_| has_confidence);
    QuestionFindings {
        kind: field.question_type(),
        rows: pairs.len(),
        unanswered,
        quality,
        confident: share(confident),
        confident_and_wrong: share(confident_mistakes),
        confusions: confusions
            .map(|((label, value), rows)| Confusion { label, value, rows })
            .collect(),
        reliability,
        mistakes,
    }
}

/// The outcomes that a value stands for, by name.
fn picks(field: &Field, value: &serde_json::Value) -> String {
    let names: Vec<&str> = field
        .picks(value)
        .into_iter()
        .map(|i| field.label(i))
        .collect();
    if names.is_empty() {
        "(none)".into()
    } else {
        names.join(", ")
    }
}

fn quality(field: &Field, pairs: &[&(&Labelled, &Trial)]) -> (Quality, Vec<Bin>) {
    let (name, outcomes) = (field.name(), field.outcomes().len());
    let is_multi = field.question_type() == QuestionType::Multi;
    let mut owned: Vec<(usize, Option<usize>, Option<Vec<f64>>)> = Vec::new();
    for (row, trial) in pairs {
        let truth = field.picks(&row.values[name]);
        let picks = trial.values.get(name).map(|value| field.picks(value));
        let p = trial.probabilities.get(name);
        if is_multi {
            owned.extend((0..outcomes).map(|i| {
                let pick = picks.as_ref().map(|picks| picks.contains(&i).into());
                (
                    truth.contains(&i).into(),
                    pick,
                    p.map(|p| vec![1.0 - p[i], p[i]]),
                )
            }));
        } else if let Some(truth) = truth.first() {
            owned.push((
                *truth,
                picks.and_then(|picks| picks.first().copied()),
                p.cloned(),
            ));
        }
    }
    let cases: Vec<Case<'_>> = (owned.iter())
        .map(|(truth, pick, p)| Case {
            truth: *truth,
            pick: *pick,
            probabilities: p.as_deref(),
        })
        .collect();
    let ordered = field.question_type() == QuestionType::Score;
    (
        Quality::of(&cases, if is_multi { 2 } else { outcomes }, ordered),
        reliability(&cases),
    )
}

fn gate(decision: &Decision, pairs: &[(&Labelled, &Trial)]) -> Result<Option<GateFindings>> {
    let (mut rows, mut acted, mut wrong) = (Vec::new(), 0, 0);
    let (mut stopped, mut misses) = (IndexMap::new(), IndexMap::new());
    let listable = decision.actions().is_some();
    for (row, trial) in pairs {
        let Some(truth) = Truth::of(decision, row, trial)? else {
            continue;
        };
        rows.push((trial.passes_up_to, !truth.met));
        let missed = usize::from(trial.acted && !truth.met);
        (acted, wrong) = (acted + usize::from(trial.acted), wrong + missed);
        if let Some(reason) = trial.review {
            *stopped.entry(reason).or_default() += 1;
        }
        if listable {
            let key = plain(&truth.action).into_owned();
            let (_, all, own) = misses.entry(key).or_insert((truth.action, 0, 0));
            (*all, *own) = (*all + 1, *own + missed);
        }
    }
    let mut misses: Vec<Miss> = (misses.into_values())
        .map(|(action, rows, missed)| Miss {
            action: print::action(decision, &action),
            rows,
            missed: Interval::share(missed, rows),
        })
        .collect();
    let share = |miss: &Miss| miss.missed.map_or(0.0, |share| share.value);
    misses.sort_by(|a, b| share(b).total_cmp(&share(a)));
    let bars: Vec<f64> = (0..100).map(|step| f64::from(step) / 100.0).collect();
    let curve = bars.iter().zip(coverage_curve(&rows, &bars));
    Ok((!rows.is_empty()).then(|| GateFindings {
        rows: rows.len(),
        own: Coverage::new(rows.len(), acted, wrong),
        stopped,
        bars: curve
            .map(|(bar, coverage)| AtBar {
                bar: *bar,
                coverage,
            })
            .collect(),
        misses,
    }))
}
