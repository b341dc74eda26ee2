//! Comparisons whose result may not be what the rule's author meant. They fail the decision.

use std::collections::HashMap;

use super::uses::{InputPath, Uses};
use crate::json::is_whole;
use crate::text::{number, quoted};

/// `Pro` is not `pro` to CEL, and nobody can tell whether the rule's author meant it to be.
pub(super) fn refuse_near_miss(path: &InputPath, word: &str, uses: &Uses) -> Result<(), String> {
    let mut literals =
        (uses.literals.iter()).filter_map(|(field, literal)| (field == path).then_some(literal));
    if literals.clone().any(|literal| literal == word) {
        return Ok(());
    }
    let items: Vec<String> = serde_json::from_str(word).unwrap_or_default();
    if let Some(literal) = literals.clone().find(|literal| items.contains(literal)) {
        return Err(format!(
            "`{path}` is a list that has {}; test it with `in`, not `==`",
            quoted(literal)
        ));
    }
    match literals.find(|literal| literal.to_lowercase() == word.to_lowercase()) {
        None => Ok(()),
        Some(literal) => Err(format!(
            "`{path}` is {} and the rule says {}; spell them alike, or name both in the rule",
            quoted(word),
            quoted(literal)
        )),
    }
}

/// The cells that one condition has met so far, under what they have in common.
#[derive(Default)]
pub(super) struct Doubts(HashMap<Likeness, (InputPath, String)>);

#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Rounded(u64),
    Spelled(String),
}

impl Doubts {
    /// Past 64 bits a whole number becomes a decimal, and two that differ must not pass as equal.
    pub fn refuse_false_tie(
        &mut self,
        path: &InputPath,
        word: &str,
        fact: &cel::Value,
    ) -> Result<(), String> {
        if let cel::Value::Float(near) = fact
            && is_whole(word.as_bytes())
            && let Some((other, _)) = self.rival(Likeness::Rounded(near.to_bits()), path, word)
        {
            return Err(format!(
                "`{other}` and `{path}` have too many digits to be ordered; compare them with `==` alone"
            ));
        }
        Ok(())
    }

    /// Fields that are compared with each other are texts, so `12.5` is not `12.50`.
    pub fn refuse_likeness(&mut self, path: &InputPath, word: &str) -> Result<(), String> {
        let likeness = match number(word) {
            Some(decimal) if word.contains(['.', ',']) => decimal.to_string(),
            Some(_) if word.starts_with('0') && word != "0" => word.trim_start_matches('0').into(),
            _ => word.to_lowercase(),
        };
        match self.rival(Likeness::Spelled(likeness), path, word) {
            None => Ok(()),
            Some((other, spelled)) => Err(format!(
                "`{other}` is {} and `{path}` is {}; spell them alike, or compare them through `double()` or `string()`",
                quoted(spelled),
                quoted(word)
            )),
        }
    }

    /// Another field's cell that is like this one, and yet spelled otherwise.
    fn rival(
        &mut self,
        like: Likeness,
        path: &InputPath,
        word: &str,
    ) -> Option<&(InputPath, String)> {
        let first = (self.0.entry(like)).or_insert_with(|| (path.clone(), word.into()));
        (first.0 != *path && first.1 != word).then_some(first)
    }
}
