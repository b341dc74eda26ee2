//! Rules in Rust and in CEL.

use adjure::typed::Enumerated;
use adjure::{Decision, Rule, Schema, Typed};
use serde_json::json;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Rubric)]
enum Size {
    /// One.
    A,
    /// Two.
    B,
    /// Three.
    C,
    /// Four.
    D,
    /// Five.
    E,
}

#[derive(Debug, Decision)]
struct Inner {
    intent: Option<Intent>,
}

#[derive(Debug, Decision)]
struct Wide {
    size: Size,
    r#in: bool,
    tags: Vec<Intent>,
    inner: Inner,
}

fn every_wide() -> Vec<Wide> {
    let mut all = Vec::new();
    for size in Size::all() {
        for intent in Option::<Intent>::all() {
            for bits in 0..16 {
                let tags = Intent::all()
                    .into_iter()
                    .filter(|tag| bits >> tag.index() & 1 == 1);
                all.push(Wide {
                    size,
                    r#in: bits >= 8,
                    tags: tags.collect(),
                    inner: Inner { intent },
                });
            }
        }
    }
    all
}

#[test]
fn tabulated_rules_agree_with_the_function_on_every_value() {
    let functions: [fn(&Wide) -> usize; 6] = [
        |_| 0,
        |w| w.size.index() / 2,
        |w| w.size.index() % 2 + 2 * usize::from(w.r#in),
        |w| usize::from(w.size != Size::C) * (1 + w.inner.intent.index() % 2),
        |w| w.tags.len() + usize::from(w.inner.intent.is_none()),
        |w| usize::from(w.size.index() > 2 && w.tags.contains(&Intent::Question)),
    ];
    let schema = Schema::new(&Wide::json_schema()).unwrap();
    for function in functions {
        let rules = |wide: &Wide| format!("queue {}", function(wide));
        let decider = Wide::decider()
            .rules(rules)
            .with_model(unsure())
            .build()
            .unwrap();
        for wide in every_wide() {
            let values = schema.values(None, &wide.to_route().1).unwrap();
            let action = decider.decision().action_for(&json!("T"), &values).unwrap();
            assert_eq!(action, rules(&wide), "{wide:?}");
        }
    }
}

#[test]
fn tabulated_rules_are_short_and_count_in_the_version() {
    let build = |from: Urgency| {
        let rules = move |t: &Triage| {
            if t.urgency >= from && !t.leaving {
                "page"
            } else {
                "queue"
            }
        };
        Triage::decider()
            .rules(rules)
            .with_model(unsure())
            .build()
            .unwrap()
    };
    let (one, other) = (build(Urgency::Medium), build(Urgency::High));
    let expected =
        json!([{"when": "urgency >= 1 && !leaving", "action": "page"}, {"action": "queue"}]);
    assert_eq!(json!(one.decision().definition().rules), expected);
    assert_ne!(one.decision().version(), other.decision().version());
}

#[test]
fn routes_are_tabulated_one_by_one() {
    #[derive(Decision)]
    enum Mail {
        Sort(Triage),
        /// It is not meant for us.
        Ignore,
    }
    let rules = |mail: &Mail| match mail {
        Mail::Sort(triage) => priority(triage),
        Mail::Ignore => Priority::P2,
    };
    for (mail, expected) in [
        (Mail::Sort(CALM), Priority::P3),
        (Mail::Ignore, Priority::P2),
    ] {
        let decider = Mail::decider()
            .rules(rules)
            .with_model(model(Script::certain(&mail)));
        let decided = decider
            .build()
            .unwrap()
            .decide_blocking("T")
            .unwrap()
            .act()
            .unwrap();
        assert_eq!(
            (decided.action, decided.record.action),
            (expected, Some(json!(expected)))
        );
    }
}

#[test]
fn cel_rules_give_the_callers_actions() {
    let rules = [
        Rule::when("p.leaving > 0.1", Priority::P1),
        Rule::otherwise(Priority::P3),
    ];
    let script = Script::certain(&CALM).yes("leaving", 0.2);
    let decider = Triage::decider()
        .cel_rules(rules)
        .with_model(model(script))
        .build()
        .unwrap();
    assert_eq!(
        decider.decide_blocking("T").unwrap().act().unwrap().action,
        Priority::P1
    );
}

#[test]
fn rules_that_cannot_work_are_refused_when_built() {
    let typo = [
        Rule::when("intent == 'complant'", "a"),
        Rule::otherwise("b"),
    ];
    let partial = [Rule::otherwise("a").on_route("sort")];
    for (result, expected) in [
        (
            Triage::decider().cel_rules(typo).to_toml(),
            "did you mean `complaint`?",
        ),
        (
            Support::decider().cel_rules(partial).to_toml(),
            "`reply` has none",
        ),
        (
            Support::decider().rules(|_| "a").to_toml(),
            "`text` cannot be listed; use `program_rules`",
        ),
        (
            Triage::decider().rules(|t| t.leaving).to_toml(),
            "a string or a table",
        ),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
