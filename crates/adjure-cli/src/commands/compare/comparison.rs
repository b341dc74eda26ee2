//! What `compare` found, in the form that `--json` prints.

use adjure::text::{plain, yes_or_no};
use adjure::{Field, QuestionType, Values};
use adjure_learn::metrics::{Interval, Paired, holm};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::Variant;
use crate::error::Result;
use crate::measure::{Truth, is_right};
use crate::table::Place;

#[derive(Serialize)]
pub struct Comparison {
    pub variants: Vec<Summary>,
    /// Per variant, how its proposed actions do.
    pub action: Vec<Standing>,
    /// The same for each question that all variants ask.
    pub questions: IndexMap<String, Vec<Standing>>,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Summary {
    pub letter: char,
    pub file: String,
    pub model: String,
    /// The id of the `.learned` file that it used.
    pub learned: Option<String>,
    /// Rows that got no answers.
    pub failed: usize,
    /// The share that its gate acts on.
    pub automated: Option<Interval>,
    /// With labels, the share of those that is wrong.
    pub error: Option<Interval>,
}

/// One variant against the first.
#[derive(Serialize)]
pub struct Standing {
    /// The rows on which they differ.
    pub flips: usize,
    pub accuracy: Option<Interval>,
    pub test: Option<Paired>,
}

#[derive(Serialize)]
pub struct Row {
    pub row: u64,
    #[serde(skip)]
    pub place: Place,
    pub text: String,
    /// Whether the variants propose different actions.
    pub flips: bool,
    /// The action that the labels give.
    pub label: Option<Value>,
    pub answers: Vec<Answers>,
}

/// One variant's answers to one row.
#[derive(Serialize)]
pub struct Answers {
    pub proposed: Option<Value>,
    pub acted: bool,
    /// Whether the labels give the same action.
    pub right: Option<bool>,
    pub values: Values,
    pub probabilities: IndexMap<String, IndexMap<String, f64>>,
    pub error: Option<String>,
}

impl Comparison {
    pub fn of(variants: &[Variant], places: &[(Place, String)]) -> Result<Self> {
        let rows = places
            .iter()
            .enumerate()
            .map(|(index, (place, text))| row(variants, index, *place, text));
        let rows: Vec<Row> = rows.collect::<Result<_>>()?;
        let action = standings(variants.len(), rows.len(), |variant, row| {
            let answers = &rows[row].answers[variant];
            (answers.proposed.as_ref().map(word), answers.right)
        });
        let shared = variants
            .iter()
            .take(1)
            .flat_map(fields)
            .filter_map(|first| {
                let own: Vec<&Field> = variants
                    .iter()
                    .map(|v| v.decision().field(first.name()))
                    .collect::<Option<_>>()?;
                let standings = standings(variants.len(), rows.len(), |variant, row| {
                    let (field, variant) = (own[variant], &variants[variant]);
                    let (trial, labels) = (&variant.trials[row], variant.labels[row].as_ref());
                    let picks = |value| {
                        field
                            .picks(value)
                            .into_iter()
                            .map(|i| word(&field.label(i).into()))
                    };
                    let mut picks: Option<Vec<String>> = trial
                        .values
                        .get(field.name())
                        .map(|value| picks(value).collect());
                    picks.iter_mut().for_each(|picks| picks.sort());
                    (
                        picks.map(|picks| picks.join(", ")),
                        labels.and_then(|labels| is_right(field, labels, trial)),
                    )
                });
                Some((first.name().to_owned(), standings))
            });
        Ok(Self {
            variants: variants
                .iter()
                .enumerate()
                .map(|(index, variant)| summary(variant, index, &rows))
                .collect(),
            questions: shared.collect(),
            action,
            rows,
        })
    }
}

/// A variant's questions that have outcomes, with routes the `route` first.
pub fn fields(variant: &Variant) -> impl Iterator<Item = &Field> {
    let decision = variant.decision();
    (decision.route_field().into_iter().chain(decision.fields()))
        .filter(|field| field.question_type() != QuestionType::Text)
}

/// A value as it is compared, so that a yes/no's `true` is a choice's `yes`.
fn word(value: &Value) -> String {
    let word = plain(value);
    yes_or_no(&word).map_or(word.into_owned(), |yes| yes.to_string())
}

fn row(variants: &[Variant], index: usize, place: Place, text: &str) -> Result<Row> {
    let (mut label, mut answers) = (None, Vec::new());
    for variant in variants {
        let trial = &variant.trials[index];
        let own = variant.labels[index]
            .as_ref()
            .map(|labels| Truth::of(variant.decision(), labels, trial));
        let right = match own.transpose()?.flatten() {
            Some(truth) => {
                label.get_or_insert(truth.action);
                Some(truth.met)
            }
            None => label
                .as_ref()
                .map(|label| trial.proposed.as_ref() == Some(label)),
        };
        let probabilities = fields(variant).filter_map(|field| {
            let outcomes = field.outcomes().iter().cloned();
            Some((
                field.name().into(),
                outcomes
                    .zip(trial.probabilities.get(field.name())?.clone())
                    .collect(),
            ))
        });
        answers.push(Answers {
            proposed: trial.proposed.clone(),
            acted: trial.acted,
            right,
            values: trial.values.clone(),
            probabilities: probabilities.collect(),
            error: trial.failure.clone(),
        });
    }
    let proposed = |answers: &Answers| answers.proposed.as_ref().map(word);
    Ok(Row {
        row: place.number(),
        place,
        text: text.into(),
        flips: answers
            .windows(2)
            .any(|pair| proposed(&pair[0]) != proposed(&pair[1])),
        label,
        answers,
    })
}

/// Holds each variant against the first. `answer` gives a variant's answer to a row, and whether
/// it is right.
fn standings(
    variants: usize,
    rows: usize,
    answer: impl Fn(usize, usize) -> (Option<String>, Option<bool>),
) -> Vec<Standing> {
    let all: Vec<Vec<_>> = (0..variants)
        .map(|variant| (0..rows).map(|row| answer(variant, row)).collect())
        .collect();
    let standing = |index: usize| {
        let own = &all[index];
        let judged: Vec<bool> = own.iter().filter_map(|(_, right)| *right).collect();
        let pairs = || all[0].iter().zip(own);
        let both: Vec<_> = pairs().filter_map(|(a, b)| a.1.zip(b.1)).collect();
        Standing {
            flips: pairs().filter(|(a, b)| a.0 != b.0).count(),
            accuracy: Interval::share(judged.iter().filter(|right| **right).count(), judged.len()),
            test: (index > 0 && !both.is_empty()).then(|| Paired::of(both)),
        }
    };
    let mut standings: Vec<Standing> = (0..variants).map(standing).collect();
    holm(
        standings
            .iter_mut()
            .filter_map(|standing| standing.test.as_mut()),
    );
    standings
}

fn summary(variant: &Variant, index: usize, rows: &[Row]) -> Summary {
    let acted = || {
        rows.iter()
            .map(|row| &row.answers[index])
            .filter(|answers| answers.acted)
    };
    let judged = |wanted: &[bool]| {
        acted()
            .filter(|answers| answers.right.is_some_and(|right| wanted.contains(&right)))
            .count()
    };
    Summary {
        letter: variant.letter,
        file: variant.file.clone(),
        model: variant.decider.model().name().into(),
        learned: variant
            .trials
            .iter()
            .find_map(|trial| trial.learned.clone()),
        failed: variant
            .trials
            .iter()
            .filter(|trial| trial.failure.is_some())
            .count(),
        automated: Interval::share(acted().count(), rows.len()),
        error: Interval::share(judged(&[false]), judged(&[false, true])),
    }
}
