//! The built-in model as its users hold it: a name, some settings, and the checkpoints behind it.

use std::fmt;
use std::sync::Arc;

use adjure_core::text::quoted;
use adjure_core::{
    Abilities, Content, InputError, Kind, Model, ModelError, Question, Questions, Reply, Request,
};
use adjure_engine::Precision;
use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::asking::{Asking, Features};
use crate::checkpoint::Lazy;
use crate::encoder::{ENCODERS, Encoder};
use crate::entailer::{ENTAILERS, Entailer};
use crate::hub::{Checkpoint, Role, Source};
use crate::laya::{self, LAYAS, Laya};
use crate::queue::{CONCURRENCY, Door};
use crate::{Result, method, render};

/// The most tokens that one request may make the models read, unless changed.
pub const DEFAULT_MAX_TOKENS: usize = 65_536;

const NAME: &str = "local";

/// The built-in model. It is cheap to make and to clone, and needs a Tokio runtime.
#[derive(Clone)]
pub struct LocalModel {
    name: Arc<str>,
    /// The checkpoints that replace built-in ones.
    named: Arc<[Source]>,
    precision: Precision,
    pub(crate) max_tokens: usize,
    parts: Arc<OnceCell<Parts>>,
    door: Arc<Door>,
}

pub(crate) struct Parts {
    pub entailer: Arc<Lazy<Entailer>>,
    pub encoder: Arc<Lazy<Encoder>>,
    /// Answers in place of the entailment model.
    pub laya: Option<Arc<Lazy<Laya>>>,
}

impl LocalModel {
    /// The model `local`. It runs in int8 unless `ADJURE_PRECISION` is `f32`.
    pub fn new() -> Self {
        let precision = match std::env::var("ADJURE_PRECISION") {
            Ok(word) if word.eq_ignore_ascii_case("f32") => Precision::F32,
            _ => Precision::Int8,
        };
        Self {
            name: NAME.into(),
            named: Arc::default(),
            precision,
            max_tokens: DEFAULT_MAX_TOKENS,
            parts: Arc::default(),
            door: Arc::default(),
        }
    }

    /// Whether `name` is `local` or starts with `local:`.
    pub fn is_name(name: &str) -> bool {
        name.split(':').next() == Some(NAME)
    }

    /// The model `local` or `local:<hub id or folder>`.
    ///
    /// The named checkpoint replaces the entailment model if it is a classifier, and the sentence
    /// encoder if not. Two names with a comma between them replace both.
    pub fn named(name: &str) -> Result<Self> {
        let named = match name.split_once(':') {
            None if name == NAME => Vec::new(),
            Some((NAME, rest)) => match (Source::parse(rest), rest.split_once(',')) {
                (Err(_), Some((a, b))) => vec![Source::parse(a.trim())?, Source::parse(b.trim())?],
                (source, _) => vec![source?],
            },
            _ => {
                return Err(ModelError::Setup(format!(
                    "{} is not a built-in model; use `local` or `local:<hub id or folder>`",
                    quoted(name)
                )));
            }
        };
        Ok(Self {
            name: name.into(),
            named: named.into(),
            ..Self::new()
        })
    }

    /// Sets the arithmetic. `F32` is slower and takes more memory.
    pub fn with_precision(self, precision: Precision) -> Self {
        Self {
            precision,
            parts: Arc::default(),
            ..self
        }
    }

    /// Sets the most tokens that one request may make the models read, over all its questions.
    pub fn with_max_tokens(self, max_tokens: usize) -> Self {
        Self { max_tokens, ..self }
    }

    /// Fetches whatever is not yet on this machine, and loads nothing.
    pub async fn pull(&self) -> Result<Vec<Checkpoint>> {
        let parts = self.parts().await?;
        match &parts.laya {
            Some(laya) => laya.fetch().await?,
            None => parts.entailer.fetch().await?,
        };
        parts.encoder.fetch().await?;
        Ok(self.list())
    }

    /// The checkpoints that this model uses. It makes no network call.
    pub fn list(&self) -> Vec<Checkpoint> {
        let mut list: Vec<_> = self.named.iter().map(|s| s.describe(None)).collect();
        for role in [Role::Entailment, Role::SentenceEncoder] {
            if self.named.len() < 2
                && list
                    .iter()
                    .all(|other| other.role.map(Role::replaces) != Some(role))
            {
                list.push(Source::built_in(role).describe(Some(role)));
            }
        }
        list.sort_by_key(|checkpoint| {
            checkpoint.role.map(Role::replaces) != Some(Role::Entailment)
        });
        list
    }

    /// Names the checkpoints and the method. Vectors and features from another identity differ.
    pub async fn identity(&self) -> Result<String> {
        let parts = self.parts().await?;
        let entailer = parts.entailer.source.identity()?;
        let encoder = parts.encoder.source.identity()?;
        Ok(format!(
            "{entailer} + {encoder}, method {}",
            method::VERSION
        ))
    }

    /// The unit-length sentence vector of a state. A long text gives the mean over its windows.
    ///
    /// It counts as a request, so it can be refused with [`ModelError::Overloaded`].
    pub async fn vector(&self, state: &Content) -> Result<Vec<f32>> {
        let _place = self.door.enter(0)?;
        Ok(self.vectors(std::slice::from_ref(state)).await?.remove(0))
    }

    /// The [`vector`](Self::vector) of each state. It waits for its turn however busy the queue is.
    pub async fn vectors(&self, states: &[Content]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(states.len());
        for states in states.chunks(256) {
            let texts = states.iter().map(|state| self.text(state));
            let texts = texts.collect::<Result<_>>()?;
            vectors.extend(Asking::new(self).await?.vectors(texts).await?);
        }
        Ok(vectors)
    }

    /// Why the sentence encoder cannot read a state, if it cannot. It loads no weights.
    pub async fn unreadable(&self, state: &Content) -> Result<Option<String>> {
        let text = self.text(state)?;
        Asking::new(self).await?.unreadable(&text).await
    }

    /// The answers and the [`Features`] behind them, from one pass.
    pub async fn ask_with_features(&self, request: &Request) -> Result<(Reply, Features)> {
        let text = self.text(&request.state)?;
        let plans = method::plans(&request.questions, self.max_tokens)?;
        let _place = self.door.enter(method::rough_tokens(&text, &plans))?;
        if let Some(checkpoint) = &self.parts().await?.laya {
            return Box::pin(laya::answer(self, checkpoint, request, text, plans)).await;
        }
        Asking::new(self).await?.answer(text, plans).await
    }

    fn text(&self, state: &Content) -> Result<String> {
        InputError::check(state).map_err(|error| ModelError::Rejected(error.to_string()))?;
        let text = render(state);
        method::check_bytes(text.len(), self.max_tokens)?;
        Ok(text)
    }

    pub(crate) async fn parts(&self) -> Result<&Parts> {
        let find = || async {
            let mut roles = Vec::new();
            for source in self.named.iter() {
                roles.push(source.role().await?);
            }
            if let [a, b] = roles[..]
                && a.replaces() == b.replaces()
            {
                return Err(ModelError::Setup(format!(
                    "both checkpoints of `{}` have the role `{}`; name one for each role",
                    self.name,
                    a.replaces()
                )));
            }
            let source = |role| match roles.iter().position(|other| other.replaces() == role) {
                Some(i) => self.named[i].clone(),
                None => Source::built_in(role),
            };
            let laya = || Lazy::on(&LAYAS, source(Role::Entailment), self.precision);
            Ok(Parts {
                laya: roles.contains(&Role::Laya).then(laya),
                entailer: Lazy::on(&ENTAILERS, source(Role::Entailment), self.precision),
                encoder: Lazy::on(&ENCODERS, source(Role::SentenceEncoder), self.precision),
            })
        };
        self.parts.get_or_try_init(find).await
    }
}

impl Default for LocalModel {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for LocalModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalModel")
            .field("name", &self.name)
            .field("precision", &self.precision)
            .finish_non_exhaustive()
    }
}

#[async_trait]
impl Model for LocalModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn endpoint(&self) -> &str {
        NAME
    }

    fn reader(&self) -> Option<&dyn adjure_core::Reader> {
        Some(self)
    }

    fn unusable(&self, id: &str, question: &Question) -> Option<String> {
        let why = method::unusable(id, question)?;
        (self.list()[0].role != Some(Role::Laya)).then(|| format!("{}: {why}", quoted(id)))
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            concurrency: CONCURRENCY,
            ..Abilities::default()
        }
    }

    async fn ask(&self, request: &Request) -> Result<Reply> {
        Ok(self.ask_with_features(request).await?.0)
    }

    /// Asks the questions once, which loads the checkpoints that they need and encodes their options.
    async fn warm(&self, questions: &Questions) -> Result<()> {
        let mut questions = questions.clone();
        questions.retain(|_, question| question.kind != Kind::Text);
        if questions.is_empty() {
            return Ok(());
        }
        let request = Request {
            state: method::EMPTY_TEXT.into(),
            questions: questions.into(),
        };
        self.ask(&request).await.map(drop)
    }

    fn show(&self, request: &Request) -> Result<Value> {
        let plans = method::plans(&request.questions, self.max_tokens)?;
        if self.list()[0].role == Some(Role::Laya) {
            return self.text(&request.state).map(|_| laya::show(request));
        }
        let shown = plans.iter().map(|(id, plan)| (id.clone(), plan.show()));
        let questions = Value::Object(shown.collect());
        Ok(serde_json::json!({"text": self.text(&request.state)?, "questions": questions}))
    }
}
