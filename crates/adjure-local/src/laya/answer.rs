//! Carries out one request on a Laya-format checkpoint.

use adjure_core::text::quoted;
use adjure_core::{Answer, Answers, ModelError, Reply, Request};

use super::Laya;
use super::head::{Controls, Head};
use super::prompt::{self, NOUL, Prompt};
use crate::asking::{Asking, Features, encode};
use crate::checkpoint::Lazy;
use crate::method::Plans;
use crate::tokens::windows;
use crate::{LocalModel, Result, queue};

/// The least room that a question must leave for a text that is longer.
const NARROWEST_WINDOW: usize = 32;

/// `readable` and `plans` are the text and questions as the sentence encoder reads them.
pub(crate) async fn answer(
    model: &LocalModel,
    laya: &Lazy<Laya>,
    request: &Request,
    readable: String,
    mut plans: Plans,
) -> Result<(Reply, Features)> {
    let mut asking = Asking::new(model).await?;
    let (tokens, laya) = laya.load().await?;
    let controls = Controls::find(&laya.token_names, tokens)?;
    let unreadable = match tokens.is_multilingual() {
        true => None,
        false => asking.unreadable(&readable).await?,
    };

    let mut heads = Vec::new();
    for (id, question) in request.questions.iter() {
        let prompt = Prompt::new(id, question);
        let options = prompt.options.iter().map(|option| format!(" {option}"));
        let texts = [prompt.instructions.clone()]
            .into_iter()
            .chain(options)
            .collect();
        heads.push((id, Head::new(prompt, encode(tokens, texts).await?)));
    }
    let budget = laya.settings.head_max_len;
    let crowded: Vec<_> = heads
        .iter_mut()
        .filter(|(_, head)| head.needs_shortlist(budget))
        .collect();
    let plans = crowded
        .iter()
        .filter_map(|(id, _)| plans.swap_remove_entry(*id))
        .collect();
    for ((_, head), evidence) in crowded
        .into_iter()
        .zip(asking.compare(readable, &plans).await?)
    {
        head.shortlist(evidence.cosines, budget);
    }

    let text = encode(tokens, vec![prompt::text(&request.state)])
        .await?
        .remove(0);
    let (mut sequences, mut counts) = (Vec::new(), Vec::new());
    for (id, head) in &heads {
        let used = head.sequence(controls, &[]).ids.len();
        let limit = laya
            .model
            .max_tokens()
            .saturating_sub(NARROWEST_WINDOW.min(text.len()));
        if used > limit {
            return Err(ModelError::Rejected(format!(
                "question {} takes {used} tokens and the limit is {limit}; shorten its instructions or descriptions",
                quoted(id)
            )));
        }
        let cut = windows(&text, laya.model.max_tokens() - used);
        counts.push(cut.len());
        for window in cut {
            asking.spend(used + window.len())?;
            sequences.push(head.sequence(controls, window));
        }
    }

    let mut rows = queue::run(laya.clone(), sequences).await?.into_iter();
    let (mut answers, mut features) = (Answers::new(), Features::new());
    for ((id, head), count) in heads.into_iter().zip(counts) {
        let windows: Vec<_> = rows.by_ref().take(count).collect();
        let temperature = laya.settings.temperature(&head.prompt, head.listed.len());
        let distribution = head.conclude(&windows, temperature).map_err(|e| e.of(id))?;
        let logs: Vec<_> = distribution
            .as_slice()
            .iter()
            .map(|p| p.max(1e-9).ln() as f32)
            .collect();
        features.insert(
            id.clone(),
            if head.prompt.kind == NOUL {
                vec![logs[1] - logs[0]]
            } else {
                logs
            },
        );
        answers.insert(
            id.clone(),
            unreadable
                .clone()
                .map_or_else(|| distribution.into(), Answer::Unreadable),
        );
    }
    Ok((asking.reply(answers), features))
}
