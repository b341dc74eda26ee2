//! A checked decision, and the questions that it puts to a model.

mod check;
mod judge;

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub(crate) use check::{MAX_QUESTIONS, RULE_NAMES};
pub use judge::{Certification, Provenance};

use crate::instructions::Setting;
use crate::mask::Mask;
use crate::rules::Rules;
use crate::{Definition, DefinitionError, Field, QuestionDef, QuestionType, Questions, Values};

/// The id of the question that picks a route, and the key of the route among a person's values.
pub const ROUTE: &str = "route";

/// A named set of questions with a gate and rules, checked and ready to run.
#[derive(Debug)]
pub struct Decision {
    definition: Definition,
    version: String,
    fields: IndexMap<String, Field>,
    route_field: Option<Field>,
    /// The first request: every question or, with routes, only `route`.
    first: Arc<Questions>,
    by_route: IndexMap<String, Arc<Questions>>,
    rules: Rules,
    pub(crate) mask: Mask,
}

impl Decision {
    /// Checks a definition and compiles its rules.
    pub fn new(mut definition: Definition) -> Result<Self, DefinitionError> {
        // TOML writes a missing description as "", and the syntax must not change the version.
        for question in definition.questions.values_mut() {
            let descriptions = question.criteria.as_object_mut().into_iter().flatten();
            for (_, description) in descriptions.filter(|(_, words)| **words == "") {
                *description = Value::Null;
            }
        }
        check::names(&definition)?;
        let fields = (definition.questions.iter())
            .map(|(name, question)| Ok((name.clone(), Field::new(name, question)?)))
            .collect::<Result<IndexMap<_, _>, DefinitionError>>()?;
        check::routes(&definition)?;
        let route_field = route_field(&definition)?;
        let background = definition.instructions.as_ref();
        let asked = |fields: &mut dyn Iterator<Item = &Field>, premise: Option<&str>| {
            let setting = Setting {
                premise,
                background,
                ..Setting::default()
            };
            Arc::new(
                fields
                    .flat_map(|field| field.asked(setting))
                    .collect::<Questions>(),
            )
        };
        let by_route = definition.routes.iter().map(|(name, route)| {
            let premise = match &route.description {
                Some(description) => {
                    format!("If the user's request calls for {name}: {description}")
                }
                None => format!("If the user's request calls for {name}."),
            };
            let mut fields = route.questions.iter().filter_map(|name| fields.get(name));
            (name.clone(), asked(&mut fields, Some(&premise)))
        });
        let digest = Sha256::digest(json!(definition).to_string());
        let decision = Self {
            version: digest[..8]
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect(),
            first: match &route_field {
                Some(route) => asked(&mut std::iter::once(route), None),
                None => asked(&mut fields.values(), None),
            },
            by_route: by_route.collect(),
            rules: Rules::compile(&definition, &fields)?,
            mask: Mask::new(&definition.input.mask)?,
            route_field,
            fields,
            definition,
        };
        check::settings(&decision)?;
        Ok(decision)
    }

    /// The decision's name.
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// The hash of the definition. Comments, layout and syntax do not count.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The decision as written.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// Every question, in the order written.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &Field> {
        self.fields.values()
    }

    /// The question called `name`. With routes, `route` is one.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields
            .get(name)
            .or(self.route_field().filter(|_| name == ROUTE))
    }

    /// The choice among the routes, if there are any.
    pub fn route_field(&self) -> Option<&Field> {
        self.route_field.as_ref()
    }

    /// The questions of `route`, or every question if there is none.
    pub fn fields_of<'a>(
        &'a self,
        route: Option<&str>,
    ) -> impl Iterator<Item = &'a Field> + use<'a> {
        let named = route.and_then(|route| self.definition.routes.get(route));
        let of_route = named.into_iter().flat_map(|route| &route.questions);
        let all = self.fields.values().filter(move |_| named.is_none());
        of_route.filter_map(|name| self.fields.get(name)).chain(all)
    }

    /// What a model is asked. With no route given, that is every question or, in a decision
    /// with routes, only which route to take.
    pub fn asked(&self, route: Option<&str>) -> &Arc<Questions> {
        route
            .and_then(|route| self.by_route.get(route))
            .unwrap_or(&self.first)
    }

    /// The route that a person's values name.
    pub fn route_in<'a>(&self, values: &'a Values) -> Option<&'a str> {
        self.route_field().and(values.get(ROUTE))?.as_str()
    }

    /// Every action that the decision can propose, if they can be listed.
    pub fn actions(&self) -> Option<Vec<Value>> {
        let mut actions = Vec::new();
        let routes = self
            .definition
            .routes
            .keys()
            .map(|route| Some(route.as_str()));
        for route in routes.chain(self.route_field.is_none().then_some(None)) {
            let rules = self
                .definition
                .rules
                .iter()
                .filter(|rule| rule.route.as_deref() == route);
            let mut own: Vec<Value> = rules.map(|rule| rule.action.clone()).collect();
            if own.is_empty() {
                own = match self.fields_of(route).collect::<Vec<_>>()[..] {
                    [] => vec![route.into()],
                    [only]
                        if only.def().scale.is_none()
                            && !matches!(
                                only.question_type(),
                                QuestionType::Multi | QuestionType::Text
                            ) =>
                    {
                        (0..only.outcomes().len())
                            .map(|index| only.value(index))
                            .collect()
                    }
                    _ => return None,
                };
            }
            for action in own {
                if !actions.contains(&action) {
                    actions.push(action);
                }
            }
        }
        Some(actions)
    }

    /// The one of [`actions`](Self::actions) that a person means by `word`, as in `max_miss`: a
    /// string by itself, a table by its JSON, and a value as in a review.
    pub fn action_named(&self, word: &str) -> Option<Value> {
        let table: Option<Value> = serde_json::from_str(word).ok();
        let mut actions = self.actions()?.into_iter();
        let exact =
            actions.find(|action| action.as_str() == Some(word) || Some(action) == table.as_ref());
        let only = self
            .fields()
            .next()
            .filter(|_| self.definition.rules.is_empty() && self.route_field.is_none());
        exact.or_else(|| only?.parse_value(&word.into()).ok())
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }
}

fn route_field(definition: &Definition) -> Result<Option<Field>, DefinitionError> {
    if definition.routes.is_empty() {
        return Ok(None);
    }
    let routes = definition
        .routes
        .iter()
        .map(|(name, route)| (name.clone(), json!(route.description)));
    let question = "Which of these does this call for?";
    let def = QuestionDef::new(
        QuestionType::Choice,
        question,
        Value::Object(routes.collect()),
    );
    let field =
        Field::new(ROUTE, &def).map_err(|error| DefinitionError::new(&["routes"], error.message));
    field.map(Some)
}
