use rayon::prelude::*;

use crate::Sequence;
use crate::error::{Error, Result};
use crate::kernels::Aligned;
use crate::weights::Tensor;

/// The tables that turn tokens into the first rows of the residual stream.
pub(crate) struct Embeddings {
    /// Left in the file: it is over half of a small model, and a text needs a few rows.
    pub words: Tensor,
    /// A row for each position, or none.
    pub positions: Vec<f32>,
    /// A row for each token type, or none.
    pub types: Vec<f32>,
    pub max_tokens: usize,
}

impl Embeddings {
    pub fn check(&self, ids: &[u32]) -> Result<()> {
        let (max_tokens, vocab_size) = (self.max_tokens, self.words.rows);
        if ids.is_empty() {
            return Err(Error::EmptySequence);
        }
        if ids.len() > max_tokens {
            return Err(Error::TooLong {
                tokens: ids.len(),
                max_tokens,
            });
        }
        match ids.iter().find(|id| **id as usize >= vocab_size) {
            Some(&id) => Err(Error::UnknownToken { id, vocab_size }),
            None => Ok(()),
        }
    }

    /// Writes a row for each token of the sequences, which must have passed `check`.
    pub fn write(&self, sequences: &[Sequence], stream: &mut Aligned<f32>) -> Result<()> {
        let width = self.words.columns;
        let tokens: Vec<_> = sequences
            .iter()
            .flat_map(|sequence| (0..sequence.ids.len()).map(move |position| (sequence, position)))
            .collect();
        stream
            .resized(tokens.len() * width)
            .par_chunks_mut(width)
            .zip(tokens)
            .try_for_each(|(row, (sequence, position))| {
                self.words.read_row(sequence.ids[position] as usize, row)?;
                let kind = usize::from(position >= sequence.second_segment);
                let kind = self.types.chunks(width).take(kind + 1).next_back();
                for added in kind
                    .into_iter()
                    .chain(self.positions.chunks(width).nth(position))
                {
                    row.iter_mut().zip(added).for_each(|(x, added)| *x += added);
                }
                Ok(())
            })
    }
}
