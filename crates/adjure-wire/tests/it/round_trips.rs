//! What our client sends, our server reads back unchanged, and the same for replies.

use std::sync::Arc;

use adjure_core::{Content, Kind, Question, Request};
use adjure_wire::system_one::Dialect;
use adjure_wire::{Call, Limits, Protocol, decisions, system_one};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{estimate, reply, seeded};

fn words() -> impl Strategy<Value = String> + Clone {
    let more = prop::sample::select(vec!["", " é世", "\n", "\nGoal: win", ": \"x\" \\", " {"]);
    ("[a-z][a-z .?]{0,12}", more).prop_map(|(start, more)| start + more)
}

fn content() -> impl Strategy<Value = Content> + Clone {
    prop_oneof![
        4 => words().prop_map(Value::from),
        1 => vec(words(), 1..3).prop_map(Value::from),
        1 => (words(), any::<i32>()).prop_map(|(z, a)| json!({"z": z, "a": a})),
    ]
}

fn question() -> impl Strategy<Value = Question> {
    let part = prop::sample::select(vec!["field", "premise", "context", "goal", "option", "own"]);
    let parts = (words(), btree_map(part, content(), 1..4)).prop_map(|(question, parts)| {
        Value::from_iter(parts.into_iter().chain([("question", question.into())]))
    });
    let sides = (option::of(content()), option::of(content()));
    let options = btree_map(words(), option::of(content()), 2..6);
    let kind = prop_oneof![
        sides.prop_map(|(yes, no)| Kind::Noul { yes, no }),
        options.prop_map(|options| Kind::Choice(options.into_iter().rev().collect())),
        vec(content(), 2..6).prop_map(Kind::Score),
    ];
    (prop_oneof![content(), parts], kind).prop_map(|(words, kind)| Question::new(words, kind))
}

fn request() -> impl Strategy<Value = Request> {
    let state = prop_oneof![
        content(),
        content().prop_map(|state| state.to_string().into())
    ];
    (state, btree_map(words(), question(), 1..5)).prop_map(|(state, questions)| Request {
        state,
        questions: Arc::new(questions.into_iter().rev().collect()),
    })
}

/// The ids and outcomes in order, which comparing maps leaves out.
fn order(request: &Request) -> Vec<(&String, Vec<String>)> {
    let questions = request.questions.iter();
    questions
        .map(|(id, question)| (id, question.kind.outcomes()))
        .collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn requests_and_replies_survive_both_protocols(request in request(), weights in vec(1e-9..1.0f64, 6)) {
        for (protocol, body) in [
            (Protocol::SystemOne, system_one::write_request("m", &request, Dialect::TypeSafe)),
            (Protocol::SystemOne, system_one::write_request("m", &request, Dialect::Common)),
            (Protocol::Decisions, decisions::write_request("m", &request)),
        ] {
            let call = Call::read(protocol, &body, &Limits::default()).unwrap();
            prop_assert_eq!(&call.request, &request);
            prop_assert_eq!(order(&call.request), order(&request));

            let counts = request.questions.values().map(|question| question.kind.outcome_count());
            let sent = reply(&call, counts.map(|count| estimate(&weights[..count])));
            let read_reply = match protocol {
                Protocol::SystemOne => system_one::read_reply,
                Protocol::Decisions => decisions::read_reply,
            };
            let got = read_reply(&call.write(&sent).unwrap(), &request.questions).unwrap();
            prop_assert_eq!((&got.model, got.usage), (&sent.model, sent.usage));
            for (id, answer) in &sent.answers {
                let [sent, got] = [answer, &got.answers[id]].map(|a| a.distribution().unwrap());
                let mut pairs = sent.as_slice().iter().zip(got.as_slice());
                prop_assert!(pairs.all(|(a, b)| (a - b).abs() <= 1.000_001e-6));
            }
        }
    }
}
