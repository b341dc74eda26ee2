use std::path::Path;

use super::bert::{Encoder, Wanted};
use crate::config::Config;
use crate::error::Error;
use crate::layers::{Activation, Linear, Projection};
use crate::weights::Weights;
use crate::{Precision, Sequence};

/// A DeBERTa-v2 or BERT sequence classifier, such as an entailment model.
pub struct Classifier {
    encoder: Encoder,
    pooler: Linear,
    activation: Activation,
    output: Linear,
    labels: Vec<String>,
}

impl Classifier {
    /// Loads `config.json` and `model.safetensors` from `folder`. The weights file stays
    /// open, because token embeddings are read from it as they are needed.
    ///
    /// # Errors
    ///
    /// Fails if a file is missing or damaged, or holds another kind of model.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self, Error> {
        let config_path = folder.join("config.json");
        let config = Config::read(&config_path)?;
        let labels = match &config.id2label {
            None => vec!["LABEL_0".into(), "LABEL_1".into()],
            Some(labels) if !labels.is_empty() && labels.keys().copied().eq(0..labels.len()) => {
                labels.values().cloned().collect()
            }
            Some(_) => {
                return Err(Error::config(
                    &config_path,
                    "`id2label` must number its labels from 0",
                ));
            }
        };
        let weights = Weights::open(folder)?;
        let width = config.hidden_size.get();
        let (pooler, activation) = match config.is_deberta() {
            true => ("pooler.dense.", config.pooler_hidden_act),
            false => ("bert.pooler.dense.", Activation::Tanh),
        };
        // The head sees one row a sequence, so it can afford f32.
        let head =
            |name, outputs| Projection::find(&weights, name, outputs, width)?.load(Precision::F32);
        Ok(Self {
            output: head("classifier.", labels.len())?,
            pooler: head(pooler, width)?,
            encoder: Encoder::load(&config, &weights, precision)?,
            activation,
            labels,
        })
    }

    /// For each sequence, a logit for each of [`Classifier::labels`].
    ///
    /// # Errors
    ///
    /// Fails if a sequence is empty, too long or has an unknown token, or if the weights
    /// prove to be damaged.
    pub fn logits(&self, sequences: &[Sequence]) -> Result<Vec<Vec<f32>>, Error> {
        self.encoder
            .run(sequences, Wanted::FirstToken, |spans, workspace| {
                let (rows, labels) = (Vec::from_iter(0..spans.len()), self.labels.len());
                let logits =
                    workspace.score(&rows, &self.pooler, self.activation, &self.output, labels);
                logits.chunks(labels).map(Vec::from).collect()
            })
    }

    /// The names of the classes, in the order of their logits.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The length of the longest sequence that the model reads.
    pub fn max_tokens(&self) -> usize {
        self.encoder.embeddings.max_tokens
    }

    /// One more than the largest token id.
    pub fn vocab_size(&self) -> usize {
        self.encoder.embeddings.words.rows
    }
}
