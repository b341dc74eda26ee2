//! Values as people give them, in a review or a labels file.

use serde_json::Value;

use crate::text::{folded, number, plain, quoted, suggestion, yes_or_no};
use crate::{Field, QuestionType, is_blank};

/// A value that a question cannot take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is not a value of {}; {advice}", quoted(.given), quoted(.question))]
pub struct ValueError {
    /// The question's name.
    pub question: String,
    /// What was given.
    pub given: String,
    /// What would do.
    pub advice: String,
}

impl Field {
    /// The index of the outcome that a person means by `word`: its key, name or index, or else
    /// its description, whatever the case and spacing.
    pub fn outcome(&self, word: &str) -> Result<usize, ValueError> {
        let refuse = |advice| self.refuse(word, advice);
        if self.question_type() == QuestionType::Noul {
            return yes_or_no(word)
                .map(usize::from)
                .ok_or_else(|| refuse("use `true` or `false`".into()));
        }
        let top = self.outcomes().len().saturating_sub(1);
        let advice = || suggestion(word, (0..self.outcomes().len()).map(|i| self.label(i)));
        match self.meanings(word)[..] {
            [index] => Ok(index),
            [] if self.question_type() != QuestionType::Score => Err(refuse(advice())),
            [] if self.def().level_names.is_empty() => {
                Err(refuse(format!("levels count from 0 to {top}")))
            }
            [] => Err(refuse(format!(
                "levels count from 0 to {top}, or by name: {}",
                advice()
            ))),
            [a, b, ..] => Err(refuse(format!(
                "it could mean {} or {}",
                quoted(self.label(a)),
                quoted(self.label(b))
            ))),
        }
    }

    /// The outcomes that `word` fits, by the closest kind of fit that finds any.
    fn meanings(&self, word: &str) -> Vec<usize> {
        let is_score = self.question_type() == QuestionType::Score;
        let (wanted, amount, verdict) = (folded(word), number(word), yes_or_no(word));
        let all = || 0..self.outcomes().len();
        let is_verdict = all().all(|i| yes_or_no(self.label(i)).is_some());
        let same_number = |i: usize| amount.is_some() && number(self.label(i)) == amount;
        let fits: [&dyn Fn(usize) -> bool; 5] = [
            &|i| !is_score && self.label(i) == word,
            &|i| {
                folded(self.label(i)) == wanted
                    || (is_score && (amount == Some(i as f64) || same_number(i)))
            },
            // A spreadsheet turns `200` into `200.0`, and `yes` into `TRUE`.
            &same_number,
            &|i| is_verdict && !is_score && yes_or_no(self.label(i)) == verdict,
            &|i| {
                (self.description(i))
                    .is_some_and(|words| !is_blank(words) && folded(&plain(words)) == wanted)
            },
        ];
        let found = fits.map(|fit| all().filter(|i| fit(*i)).collect::<Vec<_>>());
        (found.into_iter().find(|found| !found.is_empty())).unwrap_or_default()
    }

    /// Checks a value that a person gave, in a review or a labels file, and puts it in the
    /// record's form. The picks of a `multi` are a list, or one text split at `,`, `;` or `|`.
    pub fn parse_value(&self, given: &Value) -> Result<Value, ValueError> {
        let word = plain(given);
        match self.question_type() {
            QuestionType::Text if given.is_string() && !is_blank(given) => Ok(given.clone()),
            QuestionType::Text => Err(self.refuse(&word, "write some text".into())),
            // A JSON number is the record's own form, even where a level's name is a number too.
            QuestionType::Score if given.is_u64() && !self.picks(given).is_empty() => {
                Ok(given.clone())
            }
            QuestionType::Multi => {
                let mut picks = self.given_picks(given)?;
                picks.sort_unstable();
                picks.dedup();
                Ok(picks.into_iter().map(|index| self.value(index)).collect())
            }
            _ => match (self.def().scale, number(&word)) {
                (Some(scale), Some(number)) if (0.0..=scale).contains(&number) => Ok(number.into()),
                _ => Ok(self.value(self.outcome(&word)?)),
            },
        }
    }

    fn given_picks(&self, given: &Value) -> Result<Vec<usize>, ValueError> {
        if let Value::Array(picks) = given {
            return picks
                .iter()
                .map(|pick| self.outcome(&plain(pick)))
                .collect();
        }
        let word = plain(given);
        self.outcome(&word).map(|only| vec![only]).or_else(|_| {
            // A list that a program wrote into one cell keeps its brackets and quotes.
            let list = word.trim().strip_circumfix('[', ']');
            let words = list.unwrap_or(&word).split([',', ';', '|', '\n']);
            let words = words.map(|word| word.trim().trim_matches(['"', '\'']));
            let words = words.filter(|word| !word.is_empty());
            words.map(|word| self.outcome(word)).collect()
        })
    }

    fn refuse(&self, given: &str, advice: String) -> ValueError {
        ValueError {
            question: self.name().into(),
            given: given.into(),
            advice,
        }
    }
}
