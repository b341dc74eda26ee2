//! A rubric: each level's own support, tilted by how the two ends compare.
//!
//! The model tells the ends of a scale apart far better than it tells neighbours apart.

use adjure_core::Content;
use serde_json::{Value, json};

use super::{Constants, Evidence, largest};
use crate::render;
use crate::wording::{Degree, Prompt, alternatives, amount, stated_of};

/// Words for levels that give only an amount, such as `low` or `2`.
const LADDER: [&str; 5] = ["not", "slightly", "somewhat", "quite", "very"];

pub(super) const NO_STATEMENT: &str = "the levels give only amounts and the question names no \
    quality, so all are always equally likely; describe each level";

pub(super) struct Score {
    /// Each level's statements. There are none if the levels and the question say nothing.
    levels: Vec<Vec<String>>,
    /// The statement that the measured quality is there.
    quality: Option<String>,
    /// 1 if the levels rise with that quality, and -1 if they fall.
    direction: f64,
}

impl Score {
    pub fn new(prompt: &Prompt, levels: &[Content]) -> Self {
        let mut degrees = prompt.wordings().take(2).map(Degree::read);
        let degree = degrees.find(|degree| *degree != Degree::default());
        let degree = degree.unwrap_or_default();
        let texts: Vec<String> = levels.iter().map(render).collect();
        let direction = match degree.falls(&texts[0], &texts[texts.len() - 1]) {
            true => -1.0,
            false => 1.0,
        };
        let says_nothing =
            degree.quality.is_none() && texts.iter().all(|text| amount(text).is_some());
        let level = |(i, level): (usize, &Content)| {
            let rung = (2.0 + 2.0 * direction * position(i, levels.len())).round() as usize;
            let laddered = amount(&texts[i]).and_then(|_| degree.statement(LADDER[rung]));
            let state = |text: &String| stated_of(degree.subject.as_deref(), text);
            match (laddered, prompt.wordings().next()) {
                (Some(statement), _) => vec![statement],
                (None, Some(name)) if says_nothing && name.split(' ').count() <= 3 => {
                    let name = crate::wording::words::of_name(name);
                    vec![format!("The {name} is {}.", texts[i].to_lowercase())]
                }
                (None, _) if says_nothing => Vec::new(),
                (None, _) => alternatives(level).iter().map(state).collect(),
            }
        };
        Self {
            levels: levels.iter().enumerate().map(level).collect(),
            quality: degree.statement(""),
            direction,
        }
    }

    pub fn statements(&self) -> Vec<String> {
        let levels = self.levels.iter().flatten();
        levels.chain(&self.quality).cloned().collect()
    }

    pub fn logits(&self, evidence: &Evidence, constants: &Constants) -> Vec<f64> {
        let count = self.levels.len();
        if evidence.baselines.is_empty() {
            return vec![0.0; count];
        }
        let logits = telling(evidence);
        let own = evidence.best_of(&logits, self.levels.iter(), constants.debias);
        let mut tilt = constants.ends * (own[count - 1] - own[0]);
        if let (Some(_), Some(logit)) = (&self.quality, logits.last()) {
            tilt +=
                self.direction * constants.quality * (logit.clamp(-9.0, 3.0) - constants.neutral);
        }
        let level = |(i, own): (usize, &f64)| {
            let x = position(i, count);
            constants.own * own + tilt * x - constants.bell * x * x
        };
        own.iter().enumerate().map(level).collect()
    }

    pub fn show(&self) -> Value {
        if self.statements().is_empty() {
            return json!({"note": NO_STATEMENT});
        }
        json!({"levels": self.levels, "quality": self.quality})
    }
}

/// A level's place, from -1 at the bottom to 1 at the top.
fn position(level: usize, count: usize) -> f64 {
    (2.0 * level as f64 + 1.0 - count as f64) / (count.max(2) - 1) as f64
}

/// The mean logits over the windows, weighted to those that differ most from an empty text.
fn telling(evidence: &Evidence) -> Vec<f64> {
    let weight = |logits: &Vec<f64>| {
        let gains = logits.iter().zip(&evidence.baselines);
        (largest(gains.map(|(logit, baseline)| logit - baseline)) / 2.0).exp()
    };
    let weights: Vec<f64> = evidence.logits.iter().map(weight).collect();
    let total: f64 = weights.iter().sum();
    let mean = |i: usize| -> f64 {
        let windows = evidence.logits.iter().zip(&weights);
        windows.map(|(logits, w)| logits[i] * w / total).sum()
    };
    (0..evidence.baselines.len()).map(mean).collect()
}
