//! Answers with what was learned, and asks the model only what is left.

use std::sync::{Arc, OnceLock};

use adjure_core::{
    Abilities, Answer, AnswerError, Answers, Content, Model, ModelError, Questions, Reply, Request,
};
use adjure_learn::{Features, Method, Opinion};
use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::active::Active;
use super::matching::{self, Found};
use crate::Decider;

/// A model with its recipes, for one input. It reads that input once, however often it is asked.
pub(crate) struct Pupil {
    pub(super) active: Arc<Active>,
    model: Arc<dyn Model>,
    /// The input's features, or why it cannot be read.
    features: OnceCell<Result<Features, String>>,
    /// The model that answered, if it is not the one that was calibrated.
    replacement: OnceLock<String>,
}

/// Asks `model`, and takes each answer out of the reply together with its logits.
pub(super) async fn opinions(
    model: &dyn Model,
    request: &Request,
) -> Result<(Reply, Vec<Opinion>), ModelError> {
    let (mut reply, mut logits) = match model.reader() {
        Some(reader) => reader.ask_with_logits(request).await?,
        None => (model.ask(request).await?, Default::default()),
    };
    let mut opinions = Vec::new();
    for (id, question) in request.questions.iter() {
        let answer = reply.answers.swap_remove(id).ok_or(AnswerError::Missing);
        let answer = answer.and_then(|answer| answer.fits(&question.kind).map(|()| answer));
        opinions.push(Opinion {
            answer: answer.map_err(|error| error.of(id))?,
            logits: logits.swap_remove(id).unwrap_or_default(),
        });
    }
    Ok((reply, opinions))
}

impl Pupil {
    pub(super) fn new(active: Arc<Active>, model: Arc<dyn Model>) -> Self {
        Self {
            active,
            model,
            features: OnceCell::new(),
            replacement: OnceLock::new(),
        }
    }

    /// Whether every question has a head, which needs no help from its wording.
    pub(crate) fn has_heads(&self) -> bool {
        let mut methods = self.active.recipes().map(|(_, recipe)| recipe.method());
        self.active.stale.is_none() && methods.all(Method::has_head)
    }

    /// The model that was calibrated and the one that answered, if a server has swapped them.
    pub(super) fn replaced(&self) -> Option<(&str, &str)> {
        let then = self.active.file.reported_model.as_deref()?;
        Some((then, self.replacement.get()?))
    }

    /// The sentence vector of the input, unless it cannot be read.
    pub(super) async fn vector(&self, state: &Content) -> Result<Option<&[f32]>, ModelError> {
        let features = self.features(state).await?;
        Ok(features.and_then(|f| f.as_ref().ok()).map(Features::vector))
    }

    async fn features(
        &self,
        state: &Content,
    ) -> Result<Option<&Result<Features, String>>, ModelError> {
        let Some(reader) = self.model.reader() else {
            return Ok(None);
        };
        let read = || async {
            let (unreadable, vector) =
                tokio::try_join!(reader.unreadable(state), reader.vector(state))?;
            let features = || (self.active.file.vocabulary).features(&reader.text(state), vector);
            Ok(unreadable.map_or_else(|| Ok(features()), Err))
        };
        self.features.get_or_try_init(read).await.map(Some)
    }

    /// Answers `request`. `found` has the learned question, if any, behind each of its questions.
    async fn answer(
        &self,
        request: &Request,
        found: Vec<Option<Found<'_>>>,
    ) -> Result<Reply, ModelError> {
        let has_head = |(_, recipe): &Found| recipe.method().has_head();
        let read = match found.iter().flatten().any(has_head) {
            true => self.features(&request.state).await?,
            false => None,
        };
        let features = read.and_then(|read| read.as_ref().ok());
        let alone = |found: &Option<Found>| match (found.filter(has_head)?.1, read?) {
            (recipe, Ok(features)) => recipe.answer_alone(features),
            (_, Err(why)) => Some(Answer::Unreadable(why.clone())),
        };
        let mut answers: Vec<Option<Answer>> = found.iter().map(alone).collect();
        let left: Vec<usize> = (0..found.len()).filter(|i| answers[*i].is_none()).collect();
        let mut reply = Reply {
            model: self.model.name().into(),
            ..Reply::default()
        };
        if !left.is_empty() {
            // A recipe was fitted to the model's answers to its own wording, not to a client's.
            let asked = left.iter().filter_map(|i| {
                let (id, question) = request.questions.get_index(*i)?;
                let own = found[*i].map_or(question, |(unit, _)| unit.question());
                Some((id.clone(), own.clone()))
            });
            let (state, questions) = (request.state.clone(), Arc::new(asked.collect()));
            let heard;
            (reply, heard) = opinions(&*self.model, &Request { state, questions }).await?;
            let calibrated = self.active.file.reported_model.as_ref();
            if calibrated.is_some_and(|name| *name != reply.model) {
                self.replacement.get_or_init(|| reply.model.clone());
            }
            for (i, opinion) in left.into_iter().zip(heard) {
                answers[i] = Some(match found[i].filter(|_| self.replaced().is_none()) {
                    Some((unit, recipe)) => {
                        (recipe.answer(features, opinion)).map_err(|error| error.of(&unit.id))?
                    }
                    None => opinion.answer,
                });
            }
        }
        reply.answers = Answers::new();
        for (((id, question), found), answer) in request.questions.iter().zip(found).zip(answers) {
            let own = found.map_or(question, |(unit, _)| unit.question());
            let answer = answer.map(|answer| matching::reorder(answer, &own.kind, &question.kind));
            reply
                .answers
                .extend(answer.map(|answer| (id.clone(), answer)));
        }
        Ok(reply)
    }
}

#[async_trait]
impl Model for Pupil {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn endpoint(&self) -> &str {
        self.model.endpoint()
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        let find = |id: &String| matching::own(&self.active, &request.questions, id);
        let found = request.questions.keys().map(find).collect();
        self.answer(request, found).await
    }
}

/// A decider as a model for anyone's questions.
pub(super) struct Public(pub Decider);

impl Public {
    async fn pupil(&self) -> Result<Option<Pupil>, ModelError> {
        self.0.pupil().await.map_err(|error| match error {
            crate::Error::Model { source, .. } => source,
            other => ModelError::Setup(other.to_string()),
        })
    }
}

#[async_trait]
impl Model for Public {
    fn name(&self) -> &str {
        self.0.model().name()
    }

    fn endpoint(&self) -> &str {
        self.0.model().endpoint()
    }

    fn abilities(&self) -> Abilities {
        self.0.model().abilities()
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        let Some(pupil) = self.pupil().await? else {
            return self.0.model().ask(request).await;
        };
        let find = |id: &String| matching::public(&pupil.active, &request.questions, id);
        let found = request.questions.keys().map(find).collect();
        pupil.answer(request, found).await
    }

    async fn warm(&self, questions: &Questions) -> Result<(), ModelError> {
        let mut left = questions.clone();
        if let Some(pupil) = self.pupil().await?.filter(|pupil| pupil.active.is_used()) {
            pupil.features(&"Ready.".into()).await?;
            let found = |id: &str| matching::public(&pupil.active, questions, id);
            left.retain(|id, _| found(id).is_none_or(|(_, r)| r.method() != Method::Head));
        }
        match left.is_empty() {
            true => Ok(()),
            false => self.0.model().warm(&left).await,
        }
    }

    fn show(&self, request: &Request) -> Result<Value, ModelError> {
        self.0.model().show(request)
    }
}
