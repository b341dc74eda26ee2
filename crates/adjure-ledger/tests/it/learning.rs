//! Labels, audits, withdrawals and shared state.

use std::sync::Arc;

use adjure_core::{Decision, Probability, Queued, Review};
use futures_util::future::join_all;

use crate::support::*;

on_both!(
    labels_survive_a_change_of_definition,
    audits_that_contradict_the_bound_withdraw_the_certificate,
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

async fn audits_that_contradict_the_bound_withdraw_the_certificate(place: &str) {
    let (ledger, mail) = (open(place).await, mail());
    let mut definition = mail.definition().clone();
    definition.gate.max_error = Probability::new(0.05).ok();
    let bounded = Arc::new(Decision::new(definition).unwrap());
    let audit = async |right: bool| {
        let mut record = audited(&mail, "l1");
        record.version = bounded.version().into();
        let id = put(&ledger, &bounded, record).await.id;
        ledger.resolve(id, edit(right), "a").await.unwrap();
        ledger.withdrawal("mail").await.unwrap()
    };
    for n in 0..40 {
        assert_eq!(audit(n % 20 != 10).await, None);
    }
    let mut mistakes = 1;
    while audit(false).await.is_none() {
        mistakes += 1;
        assert!(mistakes < 8);
    }
    let withdrawal = ledger.withdrawal("mail").await.unwrap().unwrap();
    let count = format!("{} of {} audited", 2 + mistakes, 40 + mistakes);
    assert!(withdrawal.reason.starts_with(&count), "{withdrawal:?}");
}

async fn replicas_share_withdrawals_and_state(place: &str) {
    let replicas = [open(place).await, open(place).await];
    assert_eq!(replicas[0].withdraw("mail", "l1", "first").await, Ok(true));
    assert_eq!(
        replicas[1].withdraw("mail", "l1", "second").await,
        Ok(false)
    );
    let withdrawal = replicas[1].withdrawal("mail").await.unwrap().unwrap();
    assert_eq!(withdrawal.reason, "first");
    assert_eq!(replicas[1].withdrawal("other").await, Ok(None));
    assert_eq!(replicas[1].withdrawals().await, Ok(vec![withdrawal]));

    let count = |old: Option<u32>| old.unwrap_or(0) + 1;
    join_all((0..20).map(|n| replicas[n % 2].update_state("mail", "attempts", count))).await;
    assert_eq!(replicas[0].state("mail", "attempts").await, Ok(Some(20)));
    assert_eq!(
        replicas[0].state::<u32>("other", "attempts").await,
        Ok(None)
    );
}
