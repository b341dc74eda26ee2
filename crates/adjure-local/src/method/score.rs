//! A rubric: each level is a statement.

use adjure_core::Content;

use super::Evidence;
use crate::render;
use crate::wording::{Prompt, stated};

pub(crate) struct Score {
    statements: Vec<String>,
}

impl Score {
    pub fn new(_prompt: &Prompt, levels: &[Content]) -> Self {
        let statements = levels.iter().map(|level| stated(&render(level))).collect();
        Self { statements }
    }

    pub fn statements(&self) -> Vec<String> {
        self.statements.clone()
    }

    pub fn logits(&self, evidence: &Evidence) -> Vec<f64> {
        evidence.strongest().iter().map(|x| 0.35 * x).collect()
    }
}
