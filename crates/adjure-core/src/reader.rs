//! What learning needs of a model that runs in this process.

use async_trait::async_trait;
use indexmap::IndexMap;

use crate::{Content, ModelError, Question, Reply, Request};

/// A model whose sentence vectors and logits can be had, so that heads can be fitted on them.
#[async_trait]
pub trait Reader: Send + Sync {
    /// Names the weights and the method. Vectors and logits from another identity differ.
    async fn identity(&self) -> Result<String, ModelError>;

    /// The text that the model makes of a state.
    fn text(&self, state: &Content) -> String;

    /// A text that describes each outcome of `question`, in outcome order.
    fn passages(&self, question: &Question) -> Vec<String>;

    /// The place of the option that only means that no other fits, if `question` has one.
    fn catch_all(&self, _question: &Question) -> Option<usize> {
        None
    }

    /// Why the model cannot read a state, if it cannot.
    async fn unreadable(&self, state: &Content) -> Result<Option<String>, ModelError>;

    /// The unit-length sentence vector of a state. Like any request, it may find the model overloaded.
    async fn vector(&self, state: &Content) -> Result<Vec<f32>, ModelError>;

    /// The vector of each state, however long that takes.
    async fn vectors(&self, states: &[Content]) -> Result<Vec<Vec<f32>>, ModelError>;

    /// The answers, and for each yes/no or rubric the same count of logits whatever the state.
    async fn ask_with_logits(
        &self,
        request: &Request,
    ) -> Result<(Reply, IndexMap<String, Vec<f32>>), ModelError>;
}
