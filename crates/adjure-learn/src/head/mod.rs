//! A head: one calibrated linear map from a text's features to a question's logits.
//!
//! Several simple maps are fitted, and weighed by how they do on rows that they have not seen.
//! All are linear, so their blend folds into one.

mod catch_all;
mod features;
mod solver;

use adjure_core::Kind;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use features::{Features, Vocabulary};
pub(crate) use solver::Example;

use crate::blend::{Blend, Prior, Signals, ordered, slopes};
use crate::packed::{self, ByteMatrix};
use crate::simd::{add_scaled, dot, widest};
use catch_all::CatchAll;
use solver::{Freedom, Linear, Loss};

/// With more outcomes than this, a blend has too few rows for a bias each.
pub(crate) const FEW_OUTCOMES: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Head {
    #[serde(with = "packed")]
    bias: Vec<f32>,
    /// A row for each dimension of the sentence vector.
    #[serde(with = "packed")]
    vector: Vec<f32>,
    /// A row for each n-gram of the vocabulary.
    ngrams: ByteMatrix,
    catch_all: Option<CatchAll>,
}

/// One of the maps that make up a head.
#[derive(Clone, Copy)]
enum Member {
    /// Logistic regression, which for a choice starts from the options' descriptions.
    Logistic(Freedom),
    /// Ridge regression on a rubric's level.
    Level(Freedom),
    /// The cosine with each option's description.
    Description,
    /// The cosine with the mean of each outcome's rows, which needs the fewest labels.
    Centre,
}

/// What every member of one head is fitted in.
struct Setting<'a> {
    outcomes: usize,
    dimensions: usize,
    ngrams: usize,
    /// For a choice, each option's description.
    descriptions: &'a [Features],
}

impl Head {
    /// Fits a head. With it come the logits of each example from a head fitted without it.
    pub fn fit(
        kind: &Kind,
        examples: &[Example],
        descriptions: &[Features],
        catch_all: Option<usize>,
        vocabulary: &Vocabulary,
    ) -> (Self, Vec<Vec<f32>>) {
        let outcomes = kind.outcome_count();
        let setting = Setting {
            outcomes,
            dimensions: examples[0].features.vector.len(),
            ngrams: vocabulary.len(),
            descriptions: match kind {
                Kind::Choice(_) => descriptions,
                _ => &[],
            },
        };
        let (members, priors): (Vec<Member>, Vec<Prior>) = members(kind).into_iter().unzip();
        let folds = if examples.len() < 2000 { 10 } else { 5 };
        let fold_of = stratify(examples, folds);
        let fit_without = |fold: usize| -> Vec<Linear> {
            let kept = examples.iter().zip(&fold_of).filter(|(_, f)| **f != fold);
            let kept: Vec<Example> = kept.map(|(example, _)| *example).collect();
            members.par_iter().map(|m| m.fit(&kept, &setting)).collect()
        };
        let validate = |fold: usize| -> Vec<(usize, Signals)> {
            let maps = fit_without(fold);
            let signal = |map: &Linear, row: usize| match &map.apply(examples[row].features)[..] {
                [level] => ordered(*level, outcomes),
                logits => logits.to_vec(),
            };
            let rows = (0..examples.len()).filter(|row| fold_of[*row] == fold);
            rows.map(|row| (row, maps.iter().map(|map| signal(map, row)).collect()))
                .collect()
        };
        let (maps, mut unseen): (_, Vec<_>) = rayon::join(
            || fit_without(folds),
            || (0..folds).into_par_iter().flat_map_iter(validate).collect(),
        );
        unseen.sort_by_key(|(row, _)| *row);
        let rows = unseen.iter().map(|(row, s)| (s, examples[*row].label));
        let biases = if outcomes > FEW_OUTCOMES { 0 } else { outcomes };
        let blend = Blend::fit(&rows.collect::<Vec<_>>(), &priors, biases);

        let mut sum = Linear::zero(outcomes, setting.dimensions, setting.ngrams);
        for (weight, map) in blend.weights.iter().zip(&maps) {
            sum.add(*weight as f32, map, &slopes(outcomes));
        }
        let mut bias = sum.bias.as_flattened()[..outcomes].to_vec();
        (bias.iter_mut().zip(&blend.biases)).for_each(|(bias, more)| *bias += *more as f32);
        let mut unseen: Vec<_> = unseen.iter().map(|(_, s)| blend.logits(s)).collect();
        let rows = (unseen.iter().zip(examples)).map(|(logits, e)| (&logits[..], e.label));
        let catch_all = catch_all.and_then(|outcome| CatchAll::fit(outcome, rows));
        if let Some(catch_all) = catch_all {
            unseen.iter_mut().for_each(|logits| catch_all.apply(logits));
        }
        let head = Self {
            bias,
            catch_all,
            vector: sum.rows(&sum.vector).flatten().copied().collect(),
            ngrams: ByteMatrix::new(sum.rows(&sum.ngrams)),
        };
        (head, unseen)
    }

    pub fn logits(&self, features: &Features) -> Vec<f32> {
        let (mut logits, outcomes) = (self.bias.clone(), self.bias.len().max(1));
        widest(
            #[inline(always)]
            || {
                for (x, row) in features.vector.iter().zip(self.vector.chunks(outcomes)) {
                    add_scaled(&mut logits, *x, row);
                }
                for (position, x) in &features.ngrams {
                    if let Some((scale, row)) = self.ngrams.row(*position as usize, outcomes) {
                        add_scaled(&mut logits, x * scale, row);
                    }
                }
            },
        );
        if let Some(catch_all) = self.catch_all {
            catch_all.apply(&mut logits);
        }
        logits
    }
}

/// The members of a head for `kind`, each with the weight that it is expected to get.
fn members(kind: &Kind) -> Vec<(Member, Prior)> {
    let prior = |mean, deviation| Prior { mean, deviation };
    let freedom = |vector, ngrams| Freedom {
        vector,
        ngrams,
        bias: 1.0,
    };
    // Vectors and n-grams are fitted apart, so that validation can set their balance for the task.
    let mut members = vec![
        (Member::Centre, prior(0.3, 0.3)),
        (Member::Logistic(freedom(30.0, 0.0)), prior(0.35, 0.3)),
        (Member::Logistic(freedom(0.0, 40.0)), prior(0.35, 0.4)),
    ];
    match kind {
        Kind::Choice(_) => members.push((Member::Description, prior(0.25, 0.3))),
        Kind::Score(_) => members.push((Member::Level(freedom(0.5, 1.0)), prior(0.3, 0.4))),
        _ => {}
    }
    members
}

impl Member {
    fn fit(self, examples: &[Example], setting: &Setting) -> Linear {
        let Setting { outcomes, .. } = *setting;
        let described: Vec<Vec<f32>> = match setting.descriptions {
            [] => vec![vec![0.0; setting.dimensions]; outcomes],
            descriptions => descriptions.iter().map(|d| d.vector.clone()).collect(),
        };
        let ngrams = |freedom: Freedom| setting.ngrams * usize::from(freedom.ngrams > 0.0);
        match self {
            Self::Logistic(freedom) => {
                let descriptions = setting.descriptions.iter().enumerate();
                let more = descriptions.map(|(label, features)| Example { features, label });
                let examples: Vec<Example> = examples.iter().copied().chain(more).collect();
                let start = match freedom.vector > 0.0 {
                    true => Linear::from_vectors(&described, 5.0, ngrams(freedom)),
                    false => Linear::zero(outcomes, 0, ngrams(freedom)),
                };
                start.fit(&examples, Loss::Softmax, freedom)
            }
            Self::Level(freedom) => {
                let loss = Loss::Squared((outcomes - 1) as f32 / 2.0);
                Linear::zero(1, setting.dimensions, ngrams(freedom)).fit(examples, loss, freedom)
            }
            Self::Description => Linear::from_vectors(&described, 20.0, 0),
            Self::Centre => {
                let mut centres = described;
                for Example { features, label } in examples {
                    add_scaled(&mut centres[*label], 1.0, &features.vector);
                }
                for centre in &mut centres {
                    let length = dot(centre, centre).sqrt().max(1e-9);
                    centre.iter_mut().for_each(|x| *x /= length);
                }
                Linear::from_vectors(&centres, 20.0, 0)
            }
        }
    }
}

/// Deals the examples into folds, so that each outcome is spread evenly.
fn stratify(examples: &[Example], folds: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..examples.len()).collect();
    order.sort_by_key(|row| examples[*row].label);
    let mut fold_of = vec![0; examples.len()];
    for (turn, row) in order.into_iter().enumerate() {
        fold_of[row] = turn % folds;
    }
    fold_of
}
