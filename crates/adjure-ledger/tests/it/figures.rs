//! The overview, and how a purge changes it.

use adjure_core::Review;
use adjure_ledger::{Figures, Filter, Purge};
use futures_util::future::join_all;

use crate::support::*;

on_both!(
    figures_follow_the_records,
    a_purge_takes_all_that_a_record_left
);

async fn figures_follow_the_records(place: &str) {
    let (ledger, mail) = (open(place).await, named("mail", "timeout = '1h'"));
    put(
        &ledger,
        &mail,
        record_at(&mail, "expired", UNSURE, hours_ago(72)),
    )
    .await;
    add(&ledger, &mail, "automatic", SURE).await;
    add(&ledger, &mail, "pending", UNSURE_NO).await;
    put(&ledger, &mail, audited(&mail, "l1")).await;
    let mut sample = record(&mail, "sample", SURE);
    sample.queue_sample();
    let unsure = || record(&mail, "reviewed", UNSURE);
    for (record, review) in [
        (unsure(), Review::approve()),
        (unsure(), edit(true)),
        (unsure(), edit(false)),
        (unsure(), Review::reject()),
        (audited(&mail, "l1"), edit(true)),
        (audited(&mail, "l1"), edit(false)),
        (sample, edit(false)),
    ] {
        let id = put(&ledger, &mail, record).await.id;
        ledger.resolve(id, review, "a").await.unwrap();
    }
    add(&ledger, &named("other", ""), "text", SURE).await;

    let overview = ledger.overview(None).await.unwrap();
    let expected = Figures {
        decision: "mail".into(),
        total: 11,
        samples: 1,
        automated: 4,
        pending: 1,
        decided: 8,
        rejected: 1,
        expired: 1,
        failed: 0,
        reviewed: 4,
        corrected: 2,
        timed_out: 1,
        audits_open: 1,
        audits_answered: 2,
        audits_wrong: 1,
        confidence: [0, 6, 0, 0, 0, 0, 0, 0, 0, 5],
    };
    assert_eq!(overview[0], expected);
    assert_eq!(
        (expected.share_automated(), expected.share_corrected()),
        (Some(0.4), Some(0.5))
    );
    assert_eq!(Figures::sum(&overview).total, 12);
    assert_eq!(
        ledger.overview(Some(hours_ago(24))).await.unwrap()[0].total,
        10
    );
    assert_eq!(
        ledger.daily(Some("mail"), None).await.unwrap()[0].1.expired,
        1
    );
    assert_eq!(ledger.decisions().await.unwrap(), ["mail", "other"]);
    let counts = ledger.queue_counts().await.unwrap();
    let counts: Vec<_> = counts
        .iter()
        .map(|count| (count.proposed.as_deref(), count.open))
        .collect();
    assert_eq!(counts, [(None, 1), (Some("keep"), 1)]);
}

async fn a_purge_takes_all_that_a_record_left(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let old = named("old", "webhook = 'http://127.0.0.1/'");
    let aged = || record_at(&old, "secret", UNSURE, hours_ago(48));
    join_all((0..600).map(|_| put(&ledger, &old, aged()))).await;
    let keyed = ledger
        .insert(&mail, record(&mail, "secret", SURE), Some("k"))
        .await
        .unwrap();
    let kept = add(&ledger, &mail, "kept", UNSURE).await;

    assert_eq!(ledger.purge(Purge::Before(hours_ago(24))).await, Ok(600));
    assert_eq!(
        ledger.purge(Purge::Ids(vec![keyed.record.id; 2])).await,
        Ok(1)
    );
    assert_eq!(inputs(&ledger, Filter::default()).await, ["kept"]);
    assert_eq!(all(&ledger, search("kept")).await, [kept]);
    assert_eq!(ledger.by_key("mail", "k").await, Ok(None));
    assert_eq!(ledger.undelivered().await, Ok(0));
    assert_eq!(ledger.decisions().await.unwrap(), ["mail"]);
    assert_eq!(ledger.queue_counts().await.unwrap().len(), 1);
    assert_eq!(ledger.overview(None).await.unwrap()[0].total, 1);
}
