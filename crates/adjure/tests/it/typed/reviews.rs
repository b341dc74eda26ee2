//! Reviews that are answered elsewhere come back in the caller's types.

use std::assert_matches;
use std::time::Duration;

use adjure::typed::{Builder, Pending};
use adjure::{Error, Ledger, OnTimeout, Outcome, Probability, Review, Status, Typed};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

/// The program's ledger, and a second connection as the CLI or the server would have.
async fn ledgers() -> (TempDir, Ledger, Ledger) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("adjure.db");
    let open = || Ledger::open(path.to_str().unwrap());
    let (ours, theirs) = (open().await.unwrap(), open().await.unwrap());
    (folder, ours, theirs)
}

async fn pending<T: Typed, A>(builder: Builder<T, A>, ledger: &Ledger) -> Pending<T, A> {
    let decider = builder
        .with_model(unsure())
        .with_ledger(ledger.clone())
        .build()
        .unwrap();
    match decider.decide("T").await.unwrap() {
        Outcome::Review(pending) => pending,
        other => panic!("{:?}", other.record()),
    }
}

fn edit(values: Value) -> Review {
    Review::edit(values.as_object().unwrap().clone())
}

#[tokio::test]
async fn an_edit_made_elsewhere_gives_the_action_of_the_rust_rules() {
    let (_folder, ours, theirs) = ledgers().await;
    let pending = pending(Triage::decider().rules(priority), &ours).await;
    assert_eq!(pending.record().proposed, Some(json!("P3")));
    let review = theirs.resolve(
        pending.record().id,
        edit(json!({"intent": "complaint"})),
        "night-shift",
    );
    let (outcome, record) = tokio::join!(pending.wait(), review);
    assert_eq!(record.unwrap().action, Some(json!("P2")));
    let decided = outcome.unwrap().act().unwrap();
    assert_eq!(
        (decided.value.intent, decided.action),
        (Intent::Complaint, Priority::P2)
    );
}

#[tokio::test]
async fn program_rules_run_again_on_an_edit_and_put_no_action_in_the_ledger() {
    let (_folder, ours, theirs) = ledgers().await;
    let rules = |_: &Triage, evidence: &TriageEvidence| evidence.leaving.probability(true);
    let pending = pending(Triage::decider().program_rules(rules), &ours).await;
    let review = edit(json!({"leaving": "yes"}));
    let record = theirs
        .resolve(pending.record().id, review, "night-shift")
        .await
        .unwrap();
    assert_eq!(
        record.action,
        Some(json!({"intent": "praise", "urgency": 0, "leaving": true}))
    );
    assert_eq!(
        pending.wait().await.unwrap().act().unwrap().action,
        Some(1.0)
    );
}

#[tokio::test]
async fn a_typed_edit_is_stored_once() {
    let (_folder, ours, theirs) = ledgers().await;
    let pending = pending(Triage::decider().rules(priority), &ours).await;
    let value = Triage {
        urgency: Urgency::High,
        ..CALM
    };
    let decided = pending
        .edit(&value, "night-shift")
        .await
        .unwrap()
        .act()
        .unwrap();
    assert_eq!((decided.value, decided.action), (value, Priority::P1));
    assert_eq!(
        theirs.get(decided.record.id).await.unwrap().action,
        Some(json!("P1"))
    );
    assert!(pending.reject("day-shift").await.is_err());
}

#[tokio::test]
async fn a_rejection_and_a_timeout_are_failures() {
    let (_folder, ours, _) = ledgers().await;
    let rejected = pending(Triage::decider(), &ours)
        .await
        .reject("night-shift")
        .await
        .unwrap();
    assert_matches!(rejected, Outcome::Fail(failed) if failed.record.status == Status::Rejected);
    let hasty = Triage::decider().review_timeout(Duration::from_millis(20), OnTimeout::Fail);
    let expired = pending(hasty, &ours).await.wait().await.unwrap();
    assert_matches!(expired, Outcome::Fail(failed) if failed.record.status == Status::Expired);
}

#[tokio::test]
async fn an_audit_changes_neither_the_value_nor_the_action() {
    let (_folder, ours, theirs) = ledgers().await;
    let decider = Triage::decider()
        .rules(priority)
        .with_model(model(Script::certain(&CALM)));
    let decider = decider.configure(|d| d.gate.audit = Some(Probability::ONE));
    let decider = decider.with_ledger(ours).build().unwrap();
    let id = decider.decide_once("T", "job-1").await.unwrap().record().id;
    let truth = edit(json!({"intent": "complaint", "urgency": "high", "leaving": true}));
    theirs.resolve(id, truth, "night-shift").await.unwrap();
    let again = decider
        .decide_once("T", "job-1")
        .await
        .unwrap()
        .act()
        .unwrap();
    assert_eq!((again.value, again.action), (CALM, Priority::P3));
}

#[tokio::test]
async fn a_review_outlives_a_new_bar_but_not_reordered_levels() {
    #[derive(Debug, Rubric)]
    enum Reversed {
        /// It is needed now.
        High,
        /// It can wait.
        Low,
    }
    #[derive(Debug, Decision)]
    #[adjure(name = "triage")]
    struct Changed {
        urgency: Reversed,
    }
    let (_folder, ours, theirs) = ledgers().await;
    let id = pending(Triage::decider(), &ours).await.record().id;
    theirs
        .resolve(id, Review::approve(), "night-shift")
        .await
        .unwrap();

    let stricter = Triage::decider().min_confidence(0.9).with_model(unsure());
    let stricter = stricter.with_ledger(ours.clone()).build().unwrap();
    assert_eq!(
        stricter.wait(id, None).await.unwrap().act().unwrap().value,
        CALM
    );
    let changed = Changed::decider()
        .with_model(unsure())
        .with_ledger(ours)
        .build()
        .unwrap();
    assert_matches!(
        changed.wait(id, None).await,
        Err(Error::ForeignRecord { .. })
    );
}

#[test]
fn waiting_without_a_ledger_is_an_error() {
    let decider = Triage::decider().with_model(unsure()).build().unwrap();
    let Outcome::Review(pending) = decider.decide_blocking("T").unwrap() else {
        panic!("no review")
    };
    assert_matches!(pending.wait_blocking(), Err(Error::NoLedger));
}
