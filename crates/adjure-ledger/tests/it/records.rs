//! Opening a ledger, and storing and finding records.

use std::assert_matches;

use adjure_core::{Review, Status};
use adjure_ledger::{Error, ErrorKind, Filter, Ledger, Uuid, short_id};
use futures_util::FutureExt;
use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::json;

use crate::support::*;

on_both!(
    a_record_comes_back_whole,
    a_repeated_key_gives_the_first_record,
    racing_keys_store_one_record_each,
    records_of_one_instant_keep_their_order,
    people_find_a_record_by_part_of_its_id,
    an_input_too_deep_to_read_back_is_refused,
    many_open_a_new_ledger_at_once,
    reading_creates_no_ledger,
    a_newer_schema_is_refused,
    dropped_calls_leave_the_ledger_usable,
);

async fn a_record_comes_back_whole(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let many_words: String = (0..150_000).map(|n| format!("w{n} ")).collect();
    let input = json!({"text": "nul \0, ? $1 '; -- 日本語 🦀", "long": many_words, "n": 0.1});
    let stored = put(
        &ledger,
        &mail,
        record(&mail, input, 0.123_456_789_012_345_67),
    )
    .await;
    ledger.close().await.unwrap();

    let ledger = Ledger::open_existing(place).await.unwrap();
    assert_eq!(ledger.get(stored.id).await.unwrap(), stored);
    let definition = ledger.definition(&stored.version).await.unwrap();
    assert_eq!(definition.definition(), mail.definition());
    assert_eq!(
        ledger.get(Uuid::nil()).await.unwrap_err().kind(),
        ErrorKind::NotFound
    );
}

async fn a_repeated_key_gives_the_first_record(place: &str) {
    let (ledger, mail, other) = (open(place).await, mail(), named("other", ""));
    let key = "\0k".repeat(5000);
    let insert = async |decision, text: &str| {
        let record = record(decision, text, UNSURE);
        ledger.insert(decision, record, Some(&key)).await.unwrap()
    };
    let first = insert(&mail, "first").await;
    let resolved = ledger
        .resolve(first.record.id, Review::reject(), "a")
        .await
        .unwrap();
    let second = insert(&mail, "second").await;
    assert!(first.fresh && !second.fresh);
    assert_eq!(second.record, resolved);
    assert!(insert(&other, "third").await.fresh);
    assert!(
        !ledger
            .insert(&mail, first.record, None)
            .await
            .unwrap()
            .fresh
    );

    let found = ledger
        .by_keys("mail", &["none".into(), key.clone()])
        .await
        .unwrap();
    assert_eq!(found, [None, Some(resolved)]);
    assert_eq!(inputs(&ledger, Filter::default()).await, ["third", "first"]);
}

async fn racing_keys_store_one_record_each(place: &str) {
    let (replicas, mail) = ([open(place).await, open(place).await], mail());
    let attempts = (0..300).map(async |n| {
        let (key, record) = ((n % 25).to_string(), record(&mail, "text", SURE));
        replicas[n % 2]
            .insert(&mail, record, Some(&key))
            .await
            .unwrap()
    });
    let outcomes = join_all(attempts).await;
    assert_eq!(outcomes.iter().filter(|outcome| outcome.fresh).count(), 25);
    for (n, outcome) in outcomes.iter().enumerate() {
        assert_eq!(outcome.record, outcomes[n % 25].record);
    }
    assert_eq!(replicas[0].overview(None).await.unwrap()[0].total, 25);
}

async fn records_of_one_instant_keep_their_order(place: &str) {
    let (ledger, mail, now) = (open(place).await, mail(), Timestamp::now());
    let texts: Vec<String> = (0..40).map(|n| format!("same {n}")).collect();
    for texts in texts.chunks(20) {
        let record = |text: &String| record_at(&mail, text.as_str(), UNSURE, now);
        join_all(texts.iter().map(|text| put(&ledger, &mail, record(text)))).await;
    }
    assert_eq!(inputs(&ledger, Filter::queue()).await, texts);
    assert_eq!(inputs(&ledger, search("39")).await, ["same 39"]);
}

async fn people_find_a_record_by_part_of_its_id(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let mut records = Vec::new();
    for id in [
        "0194aaaa-0000-7000-8000-00001234abcd",
        "0194bbbb-0000-7000-8000-00005678abcd",
    ] {
        let mut record = record(&mail, "text", SURE);
        record.id = id.parse().unwrap();
        records.push(put(&ledger, &mail, record).await);
    }
    let first = &records[0];
    for typed in [&first.id.to_string(), &short_id(first.id), " 0194AAAA-0 "] {
        assert_eq!(&ledger.find(typed).await.unwrap(), first);
    }
    assert_eq!(
        ledger.find("abcd").await,
        Err(Error::Ambiguous("abcd".into()))
    );
    assert_eq!(
        ledger.find("%a%a").await,
        Err(Error::NotFound("%a%a".into()))
    );
    assert_eq!(
        ledger.find("").await.unwrap_err().kind(),
        ErrorKind::Invalid
    );
}

async fn an_input_too_deep_to_read_back_is_refused(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let nested = |levels| (0..levels).fold(json!("text"), |inner, _| json!([inner]));
    let deepest = put(&ledger, &mail, record(&mail, nested(120), SURE)).await;
    let refused = ledger
        .insert(&mail, record(&mail, nested(127), SURE), None)
        .await;
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(all(&ledger, Filter::default()).await, [deepest]);
}

async fn many_open_a_new_ledger_at_once(place: &str) {
    let mail = mail();
    join_all((0..8).map(async |_| add(&open(place).await, &mail, "text", SURE).await)).await;
    assert_eq!(all(&open(place).await, Filter::default()).await.len(), 8);
}

async fn reading_creates_no_ledger(place: &str) {
    for _ in 0..2 {
        let refused = Ledger::open_existing(place).await.unwrap_err();
        assert_matches!(refused, Error::Missing { .. });
    }
    assert!(!std::path::Path::new(place).exists());
}

async fn a_newer_schema_is_refused(place: &str) {
    let running = open(place).await;
    running.ready().await.unwrap();
    execute(place, "UPDATE adjure_schema SET version = 99").await;
    for refused in [
        Ledger::open(place).await.unwrap_err(),
        running.ready().await.unwrap_err(),
    ] {
        assert_matches!(refused, Error::NewerSchema { found: 99, .. });
    }
}

/// A server drops a handler's future whenever its client hangs up.
async fn dropped_calls_leave_the_ledger_usable(place: &str) {
    let (ledger, other, mail) = (open(place).await, open(place).await, mail());
    for polls in 0..40 {
        let id = add(&ledger, &mail, "text", UNSURE).await.id;
        let mut call = ledger.resolve(id, Review::approve(), "a").boxed();
        for _ in 0..polls {
            if (&mut call).now_or_never().is_some() {
                break;
            }
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
        drop(call);
        match other.resolve(id, Review::reject(), "b").await {
            Ok(record) => assert_eq!(record.status, Status::Rejected),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Conflict),
        }
    }
    assert_eq!(ledger.overview(None).await.unwrap()[0].reviewed, 40);
}
