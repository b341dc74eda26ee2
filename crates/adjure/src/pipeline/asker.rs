//! Puts a decision's questions to one model, in one request or two.

use std::sync::Arc;

use adjure_core::{Answer, Answers, Content, Decision, Kind, Model, Questions, ROUTE, Request};
use serde_json::{Value, json};

use crate::Error;
use crate::learn::Pupil;

/// About what a request costs in tokens before its first word.
const REQUEST_TOKENS: usize = 260;
/// The most tokens in a request that asks ahead.
const MAX_AHEAD_TOKENS: usize = 16_000;

/// A model, with what is worked out once about asking it this decision's questions.
#[derive(Clone)]
pub(crate) struct Asker {
    pub model: Arc<dyn Model>,
    ahead: Option<Ahead>,
    /// The questions that the model can make nothing of: the route of each, and why.
    unusable: Arc<[(Option<String>, String)]>,
}

/// One request for the route and the questions of every route that the model can fill.
#[derive(Clone)]
struct Ahead {
    questions: Arc<Questions>,
    tokens: usize,
    /// The most tokens that may go on routes not taken.
    waste: usize,
}

/// What one model has said about one input so far.
#[derive(Default)]
pub(crate) struct Heard {
    /// The name that the model reported.
    pub model: Option<String>,
    pub answers: Answers,
    /// Answers asked for ahead, as `<route>.<question>`.
    ahead: Answers,
    /// What was learned, which answers in the model's place.
    pub pupil: Option<Pupil>,
}

impl Heard {
    /// Starts with what was learned, if anything was.
    pub fn through(pupil: Option<Pupil>) -> Self {
        Self {
            pupil,
            ..Self::default()
        }
    }

    /// Starts from a route that another model picked.
    pub fn on_route_of(first: &Self) -> Self {
        let route = first.answers.get_key_value(ROUTE);
        let answers = route
            .map(|(id, answer)| (id.clone(), answer.clone()))
            .into_iter()
            .collect();
        Self {
            answers,
            ..Self::default()
        }
    }
}

impl Asker {
    pub fn new(decision: &Decision, model: Arc<dyn Model>) -> Self {
        let routes = decision.definition().routes.keys().cloned().map(Some);
        let unusable = routes.chain([None]).filter_map(|route| {
            let mut questions = decision.asked(route.as_deref()).iter();
            Some((
                route,
                questions.find_map(|(id, question)| model.unusable(id, question))?,
            ))
        });
        let mut asker = Self {
            unusable: unusable.collect(),
            model,
            ahead: None,
        };
        asker.ahead = asker.plan_ahead(decision);
        asker
    }

    fn plan_ahead(&self, decision: &Decision) -> Option<Ahead> {
        decision
            .route_field()
            .filter(|_| self.model.abilities().asks_ahead)?;
        let (mut questions, mut sizes, mut count) = (Questions::new(), Vec::new(), 1);
        for route in decision.definition().routes.keys() {
            let own = decision.asked(Some(route));
            let own = own.iter().filter(|_| self.can_fill(own));
            sizes.push(
                own.clone()
                    .map(|(_, question)| json!(question).to_string().len() / 4)
                    .sum(),
            );
            count += own.clone().count();
            questions.extend(own.map(|(id, question)| (format!("{route}.{id}"), question.clone())));
        }
        questions.extend(Questions::clone(decision.asked(None)));
        let tokens: usize = sizes.iter().sum();
        // Fewer ids than questions means that two dotted names met.
        (questions.len() == count && count <= self.model.abilities().max_questions).then(|| Ahead {
            questions: questions.into(),
            waste: tokens - sizes.into_iter().min().unwrap_or_default(),
            tokens,
        })
    }

    /// Why one of the answers on `route` says nothing, if one does.
    pub fn unusable(&self, route: Option<&str>) -> Option<String> {
        let on_route =
            |(own, _): &&(Option<String>, String)| own.is_none() || own.as_deref() == route;
        self.unusable
            .iter()
            .find(on_route)
            .map(|(_, why)| why.clone())
    }

    pub fn can_fill(&self, questions: &Questions) -> bool {
        self.model.abilities().writes_text || questions.values().all(|q| q.kind != Kind::Text)
    }

    /// The questions of the first request: the route, with whatever is worth asking ahead.
    fn route_questions<'a>(
        &'a self,
        decision: &'a Decision,
        state: &Content,
    ) -> &'a Arc<Questions> {
        let worth_it = |ahead: &&Ahead| {
            let state = adjure_core::text::plain(state).len() / 6;
            ahead.waste <= REQUEST_TOKENS + state && ahead.tokens + state <= MAX_AHEAD_TOKENS
        };
        self.ahead
            .as_ref()
            .filter(worth_it)
            .map_or(decision.asked(None), |ahead| &ahead.questions)
    }

    /// `questions` without those that this model cannot write an answer to.
    fn answerable(&self, questions: &Arc<Questions>) -> Arc<Questions> {
        if self.can_fill(questions) {
            return questions.clone();
        }
        let others = questions
            .iter()
            .filter(|(_, question)| question.kind != Kind::Text);
        Arc::new(
            others
                .map(|(id, question)| (id.clone(), question.clone()))
                .collect(),
        )
    }

    /// Asks which route to take, if the decision has routes.
    pub async fn route(
        &self,
        decision: &Decision,
        state: &Content,
        heard: &mut Heard,
    ) -> Result<(), Error> {
        if decision.route_field().is_some() {
            heard.ahead = self
                .ask(state, self.route_questions(decision, state).clone(), heard)
                .await?;
            heard.answers.extend(heard.ahead.swap_remove_entry(ROUTE));
        }
        Ok(())
    }

    /// Gets an answer to each question of `route`. A text that the model cannot write is refused.
    pub async fn fill(
        &self,
        decision: &Decision,
        route: Option<&str>,
        state: &Content,
        heard: &mut Heard,
    ) -> Result<(), Error> {
        let questions = decision.asked(route);
        if let Some(route) = route.filter(|_| !heard.ahead.is_empty() && self.can_fill(questions)) {
            let early = |id: &String| {
                Some((
                    id.clone(),
                    heard.ahead.swap_remove(&format!("{route}.{id}"))?,
                ))
            };
            heard.answers.extend(questions.keys().filter_map(early));
            return Ok(());
        }
        let answerable = self.answerable(questions);
        let mut answers = match answerable.is_empty() {
            true => Answers::new(),
            false => self.ask(state, answerable, heard).await?,
        };
        let answer = |id: &String| {
            (
                id.clone(),
                answers.swap_remove(id).unwrap_or(Answer::Refused),
            )
        };
        heard.answers.extend(questions.keys().map(answer));
        Ok(())
    }

    async fn ask(
        &self,
        state: &Content,
        questions: Arc<Questions>,
        heard: &mut Heard,
    ) -> Result<Answers, Error> {
        let request = Request {
            state: state.clone(),
            questions,
        };
        let model: &dyn Model = match &heard.pupil {
            Some(pupil) => pupil,
            None => &*self.model,
        };
        let reply = crate::ask(model, &request)
            .await
            .map_err(|error| self.blame(error))?;
        heard.model = Some(reply.model);
        Ok(reply.answers)
    }

    /// The first request that the model would get.
    pub fn show(&self, decision: &Decision, state: Content) -> Result<Value, Error> {
        let questions = self.answerable(self.route_questions(decision, &state));
        let request = self
            .model
            .show(&Request { state, questions })
            .map_err(|error| self.blame(error))?;
        Ok(
            json!({"model": self.model.name(), "endpoint": self.model.endpoint(), "request": request}),
        )
    }

    pub fn blame(&self, error: adjure_core::ModelError) -> Error {
        Error::of_model(self.model.name(), error)
    }
}
