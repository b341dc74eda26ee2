use adjure::ledger::{Filter, Page};
use serde_json::json;

use crate::harness::{Go, SPAM, Served, decisions, system_one};

#[tokio::test]
async fn every_accepted_name_is_answered_under_the_real_name_and_nothing_is_recorded() {
    let served = Served::start(SPAM, |config| config.aliases = vec!["house".into()]).await;
    let names = [
        "local",
        "jev-latest",
        "jev-1.13.0",
        "gpt-6-luna",
        "nimble:latest",
    ];
    for name in names.into_iter().chain(["house", "spam"]) {
        let first = served.post("/v1/systemone").json(&system_one(name, "hi"));
        let second = served.post("/v1/decisions").json(&decisions(name, "hi"));
        let (first, second) = (first.go().await.ok(), second.go().await.ok());
        assert_eq!([&first["model"], &second["model"]], ["puppet-1"; 2]);
        assert_eq!(first["answers"]["q"]["noul"], 0.982014);
        assert_eq!(second["answers"][0]["probability"], 0.982014);
    }
    let listing = served.ledger.list(&Filter::default(), Page::first(1)).await;
    assert!(listing.unwrap().records.is_empty());
}

#[tokio::test]
async fn a_decisions_model_never_sees_what_the_decision_masks() {
    let served = Served::start(&format!("{SPAM}[input.mask]\npatterns = 'foreign'"), |_| {}).await;
    let ask = |model| {
        served
            .post("/v1/systemone")
            .json(&system_one(model, "foreign"))
            .go()
    };
    ask("local").await.refused(422, "not English");
    ask("spam").await.ok();
}

#[tokio::test]
async fn a_caller_cannot_name_a_checkpoint_or_another_back_end() {
    let served = Served::open().await;
    for name in ["local:some/checkpoint", "typesafe:jev-latest", "", "spma"] {
        let first = served.post("/v1/systemone").json(&system_one(name, "hi"));
        first.go().await.refused(400, "no model");
        let second = served.post("/v1/decisions").json(&decisions(name, "hi"));
        second.go().await.refused(404, "no model");
    }
}

#[tokio::test]
async fn the_model_list_has_each_name_once_in_both_shapes() {
    let list = Served::open().await.get("/v1/models").go().await.ok();
    let names = |list: &serde_json::Value, key: &str| -> Vec<_> {
        list.as_array()
            .unwrap()
            .iter()
            .map(|model| model[key].clone())
            .collect()
    };
    let expected = [
        "local",
        "spam",
        "jev-latest",
        "jev-preview",
        "gpt-6-luna",
        "nimble",
    ];
    assert_eq!(names(&list["data"], "id"), expected);
    assert_eq!(names(&list["models"], "name"), expected);
}

#[tokio::test]
async fn unreadable_text_is_never_an_answer() {
    let served = Served::open().await;
    served.ask("foreign").go().await.refused(422, "not English");
    let request = served
        .post("/v1/decisions")
        .json(&decisions("local", "foreign"));
    let answers = &request.go().await.ok()["answers"];
    assert_eq!(answers, &json!([{"type": "refusal", "name": null}]));
}

#[tokio::test]
async fn a_models_errors_get_their_statuses() {
    let served = Served::open().await;
    for request in [Served::ask, Served::decide] {
        let busy = request(&served, "busy").go().await;
        busy.refused(429, "it is busy");
        assert_eq!(busy.headers["retry-after"], "3");
        request(&served, "down")
            .go()
            .await
            .refused(503, "it is down");
        request(&served, "long").go().await.refused(400, "too long");
        request(&served, "panic").go().await.refused(500, "its log");
        request(&served, "hi").go().await.ok();
    }
}

#[tokio::test]
async fn a_wrong_base_url_or_method_is_explained() {
    let served = Served::open().await;
    served
        .post("/decisions")
        .go()
        .await
        .refused(404, "add `/v1`");
    served
        .post("/v1/v1/systemone")
        .go()
        .await
        .refused(404, "take `/v1` off");
    served
        .post("/v1/chat/completions")
        .go()
        .await
        .refused(404, "`/v1/decisions`");
    let wrong = served.get("/v1/systemone").go().await;
    wrong.refused(405, "does not take `GET`");
    assert_eq!(wrong.headers["allow"], "POST");
}
