//! A yes/no question: statements for each side, weighed against each other.

use adjure_core::Content;
use serde_json::{Value, json};

use super::{Evidence, largest};
use crate::wording::{Claim, Prompt, alternatives, claims, stated};

const SCALE: f64 = 0.35;

pub(crate) struct Noul {
    claims: Vec<Claim>,
}

impl Noul {
    pub fn new(_id: &str, prompt: &Prompt, yes: Option<&Content>, _no: Option<&Content>) -> Self {
        let described = yes.or(prompt.yes.as_ref()).or(prompt.option.as_ref());
        let asked = [&prompt.question, &prompt.field, &prompt.setting];
        let asked = asked.into_iter().flatten().next();
        let claims = match described {
            Some(yes) => (alternatives(yes).iter())
                .map(|words| Claim::new(&stated(words), true))
                .collect(),
            None => asked.map(|words| claims(words)).unwrap_or_default(),
        };
        Self { claims }
    }

    pub fn statements(&self) -> Vec<String> {
        self.claims.iter().map(|c| c.statement.clone()).collect()
    }

    pub fn log_odds(&self, evidence: &Evidence) -> f64 {
        if self.claims.is_empty() {
            return 0.0;
        }
        let logits = evidence.strongest().into_iter().zip(&self.claims);
        SCALE * largest(logits.map(|(logit, claim)| if claim.means { logit } else { -logit }))
    }

    pub fn show(&self) -> Value {
        json!({"statements": self.statements()})
    }
}
