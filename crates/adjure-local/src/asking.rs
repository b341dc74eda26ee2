//! Carries out one request: compares the text with the options, then checks the statements.

use std::sync::Arc;

use adjure_core::text::quoted;
use adjure_core::{Answer, Answers, Model, ModelError, Reply, Usage};
use adjure_engine::Sequence;
use indexmap::IndexMap;

use crate::encoder::{Passage, dot};
use crate::method::{self, Evidence, Plan, Plans};
use crate::model::Parts;
use crate::tokens::{Tokens, windows};
use crate::{LocalModel, Result, blocking, language, queue};

/// For each question, the numbers behind its answer. A question always has the same count.
///
/// A yes/no or a rubric gives the entailment logit of each of its statements. A choice gives the
/// log-probability of each option.
pub type Features = IndexMap<String, Vec<f32>>;

/// The most tokens of text that the entailment model reads at once.
const WINDOW: usize = 256;
/// The least room that a statement must leave for the text.
const NARROWEST_WINDOW: usize = 32;
/// Tokenizing more bytes than this would hold up other tasks.
const INLINE_BYTES: usize = 8 << 10;

pub(crate) struct Asking<'a> {
    model: &'a LocalModel,
    parts: &'a Parts,
    /// The tokens that the request has needed so far.
    spent: usize,
}

impl<'a> Asking<'a> {
    pub async fn new(model: &'a LocalModel) -> Result<Self> {
        Ok(Self {
            model,
            parts: model.parts().await?,
            spent: 0,
        })
    }

    pub async fn answer(mut self, text: String, plans: Plans) -> Result<(Reply, Features)> {
        let parts = self.parts;
        let compares = plans.values().any(|plan| !plan.passages().is_empty());
        let encoder = async {
            match compares {
                true => Ok(parts.encoder.load().await?.0),
                false => parts.encoder.tokens().await,
            }
        };
        let ((tokens, _), vocabulary) = tokio::try_join!(parts.entailer.load(), encoder)?;
        let reads_any_language =
            tokens.is_multilingual() && (!compares || vocabulary.is_multilingual());
        let foreign = |what, text: &str| match reads_any_language {
            true => Ok(None),
            false => language::foreign(what, text, vocabulary),
        };
        let unreadable = foreign("text", &text)?;
        let evidence = self.gather(text, &plans).await?;

        let (mut answers, mut features) = (Answers::new(), Features::new());
        for ((id, plan), evidence) in plans.iter().zip(&evidence) {
            let (distribution, numbers) = plan.conclude(evidence).map_err(|e| e.of(id))?;
            let reason = unreadable.clone().or(foreign("question", &plan.words)?);
            let answer = reason.map_or_else(|| distribution.into(), Answer::Unreadable);
            answers.insert(id.clone(), answer);
            features.insert(id.clone(), numbers);
        }
        Ok((self.reply(answers), features))
    }

    /// Runs the models for every question.
    pub async fn gather(&mut self, text: String, plans: &Plans) -> Result<Vec<Evidence>> {
        let tokens = self.parts.entailer.tokens().await?;
        let ids = encode(tokens, vec![text.clone()]).await?.remove(0);
        let least: usize = plans.values().map(Plan::fewest_statements).sum();
        method::check_tokens(ids.len() * least, self.model.max_tokens)?;
        let mut evidence = self.compare(text, plans).await?;
        self.check(&ids, plans, &mut evidence).await?;
        Ok(evidence)
    }

    pub fn reply(&self, answers: Answers) -> Reply {
        Reply {
            model: self.model.name().into(),
            answers,
            usage: Usage {
                input_tokens: self.spent as u64,
                output_tokens: 0,
            },
        }
    }

    /// Why the sentence encoder cannot read `text`.
    pub async fn unreadable(&self, text: &str) -> Result<Option<String>> {
        let tokens = self.parts.encoder.tokens().await?;
        match tokens.is_multilingual() {
            true => Ok(None),
            false => language::foreign("text", text, tokens),
        }
    }

    /// One vector a text. The limit on tokens applies to each alone.
    pub async fn vectors(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let (_, encoder) = self.parts.encoder.load().await?;
        encoder.vectors(self.covers(texts).await?).await
    }

    async fn covers(&self, texts: Vec<String>) -> Result<Vec<Vec<Sequence>>> {
        let (tokens, encoder) = self.parts.encoder.load().await?;
        let cover = |ids: Vec<u32>| {
            method::check_tokens(ids.len(), self.model.max_tokens)?;
            Ok(encoder.cover(tokens, &ids))
        };
        let ids = encode(tokens, texts).await?;
        ids.into_iter().map(cover).collect()
    }

    async fn passages(&mut self, texts: &[String]) -> Result<Vec<Arc<Passage>>> {
        let (_, encoder) = self.parts.encoder.load().await?;
        if let Some(passages) = encoder.kept(texts) {
            self.spend(passages.iter().map(|passage| passage.tokens).sum())?;
            return Ok(passages);
        }
        let covers = self.covers(texts.to_vec()).await?;
        self.spend(covers.iter().map(|cover| queue::tokens(cover)).sum())?;
        encoder.keep(texts, covers).await
    }

    /// Finds the cosine of each question's passages with the window of the text nearest to them.
    pub async fn compare(&mut self, text: String, plans: &Plans) -> Result<Vec<Evidence>> {
        let mut evidence = vec![Evidence::default(); plans.len()];
        let texts: Vec<String> = plans.values().flat_map(Plan::passages).cloned().collect();
        if texts.is_empty() {
            return Ok(evidence);
        }
        let cover = self.covers(vec![text]).await?.remove(0);
        self.spend(queue::tokens(&cover))?;
        let passages = self.passages(&texts).await?;
        let (_, encoder) = self.parts.encoder.load().await?;
        let vectors = queue::run(encoder.clone(), cover).await?;
        let mut cosines = passages.iter().map(|passage| {
            let cosines = vectors.iter().map(|vector| dot(vector, &passage.vector));
            f64::from(cosines.fold(-1.0, f32::max))
        });
        for (plan, evidence) in plans.values().zip(&mut evidence) {
            evidence.cosines = cosines.by_ref().take(plan.passages().len()).collect();
        }
        Ok(evidence)
    }

    /// Puts each question's statements to the entailment model, with each window of the text.
    async fn check(&mut self, ids: &[u32], plans: &Plans, evidence: &mut [Evidence]) -> Result<()> {
        let (tokens, entailer) = self.parts.entailer.load().await?;
        let mut sequences = Vec::new();
        let mut unmeasured = Vec::new();
        for (i, ((id, plan), evidence)) in plans.iter().zip(&mut *evidence).enumerate() {
            let texts = plan.statements(&evidence.cosines);
            let statements = encode(tokens, texts.clone()).await?;
            let longest = statements.iter().map(Vec::len).max().unwrap_or(0);
            let room = entailer.max_tokens().saturating_sub(tokens.pair_overhead());
            let limit = room.saturating_sub(NARROWEST_WINDOW);
            if longest > limit {
                return Err(ModelError::Rejected(format!(
                    "question {} has a description of {longest} tokens and the limit is {limit}; \
                     shorten it",
                    quoted(id)
                )));
            }
            let cut = windows(ids, WINDOW.min(room - longest));
            evidence.logits = vec![vec![0.0; statements.len()]; cut.len()];
            for window in cut {
                for statement in &statements {
                    let pair = tokens.pair(window, statement);
                    self.spend(pair.ids.len())?;
                    sequences.push(pair);
                }
            }
            for (text, ids) in texts.into_iter().zip(statements) {
                let known = entailer.baselines.get(&text);
                let place = (i, evidence.baselines.len());
                evidence.baselines.push(known.unwrap_or_default());
                unmeasured.extend(known.is_none().then_some((place, text, ids)));
            }
        }
        let empty = tokens.encode(method::EMPTY_TEXT)?;
        sequences.extend(unmeasured.iter().map(|(.., ids)| tokens.pair(&empty, ids)));
        let rows = queue::run(entailer.clone(), sequences).await?;
        let mut logits = rows.iter().map(|row| f64::from(row[0]));
        let slots = evidence.iter_mut().flat_map(|e| &mut e.logits).flatten();
        (slots.zip(&mut logits)).for_each(|(slot, logit)| *slot = logit);
        for (((question, statement), text, _), logit) in unmeasured.into_iter().zip(logits) {
            evidence[question].baselines[statement] = logit;
            entailer.baselines.keep(&text, logit, 0);
        }
        Ok(())
    }

    pub fn spend(&mut self, tokens: usize) -> Result<()> {
        self.spent += tokens;
        method::check_tokens(self.spent, self.model.max_tokens)
    }
}

pub(crate) async fn encode(tokens: &Arc<Tokens>, texts: Vec<String>) -> Result<Vec<Vec<u32>>> {
    let (tokens, bytes) = (tokens.clone(), texts.iter().map(String::len).sum::<usize>());
    let encode = move || texts.iter().map(|text| tokens.encode(text)).collect();
    if bytes > INLINE_BYTES {
        blocking(encode).await
    } else {
        encode()
    }
}
