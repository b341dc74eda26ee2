//! A `.learned` file held against the decision and the model as they are now.

use std::sync::Arc;

use adjure_core::text::listed;
use adjure_core::{Decision, Field, Kind, Model, ModelError, Question, Questions};
use adjure_learn::{Recipe, Scorer};

use super::file::{self, Certificate, Learned};

const AGAIN: &str = "run `adjure learn` again, and restart any server that has the older decision";

/// One question as a model is asked it, which is what gets a recipe.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub route: Option<String>,
    pub id: String,
    pub field: Field,
    /// For a `multi`, the option that this asks about.
    pub option: Option<usize>,
    /// The request's questions that it is among.
    pub among: Arc<Questions>,
}

impl Unit {
    /// Every question of `decision` that has outcomes.
    pub fn all(decision: &Decision) -> Vec<Self> {
        let routes = decision.definition().routes.keys().cloned().map(Some);
        let mut units = Vec::new();
        for route in [None].into_iter().chain(routes) {
            let among = decision.asked(route.as_deref());
            let fields: Vec<&Field> = match decision.route_field() {
                Some(field) if route.is_none() => vec![field],
                _ => decision.fields_of(route.as_deref()).collect(),
            };
            for field in fields.into_iter().filter(|f| *f.kind() != Kind::Text) {
                let is_multi = field.question_type() == adjure_core::QuestionType::Multi;
                units.extend((0..).zip(field.asked_ids()).map(|(option, id)| Self {
                    route: route.clone(),
                    id,
                    field: field.clone(),
                    option: is_multi.then_some(option),
                    among: among.clone(),
                }));
            }
        }
        units
    }

    pub fn question(&self) -> &Question {
        &self.among[&self.id]
    }

    /// Its id, after its route if it has one.
    pub fn name(&self) -> String {
        match &self.route {
            Some(route) => format!("{route}.{}", self.id),
            None => self.id.clone(),
        }
    }
}

/// What ties a file to its model.
pub(crate) async fn identity(model: &dyn Model) -> Result<String, ModelError> {
    match model.reader() {
        Some(reader) => reader.identity().await,
        None => Ok(model.name().into()),
    }
}

/// The parts of a file that still apply.
#[derive(Debug)]
pub(crate) struct Active {
    pub id: String,
    pub file: Arc<Learned>,
    /// The questions that are unchanged, each with its place in the file.
    units: Vec<(Unit, usize)>,
    /// What has changed since learning, and what follows from that.
    pub stale: Option<String>,
    /// The certificate if it is for this decision and its bounds, or else why there is none.
    pub certificate: Result<Certificate, String>,
    pub scorer: Scorer,
}

impl Active {
    pub fn new(id: String, file: Arc<Learned>, decision: &Arc<Decision>, model: &str) -> Self {
        let (mut units, mut changed) = (Vec::new(), Vec::new());
        for unit in Unit::all(decision) {
            let wording = file::hash(unit.question());
            let mut known = file.questions.iter();
            match known
                .position(|q| (&q.route, &q.id, &q.wording) == (&unit.route, &unit.id, &wording))
            {
                Some(place) => units.push((unit, place)),
                None => changed.push(unit.name()),
            }
        }
        let stale = if file.model != model {
            units.clear();
            Some(other_model(&file.model, model))
        } else if file.reads != decision.definition().input.text {
            units.clear();
            Some(format!(
                "`input.text` has changed since learning, so nothing learned is used; {AGAIN}"
            ))
        } else if !changed.is_empty() {
            Some(format!(
                "{} changed since learning, so the model answers that unaided and there is no certificate; {AGAIN}",
                listed(changed)
            ))
        } else if file.certificate.is_ok() && file.policy != file::policy(decision) {
            Some(format!(
                "the rules, thresholds or bars have changed since learning, so there is no certificate; {AGAIN}"
            ))
        } else {
            None
        };
        let certificate = match (&stale, &file.certificate) {
            (Some(why), _) | (_, Err(why)) => Err(why.clone()),
            (None, Ok(certificate)) if proves(certificate, decision) => Ok(certificate.clone()),
            (None, Ok(_)) => Err(format!(
                "`max_error` or `max_miss` is stricter than what was certified; {AGAIN}"
            )),
        };
        Self {
            scorer: Scorer::new(decision.clone()),
            id,
            file,
            units,
            stale,
            certificate,
        }
    }

    pub fn recipes(&self) -> impl Iterator<Item = (&Unit, &Recipe)> {
        (self.units.iter()).map(|(unit, place)| (unit, &self.file.questions[*place].recipe))
    }

    pub fn is_used(&self) -> bool {
        !self.units.is_empty()
    }
}

pub(crate) fn other_model(then: &str, now: &str) -> String {
    format!(
        "learning was done with the model `{then}` and this is `{now}`, so nothing learned is used; {AGAIN}"
    )
}

/// Whether the certificate's bounds are at least as strict as the gate's.
fn proves(certificate: &Certificate, decision: &Decision) -> bool {
    let gate = &decision.definition().gate;
    let error = (gate.max_error).is_none_or(|bound| certificate.max_error <= bound.get());
    error
        && gate.max_miss.iter().all(|(name, bound)| {
            let (action, mut proven) = (decision.action_named(name), certificate.max_miss.iter());
            proven.any(|(own, proven)| Some(own) == action.as_ref() && *proven <= bound.get())
        })
}
