//! The question's half of a sequence, and what its logits come to.

use adjure_core::{AnswerError, Distribution, ModelError};
use adjure_engine::Sequence;
use serde_json::Value;

use super::prompt::{CHOICE, NOUL, Prompt};
use crate::Result;
use crate::tokens::Tokens;

/// The package keeps at least this much of the head's budget for the instructions.
const LEAST_INSTRUCTIONS: usize = 16;
/// A shortlist keeps this many options even if they overrun the head's budget.
const LEAST_OPTIONS: usize = 3;
/// Turns cosines into the logits that weigh a shortlist against the options left off it.
const COSINE_SCALE: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Controls {
    start: u32,
    separator: u32,
    marker: u32,
}

impl Controls {
    pub fn find(names: &Value, tokens: &Tokens) -> Result<Self> {
        let id = |key: &str| {
            let name = names[key].as_str().or(names[key]["content"].as_str());
            name.and_then(|name| tokens.id_of(name)).ok_or_else(|| {
                ModelError::Setup(format!("the checkpoint's tokenizer has no `{key}`; use the one that it was trained with"))
            })
        };
        Ok(Self {
            start: id("cls_token")?,
            separator: id("sep_token")?,
            marker: id("mask_token")?,
        })
    }
}

/// One question as tokens.
pub(super) struct Head {
    pub prompt: Prompt,
    instructions: Vec<u32>,
    options: Vec<Vec<u32>>,
    /// The options that the checkpoint is shown, in outcome order.
    pub listed: Vec<usize>,
    /// The text's cosine with every option, if some were left off.
    cosines: Vec<f64>,
}

impl Head {
    /// `ids` holds the instructions' tokens, and then each option's.
    pub fn new(prompt: Prompt, mut ids: Vec<Vec<u32>>) -> Self {
        let instructions = ids.remove(0);
        Self {
            prompt,
            instructions,
            listed: (0..ids.len()).collect(),
            options: ids,
            cosines: Vec::new(),
        }
    }

    fn fits(&self, options: &[usize], budget: usize) -> bool {
        let spans: usize = options
            .iter()
            .map(|option| self.options[*option].len() + 1)
            .sum();
        spans + self.instructions.len().max(LEAST_INSTRUCTIONS) <= budget
    }

    pub fn needs_shortlist(&self, budget: usize) -> bool {
        self.prompt.kind == CHOICE
            && self.listed.len() > LEAST_OPTIONS
            && !self.fits(&self.listed, budget)
    }

    /// Keeps as many of the options nearest to the text as fit in `budget` tokens.
    pub fn shortlist(&mut self, cosines: Vec<f64>, budget: usize) {
        self.listed
            .sort_by(|a, b| cosines[*b].total_cmp(&cosines[*a]));
        let counts = LEAST_OPTIONS + 1..=self.listed.len();
        let count = counts
            .take_while(|count| self.fits(&self.listed[..*count], budget))
            .last();
        self.listed.truncate(count.unwrap_or(LEAST_OPTIONS));
        self.listed.sort_unstable();
        self.cosines = cosines;
    }

    /// `[CLS] instructions [SEP] [MASK] option [MASK] option [SEP] text [SEP]`.
    pub fn sequence(&self, controls: Controls, text: &[u32]) -> Sequence {
        let mut ids = [
            &[controls.start],
            &self.instructions[..],
            &[controls.separator],
        ]
        .concat();
        let mut markers = Vec::new();
        for option in &self.listed {
            markers.push(ids.len());
            ids.push(controls.marker);
            ids.extend(&self.options[*option]);
        }
        ids.push(controls.separator);
        let second_segment = ids.len();
        ids.extend(text.iter().chain([&controls.separator]));
        Sequence {
            ids,
            second_segment,
            markers,
            kind: self.prompt.kind,
        }
    }

    /// The answer, from the listed options' logits in each window of the text.
    pub fn conclude(
        &self,
        windows: &[Vec<f32>],
        temperature: f64,
    ) -> Result<Distribution, AnswerError> {
        // Each option counts where it is best supported, so windows that disagree leave doubt.
        let mut strongest = vec![0.0_f64; self.listed.len()];
        for logits in windows {
            let logits: Vec<_> = logits
                .iter()
                .map(|logit| f64::from(*logit) / temperature)
                .collect();
            for (strongest, p) in strongest
                .iter_mut()
                .zip(Distribution::from_logits(&logits)?.as_slice())
            {
                *strongest = strongest.max(*p);
            }
        }
        if self.prompt.kind == NOUL {
            // What holds of one window holds of the text, whatever the others are about.
            strongest[0] = 1.0 - strongest[1];
        }
        let listed = Distribution::new(strongest)?;
        if self.cosines.is_empty() {
            return Ok(listed);
        }
        // The options left off keep the share that their cosines give them.
        let logits: Vec<_> = self
            .cosines
            .iter()
            .map(|cosine| COSINE_SCALE * cosine)
            .collect();
        let mut weights = Distribution::from_logits(&logits)?.as_slice().to_vec();
        let share: f64 = self.listed.iter().map(|option| weights[*option]).sum();
        for (option, p) in self.listed.iter().zip(listed.as_slice()) {
            weights[*option] = share * p;
        }
        Distribution::new(weights)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A question whose option `i` is nine tokens of id `10 + i`.
    fn head(kind: usize, options: u32) -> Head {
        let prompt = Prompt {
            kind,
            instructions: String::new(),
            options: Vec::new(),
        };
        let options = (0..options).map(|option| vec![10 + option; 9]);
        Head::new(prompt, [vec![5]].into_iter().chain(options).collect())
    }

    #[test]
    fn a_shortlist_keeps_the_nearest_options_whole_and_leaves_the_rest_their_share() {
        let mut head = head(CHOICE, 6);
        assert!(!head.needs_shortlist(76) && head.needs_shortlist(75));
        head.shortlist(vec![0.5, 0.0, 0.5, 0.499, 0.5, 0.5], 60);
        let sequence = head.sequence(
            Controls {
                start: 1,
                separator: 2,
                marker: 3,
            },
            &[7, 8],
        );
        assert_eq!(sequence.markers, [3, 13, 23, 33]);
        assert_eq!(
            [4, 14, 24, 34].map(|index| sequence.ids[index]),
            [10, 12, 14, 15]
        );
        assert_eq!(sequence.ids[sequence.second_segment - 1..], [2, 7, 8, 2]);
        let answer = head.conclude(&[vec![0.0, 0.0, 30.0, 0.0]], 1.0).unwrap();
        let p = answer.as_slice();
        assert!((p[4] - 0.8).abs() < 0.01 && (p[3] - 0.2).abs() < 0.01 && p[1] < 1e-4);
    }

    #[test]
    fn one_window_proves_a_yes_but_windows_that_disagree_settle_no_choice() {
        let windows = [vec![9.0, 0.0], vec![0.0, 9.0]];
        let second = |kind| head(kind, 2).conclude(&windows, 1.0).unwrap().as_slice()[1];
        assert!(second(NOUL) > 0.99 && (second(CHOICE) - 0.5).abs() < 1e-9);
    }
}
