//! Splits words into the pieces of a SentencePiece vocabulary.
//!
//! The `tokenizers` crate builds a trie with one hash map a node for such a vocabulary, which for
//! DeBERTa's takes longer than loading the weights. One flat map gives the same ids.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokenizers::pipeline::{Normalize, Normalizer};

const SPACE: char = '▁';
/// How much less likely SentencePiece makes an unknown character than the rarest piece.
const UNKNOWN_PENALTY: f64 = 10.0;

pub(super) struct Unigram {
    /// Each piece's id and log-probability.
    pieces: HashMap<Box<str>, (u32, f64)>,
    unknown: (u32, f64),
    longest: usize,
}

#[derive(Deserialize)]
struct File<'a> {
    #[serde(default)]
    added_tokens: Vec<Value>,
    normalizer: Value,
    pre_tokenizer: Value,
    post_processor: Value,
    #[serde(borrow)]
    model: Model<'a>,
}

#[derive(Deserialize)]
struct Model<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    unk_id: Option<u32>,
    #[serde(default)]
    byte_fallback: bool,
    #[serde(borrow)]
    vocab: &'a RawValue,
}

#[derive(Deserialize)]
struct Piece<'a>(#[serde(borrow)] Cow<'a, str>, f64);

impl Unigram {
    /// Takes the vocabulary out of a `tokenizer.json` of DeBERTa's shape, and gives the rest too.
    pub fn split_off(json: &str) -> serde_json::Result<Option<(String, Self)>> {
        let Ok(file) = serde_json::from_str::<File<'_>>(json) else {
            return Ok(None);
        };
        let step = match file.pre_tokenizer["pretokenizers"].as_array() {
            Some(steps) if steps.len() == 1 => &steps[0],
            _ => &file.pre_tokenizer,
        };
        let plain = file.model.kind.as_deref() == Some("Unigram")
            && !file.model.byte_fallback
            && file.added_tokens.iter().all(|t| t["special"] == true)
            && step["type"] == "Metaspace"
            && step["prepend_scheme"] == "always"
            && step["split"] != false;
        let (true, Some(unknown)) = (plain, file.model.unk_id) else {
            return Ok(None);
        };
        let vocab: Vec<Piece<'_>> = serde_json::from_str(file.model.vocab.get())?;
        let rarest = vocab.iter().map(|piece| piece.1).fold(0.0, f64::min);
        let longest = vocab.iter().map(|piece| piece.0.len()).max().unwrap_or(0);
        let numbered = vocab.into_iter().zip(0..);
        let mut pieces = HashMap::with_capacity(numbered.size_hint().0);
        pieces.extend(numbered.map(|(Piece(text, score), id)| (text.into(), (id, score))));
        for control in file.added_tokens.iter() {
            pieces.remove(control["content"].as_str().unwrap_or_default());
        }
        let rest = json!({
            "normalizer": file.normalizer,
            "post_processor": file.post_processor,
            "model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0]]},
        });
        let unigram = Self {
            pieces,
            unknown: (unknown, rarest - UNKNOWN_PENALTY),
            longest,
        };
        Ok(Some((rest.to_string(), unigram)))
    }

    pub fn encode(&self, normalizers: &[Normalizer], text: &str) -> tokenizers::Result<Vec<u32>> {
        let mut text = text.to_owned();
        for normalizer in normalizers {
            text = normalizer.normalize(&text)?.into_owned();
        }
        let mut ids = Vec::new();
        if !text.is_empty() {
            let text = text.trim_prefix([' ', SPACE]);
            for word in text.split([' ', SPACE]) {
                self.split(&format!("{SPACE}{word}"), &mut ids);
            }
        }
        Ok(ids)
    }

    /// Appends the likeliest sequence of pieces that spells `word`.
    fn split(&self, word: &str, ids: &mut Vec<u32>) {
        // For each end: the best score, and the start and id of its last piece.
        let mut best = vec![(f64::NEG_INFINITY, 0, 0); word.len() + 1];
        best[0].0 = 0.0;
        for (start, first) in word.char_indices() {
            let ends = (start + 1..=word.len()).take(self.longest);
            for end in ends.filter(|end| word.is_char_boundary(*end)) {
                let lone = (end - start == first.len_utf8()).then_some(&self.unknown);
                if let Some((id, score)) = self.pieces.get(&word[start..end]).or(lone)
                    && best[start].0 + score > best[end].0
                {
                    best[end] = (best[start].0 + score, start, *id);
                }
            }
        }
        let mut pieces = Vec::new();
        let mut end = word.len();
        while end > 0 {
            pieces.push(best[end].2);
            end = best[end].1;
        }
        pieces.dedup_by(|a, b| a == b && *a == self.unknown.0);
        ids.extend(pieces.into_iter().rev());
    }
}
