//! Filters, pages and search.

use adjure_core::{Queued, Review, Status};
use adjure_ledger::{Cursor, Filter, Page};
use futures_util::future::join_all;
use serde_json::json;

use crate::support::*;

on_both!(
    filters_combine,
    pages_stay_put_while_records_arrive,
    search_finds_words
);

async fn filters_combine(place: &str) {
    // The second name differs only in what the search index leaves out.
    let (ledger, mail, other) = (open(place).await, mail(), named("MA-IL", ""));
    let since = hours_ago(2);
    put(&ledger, &mail, record_at(&mail, "old", SURE, hours_ago(3))).await;
    put(&ledger, &mail, record_at(&mail, "drop", UNSURE, since)).await;
    add(&ledger, &mail, "keep", UNSURE_NO).await;
    add(&ledger, &other, "other", UNSURE).await;
    put(&ledger, &mail, audited(&mail, "l1")).await;
    let rejected = add(&ledger, &mail, "rejected", UNSURE).await;
    ledger
        .resolve(rejected.id, Review::reject(), "a")
        .await
        .unwrap();

    let check = async |change: &dyn Fn(&mut Filter), expected: &[&str]| {
        let mut filter = Filter {
            oldest_first: true,
            ..Filter::default()
        };
        change(&mut filter);
        assert_eq!(ledger.count(&filter).await, Ok(expected.len() as u64));
        assert_eq!(
            inputs(&ledger, filter.clone()).await,
            expected,
            "{filter:?}"
        );
    };
    let some = |word: &str| Some(word.to_owned());
    check(
        &|f| f.open = Some(true),
        &["drop", "keep", "other", "audited"],
    )
    .await;
    check(&|f| f.open = Some(false), &["old", "rejected"]).await;
    check(&|f| f.status = Some(Status::Rejected), &["rejected"]).await;
    check(&|f| f.queued = Some(Queued::Audit), &["audited"]).await;
    check(&|f| f.decision = some("MA-IL"), &["other"]).await;
    check(&|f| f.decision = some("\0\"*"), &[]).await;
    check(&|f| f.until = Some(since), &["old"]).await;
    check(
        &|f| (f.since, f.until) = (Some(since), Some(hours_ago(1))),
        &["drop"],
    )
    .await;
    // The audit proposes `drop` too, which its reviewer must not be able to find out.
    check(
        &|f| (f.proposed, f.decision) = (some("drop"), some("mail")),
        &["old", "drop", "rejected"],
    )
    .await;
    check(
        &|f| (f.search, f.status) = (some("keep"), Some(Status::Pending)),
        &["keep"],
    )
    .await;
}

async fn pages_stay_put_while_records_arrive(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let mut stored = join_all((0..600).map(|_| add(&ledger, &mail, "text", SURE))).await;
    stored.reverse();
    assert_eq!(all(&ledger, search("text")).await, stored);

    let (mut page, mut seen) = (Page::first(200), Vec::new());
    for last in [false, false, true] {
        let listing = ledger.list(&Filter::default(), page).await.unwrap();
        assert_eq!(listing.next.is_none(), last);
        seen.extend(listing.records);
        page.after = listing
            .next
            .map(|cursor| cursor.to_string().parse().unwrap());
        add(&ledger, &mail, "newer", SURE).await;
    }
    assert_eq!(seen, stored);
    assert!("next".parse::<Cursor>().is_err());
}

async fn search_finds_words(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let mut stored = Vec::new();
    for input in [
        json!("The REFUNDS for order #A-1042 are late"),
        json!({"subject": "Grüße aus Köln", "lines": ["refund", 77]}),
        json!("返金をお願いします"),
    ] {
        stored.push(put(&ledger, &mail, record(&mail, input, UNSURE)).await);
    }
    let review = Review::approve().with_note("Called back");
    ledger
        .resolve(stored[0].id, review, "night-shift")
        .await
        .unwrap();
    let cases: [(&str, &[usize]); 14] = [
        ("refund", &[1, 0]),
        ("late REFUNDED", &[0]),
        ("a-1042", &[0]),
        ("KÖLN 77", &[1]),
        ("返金", &[2]),
        ("金返", &[]),
        ("called night-shift", &[0]),
        ("subject", &[]),
        ("ref", &[]),
        ("\"late\" *:&|!'\\\0", &[0]),
        ("late OR köln", &[]),
        ("§spending", &[]),
        ("???", &[]),
        (" ", &[2, 1, 0]),
    ];
    for (words, found) in cases {
        let expected: Vec<_> = found.iter().map(|n| stored[*n].input.clone()).collect();
        assert_eq!(inputs(&ledger, search(words)).await, expected, "{words}");
    }
}
