//! When there is a certificate, and what is said when there is none.

use adjure::ReviewReason;

use super::*;

#[tokio::test]
async fn a_certificate_automates_the_sure_part() {
    let tree = decider(TREE, Toy::local());
    let fresh = trees(1, 200, 0.7, 0.5);
    assert_eq!(automated(&tree, &fresh).await, 0);
    let report = learn(&tree, trees(0, 1000, 0.7, 0.5)).await;
    assert_eq!(report.rows.training + report.rows.certifying, 1000);
    assert!((130..170).contains(&automated(&tree, &fresh).await));
    let unsure = tree.decide("old wet far tree #0").await.unwrap();
    assert_eq!(unsure.review, Some(ReviewReason::Uncertified));
    says(unsure.reasons.last(), "the certified threshold");
}

#[tokio::test]
async fn too_few_labels_say_how_many_more_and_those_suffice() {
    let tree = decider(TREE, Toy::local());
    let report = learn(&tree, named_trees(0, 60)).await;
    let more = report.labels_needed.unwrap();
    let record = tree.decide("old wet far ash").await.unwrap();
    assert_eq!(record.review, Some(ReviewReason::Uncertified));
    says(record.reasons.last(), &format!("about {more} more"));
    assert!(more <= 250, "{more}");
    assert!(
        learn(&tree, named_trees(0, 60 + more))
            .await
            .certificate
            .is_some()
    );
}

#[tokio::test]
async fn a_bound_out_of_reach_says_that_labels_will_not_help() {
    let report = learn(&decider(TREE, Toy::remote()), trees(0, 1000, 0.0, 0.8)).await;
    assert_eq!((report.certificate, report.labels_needed), (None, None));
    says(report.uncertified, "more labels are unlikely");
    says(report.next_steps.first(), "with `max_error = 0.3`");
}

#[tokio::test]
async fn a_rare_outcome_needs_a_bound_of_its_own() {
    let guard = |gate: &str| {
        let question = "questions.bad = { type = 'noul', instructions = 'Is it bad?' }";
        decider(
            &format!("{question}\n[gate]\nmax_error = 0.05\n{gate}"),
            Toy::remote(),
        )
    };
    // One row in 50 is bad, and the model sees `seen` in five of those.
    let labels = |seen: usize| -> Vec<Label> {
        let row = |n: usize| {
            let hint = usize::from(n.is_multiple_of(50) && n / 50 % 5 < seen);
            label(format!("{n} #{hint}"), json!({"bad": n.is_multiple_of(50)}))
        };
        (0..2500).map(row).collect()
    };
    let report = learn(&guard(""), labels(2)).await;
    says(report.uncertified, "always answering");
    assert!(report.misses.iter().any(|miss| miss.cases.share() > 0.3));
    let bounded = "max_miss = { true = 0.2 }";
    assert_eq!(learn(&guard(bounded), labels(2)).await.certificate, None);
    let certificate = learn(&guard(bounded), labels(5)).await.certificate;
    assert_eq!(certificate.unwrap().max_miss, [(true.into(), 0.2)]);
}

#[tokio::test]
async fn doubt_that_does_not_change_the_action_costs_nothing() {
    let more = r#"
        [questions.luck]
        type = "noul"
        instructions = "Is it lucky?"
        [[rules]]
        when = "tree == 'ash'"
        action = "fell"
        [[rules]]
        action = "keep"
    "#;
    let mut labels = named_trees(0, 400);
    for (n, label) in labels.iter_mut().enumerate() {
        label.values.insert("luck".into(), (n % 2 == 0).into());
        if label.values["tree"] == "cedar" && n % 3 == 0 {
            label.values["tree"] = "birch".into();
        }
    }
    let report = learn(&decider(&format!("{TREE}{more}"), Toy::local()), labels).await;
    assert!(report.certificate.unwrap().automated_share() > 0.95);
}

/// In how many of 500 runs any of the sets of labels gets a certificate for an error of 20%.
async fn certified(what: &str, sets: impl Fn(u64) -> Vec<Vec<Label>>) -> usize {
    let decision = decider(&TREE.replace("0.05", "0.2"), Toy::remote())
        .decision()
        .clone();
    let mut count = 0;
    for seed in 0..500 {
        let (tree, mut any) = (Decider::on(decision.clone(), Toy::remote()), false);
        for labels in sets(seed) {
            any |= learn(&tree, labels).await.certificate.is_some();
        }
        count += usize::from(any);
    }
    println!("{what}: {count} of 500");
    count
}

/// Every answer is wrong 20.5% of the time, so every certificate is false.
fn borderline(seed: u64, rows: usize) -> Vec<Label> {
    trees(seed, rows, 0.0, 0.795)
}

#[tokio::test]
async fn few_certificates_are_false_when_every_row_has_copies() {
    let copies = |Label { input, values }| {
        let text = plain(&input);
        let forms = [
            text.to_uppercase(),
            text.replace(' ', "  "),
            format!("!{text}"),
        ];
        let forms = forms.into_iter().chain([text.to_string(), text.into()]);
        Vec::from_iter(forms.map(|text| label(text, values.clone().into())))
    };
    let copied = |seed| vec![borderline(seed, 60).into_iter().flat_map(copies).collect()];
    assert!(certified("false, five copies", copied).await <= 66);
}

#[tokio::test]
async fn few_certificates_are_false_when_learning_is_repeated() {
    let growing = |seed| {
        [30, 45, 60, 75, 90]
            .map(|rows| borderline(seed, rows))
            .into()
    };
    assert!(certified("false, five runs", growing).await <= 66);
    let good = |seed| vec![trees(seed, 60, 0.0, 0.98)];
    assert!(certified("true", good).await > 400);
}
