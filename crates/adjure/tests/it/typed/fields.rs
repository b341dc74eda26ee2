//! Each field type, there and back, and the ways to call a decider.

use adjure::testing::{Script, ScriptedModel};
use adjure::{
    Choice, Decision, Format, ModelError, OnUncertain, Outcome, Probability, Schema, TypedDecider,
};
use futures_util::TryStreamExt;
use serde_json::json;

use super::*;

/// Which team?
#[derive(Clone, Copy, Debug, PartialEq, Choice)]
enum Team {
    Ops,
    None,
}

#[derive(Debug, PartialEq, Decision)]
#[adjure(min_confidence = 0.9)]
struct Owner {
    #[adjure(min_confidence_for(None = 0.95))]
    team: Option<Team>,
}

#[derive(Debug, PartialEq, Decision)]
struct Everything {
    #[adjure(yes = "Money arrived.", threshold = 0.7)]
    r#type: bool,
    /// Which apply?
    #[adjure(min_confidence_for(Intent::Complaint = 0.5))]
    tags: Vec<Intent>,
    /// Is it risky?
    risk: Probability,
    /// Who fixes it.
    owner: Owner,
    /// A name that rules keep for themselves.
    score: Urgency,
    /// One line about it.
    #[adjure(rename = "summary")]
    line: String,
}

fn everything(team: Option<Team>) -> Everything {
    Everything {
        r#type: true,
        tags: vec![Intent::Praise, Intent::Question],
        risk: Probability::saturating(0.42),
        owner: Owner { team },
        score: Urgency::High,
        line: "Fine.".into(),
    }
}

#[test]
fn every_field_type_comes_back() {
    for team in [None, Some(Team::None), Some(Team::Ops)] {
        let value = everything(team);
        let decider = Everything::decider().with_model(model(Script::certain(&value)));
        let decided = decider
            .build()
            .unwrap()
            .decide_blocking("T")
            .unwrap()
            .act()
            .unwrap();
        assert_eq!(decided.value, value);
        let evidence = decided.evidence;
        assert_eq!(evidence.owner.team.probability(team), Some(1.0));
        assert_eq!(evidence.tags.probability(Intent::Complaint), Some(0.0));
        assert_eq!(evidence.risk.probability(true), Some(0.42));
        assert_eq!(evidence.score.score(), Some(2.0));
        assert_eq!(evidence.line.confidence(), None);
    }
}

#[test]
fn attributes_become_the_keys_of_the_file() {
    let file = Everything::decider().to_toml().unwrap();
    let decision = Decision::parse(&file, Format::Toml, "other").unwrap();
    assert_eq!(decision.name(), "everything");
    let questions = json!(decision.definition().questions);
    assert_eq!(
        questions["type"],
        json!({"type": "noul", "criteria": {"true": "Money arrived."}, "threshold": 0.7})
    );
    assert_eq!(
        questions["tags"]["min_confidence_for"],
        json!({"complaint": 0.5})
    );
    assert_eq!(
        questions["score_"]["level_names"],
        json!(["low", "medium", "high"])
    );
    assert_eq!(questions["summary"]["type"], "text");
    let team = &questions["owner.team"];
    assert_eq!(
        team["instructions"],
        json!({"field": "owner.team", "context": ["owner: Who fixes it."], "question": "Which team?"})
    );
    assert_eq!(team["min_confidence"], 0.9);
    assert_eq!(team["min_confidence_for"], json!({"none_": 0.95}));
}

#[test]
fn the_type_its_file_and_its_schema_are_one_decision() {
    fn check<T: adjure::Typed, A>(builder: adjure::typed::Builder<T, A>) {
        let file = Decision::parse(&builder.to_toml().unwrap(), Format::Toml, "other").unwrap();
        let decider = builder.with_model(unsure()).build().unwrap();
        let schema = Schema::new(&decider.decision().to_schema()).unwrap();
        let schema = Decision::new(schema.definition().clone()).unwrap();
        assert_eq!(file.version(), decider.decision().version());
        assert_eq!(schema.version(), decider.decision().version());
    }
    check(Triage::decider().rules(priority));
    check(Support::decider());
    check(Everything::decider());
}

#[tokio::test]
async fn the_gate_picks_the_variant() {
    let script = Script::certain(&CALM).distribution("urgency", [0.0, 0.65, 0.35]);
    let decider = Triage::decider().with_model(model(script)).build().unwrap();
    let decided = decider.decide("T").await.unwrap().act().unwrap();
    assert_eq!(decided.value.urgency, Urgency::High);
    assert_eq!(
        decided.evidence.urgency.at_least(Urgency::Medium),
        Some(1.0)
    );
    assert_eq!(
        decided.evidence.urgency.distribution().unwrap()[2],
        (Urgency::High, 0.35)
    );

    let decider = Triage::decider().with_model(unsure()).build().unwrap();
    let Outcome::Review(pending) = decider.decide("T").await.unwrap() else {
        panic!("no review")
    };
    let (proposal, evidence) = pending.ungated().unwrap();
    assert_eq!((proposal, evidence.leaving.confidence()), (CALM, Some(0.1)));
    let approved = pending.approve("night-shift").await.unwrap();
    assert_eq!(approved.act().unwrap().value, CALM);

    let strict = Triage::decider()
        .with_model(unsure())
        .on_uncertain(OnUncertain::Fail);
    let Outcome::Fail(failed) = strict.build().unwrap().decide("T").await.unwrap() else {
        panic!("no failure")
    };
    assert_eq!(
        failed.to_string(),
        "the decision is failed: leaving: confidence 0.10 < 0.30"
    );
}

#[tokio::test]
async fn a_refusal_is_never_a_value() {
    let decider = Triage::decider().with_model(model(Script::certain(&CALM).refuse("intent")));
    let Outcome::Review(pending) = decider.build().unwrap().decide("T").await.unwrap() else {
        panic!("no review")
    };
    assert!(pending.ungated().is_none());
    assert!(pending.approve("night-shift").await.is_err());
}

#[tokio::test]
async fn routes_come_back_as_variants_and_keep_their_bars() {
    let first = ScriptedModel::new(Script::certain(&Support::Sort(CALM)))
        .when("how", Script::new().pick("route", "reply"))
        .when("advert", Script::certain(&Support::Ignore))
        .when(
            "maybe",
            Script::certain(&Support::Sort(CALM)).yes("leaving", 0.45),
        );
    let writer = model(Script::new().value("text", "Like this."));
    let decider = Support::decider()
        .with_model(Arc::new(first))
        .with_handoff_model(writer.clone());
    let decider = decider.build().unwrap();
    let outcomes = decider.decide_all(["thanks", "how?", "advert", "maybe"]);
    let outcomes: Vec<_> = outcomes.try_collect().await.unwrap();
    let values: Vec<_> = outcomes
        .into_iter()
        .map(|o| o.act().ok().map(|d| d.value))
        .collect();
    let reply = Support::Reply {
        text: "Like this.".into(),
    };
    assert_eq!(
        values,
        [
            Some(Support::Sort(CALM)),
            Some(reply),
            Some(Support::Ignore),
            None
        ]
    );
    assert_eq!(writer.requests().len(), 1);
}

#[test]
fn bare_types_are_decisions_and_routes() {
    #[derive(Debug, PartialEq, Decision)]
    enum Bare {
        /// It needs a team.
        Assign(Team),
        /// It needs a rank.
        Rank(Urgency),
    }
    let value = Bare::Rank(Urgency::Medium);
    let decider = Bare::decider()
        .with_model(model(Script::certain(&value)))
        .build()
        .unwrap();
    assert_eq!(
        decider.decide_blocking("T").unwrap().act().unwrap().value,
        value
    );

    let spam = TypedDecider::<bool>::builder().instructions("Is this spam?");
    let spam = spam
        .with_model(model(Script::certain(&true)))
        .build()
        .unwrap();
    assert!(spam.decide_blocking("T").unwrap().act().unwrap().value);
}

#[tokio::test]
async fn calls_work_from_tasks_and_blocking_calls_under_a_runtime() {
    let decider = Triage::decider()
        .with_model(model(Script::certain(&CALM)))
        .rules(priority);
    let decider = decider.build().unwrap();
    assert!(decider.decide_blocking("T").unwrap().act().is_ok());
    let nap = async { tokio::time::sleep(std::time::Duration::from_millis(1)).await };
    adjure::blocking::run(nap);
    let task = tokio::spawn(async move { decider.decide("T").await });
    assert_eq!(
        task.await.unwrap().unwrap().act().unwrap().action,
        Priority::P3
    );
}

#[test]
fn mistakes_name_their_cause() {
    let error = Triage::decider().min_confidence(80.0).build().unwrap_err();
    assert_eq!(
        error.to_string(),
        "`gate.min_confidence`: `80` is not a number from 0 to 1"
    );
    for (script, expected) in [
        (Script::new(), "the script has no answer to `intent`"),
        (
            Script::certain(&CALM).pick("intent", "complant"),
            "did you mean `complaint`?",
        ),
        (
            Script::certain(&CALM).distribution("urgency", [0.9, 0.9, 0.0]),
            "sum to 1.8",
        ),
        (
            Script::failing(ModelError::Unavailable("it is down".into())),
            "it is down",
        ),
    ] {
        let decider = Triage::decider().with_model(model(script)).build().unwrap();
        let error = decider.decide_blocking("T").unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
