//! One score for a whole decision: the probability that its action is the right one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use adjure_core::{Decision, Field, Proposal, QuestionType, ROUTE, Reading, Values};
use serde_json::Value;

/// The most combinations of values that are put through the rules for one input. Those left out
/// count as leading elsewhere, so the score errs low.
const MAX_COMBINATIONS: usize = 64;
const NEGLIGIBLE: f64 = 1e-4;
const MAX_REMEMBERED: usize = 1 << 14;

/// Scores a decision's proposals.
///
/// The score is the probability, by the answers, of the values that lead to the proposed action.
/// So doubt between two levels with the same action, or about a question that no rule reads, costs
/// nothing. It only ranks decisions: a certificate is valid whatever its quality.
#[derive(Debug)]
pub struct Scorer {
    decision: Arc<Decision>,
    /// The words in the rules' conditions, which include every question that they read.
    words: Vec<String>,
    /// The action of each combination so far, if the rules do not read the input.
    actions: Mutex<HashMap<Vec<usize>, Option<Value>>>,
}

/// One thing that might be otherwise: a question, or an option of a `multi`.
struct Unknown<'a> {
    field: &'a Field,
    option: Option<usize>,
    probabilities: Vec<f64>,
    taken: usize,
}

impl Scorer {
    /// A scorer for `decision`.
    pub fn new(decision: Arc<Decision>) -> Self {
        let rules = decision.definition().rules.iter();
        let conditions = rules.filter_map(|rule| rule.when.as_deref());
        let words =
            conditions.flat_map(|when| when.split(|c: char| !c.is_alphanumeric() && c != '_'));
        Self {
            words: words.map(String::from).collect(),
            actions: Mutex::default(),
            decision,
        }
    }

    /// The score of `proposal`, from 0 to 1. There is none if it has no action. `input` is what the
    /// record keeps.
    pub fn score(&self, input: &Value, proposal: &Proposal) -> Option<f64> {
        let action = proposal.action.as_ref().ok()?.as_ref()?;
        let route = proposal.route.as_ref();
        let on_route = route.and_then(|route| route.probabilities.get(&route.choice));
        let name = route.map(|route| route.choice.as_str());
        let mut rules = self.decision.definition().rules.iter();
        let ruled = rules.any(|rule| rule.route.as_deref() == name);
        let mut unknowns = Vec::new();
        for (name, reading) in &proposal.readings {
            if !ruled || self.is_read(name) {
                unknowns.extend(Unknown::of(self.decision.field(name)?, reading));
            }
        }
        let right: f64 = if ruled {
            let leads_there = |(outcomes, _): &(Vec<usize>, f64)| {
                self.leads_to(action, input, proposal, &unknowns, outcomes)
            };
            let likeliest = combinations(&unknowns).into_iter();
            likeliest.filter(leads_there).map(|(_, p)| p).sum()
        } else {
            unknowns.iter().map(|u| u.probabilities[u.taken]).product()
        };
        Some((right * on_route.unwrap_or(&1.0)).clamp(0.0, 1.0))
    }

    fn is_read(&self, name: &str) -> bool {
        // A name that is not one word can only be reached by index, so it is taken as read.
        self.words.iter().any(|word| word == name)
            || name.contains(|c: char| !c.is_alphanumeric() && c != '_')
    }

    fn leads_to(
        &self,
        action: &Value,
        input: &Value,
        proposal: &Proposal,
        unknowns: &[Unknown],
        outcomes: &[usize],
    ) -> bool {
        let run = || {
            let values = values(proposal, unknowns, outcomes);
            self.decision.action_for(input, &values).ok()
        };
        let fixed = |reading: &Reading| reading.probabilities.is_none();
        if self.is_read("input") || proposal.readings.values().any(fixed) {
            return run().as_ref() == Some(action);
        }
        let routes = &self.decision.definition().routes;
        let route = (proposal.route.as_ref()).and_then(|route| routes.get_index_of(&route.choice));
        let key = route.iter().chain(outcomes).copied().collect();
        let mut actions = self.actions.lock().unwrap_or_else(PoisonError::into_inner);
        if actions.len() >= MAX_REMEMBERED {
            actions.clear();
        }
        actions.entry(key).or_insert_with(run).as_ref() == Some(action)
    }
}

impl<'a> Unknown<'a> {
    /// A reading with no distribution leaves nothing unknown.
    fn of(field: &'a Field, reading: &Reading) -> Vec<Self> {
        let (Some(probabilities), Some(value)) = (&reading.probabilities, &reading.value) else {
            return Vec::new();
        };
        let picks = field.picks(value);
        let unknown = |option, probabilities, taken| Self {
            field,
            option,
            probabilities,
            taken,
        };
        if field.question_type() != QuestionType::Multi {
            let taken = picks.first().copied().unwrap_or_default();
            return vec![unknown(None, probabilities.clone(), taken)];
        }
        let option = |(i, p): (usize, &f64)| {
            unknown(Some(i), vec![1.0 - p, *p], usize::from(picks.contains(&i)))
        };
        probabilities.iter().enumerate().map(option).collect()
    }
}

/// The likeliest combinations of outcomes, with their probabilities.
fn combinations(unknowns: &[Unknown]) -> Vec<(Vec<usize>, f64)> {
    let mut kept = vec![(Vec::new(), 1.0)];
    for unknown in unknowns {
        let mut longer = Vec::new();
        for (outcomes, so_far) in &kept {
            for (outcome, p) in unknown.probabilities.iter().enumerate() {
                if so_far * p >= NEGLIGIBLE {
                    longer.push(([outcomes, &[outcome][..]].concat(), so_far * p));
                }
            }
        }
        longer.sort_by(|a, b| b.1.total_cmp(&a.1));
        longer.truncate(MAX_COMBINATIONS);
        kept = longer;
    }
    kept
}

/// The proposal's values, with the unknowns set to `outcomes`.
fn values(proposal: &Proposal, unknowns: &[Unknown], outcomes: &[usize]) -> Values {
    let route = proposal.route.iter();
    let route = route.map(|route| (ROUTE.to_owned(), route.choice.clone().into()));
    let given = proposal.readings.iter();
    let given = given.map(|(name, reading)| (name.clone(), reading.value.clone().into()));
    let mut values: Values = route.chain(given).collect();
    for (unknown, outcome) in unknowns.iter().zip(outcomes) {
        let value = &mut values[unknown.field.name()];
        match (unknown.option, value) {
            (Some(option), Value::Array(picks)) => {
                picks.truncate(if option == 0 { 0 } else { picks.len() });
                picks.extend((*outcome == 1).then(|| unknown.field.value(option)));
            }
            (_, value) => *value = unknown.field.value(*outcome),
        }
    }
    values
}
