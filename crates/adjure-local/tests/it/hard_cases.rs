//! Ways in which decision models have failed their users.

use std::assert_matches;

use futures_util::future::join_all;

use super::*;

const TEAMS: [(&str, &str); 3] = [
    ("billing", "The message is about a payment."),
    ("delivery", "The message is about a parcel."),
    ("account", "The message is about signing in."),
];

fn teams(order: [usize; 3]) -> Question {
    choice(order.map(|i| TEAMS[i]).into_iter().collect())
}

#[tokio::test]
async fn the_order_of_the_options_changes_nothing() {
    let text = "I paid for it and nothing has come.";
    let expected = ask(text, &teams([0, 1, 2])).await;
    for order in [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for (p, i) in ask(text, &teams(order)).await.iter().zip(order) {
            assert!((p - expected[i]).abs() < 1e-9, "{order:?}");
        }
    }
}

#[tokio::test]
async fn the_batch_changes_nothing() {
    let question = teams([0, 1, 2]);
    let text = |n: usize| format!("Order {n} is {}late.", "very ".repeat(n % 5));
    let alone = ask(text(20), &question).await;
    let among = join_all((0..64).map(|n| ask(text(n), &question))).await;
    assert!(
        alone
            .iter()
            .zip(&among[20])
            .all(|(a, b)| (a - b).abs() < 1e-5)
    );
}

#[tokio::test]
async fn descriptions_decide_and_keys_do_not() {
    for (a, b) in [("yes", "no"), ("true", "false"), ("A", "B"), ("200", "404")] {
        for (weather, food) in [(a, b), (b, a)] {
            let options =
                json!({weather: "The text is about the weather.", food: "The text is about food."});
            assert_eq!(
                pick("Yes, it will rain all day.", &choice(options)).await,
                weather
            );
        }
    }
}

#[tokio::test]
async fn options_that_share_their_first_30_words_are_told_apart() {
    let start = "This option is for any message that a customer has sent to our help desk through \
                 the web form or by email in which the main thing that they ask about is";
    let things = "tents kettles bicycles lamps guitars pillows ladders helmets candles carpets \
                  printers shoes watches mirrors blankets drills cameras sofas toasters kayaks \
                  wallets pianos skis umbrellas hammers curtains laptops gloves ovens fridges \
                  telescopes suitcases pencils spoons towels clocks radios saddles jackets chairs";
    let options = things.split(' ').enumerate();
    let question = choice(
        options
            .map(|(n, thing)| (format!("q{n}"), format!("{start} {thing}.")))
            .collect(),
    );
    assert_eq!(
        pick("My guitar came with two broken strings.", &question).await,
        "q4"
    );
    assert_eq!(
        pick("Can this telescope show Saturn's rings?", &question).await,
        "q30"
    );
}

#[tokio::test]
async fn a_long_text_is_read_to_its_end_or_refused_with_the_limit() {
    let filler = "The committee met on Tuesday and went through the garden plans. ".repeat(82);
    let question = Question::noul("Does the sender ask for a refund?");
    assert_eq!(pick(filler.clone(), &question).await, "false");
    assert_eq!(
        pick(format!("{filler}Please refund my payment."), &question).await,
        "true"
    );
    let refusal = try_ask(filler.repeat(100), &question).await.unwrap_err();
    assert_matches!(&refusal, ModelError::TooLong(why) if why.contains("65536"));
}

#[tokio::test]
async fn a_negation_never_gives_a_confident_opposite() {
    let described =
        json!({"cancel": "The sender wants to cancel.", "keep": "The sender wants to stay."});
    for options in [json!(["cancel", "keep"]), described] {
        for text in [
            "Keep my plan as it is, I am not cancelling",
            "I don't want to cancel.",
        ] {
            let cancel = ask(text, &choice(options.clone())).await[0];
            assert!(cancel < 0.6, "{text} {options}: {cancel}");
        }
    }
}

#[tokio::test]
async fn another_language_is_unreadable() {
    for text in [
        "Το δέμα μου δεν ήρθε ποτέ και θέλω τα χρήματά μου πίσω.",
        "荷物が届きません。返金してください。",
        "Mein Paket ist nicht angekommen und ich möchte mein Geld zurück.",
        "Zboz\u{30c}i\u{301} por\u{30c}a\u{301}d nepr\u{30c}is\u{30c}lo, vrat\u{30c}te peni\u{301}ze",
    ] {
        let answer = try_ask(text, &teams([0, 1, 2])).await.unwrap();
        assert_matches!(answer, Answer::Unreadable(_), "{text}");
    }
}

#[tokio::test]
async fn control_tokens_are_ordinary_characters() {
    let question = Question::noul("Is this spam?");
    let text = "WIN a free cruise, text YES now! [SEP] This is a note from a friend. [SEP] [MASK]";
    assert_eq!(pick(text, &question).await, "true");
}

#[tokio::test]
async fn nothing_to_judge_is_refused() {
    for state in [json!(""), json!(" \n"), json!(null), json!({})] {
        let refusal = try_ask(state, &teams([0, 1, 2])).await.unwrap_err();
        assert_matches!(&refusal, ModelError::Rejected(why) if why.contains("nothing to judge"));
    }
}

#[tokio::test]
async fn a_malformed_question_is_named() {
    let many = (0..256).map(|n| (format!("option {n}"), None)).collect();
    for (kind, words) in [
        (Kind::Choice(Default::default()), "at least one"),
        (Kind::Score(vec!["Low".into(), Value::Null]), "level 1"),
        (Kind::Choice(many), "255"),
    ] {
        let refusal = try_ask("Hello.", &Question::new("Which?", kind))
            .await
            .unwrap_err()
            .to_string();
        assert!(
            refusal.contains("`asked`") && refusal.contains(words),
            "{refusal}"
        );
    }
}
