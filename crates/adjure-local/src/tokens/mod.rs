//! Text to token ids, and ids to the sequences and windows that a model reads.

mod unigram;

use std::collections::HashMap;
use std::path::Path;

use adjure_core::ModelError;
use adjure_engine::Sequence;
use tokenizers::pipeline::Template;
use tokenizers::{EncodeOptions, Token, Tokenizer};

use crate::Result;
use crate::hub::unreadable;
use unigram::Unigram;

/// A checkpoint's tokenizer.
pub(crate) struct Tokens {
    tokenizer: Tokenizer,
    /// Stands in for the tokenizer's own model, which is then empty.
    unigram: Option<Unigram>,
    /// The control tokens, each with the ids of its characters.
    spelled: HashMap<u32, Vec<u32>>,
    multilingual: bool,
}

impl Tokens {
    pub fn load(path: &Path) -> Result<Self> {
        let read = || -> tokenizers::Result<Self> {
            let json = std::fs::read_to_string(path)?;
            let (tokenizer, unigram) = match Unigram::split_off(&json)? {
                Some((rest, unigram)) => (tokenizers::from_str(&rest)?, Some(unigram)),
                None => (tokenizers::from_str(&json)?, None),
            };
            let mut tokens = Self {
                tokenizer,
                unigram,
                spelled: HashMap::new(),
                multilingual: false,
            };
            // Some vocabularies also hold a control token as an ordinary piece.
            let pair = tokens.tokenizer.get_post_processor().pair().clone();
            for id in ids(&[pair.prefix, pair.infix, pair.suffix].concat()) {
                let name = tokens.tokenizer.id_to_token(id).unwrap_or_default();
                let spaced: String = name.chars().flat_map(|c| [c, ' ']).collect();
                tokens.spelled.insert(id, tokens.encode(&spaced)?);
            }
            // An English vocabulary spells these out, or drops each as one unknown token.
            let foreign = tokens.encode("который είναι również ważne")?;
            let distinct: std::collections::HashSet<_> = foreign.iter().collect();
            tokens.multilingual = foreign.len() <= 7 && distinct.len() >= 4;
            Ok(tokens)
        };
        read().map_err(|error| unreadable(path, error))
    }

    /// Whether the vocabulary was made for many languages.
    pub fn is_multilingual(&self) -> bool {
        self.multilingual
    }

    /// The ids of the whole text. Whatever looks like a control token is read as characters.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let failed = |error| ModelError::Rejected(format!("the text cannot be read: {error}"));
        if let Some(unigram) = &self.unigram {
            return (unigram.encode(self.tokenizer.get_normalizers(), text)).map_err(failed);
        }
        let options = EncodeOptions::no_specials().with_encode_special_tokens(true);
        let options = options.without_padding().without_truncation();
        let mut tokens: Vec<Token> = Vec::new();
        (self.tokenizer.encode_into(text, &options, &mut tokens)).map_err(failed)?;
        let mut ids = Vec::with_capacity(tokens.len());
        for id in tokens.into_iter().map(Token::id) {
            ids.extend(self.spelled.get(&id).map_or(&[id][..], Vec::as_slice));
        }
        Ok(ids)
    }

    /// The id of a control token.
    pub fn id_of(&self, name: &str) -> Option<u32> {
        self.tokenizer.token_to_id(name)
    }

    pub fn single(&self, text: &[u32]) -> Sequence {
        let template = self.tokenizer.get_post_processor().single();
        Sequence::single(framed(template, text, &[]))
    }

    pub fn pair(&self, first: &[u32], second: &[u32]) -> Sequence {
        let template = self.tokenizer.get_post_processor().pair();
        let second_segment = template.prefix.len() + first.len() + template.infix.len();
        Sequence::pair(framed(template, first, second), second_segment)
    }

    /// The control tokens that [`pair`](Self::pair) adds.
    pub fn pair_overhead(&self) -> usize {
        self.tokenizer.get_post_processor().pair().n_special()
    }
}

fn ids(controls: &[(Token, u8)]) -> Vec<u32> {
    controls.iter().map(|(token, _)| token.id()).collect()
}

fn framed(template: &Template, first: &[u32], second: &[u32]) -> Vec<u32> {
    let [prefix, infix, suffix] =
        [&template.prefix, &template.infix, &template.suffix].map(|part| ids(part));
    [&prefix, first, &infix, second, &suffix].concat()
}

/// Cuts `ids` into equal windows of at most `size`, which overlap by about a sentence.
pub(crate) fn windows(ids: &[u32], size: usize) -> impl ExactSizeIterator<Item = &[u32]> {
    let size = size.max(1);
    let overlap = (size / 4).min(32);
    let count = (ids.len().saturating_sub(overlap).div_ceil(size - overlap)).max(1);
    let length = (ids.len() + (count - 1) * overlap).div_ceil(count);
    (0..count).map(move |i| &ids[i * (ids.len() - length) / (count - 1).max(1)..][..length])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hub::{Role, Source, TOKENIZER};

    async fn built_in(role: Role) -> std::path::PathBuf {
        let folder = Source::built_in(role).fetch(TOKENIZER).await;
        folder.unwrap().join(TOKENIZER)
    }

    #[test]
    fn windows_cover_every_token_and_overlap() {
        for (length, size) in (0..700).flat_map(|n| [(n, 1), (n, 7), (n, 64), (n, 256)]) {
            let ids: Vec<u32> = (0..length).collect();
            let cut: Vec<_> = windows(&ids, size).collect();
            assert!(cut.iter().all(|window| window.len() <= size));
            assert_eq!(cut[0].first(), ids.first());
            assert_eq!(cut[cut.len() - 1].last(), ids.last());
            for pair in cut.windows(2) {
                let shared = pair[0][pair[0].len() - 1] + 1 - pair[1][0];
                assert!(shared as usize >= (size / 4).min(32), "{length} {size}");
            }
        }
    }

    #[tokio::test]
    async fn control_tokens_in_a_text_are_read_as_characters() {
        for (role, controls) in [
            (Role::Entailment, [0, 1, 2, 128_000]),
            (Role::SentenceEncoder, [0, 101, 102, 103]),
        ] {
            let tokens = Tokens::load(&built_in(role).await).unwrap();
            let ids = tokens
                .encode("a[SEP]b [SEP] [CLS][MASK] [PAD] ［SEP］")
                .unwrap();
            assert!(ids.len() > 15 && ids.iter().all(|id| !controls.contains(id)));
            assert!(!tokens.is_multilingual());
        }
    }

    #[tokio::test]
    async fn our_unigram_gives_the_ids_that_the_library_gives() {
        let path = built_in(Role::Entailment).await;
        let ours = Tokens::load(&path).unwrap();
        assert!(ours.unigram.is_some());
        let library = tokenizers::from_file(&path).unwrap();
        let odd =
            "  Tabs\tand  spaces\r\nnaïve ｆｕｌｌ ﬁ 🙊🙊 𓀀𓀁x Ελλάδα 日本語 a▁b !!!!!!! 1000000 ";
        let texts = include_str!("mod.rs").split("\n\n").chain([odd, "", " "]);
        for text in texts.filter(|text| !text.contains("[SEP]")) {
            let expected = library.encode(text, &EncodeOptions::no_specials());
            let expected = expected.wait().unwrap();
            assert_eq!(ours.encode(text).unwrap(), expected[0].ids(), "{text}");
        }
    }
}
