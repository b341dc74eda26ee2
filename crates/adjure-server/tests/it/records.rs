use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Go, SPAM, Served, path_of};

#[tokio::test]
async fn a_decision_is_in_the_ledger_when_it_is_returned() {
    let served = Served::open().await;
    let record = served.decide("hi").go().await.ok();
    assert_eq!([&record["status"], &record["action"]], ["decided", "drop"]);
    assert_eq!(served.get(&path_of(&record)).go().await.ok(), record);
}

#[tokio::test]
async fn a_repeated_idempotency_key_gives_one_record() {
    let served = Served::open().await;
    let decide = |input, key: &str| served.decide(input).header("idempotency-key", key).go();
    let racers = join_all((0..20).map(|_| decide("hi", "order-7"))).await;
    let ids: HashSet<_> = racers
        .into_iter()
        .map(|got| got.ok()["id"].to_string())
        .collect();
    assert_eq!(ids.len(), 1);
    decide("another text", "order-7")
        .await
        .refused(422, "another input");
    decide("hi", &"k".repeat(256))
        .await
        .refused(422, "1 to 255");
    let page = served.get("/api/records").go().await.ok();
    assert_eq!(page["records"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn racing_reviewers_give_one_resolution_which_ends_the_long_poll() {
    let served = Served::open().await;
    let record = served.decide("unsure").go().await.ok();
    let poll = |seconds| {
        served
            .get(&format!("{}?wait={seconds}", path_of(&record)))
            .go()
    };
    let waiting = tokio::spawn(poll("1e9"));
    assert_eq!(poll("0.05").await.ok()["status"], "pending");
    let edit = json!({"verdict": "edit", "values": {"spam": false}, "reviewer": "night-shift"});
    let racers = join_all((0..20).map(|_| served.review(&record, edit.clone()).go())).await;
    let count = |status| racers.iter().filter(|got| got.status == status).count();
    assert_eq!((count(200), count(409)), (1, 19));
    let settled = waiting.await.unwrap().ok();
    assert_eq!([&settled["proposed"], &settled["action"]], ["drop", "keep"]);
    assert_eq!(settled["resolution"]["reviewer"], "night-shift");
}

#[tokio::test]
async fn a_decision_can_wait_for_its_own_review() {
    let timeout = "[review]\ntimeout = '100ms'\non_timeout = 'reject'";
    let served = Served::with_keys(&format!("{SPAM}{timeout}")).await;
    let request = served
        .post("/api/decide/spam?wait=50")
        .json(&json!({"input": "unsure"}));
    let record = request.by("ask").go().await.ok();
    assert_eq!(
        [&record["status"], &record["decided_by"]],
        ["rejected", "timeout_default"]
    );
}

#[tokio::test]
async fn pages_follow_on_and_filters_narrow_them() {
    let served = Served::open().await;
    for input in ["one", "unsure", "three"] {
        served.decide(input).go().await.ok();
    }
    let page = async |query: &str| {
        let page = served.get(&format!("/api/records?{query}")).go().await.ok();
        let records = page["records"].as_array().unwrap().iter();
        let inputs: Vec<_> = records.map(|record| record["input"].clone()).collect();
        (inputs, page["next"].as_str().map(String::from))
    };
    let (first, next) = page("limit=2").await;
    assert_eq!(first, ["three", "unsure"]);
    assert_eq!(
        page(&format!("after={}", next.unwrap())).await,
        (vec![json!("one")], None)
    );
    assert_eq!(page("status=pending&decision=spam").await.0, ["unsure"]);
    assert_eq!(
        page("open=false&oldest_first=true").await.0,
        ["one", "three"]
    );
    assert_eq!(
        page("search=thre&since=2020-01-01T00:00:00Z").await.0,
        ["three"]
    );
}

#[tokio::test]
async fn a_long_number_is_recorded_with_all_its_digits() {
    let served = Served::open().await;
    let body = "\u{feff}{\"input\": {\"parcel\": 9400111899223197428490}}";
    let record = served.post("/api/decide/spam").body(body).go().await.ok();
    assert_eq!(record["input"]["parcel"], "9400111899223197428490");
}

#[tokio::test]
async fn bad_requests_name_their_cause_and_change_nothing() {
    let served = Served::open().await;
    let record = served.decide("unsure").go().await.ok();
    let decide = |body: &'static str| served.post("/api/decide/spam").body(body);
    let review = |body| served.review(&record, body);
    let cases = [
        (served.post("/api/decide/spma"), 404, "did you mean `spam`?"),
        (served.post("/api/decide/%ff"), 404, "not UTF-8"),
        (decide("hi"), 422, "not JSON"),
        (decide(r#"["hi"]"#), 422, "not an object"),
        (decide(r#"{"text": "hi"}"#), 422, "`input`"),
        (decide(r#"{"input": " "}"#), 422, "blank"),
        (decide(r#"{"input": null}"#), 422, "null"),
        (review(json!({"verdict": "maybe"})), 422, "`maybe`"),
        (review(json!({"verdict": "timeout"})), 422, "a verdict is"),
        (
            review(json!({"verdict": "edit", "values": {"spam": "perhaps"}})),
            422,
            "`perhaps`",
        ),
        (served.get("/api/records?stauts=pending"), 422, "`stauts`"),
        (served.get("/api/records?status=open"), 422, "`open`"),
        (served.get("/api/records?after=x"), 422, "after"),
        (served.get("/api/records?limit=0"), 422, "limit"),
        (served.get("/api/records?since=7d"), 422, "not a time"),
        (served.get("/api/records/7"), 404, "no record `7`"),
        (
            served.get("/api/records/00000000-0000-0000-0000-000000000000"),
            404,
            "no record",
        ),
        (
            served.get(&format!("{}?wait=-1", path_of(&record))),
            422,
            "seconds",
        ),
        (
            served.get(&format!("{}?wait=NaN", path_of(&record))),
            422,
            "seconds",
        ),
    ];
    for (request, status, words) in cases {
        request.go().await.refused(status, words);
    }
    assert_eq!(
        served.get("/api/records").go().await.ok()["records"],
        json!([record])
    );
}

#[tokio::test]
async fn without_its_ledger_the_server_gives_no_action_but_still_answers_questions() {
    let served = Served::open().await;
    let record = served.decide("unsure").go().await.ok();
    served.ledger.close().await.unwrap();
    let requests = [
        served.decide("hi"),
        served.review(&record, json!({"verdict": "approve"})),
        served.get("/api/records"),
        served.get("/healthz"),
    ];
    for request in requests {
        let got = request.go().await;
        got.refused(503, "the ledger");
        assert_eq!(got.headers["retry-after"], "1");
    }
    served.ask("hi").go().await.ok();
}
