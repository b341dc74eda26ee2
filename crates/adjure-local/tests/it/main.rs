//! Tests of the built-in model with its real checkpoints.

mod hard_cases;
mod stock_clients;

use adjure_core::{Answer, Kind, Model, ModelError, Question, Questions, Request};
use adjure_local::LocalModel;
use serde_json::{Value, json};

fn choice(options: Value) -> Question {
    Question::new("Which fits the message?", Kind::choice(&options).unwrap())
}

async fn try_ask(state: impl Into<Value>, question: &Question) -> Result<Answer, ModelError> {
    let request = Request {
        state: state.into(),
        questions: Questions::from([("asked".into(), question.clone())]).into(),
    };
    Ok(LocalModel::new().ask(&request).await?.answers[0].clone())
}

/// The probability of each outcome.
async fn ask(state: impl Into<Value>, question: &Question) -> Vec<f64> {
    let answer = try_ask(state, question).await.unwrap();
    answer.distribution().unwrap().as_slice().to_vec()
}

/// The key of the likeliest outcome.
async fn pick(state: impl Into<Value>, question: &Question) -> String {
    let answer = try_ask(state, question).await.unwrap();
    question.kind.outcomes()[answer.distribution().unwrap().mode()].clone()
}

#[tokio::test]
async fn each_type_of_question_is_answered() {
    let text = "You have won a cruise! Reply YES to claim it.";
    assert_eq!(pick(text, &Question::noul("Is this spam?")).await, "true");
    assert_eq!(
        pick(text, &choice(json!(["weather", "prize"]))).await,
        "prize"
    );
    let levels = Kind::score(&json!(["Terrible", "Average", "Excellent"])).unwrap();
    let rubric = Question::new("How was the stay?", levels);
    assert_eq!(
        pick("The best hotel I have ever been to.", &rubric).await,
        "2"
    );
    assert_eq!(pick("A filthy room and rude staff.", &rubric).await, "0");
}
