//! Tests of the built-in model with its real checkpoints.

use adjure_core::{Model, Question, Questions, Request};
use adjure_local::LocalModel;

#[tokio::test]
async fn a_question_is_answered() {
    let options = serde_json::json!(["prize", "weather"]);
    let kind = adjure_core::Kind::choice(&options).unwrap();
    let questions = Questions::from([
        ("spam".into(), Question::noul("Is this spam?")),
        ("topic".into(), Question::new("Which?", kind)),
    ]);
    let request = Request {
        state: "You have won a cruise! Reply YES to claim it.".into(),
        questions: questions.into(),
    };
    let reply = LocalModel::new().ask(&request).await.unwrap();
    assert_eq!(reply.answers["spam"].distribution().unwrap().mode(), 1);
    assert_eq!(reply.answers["topic"].distribution().unwrap().mode(), 0);
}
