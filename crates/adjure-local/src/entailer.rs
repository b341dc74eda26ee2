//! The entailment model: how strongly a text supports a statement.

use std::path::Path;
use std::sync::LazyLock;

use adjure_core::ModelError;
use adjure_core::text::listed;
use adjure_engine::{Classifier, Precision, Sequence};

use crate::Result;
use crate::checkpoint::{Shelf, Weights};
use crate::hub::{Role, unusable};
use crate::memo::Memo;
use crate::queue::Runner;

pub(crate) static ENTAILERS: Shelf<Entailer> = LazyLock::new(Default::default);

pub(crate) struct Entailer {
    classifier: Classifier,
    /// The index of the label `entailment`.
    entailment: usize,
    /// What each statement scores on a text that says nothing.
    pub baselines: Memo<f64>,
}

impl Entailer {
    pub fn max_tokens(&self) -> usize {
        self.classifier.max_tokens()
    }
}

impl Weights for Entailer {
    const ROLE: Role = Role::Entailment;

    fn load(folder: &Path, precision: Precision) -> Result<Self> {
        let classifier = Classifier::load(folder, precision).map_err(unusable)?;
        let labels = classifier.labels();
        let is_entailment = |label: &String| label.to_lowercase().starts_with("entail");
        match labels.iter().position(is_entailment) {
            Some(entailment) if labels.len() > 1 => Ok(Self {
                classifier,
                entailment,
                baselines: Memo::default(),
            }),
            _ => Err(ModelError::Setup(format!(
                "the classifier in `{}` has the labels {}; use one that has `entailment` and at \
                 least one other",
                folder.display(),
                listed(labels)
            ))),
        }
    }
}

impl Runner for Entailer {
    fn cost_per_token(&self) -> usize {
        6
    }

    /// Gives one number a sequence: the log-odds of entailment against all other labels.
    fn run(&self, batch: &[Sequence]) -> Result<Vec<Vec<f32>>> {
        let rows = self.classifier.logits(batch).map_err(unusable)?;
        let log_odds = |mut row: Vec<f32>| {
            let entailment = row.swap_remove(self.entailment);
            let others: f32 = row.iter().map(|other| (other - entailment).exp()).sum();
            vec![-others.ln()]
        };
        Ok(rows.into_iter().map(log_odds).collect())
    }
}
