//! Resolving, timing out, waiting and claiming.

use std::time::Duration;

use adjure_core::{DecidedBy, Review, Status};
use adjure_ledger::{Error, ErrorKind, Filter};
use futures_util::future::join_all;

use crate::support::*;

on_both!(
    racing_reviewers_resolve_once,
    a_review_keeps_the_definition_that_opened_it,
    a_refused_review_stays_open,
    any_read_applies_a_timeout,
    a_timeout_fires_once,
    a_waiter_sees_another_process,
    a_waiter_sees_the_deadline,
    next_skips_what_others_hold,
    next_skips_what_is_assigned_to_others,
);

async fn racing_reviewers_resolve_once(place: &str) {
    let (replicas, mail) = ([open(place).await, open(place).await], mail());
    let id = add(&replicas[0], &mail, "text", UNSURE).await.id;
    let attempts = (0..20).map(async |n| {
        replicas[n % 2]
            .resolve(id, edit(false), &format!("r{n}"))
            .await
    });
    let (won, lost): (Vec<_>, Vec<_>) = join_all(attempts)
        .await
        .into_iter()
        .partition(Result::is_ok);
    let stored = replicas[1].get(id).await.unwrap();
    assert_eq!(won, [Ok(stored.clone())]);
    let (status, reviewer) = (Status::Decided, stored.resolution.unwrap().reviewer);
    assert_eq!(lost, vec![Err(Error::Conflict { status, reviewer }); 19]);
}

async fn a_review_keeps_the_definition_that_opened_it(place: &str) {
    let id = add(&open(place).await, &mail(), "text", UNSURE).await.id;
    let (ledger, changed) = (open(place).await, named("mail", "reviewers = ['b']"));
    add(&ledger, &changed, "later", SURE).await;
    let resolved = ledger
        .resolve(id, edit("no").with_note("a receipt"), "a")
        .await
        .unwrap();
    assert_eq!(
        (resolved.proposed, resolved.action),
        (Some("drop".into()), Some("keep".into()))
    );
    assert_eq!(resolved.resolution.unwrap().note.unwrap(), "a receipt");
}

async fn a_refused_review_stays_open(place: &str) {
    let (ledger, mail) = (open(place).await, named("mail", "reviewers = ['a']"));
    let pending = add(&ledger, &mail, "text", UNSURE).await;
    let automatic = add(&ledger, &mail, "text", SURE).await;
    for (id, review, reviewer, kind) in [
        (pending.id, Review::approve(), "b", ErrorKind::Forbidden),
        (pending.id, Review::approve(), " ", ErrorKind::Invalid),
        (pending.id, edit("perhaps"), "a", ErrorKind::Invalid),
        (automatic.id, Review::reject(), "a", ErrorKind::Conflict),
    ] {
        assert_eq!(
            ledger
                .resolve(id, review, reviewer)
                .await
                .unwrap_err()
                .kind(),
            kind
        );
    }
    assert_eq!(all(&ledger, Filter::default()).await, [automatic, pending]);
}

async fn any_read_applies_a_timeout(place: &str) {
    let ledger = open(place).await;
    for (default, status, by) in [
        ("fail", Status::Expired, DecidedBy::Timeout),
        ("approve", Status::Decided, DecidedBy::TimeoutDefault),
        ("reject", Status::Rejected, DecidedBy::TimeoutDefault),
    ] {
        let mail = named(
            default,
            &format!("timeout = '1h'\non_timeout = '{default}'"),
        );
        let overdue = async |key| {
            let record = record_at(&mail, "text", UNSURE, hours_ago(2));
            ledger.insert(&mail, record, key).await.unwrap().record
        };
        let read = ledger.get(overdue(None).await.id).await.unwrap();
        assert_eq!((read.status, read.decided_by), (status, Some(by)));
        overdue(Some("a")).await;
        assert_eq!(
            ledger.by_key(default, "a").await.unwrap().unwrap().status,
            status
        );
        overdue(Some("b")).await;
        assert_eq!(overdue(Some("b")).await.status, status);
        overdue(None).await;
        assert_eq!(all(&ledger, Filter::queue()).await, []);
        let late = ledger
            .resolve(overdue(None).await.id, edit(false), "a")
            .await;
        assert_eq!(
            late,
            Err(Error::Conflict {
                status,
                reviewer: None
            })
        );
        assert_eq!(ledger.sweep().await, Ok(0));
    }
}

async fn a_timeout_fires_once(place: &str) {
    let (ledger, mail) = (open(place).await, named("mail", "timeout = '1h'"));
    let overdue = || record_at(&mail, "text", UNSURE, hours_ago(2));
    join_all((0..300).map(|_| put(&ledger, &mail, overdue()))).await;
    add(&ledger, &mail, "in time", UNSURE).await;
    ledger.close().await.unwrap();

    let replicas = [open(place).await, open(place).await];
    let counts = join_all(
        replicas
            .iter()
            .map(async |replica| replica.sweep().await.unwrap()),
    )
    .await;
    assert_eq!(counts.iter().sum::<u64>(), 300);
    assert_eq!(inputs(&replicas[0], Filter::queue()).await, ["in time"]);
}

async fn a_waiter_sees_another_process(place: &str) {
    let (ledger, other, mail) = (open(place).await, open(place).await, mail());
    let pending = add(&ledger, &mail, "text", UNSURE).await;
    let briefly = Duration::from_millis(20);
    assert_eq!(
        ledger.wait(pending.id, Some(briefly)).await.unwrap(),
        pending
    );
    let review = async {
        tokio::time::sleep(briefly).await;
        other.resolve(pending.id, Review::approve(), "a").await
    };
    let (far, near, resolved) = tokio::join!(
        ledger.wait(pending.id, None),
        other.wait(pending.id, Some(Duration::MAX)),
        review
    );
    assert_eq!(resolved.as_ref().unwrap().status, Status::Decided);
    assert_eq!([&far, &near], [&resolved; 2]);
}

async fn a_waiter_sees_the_deadline(place: &str) {
    let (ledger, mail) = (open(place).await, named("mail", "timeout = '100ms'"));
    let id = add(&ledger, &mail, "text", UNSURE).await.id;
    assert_eq!(ledger.wait(id, None).await.unwrap().status, Status::Expired);
}

async fn next_skips_what_others_hold(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(add(&ledger, &mail, "text", UNSURE).await.id);
    }
    let next = async |reviewer, after| {
        let record = ledger
            .next(&Filter::default(), reviewer, after)
            .await
            .unwrap();
        record.map(|record| record.id)
    };
    assert_eq!(next("a", None).await, Some(ids[0]));
    assert_eq!(next("a", None).await, Some(ids[0]));
    assert_eq!(next("b", None).await, Some(ids[1]));
    assert_eq!(ledger.claim(ids[1], "a").await, Ok(Some("b".into())));
    assert_eq!(next("a", Some(ids[0])).await, Some(ids[2]));
    assert_eq!(next("a", Some(ids[2])).await, Some(ids[0]));
    assert_eq!(ledger.claim(ids[2], "c").await, Ok(None));
    assert_eq!(next("d", None).await, None);

    ledger
        .resolve(ids[0], Review::approve(), "b")
        .await
        .unwrap();
    let claims = [(ids[1], "b".into()), (ids[2], "c".into())];
    assert_eq!(ledger.claims().await.unwrap(), claims.into());
    execute(place, "UPDATE adjure_claims SET ends_at = 0").await;
    assert_eq!(next("d", None).await, Some(ids[1]));
}

async fn next_skips_what_is_assigned_to_others(place: &str) {
    let ledger = open(place).await;
    let assigned = add(
        &ledger,
        &named("legal", "reviewers = ['a']"),
        "text",
        UNSURE,
    )
    .await;
    let anyone = add(&ledger, &mail(), "text", UNSURE).await;
    assert_eq!(
        ledger.next(&Filter::queue(), "b", None).await,
        Ok(Some(anyone))
    );
    assert_eq!(
        ledger.next(&Filter::queue(), "a", None).await,
        Ok(Some(assigned))
    );
}
