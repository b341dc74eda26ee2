//! The built-in model as learning sees it.

use adjure_core::{Content, Kind, Question, Reader, Reply, Request};
use async_trait::async_trait;

use crate::method::Choice;
use crate::{Features, LocalModel, Result};

#[async_trait]
impl Reader for LocalModel {
    async fn identity(&self) -> Result<String> {
        self.identity().await
    }

    fn text(&self, state: &Content) -> String {
        crate::render(state)
    }

    fn passages(&self, question: &Question) -> Vec<String> {
        crate::passages(question)
    }

    fn catch_all(&self, question: &Question) -> Option<usize> {
        match &question.kind {
            Kind::Choice(options) => Choice::new(options).catch_all(),
            _ => None,
        }
    }

    async fn unreadable(&self, state: &Content) -> Result<Option<String>> {
        self.unreadable(state).await
    }

    async fn vector(&self, state: &Content) -> Result<Vec<f32>> {
        self.vector(state).await
    }

    async fn vectors(&self, states: &[Content]) -> Result<Vec<Vec<f32>>> {
        self.vectors(states).await
    }

    async fn ask_with_logits(&self, request: &Request) -> Result<(Reply, Features)> {
        let (reply, mut features) = self.ask_with_features(request).await?;
        // A choice's features only repeat its answer.
        features.retain(|id, _| !matches!(request.questions[id].kind, Kind::Choice(_)));
        Ok((reply, features))
    }
}
