use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::bert::{Encoder, Wanted};
use crate::config::{Config, read_optional_json};
use crate::error::{Error, Result};
use crate::weights::Weights;
use crate::{Precision, Sequence};

/// How the tokens' results become one vector.
#[derive(Clone, Copy)]
enum Pooling {
    Mean,
    FirstToken,
    Max,
}

impl Pooling {
    /// Reads the `sentence-transformers` files. A bare encoder gets mean pooling, as there.
    fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Module {
            r#type: String,
        }
        let path = folder.join("modules.json");
        for module in read_optional_json::<Vec<Module>>(&path)?.unwrap_or_default() {
            let name = module.r#type.rsplit('.').next().unwrap_or_default();
            if !matches!(name, "Transformer" | "Pooling" | "Normalize") {
                return Err(Error::config(
                    &path,
                    format!("its `{name}` module is not supported"),
                ));
            }
        }
        let path = folder.join("1_Pooling/config.json");
        let Some(settings) = read_optional_json::<Map<String, Value>>(&path)? else {
            return Ok(Self::Mean);
        };
        // Older files have a flag for each mode, and newer ones name the mode.
        let flags = settings
            .iter()
            .filter(|(_, value)| **value == true)
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
        let modes: Vec<_> = flags
            .chain(settings.get("pooling_mode").and_then(Value::as_str))
            .collect();
        match modes[..] {
            ["mean" | "mean_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::FirstToken),
            ["max" | "max_tokens"] => Ok(Self::Max),
            _ => Err(Error::config(
                &path,
                format!(
                    "pooling by `{}` is not supported: use mean, cls or max",
                    modes.join("+")
                ),
            )),
        }
    }

    fn unit_vector(self, rows: &[f32], width: usize) -> Vec<f32> {
        let (first, rest) = rows.split_at(width);
        let mut vector = first.to_vec();
        for row in rest.chunks(width) {
            let pairs = vector.iter_mut().zip(row);
            match self {
                Self::Max => pairs.for_each(|(pooled, x)| *pooled = pooled.max(*x)),
                // A sum points the same way as the mean.
                _ => pairs.for_each(|(pooled, x)| *pooled += x),
            }
        }
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-12);
        vector.iter_mut().for_each(|x| *x /= length);
        vector
    }
}

/// A BERT or DeBERTa-v2 model that gives each text one vector.
pub struct SentenceEncoder {
    encoder: Encoder,
    pooling: Pooling,
}

impl SentenceEncoder {
    /// Loads `config.json` and `model.safetensors` from `folder`, and `modules.json`,
    /// `1_Pooling/config.json` and `sentence_bert_config.json` where they exist.
    ///
    /// # Errors
    ///
    /// Fails if a file is missing or damaged, or holds another kind of model.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Settings {
            max_seq_length: Option<usize>,
        }
        let config = Config::read(&folder.join("config.json"))?;
        let pooling = Pooling::read(folder)?;
        let settings = read_optional_json::<Settings>(&folder.join("sentence_bert_config.json"))?;
        let mut encoder = Encoder::load(&config, &Weights::open(folder)?, precision)?;
        if let Some(trained) = settings.and_then(|settings| settings.max_seq_length) {
            encoder.embeddings.max_tokens = encoder.embeddings.max_tokens.min(trained);
        }
        Ok(Self { encoder, pooling })
    }

    /// For each sequence, a vector of unit length.
    ///
    /// # Errors
    ///
    /// Fails if a sequence is empty, too long or has an unknown token, or if the weights
    /// prove to be damaged.
    pub fn vectors(&self, sequences: &[Sequence]) -> Result<Vec<Vec<f32>>, Error> {
        let wanted = match self.pooling {
            Pooling::FirstToken => Wanted::FirstToken,
            Pooling::Mean | Pooling::Max => Wanted::AllTokens,
        };
        let width = self.dimensions();
        self.encoder.run(sequences, wanted, |spans, workspace| {
            let mut rest = &*workspace.stream;
            let mut vectors = Vec::with_capacity(spans.len());
            for span in spans {
                let rows;
                (rows, rest) = rest.split_at(span.outputs * width);
                vectors.push(self.pooling.unit_vector(rows, width));
            }
            vectors
        })
    }

    /// The length of a vector.
    pub fn dimensions(&self) -> usize {
        self.encoder.stack.width
    }

    /// The length of the longest sequence that the model was trained to read.
    pub fn max_tokens(&self) -> usize {
        self.encoder.embeddings.max_tokens
    }

    /// One more than the largest token id.
    pub fn vocab_size(&self) -> usize {
        self.encoder.embeddings.words.rows
    }
}
