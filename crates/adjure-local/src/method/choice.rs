//! A choice: options are ranked by cosine, and the entailment model checks the first few.

use adjure_core::Content;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Evidence;
use crate::render;
use crate::wording::{Prompt, stated, words};

const SHORTLIST: usize = 5;

pub(crate) struct Choice {
    passages: Vec<String>,
    statements: Vec<String>,
}

impl Choice {
    pub fn new(_prompt: &Prompt, options: &IndexMap<String, Option<Content>>) -> Self {
        let words = options.iter().map(|(key, description)| {
            let key = words::of_name(key);
            match description.as_ref().map(render) {
                Some(text) => (format!("{key}: {text}"), stated(&text)),
                None => (key.clone(), stated(&key)),
            }
        });
        let (passages, statements) = words.unzip();
        Self {
            passages,
            statements,
        }
    }

    pub fn passages(&self) -> &[String] {
        &self.passages
    }

    pub fn fewest_statements(&self) -> usize {
        self.statements.len().min(SHORTLIST)
    }

    fn shortlist(&self, cosines: &[f64]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..cosines.len()).collect();
        order.sort_by(|a, b| cosines[*b].total_cmp(&cosines[*a]));
        order.truncate(SHORTLIST);
        order
    }

    pub fn statements(&self, cosines: &[f64]) -> Vec<String> {
        let shortlist = self.shortlist(cosines).into_iter();
        shortlist.map(|i| self.statements[i].clone()).collect()
    }

    pub fn logits(&self, evidence: &Evidence) -> Vec<f64> {
        let mut entailed = vec![-9.0; self.passages.len()];
        let shortlist = self.shortlist(&evidence.cosines).into_iter();
        (shortlist.zip(evidence.strongest())).for_each(|(i, logit)| entailed[i] = logit);
        let fused = evidence.cosines.iter().zip(entailed);
        fused.map(|(cosine, e)| 20.0 * cosine + 0.3 * e).collect()
    }

    pub fn show(&self) -> Value {
        json!({"passages": self.passages, "statements": self.statements})
    }
}
