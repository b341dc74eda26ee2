//! The limits that make `eval` fail a CI job.

use adjure::Probability;
use adjure::text::{apart, quoted, suggestion};

use super::findings::Findings;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Limits {
    /// Fail if a question's accuracy is under this; name a question to limit only that one
    #[arg(long, value_name = "[QUESTION=]SHARE", value_parser = accuracy)]
    min_accuracy: Vec<(Option<String>, Probability)>,
    /// Fail if more than this share of the automatic decisions is wrong
    #[arg(long, value_name = "SHARE")]
    max_error: Option<Probability>,
    /// Fail if less than this share of the rows is decided automatically
    #[arg(long, value_name = "SHARE")]
    min_automated: Option<Probability>,
}

impl Limits {
    /// Each limit that the findings miss, in words. A limit that they cannot test is an error.
    pub fn missed(&self, findings: &Findings) -> Result<Vec<String>> {
        let mut missed = Vec::new();
        let mut miss = |what: &str, found: f64, side: &str, limit: Probability| {
            let (found, limit) = apart(100.0 * found, 100.0 * limit.get());
            missed.push(format!("{what} is {found}%, {side} {limit}%"));
        };
        let mut named = self
            .min_accuracy
            .iter()
            .filter_map(|(name, _)| name.as_ref());
        if let Some(name) = named.find(|name| !findings.questions.contains_key(*name)) {
            let advice = suggestion(name, findings.questions.keys());
            return Err(Error::bad_input(format!(
                "`--min-accuracy` names {}, which is not a labelled question; {advice}",
                quoted(name)
            )));
        }
        for (name, question) in &findings.questions {
            let applies = self
                .min_accuracy
                .iter()
                .filter(|(own, _)| own.as_ref().is_none_or(|own| own == name));
            let accuracy = question
                .quality
                .accuracy
                .map_or(0.0, |accuracy| accuracy.value);
            if let Some((_, least)) = applies.max_by_key(|(own, _)| own.is_some())
                && accuracy < least.get()
            {
                miss(
                    &format!("the accuracy of {}", quoted(name)),
                    accuracy,
                    "under",
                    *least,
                );
            }
        }
        if self.max_error.or(self.min_automated).is_none() {
            return Ok(missed);
        }
        let Some(gate) = &findings.gate else {
            return Err(Error::bad_input(
                "the gate cannot be measured; label every question that the action depends on",
            ));
        };
        let error = gate.own.error.map_or(0.0, |error| error.value);
        if let Some(most) = self.max_error.filter(|most| error > most.get()) {
            miss("the error of automatic decisions", error, "over", most);
        }
        let automated = gate.own.automated.map_or(0.0, |share| share.value);
        if let Some(least) = self.min_automated.filter(|least| automated < least.get()) {
            miss("the share automated", automated, "under", least);
        }
        Ok(missed)
    }
}

fn accuracy(text: &str) -> Result<(Option<String>, Probability), adjure::OutOfRange> {
    match text.rsplit_once('=') {
        Some((name, share)) => Ok((Some(name.into()), share.parse()?)),
        None => Ok((None, text.parse()?)),
    }
}
