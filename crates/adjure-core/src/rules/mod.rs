//! CEL rules: compiled and checked when a decision loads, then tried in order.

mod cells;
mod check;
mod doubts;
mod facts;
mod literals;
mod types;
mod uses;

use std::sync::{Arc, LazyLock};

use cel::{Env, Program};
use indexmap::IndexMap;
use serde_json::Value;

use crate::text::{plain, quoted, suggestion};
use crate::{Decision, Definition, DefinitionError, Field, Reading};
use check::Checker;
use uses::Uses;

/// The longest condition, in bytes. It bounds how deep parsing and evaluation recurse.
const MAX_CONDITION: usize = 4096;

/// Building CEL's standard library costs far more than running a rule.
static CEL: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

/// A rule that could not be evaluated. It fails the decision, and is never skipped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("rule {rule} could not be evaluated: {cause}")]
pub struct RuleError {
    /// The rule's place in the file, from 1.
    pub rule: usize,
    /// What went wrong.
    pub cause: String,
}

#[derive(Debug)]
pub(crate) struct Rule {
    number: usize,
    route: Option<String>,
    when: Option<(Program, Uses)>,
    pub action: Value,
    pub reason: String,
}

#[derive(Debug)]
pub(crate) struct Rules(Vec<Rule>);

impl Rules {
    pub fn compile(
        definition: &Definition,
        fields: &IndexMap<String, Field>,
    ) -> Result<Self, DefinitionError> {
        let mut rules: Vec<Rule> = Vec::new();
        for (index, def) in definition.rules.iter().enumerate() {
            let fault = |key: &str, message: String| {
                DefinitionError::new(&["rules", &index.to_string(), key], message)
            };
            let routes = &definition.routes;
            let visible: Vec<&Field> = match def.route.as_ref().map(|name| (name, routes.get(name)))
            {
                None if routes.is_empty() => fields.values().collect(),
                Some((_, Some(route))) => route
                    .questions
                    .iter()
                    .filter_map(|name| fields.get(name))
                    .collect(),
                None => {
                    return Err(fault(
                        "route",
                        format!("it names no `route`; {}", suggestion("", routes.keys())),
                    ));
                }
                Some((name, None)) => {
                    return Err(fault(
                        "route",
                        format!(
                            "there is no route {}; {}",
                            quoted(name),
                            suggestion(name, routes.keys())
                        ),
                    ));
                }
            };
            if !(def.action.is_object()
                || def
                    .action
                    .as_str()
                    .is_some_and(|name| !name.trim().is_empty()))
            {
                return Err(fault(
                    "action",
                    "it needs an `action`: a string or a table".into(),
                ));
            }
            if let Some(default) = rules
                .iter()
                .find(|rule| rule.route == def.route && rule.when.is_none())
            {
                let message = format!(
                    "it can never match, because rule {} has no `when`; put the default last",
                    default.number
                );
                return Err(fault("when", message));
            }
            let is_last = definition.rules[index + 1..]
                .iter()
                .all(|later| later.route != def.route);
            let checker = Checker::new(visible, &definition.input);
            let when = def
                .when
                .as_deref()
                .map(|source| compile(source, checker).map_err(|message| fault("when", message)))
                .transpose()?;
            if is_last && when.is_some() {
                return Err(fault(
                    "when",
                    "no default follows it; add a last rule with an `action` and no `when`".into(),
                ));
            }
            let (number, action) = (index + 1, plain(&def.action));
            rules.push(Rule {
                reason: match &def.when {
                    Some(source) => format!("rule {number} gives {action}: {}", source.trim()),
                    None => format!("the default rule gives {action}"),
                },
                number,
                route: def.route.clone(),
                when,
                action: def.action.clone(),
            });
        }
        Ok(Self(rules))
    }

    /// What the conditions of the route's rules read, or with no route those of all rules.
    fn uses(&self, route: Option<&str>) -> impl Iterator<Item = &Uses> {
        let own =
            (self.0.iter()).filter(move |rule| route.is_none() || rule.route.as_deref() == route);
        own.filter_map(|rule| Some(&rule.when.as_ref()?.1))
    }

    /// The first of the route's rules that matches. There is none only if it has no rules.
    pub fn first_match(
        &self,
        decision: &Decision,
        input: &Value,
        route: Option<&str>,
        readings: &IndexMap<String, Reading>,
    ) -> Result<Option<&Rule>, RuleError> {
        for rule in self.0.iter().filter(|rule| rule.route.as_deref() == route) {
            let Some((program, uses)) = &rule.when else {
                return Ok(Some(rule));
            };
            let fail = |cause| RuleError {
                rule: rule.number,
                cause,
            };
            let context = facts::context(decision, input, readings, uses).map_err(fail)?;
            match program.execute(&context) {
                Ok(cel::Value::Bool(true)) => return Ok(Some(rule)),
                Ok(cel::Value::Bool(false)) => {}
                Ok(other) => {
                    return Err(fail(format!(
                        "it gave a {}, not true or false",
                        other.type_of()
                    )));
                }
                Err(cel::ExecutionError::NoSuchKey(key)) => {
                    return Err(fail(format!(
                        "the input or the model gave nothing for {}; supply it, or guard the rule with `has`",
                        quoted(&key)
                    )));
                }
                Err(error) => return Err(fail(error.to_string())),
            }
        }
        Ok(None)
    }
}

impl Decision {
    /// Whether the action on `route` depends on the answer to `field`.
    pub fn depends_on(&self, route: Option<&str>, field: &Field) -> bool {
        if !(self.rules().0.iter()).any(|rule| rule.route.as_deref() == route) {
            return true;
        }
        let names =
            ["", "p.", "confidence.", "score."].map(|group| group.to_owned() + field.name());
        let mut uses = self.rules().uses(route);
        uses.any(|uses| names.iter().any(|name| uses.names.contains(name)))
    }

    /// Whether any rule reads the input's field `name`.
    pub fn rules_read(&self, name: &str) -> bool {
        (self.rules().uses(None)).any(|uses| uses.input.keys().any(|path| path.field == name))
    }
}

fn compile(source: &str, checker: Checker<'_>) -> Result<(Program, Uses), String> {
    if source.len() > MAX_CONDITION {
        return Err(format!(
            "a condition has at most {MAX_CONDITION} bytes; split the rule"
        ));
    }
    // CEL's parser recurses once per bracket, on frames large enough to exhaust a thread's stack.
    let parse = || {
        CEL.compile(source)
            .map_err(|errors| match errors.errors.first() {
                Some(first) if first.msg.contains("int literal") => format!(
                    "the number at column {} is too long; put an id in quotes, or end an amount with `.0`",
                    first.pos.1
                ),
                Some(first) => format!(
                    "it is not valid CEL, at column {}: {}; the operators include `==`, `!`, `&&` and `||`",
                    first.pos.1, first.msg
                ),
                None => "it is not valid CEL".into(),
            })
    };
    let program = std::thread::scope(|scope| {
        let parser = std::thread::Builder::new()
            .stack_size(64 << 20)
            .spawn_scoped(scope, parse);
        parser
            .map_err(|error| error.to_string())?
            .join()
            .map_err(|_| "it is not valid CEL".to_owned())?
    })?;
    let uses = checker.condition(program.expression())?;
    Ok((program, uses))
}
