//! Checks that a definition's parts agree with each other.

use std::collections::HashSet;

use serde_json::Value;

use crate::text::{plain, quoted, suggestion};
use crate::{
    Decision, Definition, DefinitionError, Kind, OnTimeout, OnUncertain, Probability, ROUTE,
};

/// The most questions in a decision, counting each option of a `multi`.
pub(crate) const MAX_QUESTIONS: usize = 1000;

/// The names that rules use for other things than questions.
pub(crate) const RULE_NAMES: [&str; 4] = ["p", "confidence", "score", "input"];

type Checked = Result<(), DefinitionError>;

fn refuse(path: &[&str], message: impl ToString) -> Checked {
    Err(DefinitionError::new(path, message))
}

pub(super) fn names(definition: &Definition) -> Checked {
    let name = &definition.name;
    if name.trim().is_empty() || name.len() > 200 || name.contains(char::is_control) {
        return refuse(
            &["name"],
            "a decision needs a name of 1 to 200 bytes, on one line",
        );
    }
    if definition.questions.is_empty() && definition.routes.is_empty() {
        return refuse(
            &["questions"],
            "there are none; add a table such as `[questions.urgent]`",
        );
    }
    if definition.questions.len() > MAX_QUESTIONS {
        return too_many(definition.questions.len());
    }
    for name in definition.questions.keys() {
        let path = ["questions", name.as_str()];
        let root = name.split('.').next().unwrap_or_default();
        if name.split('.').any(|part| part.trim().is_empty()) || name.contains(char::is_control) {
            return refuse(&path, "a question needs a name, on one line");
        }
        if name.split('.').count() > 16 {
            return refuse(&path, "a name has at most 16 dotted parts");
        }
        if RULE_NAMES.contains(&root) {
            return refuse(
                &path,
                format!("rules use the name `{root}`; rename the question"),
            );
        }
        if root == ROUTE && !definition.routes.is_empty() {
            return refuse(&path, "the routes use this name; rename the question");
        }
        let mut outers = name.match_indices('.').map(|(dot, _)| &name[..dot]);
        if let Some(outer) = outers.find(|outer| definition.questions.contains_key(*outer)) {
            return refuse(
                &path,
                format!(
                    "it would lie inside the question {}; rename one",
                    quoted(outer)
                ),
            );
        }
    }
    Ok(())
}

fn too_many(count: usize) -> Checked {
    refuse(
        &["questions"],
        format!("there are {count} and the limit is {MAX_QUESTIONS}; split the decision"),
    )
}

pub(super) fn routes(definition: &Definition) -> Checked {
    if definition.routes.is_empty() {
        return match definition.routing.min_probability {
            Some(_) => refuse(
                &["routing"],
                "the decision has no routes; add some, or remove this table",
            ),
            None => Ok(()),
        };
    }
    let mut used = HashSet::new();
    for (route, def) in &definition.routes {
        let path = ["routes", route, "questions"];
        let mut own = HashSet::new();
        for name in &def.questions {
            if !definition.questions.contains_key(name) {
                let advice = suggestion(name, definition.questions.keys());
                return refuse(
                    &path,
                    format!("there is no question {}; {advice}", quoted(name)),
                );
            }
            if !own.insert(name) {
                return refuse(&path, format!("{} is listed twice", quoted(name)));
            }
        }
        used.extend(own);
    }
    match definition
        .questions
        .keys()
        .find(|name| !used.contains(name))
    {
        Some(name) => refuse(
            &["questions", name],
            "no route asks it; list it under a route's `questions`",
        ),
        None => Ok(()),
    }
}

pub(super) fn settings(decision: &Decision) -> Checked {
    let Definition {
        gate,
        review,
        instructions,
        ..
    } = decision.definition();
    let asked: usize = decision.fields().map(|field| field.asked_ids().len()).sum();
    if asked > MAX_QUESTIONS {
        return too_many(asked);
    }
    if matches!(instructions, Some(Value::Bool(_) | Value::Number(_))) {
        return refuse(&["instructions"], "they must be text, a table or a list");
    }
    for (id, question) in decision.asked(None).iter() {
        if question.instructions.is_none()
            && question.kind
                == (Kind::Noul {
                    yes: None,
                    no: None,
                })
        {
            return refuse(
                &["questions", id],
                "it asks nothing; give it `instructions`",
            );
        }
    }
    if review.on_timeout != OnTimeout::Fail {
        let path = ["review", "on_timeout"];
        if review.timeout.is_none() {
            return refuse(&path, "it needs a `timeout`, such as \"24h\"");
        }
        if gate.on_uncertain == OnUncertain::Fail && !gate.require_approval {
            return refuse(
                &path,
                "no review ever opens, because `gate.on_uncertain` is \"fail\"; remove one of them",
            );
        }
    }
    if review
        .webhook
        .as_ref()
        .is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://"))
    {
        return refuse(
            &["review", "webhook"],
            "it must be a URL that starts with `https://` or `http://`",
        );
    }
    let provable = |bound: &Probability| Probability::ZERO < *bound && *bound < Probability::ONE;
    let unprovable = "a bound lies strictly between 0 and 1, such as 0.05 for 5%";
    if gate.max_error.is_some_and(|bound| !provable(&bound)) {
        return refuse(&["gate", "max_error"], unprovable);
    }
    for (action, bound) in &gate.max_miss {
        let path = ["gate", "max_miss", action];
        if gate.max_error.is_none() {
            return refuse(
                &path,
                "it is part of a certificate; set `gate.max_error` too",
            );
        }
        if !provable(bound) {
            return refuse(&path, unprovable);
        }
        if decision.action_named(action).is_none() {
            let advice = match decision.actions() {
                Some(actions) => suggestion(action, actions.iter().map(plain)),
                None => "add rules that name the actions".into(),
            };
            return refuse(&path, format!("the decision has no such action; {advice}"));
        }
    }
    Ok(())
}
