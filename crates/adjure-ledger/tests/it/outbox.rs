//! What the outbox holds, and how senders share it.

use std::time::Duration;

use adjure_core::{Answer, Provenance, Review};
use adjure_ledger::{Ledger, Message};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::*;

on_both!(a_records_messages_go_out_in_order, messages_hold_no_text);

const HOOK: &str = "webhook = 'http://127.0.0.1/hook'";
const LONG: Duration = Duration::from_secs(3600);

async fn lease(ledger: &Ledger, time: Duration) -> Vec<Message> {
    ledger.lease_messages(10, time).await.unwrap()
}

fn body(message: &Message) -> Value {
    serde_json::from_str(&message.body).unwrap()
}

async fn a_records_messages_go_out_in_order(place: &str) {
    let (ledger, other, mail) = (open(place).await, open(place).await, named("mail", HOOK));
    add(&ledger, &mail, "automatic", SURE).await;
    let id = add(&ledger, &mail, "text", UNSURE).await.id;
    ledger.resolve(id, edit(false), "a").await.unwrap();
    ledger.resolve(id, edit(true), "b").await.unwrap_err();
    assert_eq!(ledger.undelivered().await, Ok(2));

    // A sender that dies loses its lease.
    let lost = lease(&ledger, Duration::ZERO).await;
    let (first, second) = tokio::join!(lease(&ledger, LONG), lease(&other, LONG));
    let [opened] = &[first, second].concat()[..] else {
        panic!("one sender gets one message")
    };
    assert_eq!((&opened.id, opened.attempts), (&lost[0].id, 2));
    assert_eq!(body(opened)["type"], "review.opened");

    ledger
        .settle_messages(&[(opened.id.clone(), Some(Duration::ZERO))])
        .await
        .unwrap();
    assert_eq!(lease(&other, LONG).await[0].attempts, 3);
    ledger
        .settle_messages(&[(opened.id.clone(), None)])
        .await
        .unwrap();
    let resolved = body(&lease(&other, LONG).await[0]);
    assert_eq!(resolved["type"], "review.resolved");
    let told =
        ["id", "proposed", "action", "verdict", "reviewer"].map(|key| &resolved["data"][key]);
    assert_eq!(json!(told), json!([id, "drop", "keep", "edit", "a"]));
}

async fn messages_hold_no_text(place: &str) {
    let (ledger, mail) = (open(place).await, named("mail", HOOK));
    let source =
        "model = 'openai-chat:m'\nquestions.reply.type = 'text'\ngate.require_approval = true";
    let reply = parse("reply", &format!("{source}\nreview.{HOOK}"));
    let (input, answer) = (json!("secret"), Answer::Value("you said secret".into()));
    let proposal = reply
        .propose(&input, &[("reply".into(), answer)].into())
        .unwrap();
    let record = reply.record(input, proposal, Provenance::default(), Timestamp::now());
    let id = put(&ledger, &reply, record).await.id;
    ledger
        .resolve(id, Review::approve().with_note("secret"), "a")
        .await
        .unwrap();
    put(&ledger, &mail, audited(&mail, "l1")).await;

    for count in [2, 1] {
        let messages = lease(&ledger, LONG).await;
        assert_eq!(messages.len(), count);
        for Message { id, body, .. } in messages {
            assert!(!body.contains("secret") && !body.contains("drop"), "{body}");
            ledger.settle_messages(&[(id, None)]).await.unwrap();
        }
    }
}
