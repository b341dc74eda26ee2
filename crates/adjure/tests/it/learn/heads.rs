//! What answers after learning.

use std::assert_matches;

use adjure::ReviewReason;
use adjure::learn::Method;

use super::*;

fn unbounded() -> String {
    TREE.replace("max_error = 0.05", "")
}

#[tokio::test]
async fn a_head_answers_without_the_model() {
    let model = Toy::local();
    let tree = decider(&unbounded(), model.clone());
    let report = learn(&tree, named_trees(0, 300)).await;
    let question = &report.questions[0];
    assert_eq!(
        (question.method, question.after.accuracy),
        (Method::Head, 1.0)
    );
    assert!(question.before.accuracy < 0.75);
    says(report.next_steps.first(), "with `max_error = 0.05`");

    model.asked();
    tree.warm().await.unwrap();
    let record = tree.decide("old wet far birch #0").await.unwrap();
    assert_eq!((record.action, model.asked()), (Some("birch".into()), 0));
    assert_eq!(record.learned, Some(report.learned));
    for strange in ["zzz quiz", "σημύδα"] {
        let record = tree.decide(strange).await.unwrap();
        assert_eq!(record.review, Some(ReviewReason::Unfamiliar));
    }
}

#[tokio::test]
async fn the_same_labels_give_the_same_file_in_any_order_and_number() {
    let mut labels = named_trees(0, 300);
    let tree = decider(TREE, Toy::local());
    let first = learn(&tree, labels.clone()).await;
    assert_eq!(learn(&tree, labels.clone()).await, first);
    labels.reverse();
    labels.extend_from_within(..100);
    let again = learn(&decider(TREE, Toy::local()), labels).await;
    assert_eq!((again.learned, again.rows.copies), (first.learned, 100));
}

#[tokio::test]
async fn a_remote_model_is_calibrated_until_its_server_swaps_it() {
    let (_folder, path) = place();
    let tree = decider(&unbounded(), Toy::remote()).with_learned(&path);
    let report = learn(&tree, trees(0, 1000, 0.0, 0.8)).await;
    assert_eq!(report.questions[0].method, Method::Calibrated);
    let record = tree.decide("a tree #1").await.unwrap();
    assert!((record.probabilities["tree"]["birch"] - 0.8).abs() < 0.07);

    let swapped = tree.with_model(Toy::new("toy", Some("toy-2")));
    let record = swapped.decide("a tree #1").await.unwrap();
    assert!(record.probabilities["tree"]["birch"] > 0.99 && record.learned.is_none());
    says(record.reasons.last(), "`toy-1` and this is `toy-2`");
}

#[tokio::test]
async fn heads_answer_the_questions_of_clients_that_match() {
    let tree = decider(TREE, Toy::local());
    learn(&tree, named_trees(0, 300)).await;
    let ask = async |options: Value| {
        let question = json!({"type": "choice", "instructions": "Pick.", "criteria": options});
        let source = json!({"questions": {"mine": question}}).to_string();
        let theirs = Decision::parse(&source, Format::Json, "theirs").unwrap();
        let theirs = Decider::on(theirs, tree.public_model());
        theirs.decide("old ash #0").await.unwrap().action.unwrap()
    };
    assert_eq!(
        ask(json!({"cedar": "", "ash": "", "birch": ""})).await,
        "ash"
    );
    assert_eq!(
        ask(json!({"cedar": "", "ash": "", "oak": ""})).await,
        "cedar"
    );
}

#[tokio::test]
async fn routes_and_picks_of_several_are_learned() {
    let source = r#"
        gate.max_error = 0.05
        questions.traits = { type = "multi", instructions = "How is it?", criteria = { old = "old", wet = "wet" } }
        questions.ash = { type = "noul", instructions = "Is it an ash?" }
        routes.evergreen = { description = "A cedar.", questions = ["traits"] }
        routes.leafy = { description = "Another tree.", questions = ["ash"] }
    "#;
    let relabel = |Label { input, values }| {
        let traits = ["old", "wet"].into_iter();
        let traits: Vec<_> = traits.filter(|word| plain(&input).contains(word)).collect();
        match values["tree"].as_str().unwrap() {
            "cedar" => label(input, json!({"route": "evergreen", "traits": traits})),
            other => label(input, json!({"route": "leafy", "ash": other == "ash"})),
        }
    };
    let tree = decider(source, Toy::local());
    let report = learn(
        &tree,
        named_trees(0, 600).into_iter().map(relabel).collect(),
    )
    .await;
    assert_eq!(report.questions.len(), 4);
    assert!(report.certificate.unwrap().automated_share() > 0.9);
    let record = tree.decide("tall wet dark cedar #1").await.unwrap();
    assert_eq!(record.status, Status::Decided);
    assert_eq!(record.values["traits"], json!(["wet"]));
}

#[tokio::test]
async fn a_typed_decision_uses_what_was_learned_for_its_file() {
    #[derive(adjure::Decision, Debug)]
    struct Ash {
        /// Is it an ash?
        ash: bool,
    }
    let (_folder, path) = place();
    let builder = Ash::decider().max_error(0.05).with_model(Toy::local());
    let relabel = |Label { input, values }| label(input, json!({"ash": values["tree"] == "ash"}));
    let filed = decider(&builder.to_toml().unwrap(), Toy::local()).with_learned(&path);
    learn(
        &filed,
        named_trees(0, 400).into_iter().map(relabel).collect(),
    )
    .await;
    let typed = builder.with_learned(&path).build().unwrap();
    let outcome = typed.decide("old wet far ash #0").await.unwrap();
    assert_matches!(&outcome, adjure::Outcome::Act(act) if act.value.ash);
}

#[tokio::test]
async fn labels_that_teach_nothing_are_refused_or_leave_the_model_alone() {
    let tree = decider(TREE, Toy::local());
    for (labels, words) in [
        (vec![], "there are no labels"),
        (vec![label("an oak", json!({"tree": "oak"}))], "`oak`"),
        (
            vec![label("an ash", json!({"bush": "ash"}))],
            "no question `bush`",
        ),
    ] {
        let error = tree.learn(labels, |_| {}).await.unwrap_err();
        assert!(error.is_bad_input());
        says(Some(error.to_string()), words);
    }
    let all = |text: &str| -> Vec<Label> {
        let row = |n| label(format!("{text} {n}"), json!({"tree": "ash"}));
        (0..200).map(row).collect()
    };
    for labels in [named_trees(0, 1), all("ash"), all("μελιά")] {
        let report = learn(&tree, labels).await;
        assert_eq!(report.questions[0].method, Method::ZeroShot);
        assert!(report.certificate.is_none() && report.uncertified.is_some());
    }
}
