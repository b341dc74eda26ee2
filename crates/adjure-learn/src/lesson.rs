//! Chooses one question's recipe by validation, asking the model about as few rows as will do.

use std::collections::BTreeMap;

use adjure_core::{Answer, Distribution, Kind, level};
use serde::{Deserialize, Serialize};

use crate::blend::{Blend, Prior, Signals, softmax};
use crate::head::{Example, FEW_OUTCOMES, Head};
use crate::recipe::is_sure;
use crate::{Features, Opinion, Recipe, Vocabulary};

/// Under this many rows nothing can be validated, so nothing is fitted.
const MIN_ROWS: usize = 10;
/// From this many rows a head is trusted to know when it is sure.
const MANY_ROWS: usize = 500;
/// How many rows the model is asked about at first, and in all if it seems to pay.
const ROUNDS: [usize; 2] = [100, 400];
/// The share of a head's expected mistakes that may lie among the rows where it answers alone.
const UNCHECKED_MISTAKES: f64 = 0.15;
/// The model pays if it lowers the Brier score by this share of a constant answer's.
const WORTHWHILE: f64 = 0.025;

/// One question being learned.
///
/// Give it the model's opinion of the rows that it [wants](Self::wanted) until it wants none,
/// then [finish](Self::finish). Rows must come in an order that has nothing to do with their labels.
pub struct Lesson {
    kind: Kind,
    labels: Vec<usize>,
    /// The head, and each row's logits from a head that has not seen it.
    head: Option<(Head, Vec<Vec<f32>>)>,
    sure_from: Option<f64>,
    opinions: BTreeMap<usize, Opinion>,
}

/// The result of a [`Lesson`].
pub struct Taught {
    /// How to answer.
    pub recipe: Recipe,
    /// The answers to the first rows, each from a recipe that was fitted without it.
    pub validated: Vec<Answer>,
    /// How the model does with no labels.
    pub before: Figures,
    /// How the recipe does.
    pub after: Figures,
    /// The share of rows on which the recipe asks the model.
    pub asks_model: f64,
}

/// How good some answers are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// How many were compared with a label.
    pub rows: usize,
    /// The share that is right.
    pub accuracy: f64,
    /// For a rubric, the mean distance from the label in levels.
    pub mean_error: Option<f64>,
}

/// A blend of the model's opinion, and how it does on rows that it has not seen.
struct Trial {
    blend: Blend,
    shares: BTreeMap<usize, Vec<f64>>,
}

impl Lesson {
    /// A lesson that can only calibrate the model. `labels` are outcome indexes.
    pub fn new(kind: &Kind, labels: Vec<usize>) -> Self {
        Self {
            kind: kind.clone(),
            labels,
            head: None,
            sure_from: None,
            opinions: BTreeMap::new(),
        }
    }

    /// Fits a head too, on each row's features and each outcome's description. This is the slow step.
    /// `catch_all` is the option that means none of the others.
    pub fn with_head(
        mut self,
        rows: &[&Features],
        descriptions: &[Features],
        catch_all: Option<usize>,
        vocabulary: &Vocabulary,
    ) -> Self {
        if !self.can_fit() {
            return self;
        }
        let example = |(features, label): (_, &usize)| Example {
            features,
            label: *label,
        };
        let examples: Vec<Example> =
            (rows.iter().copied().zip(&self.labels).map(example)).collect();
        let (head, logits) = Head::fit(&self.kind, &examples, descriptions, catch_all, vocabulary);
        self.sure_from = sure_from(&logits).filter(|_| rows.len() >= MANY_ROWS);
        self.head = Some((head, logits));
        self
    }

    /// The rows that the model is to be asked about next.
    pub fn wanted(&self) -> Vec<usize> {
        let rows = 0..self.labels.len();
        let new = |row: &usize| !self.opinions.contains_key(row);
        let unsure = |count| rows.clone().filter(|row| !self.is_sure(*row)).take(count);
        if self.opinions.is_empty() {
            // The first rows are asked whatever the head thinks, to show what was gained.
            let later = unsure(ROUNDS[0]).filter(|row| *row >= ROUNDS[0]);
            return rows.clone().take(ROUNDS[0]).chain(later).collect();
        }
        let promising = |trial: Trial| self.pays(&trial, 1.0);
        let go_on = self.head.is_none() || self.trial().is_some_and(promising);
        unsure(ROUNDS[1]).filter(|row| go_on && new(row)).collect()
    }

    /// Takes the model's opinion of one row.
    pub fn tell(&mut self, row: usize, opinion: Opinion) {
        self.opinions.insert(row, opinion);
    }

    /// Picks the cheapest recipe that is as good as the others.
    pub fn finish(self) -> Taught {
        let asked = (0..).map_while(|row| self.opinions.get(&row));
        let zero_shot: Vec<Answer> = asked.map(|opinion| opinion.answer.clone()).collect();
        // With few labels, the model stays unless validation shows that it can go.
        let doubt = if self.labels.len() < 200 { 2.0 } else { 0.0 };
        let trial = self.trial().filter(|trial| self.pays(trial, doubt));
        let unchanged = match &trial {
            Some(trial) => self.sure_from.is_none() && self.is_no_gain(trial),
            None => self.head.is_none(),
        };
        let answer = |row: usize| {
            let shares = match &trial {
                Some(trial) if !self.is_sure(row) => trial.shares.get(&row).cloned(),
                _ => self.head_shares(row),
            };
            let estimate = shares.and_then(|shares| Distribution::new(shares).ok());
            let passed_on = || Some(self.opinions.get(&row)?.answer.clone());
            estimate.map(Answer::from).or_else(passed_on)
        };
        let rows = 0..self.labels.len();
        let validated = match unchanged {
            true => zero_shot.clone(),
            false => rows.clone().map_while(answer).collect(),
        };
        let unsure = rows.filter(|row| !self.is_sure(*row)).count();
        let (before, after) = (self.figures(&zero_shot), self.figures(&validated));
        let (recipe, asks_model) = match unchanged {
            true => (Recipe::default(), 1.0),
            false => {
                let asks = trial.as_ref().map_or(0, |_| unsure);
                let recipe = Recipe {
                    head: self.head.map(|(head, _)| head),
                    sure_from: trial.as_ref().and(self.sure_from),
                    blend: trial.map(|trial| trial.blend),
                };
                (recipe, asks as f64 / self.labels.len() as f64)
            }
        };
        Taught {
            recipe,
            validated,
            before,
            after,
            asks_model,
        }
    }

    /// Labels that all agree would teach a constant, and say nothing of the other outcomes.
    fn can_fit(&self) -> bool {
        self.labels.len() >= MIN_ROWS && self.labels.iter().any(|label| *label != self.labels[0])
    }

    fn head_shares(&self, row: usize) -> Option<Vec<f64>> {
        Some(softmax(&self.head.as_ref()?.1[row]))
    }

    fn is_sure(&self, row: usize) -> bool {
        (self.head_shares(row)).is_some_and(|shares| is_sure(&shares, self.sure_from))
    }

    fn trial(&self) -> Option<Trial> {
        const FOLDS: usize = 5;
        let signals = |(row, opinion): (&usize, &Opinion)| {
            let head = self.head.as_ref().map(|(_, logits)| logits[*row].clone());
            Some((*row, opinion.signals(head).filter(|_| !self.is_sure(*row))?))
        };
        let rows: Vec<(usize, Signals)> = self.opinions.iter().filter_map(signals).collect();
        if rows.len() < MIN_ROWS || !self.can_fit() {
            return None;
        }
        let prior = |mean, deviation| Prior { mean, deviation };
        let mut priors = match self.head {
            Some(_) => vec![prior(0.6, 0.3), prior(0.6, 0.3)],
            None => vec![prior(1.0, 0.5)],
        };
        priors.resize(rows[0].1.len(), prior(0.0, 0.05));
        let outcomes = self.kind.outcome_count();
        let biases = outcomes * usize::from(outcomes <= FEW_OUTCOMES || self.head.is_none());
        let fit_without = |fold: usize| {
            let kept = rows.iter().enumerate().filter(|(i, _)| i % FOLDS != fold);
            let kept = kept.map(|(_, (row, signals))| (signals, self.labels[*row]));
            Blend::fit(&kept.collect::<Vec<_>>(), &priors, biases)
        };
        let blends: Vec<Blend> = (0..FOLDS).map(fit_without).collect();
        let unseen = rows.iter().zip(blends.iter().cycle());
        let shares = unseen.map(|((row, signals), blend)| (*row, softmax(&blend.logits(signals))));
        Some(Trial {
            blend: fit_without(FOLDS),
            shares: shares.collect(),
        })
    }

    /// The mean of what `trial` takes off the Brier score of `other`, and its standard error.
    fn gain(&self, trial: &Trial, other: impl Fn(usize) -> Option<Vec<f64>>) -> (f64, f64) {
        let gain = |(row, shares): (&usize, &Vec<f64>)| {
            Some(brier(&other(*row)?, self.labels[*row]) - brier(shares, self.labels[*row]))
        };
        let gains: Vec<f64> = trial.shares.iter().filter_map(gain).collect();
        let count = gains.len() as f64;
        let mean = gains.iter().sum::<f64>() / count;
        let squares: f64 = gains.iter().map(|gain| (gain - mean).powi(2)).sum();
        (mean, squares.sqrt() / count)
    }

    /// Whether asking the model is worth its cost, with `doubt` standard errors in its favour.
    fn pays(&self, trial: &Trial, doubt: f64) -> bool {
        if self.head.is_none() {
            return true;
        }
        let count = self.labels.len() as f64;
        let mut base_rates = vec![0.0; self.kind.outcome_count()];
        (self.labels.iter()).for_each(|label| base_rates[*label] += 1.0 / count);
        let constant = 1.0 - base_rates.iter().map(|rate| rate * rate).sum::<f64>();
        let unsure = (0..self.labels.len()).filter(|row| !self.is_sure(*row));
        let (gain, error) = self.gain(trial, |row| self.head_shares(row));
        let share = unsure.count() as f64 / count;
        (gain + doubt * error) * share >= WORTHWHILE * constant
    }

    /// Whether the model's own answers are as good as those of `trial`.
    fn is_no_gain(&self, trial: &Trial) -> bool {
        let own = |row| Some(self.opinions[&row].answer.distribution()?.as_slice().into());
        self.gain(trial, own).0 <= 0.0
    }

    fn figures(&self, answers: &[Answer]) -> Figures {
        let outcomes = self.kind.outcomes();
        let ordered = matches!(self.kind, Kind::Score(_));
        let pick = |answer: &Answer| match answer {
            Answer::Estimate(e) if ordered => Some(level(e.distribution.mean(), outcomes.len())),
            Answer::Estimate(estimate) => Some(estimate.pick),
            Answer::Value(value) => {
                (outcomes.iter()).position(|key| *key == adjure_core::text::plain(value))
            }
            _ => None,
        };
        let distance = |(answer, label): (_, &usize)| Some(pick(answer)?.abs_diff(*label));
        let distances: Vec<usize> =
            (answers.iter().zip(&self.labels).filter_map(distance)).collect();
        let mean = |sum: usize| sum as f64 / distances.len().max(1) as f64;
        Figures {
            rows: distances.len(),
            accuracy: mean(distances.iter().filter(|distance| **distance == 0).count()),
            mean_error: ordered.then(|| mean(distances.iter().sum())),
        }
    }
}

/// The lowest probability above which the rows hold only a small share of the expected mistakes.
fn sure_from(logits: &[Vec<f32>]) -> Option<f64> {
    let top = |logits: &Vec<f32>| softmax(logits).into_iter().fold(0.0, f64::max);
    let mut tops: Vec<f64> = logits.iter().map(top).collect();
    tops.sort_by(|a, b| b.total_cmp(a));
    let mut allowed = UNCHECKED_MISTAKES * tops.iter().map(|top| 1.0 - top).sum::<f64>();
    let sure = tops.into_iter().take_while(|top| {
        allowed -= 1.0 - top;
        allowed >= 0.0
    });
    // A head that is never near certain, as on a fine rubric, has nothing to skip.
    sure.filter(|top| *top >= 0.9).last()
}

fn brier(shares: &[f64], label: usize) -> f64 {
    1.0 - 2.0 * shares[label] + shares.iter().map(|share| share * share).sum::<f64>()
}
