//! The three ways to give a typed decision its rules.

use adjure_core::text::{plain, quoted};
use adjure_core::{Decision, Definition, DefinitionError, Record, RuleDef, Schema};
use serde::Serialize;
use serde_json::Value;

use super::tabulate::tabulate;
use super::{Builder, Typed};

/// Finds the action of a decided record. There is none if the program does not know it.
pub(super) type ActionOf<T, A> =
    Box<dyn Fn(&T, &<T as Typed>::Evidence, &Record) -> Option<A> + Send + Sync>;

/// A CEL rule with an action of the caller's type, for [`Builder::cel_rules`].
#[derive(Clone, Debug)]
pub struct Rule<A> {
    route: Option<String>,
    when: Option<String>,
    action: A,
}

impl<A> Rule<A> {
    /// Gives `action` when `condition` holds and no earlier rule matched.
    pub fn when(condition: impl Into<String>, action: A) -> Self {
        Self {
            when: Some(condition.into()),
            ..Self::otherwise(action)
        }
    }

    /// The default, which is required and comes last.
    pub fn otherwise(action: A) -> Self {
        Self {
            route: None,
            when: None,
            action,
        }
    }

    /// Names the rule's route, in a decision with routes.
    pub fn on_route(self, route: impl Into<String>) -> Self {
        Self {
            route: Some(route.into()),
            ..self
        }
    }
}

/// The actions that the rules can give, each with its form in a record.
struct Actions<A>(Vec<(Value, A)>);

impl<A: Serialize + PartialEq> Actions<A> {
    fn add(&mut self, action: A) -> Result<usize, DefinitionError> {
        if let Some(index) = self.0.iter().position(|(_, known)| *known == action) {
            return Ok(index);
        }
        let fault = |message: String| DefinitionError::new(&["rules"], message);
        let json = serde_json::to_value(&action).map_err(|error| fault(error.to_string()))?;
        if self.0.iter().any(|(known, _)| *known == json) {
            let shown = quoted(&plain(&json));
            return Err(fault(format!(
                "two actions are both written {shown}; make them serialize differently"
            )));
        }
        self.0.push((json, action));
        Ok(self.0.len() - 1)
    }

    fn rule(&self, route: Option<String>, when: Option<String>, index: usize) -> RuleDef {
        RuleDef {
            route,
            when,
            action: self.0[index].0.clone(),
        }
    }
}

impl<T: Typed> Builder<T> {
    /// Rules in plain Rust, as a function of the value alone.
    ///
    /// The function is called here, once for every possible value, and its results become the
    /// decision's CEL rules. So the exported file, the version and the record all hold them, and
    /// an edit made in the CLI or the review pages gives the action that this function would.
    ///
    /// An action serializes as a string or a struct. For a type with a `String` or a
    /// `Probability`, or with more than 65,536 possible values, use
    /// [`program_rules`](Self::program_rules) or [`cel_rules`](Self::cel_rules).
    pub fn rules<A>(self, rules: impl Fn(&T) -> A) -> Builder<T, A>
    where
        A: Clone + PartialEq + Serialize + Send + Sync + 'static,
    {
        self.listed(|schema, definition, actions| {
            let decision = Decision::new(definition.clone())?;
            let mut listed = Vec::new();
            for route in routes(definition) {
                let rows = tabulate(&decision, route, &mut |values| {
                    let value = schema
                        .instance(values)
                        .and_then(|instance| T::from_route(route, &instance));
                    let changed = || {
                        DefinitionError::new(
                            &["questions"],
                            "they no longer fit the type; leave their outcomes as derived",
                        )
                    };
                    actions.add(rules(&value.ok_or_else(changed)?))
                })?;
                listed.extend(
                    rows.into_iter()
                        .map(|(when, index)| actions.rule(route.map(String::from), when, index)),
                );
            }
            Ok(listed)
        })
    }

    /// Rules in CEL, as in a decision file. They also see `p`, `confidence`, `score` and `input`,
    /// and are checked by [`build`](Self::build).
    pub fn cel_rules<A>(self, rules: impl IntoIterator<Item = Rule<A>>) -> Builder<T, A>
    where
        A: Clone + PartialEq + Serialize + Send + Sync + 'static,
    {
        self.listed(|_, definition, actions| {
            let mut listed = Vec::new();
            for Rule {
                route,
                when,
                action,
            } in rules
            {
                let index = actions.add(action)?;
                listed.push(actions.rule(route, when, index));
            }
            // A rule that names no route, or a wrong one, gets a better message from the core.
            Decision::new(Definition {
                rules: listed.clone(),
                ..definition.clone()
            })?;
            let unruled =
                |route: &Option<&str>| listed.iter().all(|rule| rule.route.as_deref() != *route);
            match routes(definition).find(unruled) {
                Some(route) => {
                    let name = quoted(route.unwrap_or(&definition.name));
                    Err(DefinitionError::new(
                        &["rules"],
                        format!("{name} has none; add a `Rule::otherwise`"),
                    ))
                }
                None => Ok(listed),
            }
        })
    }

    /// Rules in plain Rust that may also read the evidence, and that run only in this program.
    ///
    /// They run on the value in force each time an [`Outcome::Act`](super::Outcome::Act) is made,
    /// so also after a reviewer's edit. The decision itself has no rules: a record's `action` is
    /// its values, and nothing outside the program ever names an action that could be wrong.
    pub fn program_rules<A>(
        self,
        rules: impl Fn(&T, &T::Evidence) -> A + Send + Sync + 'static,
    ) -> Builder<T, A> {
        let action_of: ActionOf<T, A> =
            Box::new(move |value, evidence, _| Some(rules(value, evidence)));
        Builder {
            parts: self.parts,
            action_of,
        }
    }

    /// Puts rules in the definition, and reads each action back from the record.
    fn listed<A: Clone + Send + Sync + 'static>(
        self,
        list: impl FnOnce(
            &Schema,
            &Definition,
            &mut Actions<A>,
        ) -> Result<Vec<RuleDef>, DefinitionError>,
    ) -> Builder<T, A> {
        let mut actions = Actions(Vec::new());
        let Self { parts, .. } = self.attempt(|schema, definition| {
            definition.rules = list(schema, definition, &mut actions)?;
            Ok(())
        });
        let action_of: ActionOf<T, A> = Box::new(move |_, _, record| {
            let found = actions
                .0
                .iter()
                .find(|(json, _)| Some(json) == record.action.as_ref());
            found.map(|(_, action)| action.clone())
        });
        Builder { parts, action_of }
    }
}

/// Each route, or `None` for a decision without routes.
fn routes(definition: &Definition) -> impl Iterator<Item = Option<&str>> {
    let named = definition.routes.keys().map(|route| Some(route.as_str()));
    named.chain(definition.routes.is_empty().then_some(None))
}
