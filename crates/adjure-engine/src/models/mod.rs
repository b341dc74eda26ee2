//! Checkpoints, assembled from the layers.

mod bert;
mod classifier;
mod markers;
mod modernbert;
mod sentence;

use std::path::Path;

pub use classifier::Classifier;
pub use markers::MarkerModel;
pub use sentence::SentenceEncoder;

use crate::error::{Error, Result};

/// Damage inside the tensors passes every check on loading, and must not pass for an answer.
fn check_finite(answers: Vec<Vec<f32>>, weights: &Path) -> Result<Vec<Vec<f32>>> {
    match answers.iter().flatten().all(|value| value.is_finite()) {
        true => Ok(answers),
        false => Err(Error::corrupt(
            weights,
            "it gives values that are not finite",
        )),
    }
}
