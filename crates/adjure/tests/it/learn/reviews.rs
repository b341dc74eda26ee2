//! Which reviews train and which certify, and what audits do to a certificate.

use std::time::Duration;

use adjure::ledger::Purge;
use adjure::{Ledger, Queued, Record, Review};

use super::*;

/// Replicas of one decision, with one `.learned` file and one ledger.
struct Office(TempDir);

impl Office {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    async fn replica(&self, source: &str) -> Decider {
        let path = |name| self.0.path().join(name);
        let ledger = Ledger::open(path("adjure.db").to_str().unwrap()).await;
        let tree = decider(source, Toy::local()).with_learned(path("tree.learned"));
        tree.with_ledger(ledger.unwrap())
    }
}

/// Decides each label's input, changes its record by `queue`, and reviews those that are open.
async fn work(
    tree: &Decider,
    labels: Vec<Label>,
    queue: impl Fn(&mut Record),
    review: impl Fn(usize, Label) -> Option<Review>,
) {
    for (n, label) in labels.into_iter().enumerate() {
        let mut record = tree.record(tree.assess(label.input.clone()).await.unwrap());
        queue(&mut record);
        let record = tree.store(record, None).await.unwrap();
        if let Some(review) = review(n, label).filter(|_| record.is_open()) {
            let ledger = tree.ledger().unwrap();
            ledger.resolve(record.id, review, "a").await.unwrap();
        }
    }
}

fn truthfully(_: usize, label: Label) -> Option<Review> {
    Some(Review::edit(label.values))
}

#[tokio::test]
async fn only_fairly_drawn_reviews_certify() {
    type Queue = fn(&mut Record);
    type Reviewer = fn(usize, Label) -> Option<Review>;
    let everything: Queue = |_| {};
    let uncertain: Queue = |record| record.queued = Some(Queued::Uncertain);
    let picky: Reviewer = |n, label| truthfully(n, label).filter(|_| n % 5 > 0);
    let rejecting: Reviewer = |n, label| match n % 5 {
        0 => Some(Review::reject()),
        _ => truthfully(n, label),
    };
    let cases: [(Queue, Reviewer, Option<&str>); 5] = [
        (everything, truthfully, None),
        (Record::queue_sample, truthfully, None),
        (uncertain, truthfully, Some("labels that only train: 250")),
        (everything, picky, Some("others around them are unanswered")),
        (everything, rejecting, Some("count as mistakes")),
    ];
    for (queue, reviewer, remark) in cases {
        let office = Office::new();
        work(
            &office.replica(TREE).await,
            named_trees(0, 250),
            queue,
            reviewer,
        )
        .await;
        // The labels outlast the wording that they were given under.
        let reworded = office.replica(&TREE.replace("Which", "What")).await;
        let report = learn(&reworded, Vec::new()).await;
        assert_eq!(report.questions[0].after.accuracy, 1.0);
        assert_eq!(report.certificate.is_some(), remark.is_none(), "{report:?}");
        says(
            Some(report.next_steps.join("\n")),
            remark.unwrap_or_default(),
        );
    }
}

#[tokio::test]
async fn learning_again_from_a_few_uncertain_cases_keeps_the_certificate() {
    let office = Office::new();
    let tree = office.replica(TREE).await;
    let first = learn(&tree, named_trees(0, 200)).await.certificate.unwrap();
    let mut kept = 0;
    for night in 1..6 {
        let strange = label(format!("zzz quiz {night}"), json!({"tree": "ash"}));
        work(&tree, vec![strange], |_| {}, truthfully).await;
        let report = learn(&tree, named_trees(0, 200)).await;
        assert!(report.certificate.unwrap().automated_share() >= first.automated_share());
        kept += usize::from(report.kept);
    }
    assert!(kept > 0);
    let report = learn(&tree, named_trees(0, 50)).await;
    assert_eq!(report.certificate, None);
    says(Some(report.next_steps.join("\n")), "missing or different");
}

#[tokio::test]
async fn a_file_that_was_trained_on_a_purged_row_is_not_kept() {
    let office = Office::new();
    let tree = office.replica(TREE).await;
    let uncertain = |record: &mut Record| record.queued = Some(Queued::Uncertain);
    work(&tree, named_trees(1, 1), uncertain, truthfully).await;
    // Enough for a first attempt, and too few for a second.
    learn(&tree, named_trees(0, 180)).await.certificate.unwrap();
    let everything = Purge::Before(jiff::Timestamp::now());
    assert_eq!(tree.ledger().unwrap().purge(everything).await.unwrap(), 1);
    let report = learn(&tree, named_trees(0, 180)).await;
    assert!(!report.kept);
    says(Some(report.next_steps.join("\n")), "missing or different");
}

#[tokio::test]
async fn added_labels_keep_a_certificate_unless_they_contradict_it() {
    let office = Office::new();
    let tree = office.replica(TREE).await;
    learn(&tree, named_trees(0, 200)).await.certificate.unwrap();
    for rows in 201..206 {
        assert!(
            learn(&tree, named_trees(0, rows))
                .await
                .certificate
                .is_some()
        );
    }
    let mut labels = named_trees(0, 300);
    for label in &mut labels[205..] {
        label.values["tree"] = "ash".into();
    }
    let report = learn(&tree, labels).await;
    assert!(!report.kept);
    says(Some(report.next_steps.join("\n")), "new labels wrong");
}

#[tokio::test]
async fn audits_withdraw_a_certificate_on_every_replica_and_only_newer_rows_restore_it() {
    let (office, source) = (Office::new(), TREE.replace("audit = 0", "audit = 1"));
    let (one, other) = (office.replica(&source).await, office.replica(&source).await);
    let standing = async || {
        // Longer than a look at the ledger is good for.
        tokio::time::sleep(Duration::from_millis(250)).await;
        other.learned().await.unwrap().unwrap()
    };
    learn(&one, named_trees(0, 300)).await;
    work(&one, named_trees(1, 50), |_| {}, truthfully).await;
    assert!(standing().await.certificate.is_some());

    let wrongly = |_, _| Some(Review::edit(label("", json!({"tree": "ash"})).values));
    work(&one, named_trees(2, 12), |_| {}, wrongly).await;
    says(standing().await.uncertified, "withdrawn");
    assert_eq!(automated(&other, &named_trees(3, 5)).await, 0);

    // Neither the old labels nor a file that was learned away from the ledger bring it back.
    assert_eq!(learn(&one, named_trees(0, 300)).await.certificate, None);
    let (_folder, away) = place();
    learn(
        &decider(&source, Toy::local()).with_learned(&away),
        named_trees(0, 301),
    )
    .await;
    std::fs::rename(away, office.0.path().join("tree.learned")).unwrap();
    says(standing().await.uncertified, "withdrawn");

    let report = learn(&one, [named_trees(0, 300), named_trees(4, 300)].concat()).await;
    assert!((300..320).contains(&report.rows.fair), "{report:?}");
    assert!(standing().await.certificate.is_some());
}
