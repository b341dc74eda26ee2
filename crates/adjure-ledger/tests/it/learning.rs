//! Labels, audits, withdrawals and shared state.

use adjure_core::{Queued, Review};
use futures_util::future::join_all;

use crate::support::*;

on_both!(
    labels_survive_a_change_of_definition,
    audits_come_in_the_order_answered,
    replicas_share_withdrawals_and_state
);

async fn labels_survive_a_change_of_definition(place: &str) {
    let (ledger, mail, later) = (open(place).await, mail(), named("mail", "timeout = '1h'"));
    for (decision, record, review) in [
        (&mail, record(&mail, "approved", UNSURE), Review::approve()),
        (&mail, record(&mail, "rejected", UNSURE), Review::reject()),
        (&later, audited(&later, "l1"), edit(false)),
    ] {
        let id = put(&ledger, decision, record).await.id;
        ledger.resolve(id, review, "a").await.unwrap();
    }
    add(&ledger, &mail, "open", UNSURE).await;
    let labelled = ledger.labelled("mail").await.unwrap();
    let labels: Vec<_> = labelled
        .iter()
        .map(|r| (r.queued.unwrap(), r.labels().unwrap()["spam"] == true))
        .collect();
    assert_eq!(labels, [(Queued::Uncertain, true), (Queued::Audit, false)]);
    assert_eq!(ledger.labelled("other").await, Ok(vec![]));
}

async fn audits_come_in_the_order_answered(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let mut ids = Vec::new();
    for learned in ["l1", "l1", "l1", "l1", "l2"] {
        ids.push(put(&ledger, &mail, audited(&mail, learned)).await.id);
    }
    for (n, review) in [
        (2, edit(true)),
        (0, edit(false)),
        (1, Review::reject()),
        (4, edit(true)),
    ] {
        let resolved = ledger.resolve(ids[n], review, "a").await.unwrap();
        assert_eq!(resolved.action, Some("drop".into()));
    }
    let audits = ledger.audits("l1").await.unwrap();
    let results: Vec<_> = audits
        .iter()
        .map(|audit| (audit.id, audit.is_wrong()))
        .collect();
    assert_eq!(results, [(ids[2], false), (ids[0], true), (ids[1], true)]);
}

async fn replicas_share_withdrawals_and_state(place: &str) {
    let replicas = [open(place).await, open(place).await];
    assert_eq!(replicas[0].withdraw("mail", "l1", "first").await, Ok(true));
    assert_eq!(
        replicas[1].withdraw("mail", "l1", "second").await,
        Ok(false)
    );
    let withdrawal = replicas[1].withdrawal("l1").await.unwrap().unwrap();
    assert_eq!(withdrawal.reason, "first");
    assert_eq!(replicas[1].withdrawal("l2").await, Ok(None));
    assert_eq!(replicas[1].withdrawals().await, Ok(vec![withdrawal]));

    let count = |old: Option<u32>| old.unwrap_or(0) + 1;
    join_all((0..20).map(|n| replicas[n % 2].update_state("mail", "attempts", count))).await;
    assert_eq!(replicas[0].state("mail", "attempts").await, Ok(Some(20)));
    assert_eq!(
        replicas[0].state::<u32>("other", "attempts").await,
        Ok(None)
    );
}
