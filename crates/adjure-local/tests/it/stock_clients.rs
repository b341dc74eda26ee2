//! Questions in the forms that Pydantic AI and Airflow send.

use super::*;

#[tokio::test]
async fn a_yes_no_is_found_under_any_key() {
    for instructions in [
        json!({"field": "wants_refund"}),
        json!({"field": "flag", "question": "Does the sender want a refund?"}),
        json!({"background": "You sort mail for a shop.", "goal": "Sort it.", "question": "Is this about a refund?"}),
        json!({"premise": "The message is a ticket.", "field": "refund", "question": "Is a refund requested?"}),
        json!({"field": "topics", "question": "Which topics does it raise?", "option": "refund"}),
    ] {
        let question = Question::noul(instructions.clone());
        assert_eq!(
            pick("Please refund my order, I want my money back.", &question).await,
            "true",
            "{instructions}"
        );
        assert_eq!(
            pick("What time do you open on Sunday?", &question).await,
            "false",
            "{instructions}"
        );
    }
}

#[tokio::test]
async fn options_need_no_descriptions() {
    let question = choice(json!({"PasswordReset": null, "late_delivery": null, "other": null}));
    assert_eq!(
        pick("I forgot my password.", &question).await,
        "PasswordReset"
    );
    assert_eq!(
        pick("My parcel is a week late.", &question).await,
        "late_delivery"
    );
    assert_eq!(
        pick("Who painted the Night Watch?", &question).await,
        "other"
    );
}

#[tokio::test]
async fn a_question_that_makes_no_statement_is_not_a_confident_no() {
    let yes = ask("The kettle leaks.", &Question::noul("Why or how?")).await[1];
    assert_eq!(yes, 0.5);
}
