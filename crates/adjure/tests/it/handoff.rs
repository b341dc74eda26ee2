//! Routes and hand-off, with a scripted server for each model. The route probabilities are those
//! of the post "Exploring decision models with Pydantic AI" and of `pydantic-ai-slim` 2.85.0 runs.

use adjure::{Error, HandoffCause, Record, ReviewReason, Status};
use serde_json::{Value, json};

use crate::scripted_server::{Canned, Mock, answering, choice, closed_port, decider, model, score};

const TEXT: &str = "Where do I change my delivery address?";
const REPLY: &str = "Under Account, then Addresses.";

const DESK: &str = r#"
    gate = { min_confidence = 0.3, confidence = "reported" }
    routing.min_probability = 0.6
    routes.sort = { description = "It needs a queue.", questions = ["urgency"] }
    routes.reply = { description = "It has a short answer.", questions = ["reply"] }
    questions.urgency = { type = "score", criteria = ["Later.", "Soon.", "Now."], escalate_at = 0.3 }
    questions.reply = { type = "text", gate = false }
"#;

fn desk(causes: &[&str]) -> String {
    format!("{DESK}handoff = {{ model = 'openai-chat:m2', on = {causes:?} }}")
}

const DEFAULT: [&str; 2] = ["unfillable", "unsure_route"];

/// A first model that gives the route `sort` this probability, and `urgency` this confidence.
fn first(sort: f64, confidence: f64) -> Canned {
    let pick = if sort > 0.5 { "sort" } else { "reply" };
    let rest = ((1.0 - sort) * 100.0).round() / 100.0;
    let urgency = score(1.97, &[0.0, 0.03, 0.97], confidence);
    let route = choice(
        pick,
        json!({"sort": sort, "reply": rest}),
        (sort - rest).abs(),
    );
    answering(json!({"route": route, "sort.urgency": urgency, "urgency": urgency}))
}

struct Run {
    result: Result<Record, Error>,
    /// The ids in each request that the second model got.
    handed: Value,
    second_url: String,
}

/// Decides with a second model that sorts as level 0, or writes [`REPLY`].
async fn run_at(toml: &str, first_url: &str) -> Run {
    let values = json!({"route": "sort", "urgency": 0, "reply": REPLY});
    let second = Mock::always(Canned::completion(values)).await;
    let decider = decider(toml, first_url).with_handoff_model(model("openai-chat:m2", &second.url));
    let result = decider.decide(TEXT).await;
    let handed = second.seen().into_iter().map(|mut seen| {
        assert_eq!(seen.body["messages"][1]["content"], TEXT);
        seen.body["response_format"]["json_schema"]["schema"]["required"].take()
    });
    Run {
        result,
        handed: handed.collect(),
        second_url: second.url,
    }
}

async fn run(toml: &str, canned: Canned) -> Run {
    run_at(toml, &Mock::always(canned).await.url).await
}

#[tokio::test]
async fn a_sure_route_that_can_be_filled_takes_one_request_and_stays_local() {
    for probability in [0.98, 0.6] {
        let mock = Mock::always(first(probability, 0.88)).await;
        let run = run_at(&desk(&DEFAULT), &mock.url).await;
        let record = run.result.unwrap();
        assert_eq!((record.action, record.handoff), (Some(json!(2)), None));
        assert_eq!(record.route.unwrap().probabilities["sort"], probability);
        assert_eq!((mock.seen().len(), run.handed), (1, json!([])));
        let asked = mock.seen()[0].body["questions"]
            .as_object()
            .unwrap()
            .clone();
        assert!(asked.keys().eq(["sort.urgency", "route"]));
    }
}

#[tokio::test]
async fn an_unfillable_route_is_written_by_the_second_model() {
    let mock = Mock::always(first(0.23, 0.88)).await;
    let run = run_at(&desk(&DEFAULT), &mock.url).await;
    assert_eq!(run.handed, json!([["reply"]]));
    let record = run.result.unwrap();
    assert_eq!(
        (record.status, record.action),
        (Status::Decided, Some(json!(REPLY)))
    );
    assert_eq!(record.model, "chat-1");
    assert_eq!(record.endpoint, run.second_url + "/v1/chat/completions");
    let (route, handoff) = (record.route.unwrap(), record.handoff.unwrap());
    assert_eq!(
        (route.choice.as_str(), route.probabilities["reply"]),
        ("reply", 0.77)
    );
    assert_eq!(
        (handoff.cause, handoff.from_model.as_str()),
        (HandoffCause::Unfillable, "m1")
    );
    assert_eq!(handoff.from_endpoint, mock.url + "/v1/systemone");
}

#[tokio::test]
async fn a_written_text_goes_to_a_person_under_a_bar_unless_it_is_not_gated() {
    let gated = desk(&DEFAULT).replace(", gate = false", "");
    let record = run(&gated, first(0.23, 0.88)).await.result.unwrap();
    assert_eq!(record.review, Some(ReviewReason::MissingConfidence));
    assert_eq!((record.proposed, record.action), (Some(json!(REPLY)), None));
}

#[tokio::test]
async fn an_unsure_route_is_picked_again_and_its_answers_are_marked_unchecked() {
    // The second is unfillable too, and being unsure comes first.
    for (sort, picked) in [
        (0.58, "sort (probability 0.58"),
        (0.45, "reply (probability 0.55"),
    ] {
        let run = run(&desk(&DEFAULT), first(sort, 0.88)).await;
        assert_eq!(run.handed, json!([["route"], ["urgency"]]));
        let record = run.result.unwrap();
        assert_eq!(record.handoff.unwrap().cause, HandoffCause::UnsureRoute);
        assert_eq!(record.route.unwrap().probabilities["sort"], sort);
        assert!(
            record.reasons[0].ends_with(&format!("{picked} < 0.60)")),
            "{:?}",
            record.reasons
        );
        assert!(record.reasons[1].contains("escalation could not run"));
        assert_eq!(record.review, Some(ReviewReason::MissingConfidence));
        assert_eq!((record.proposed, record.action), (Some(json!(0)), None));
    }
}

#[tokio::test]
async fn a_route_with_no_questions_that_is_picked_again_still_meets_the_bar() {
    let bare = desk(&DEFAULT)
        .replace(r#", questions = ["urgency"]"#, "")
        .replace("questions.urgency", "# questions.urgency");
    let record = run(&bare, first(0.58, 0.88)).await.result.unwrap();
    assert_eq!(record.review, Some(ReviewReason::MissingConfidence));
    assert_eq!(
        (record.proposed, record.action),
        (Some(json!("sort")), None)
    );
}

#[tokio::test]
async fn without_a_second_model_such_routes_never_proceed() {
    let no_bar = DESK.replace("min_confidence = 0.3, ", "");
    for (sort, review) in [
        (0.58, ReviewReason::BelowThreshold),
        (0.23, ReviewReason::MissingConfidence),
    ] {
        let mock = Mock::always(first(sort, 0.88)).await;
        let record = decider(&no_bar, &mock.url).decide(TEXT).await.unwrap();
        assert_eq!((record.review, record.action), (Some(review), None));
    }
}

#[tokio::test]
async fn the_second_model_gets_the_text_for_listed_causes_and_no_others() {
    let cases = [
        (HandoffCause::Unfillable, first(0.23, 0.88)),
        (HandoffCause::UnsureRoute, first(0.58, 0.88)),
        (HandoffCause::Uncertain, first(0.98, 0.28)),
        (HandoffCause::Outage, Canned::new(503, "")),
        (HandoffCause::Outage, Canned::new(429, "")),
    ];
    for (cause, canned) in cases {
        let listed = run(&desk(&[cause.as_str()]), canned.clone()).await;
        assert_eq!(listed.result.unwrap().handoff.unwrap().cause, cause);

        let others = HandoffCause::ALL.iter().filter(|other| **other != cause);
        let others: Vec<_> = others.map(|other| other.as_str()).collect();
        let unlisted = run(&desk(&others), canned).await;
        assert_eq!(unlisted.handed, json!([]), "{cause}");
        assert_eq!(
            unlisted.result.ok().and_then(|record| record.action),
            None,
            "{cause}"
        );
    }
}

#[tokio::test]
async fn an_outage_sends_nothing_by_default() {
    let (url, _held) = closed_port();
    let run = run_at(&format!("{DESK}handoff.model = 'openai-chat:m2'"), &url).await;
    assert_eq!(run.handed, json!([]));
    let error = run.result.unwrap_err().to_string();
    assert!(
        error.starts_with("model `system-one:m1`: cannot reach"),
        "{error}"
    );
}

#[tokio::test]
async fn a_refused_request_or_a_bad_reply_is_not_an_outage() {
    let every = ["unfillable", "unsure_route", "uncertain", "outage"];
    for canned in [
        Canned::new(400, ""),
        Canned::new(401, ""),
        Canned::new(200, "<html>"),
        answering(json!({})),
    ] {
        let run = run(&desk(&every), canned).await;
        assert_eq!((run.result.is_err(), run.handed), (true, json!([])));
    }
}

/// The desk with a question too long to be worth asking before its route is known.
fn two_step_desk(causes: &[&str]) -> String {
    desk(causes).replace("Later.", &"Much later. ".repeat(200))
}

#[tokio::test]
async fn long_questions_wait_for_a_second_request() {
    let mock = Mock::always(first(0.98, 0.88)).await;
    let record = run_at(&two_step_desk(&DEFAULT), &mock.url)
        .await
        .result
        .unwrap();
    assert_eq!(record.action, Some(json!(2)));
    let [route, fill] = &mock.seen()[..] else {
        panic!("two requests")
    };
    assert!(
        route.body["questions"]
            .as_object()
            .unwrap()
            .keys()
            .eq(["route"])
    );
    let premise = &fill.body["questions"]["urgency"]["instructions"]["premise"];
    assert_eq!(
        premise,
        "If the user's request calls for sort: It needs a queue."
    );
}

#[tokio::test]
async fn an_outage_after_the_pick_keeps_the_route_and_its_doubt() {
    for (sort, review) in [(0.98, None), (0.58, Some(ReviewReason::BelowThreshold))] {
        let script = move |earlier, _: &Value| match earlier {
            0 => first(sort, 0.88),
            _ => Canned::new(500, ""),
        };
        let no_bar = two_step_desk(&["outage"]).replace("min_confidence = 0.3, ", "");
        let run = run_at(&no_bar, &Mock::start(script).await.url).await;
        assert_eq!(run.handed, json!([["urgency"]]));
        assert_eq!(run.result.unwrap().review, review);
    }
}

#[tokio::test]
async fn more_questions_than_one_request_takes_stay_with_the_first_model() {
    let mock = Mock::start(|_, body| {
        let ids = body["questions"].as_object().unwrap().keys();
        let answer = |id: &String| json!({"type": "noul", "noul": u8::from(id.ends_with("t70"))});
        answering(ids.map(|id| (id, answer(id))).collect())
    })
    .await;
    let tags: Vec<String> = (0..77).map(|i| format!("t{i}")).collect();
    let toml = format!(
        "handoff.model = 'openai-chat:m2'\nquestions.tags = {{ type = 'multi', criteria = {tags:?} }}"
    );
    let run = run_at(&toml, &mock.url).await;
    assert_eq!(run.handed, json!([]));
    let record = run.result.unwrap();
    assert_eq!(
        (record.action, record.reasons),
        (Some(json!(["t70"])), vec![])
    );
}

#[tokio::test]
async fn a_failure_of_the_second_model_names_it() {
    let (mock, (url, _held)) = (Mock::always(first(0.23, 0.88)).await, closed_port());
    let second = model("openai-chat:m2", &url);
    let decider = decider(&desk(&DEFAULT), &mock.url).with_handoff_model(second);
    let error = decider.decide(TEXT).await.unwrap_err().to_string();
    assert!(
        error.starts_with("model `openai-chat:m2`: cannot reach"),
        "{error}"
    );
}
