//! What a fit of the method's constants needs: the models' outputs, kept apart from the answer.

use adjure_core::{Distribution, Request};

use crate::asking::Asking;
pub use crate::method::Constants;
use crate::method::{self, Evidence, Plan};
use crate::{LocalModel, Result, render};

/// What the models said for one question about one text.
pub struct Observed(Plan, Evidence);

impl Observed {
    /// Runs the models for each question of `request`.
    pub async fn all(model: &LocalModel, request: &Request) -> Result<Vec<Self>> {
        let plans = method::plans(&request.questions, model.max_tokens)?;
        let mut asking = Asking::new(model).await?;
        let evidence = asking.gather(render(&request.state), &plans).await?;
        let pairs = plans.into_values().zip(evidence);
        Ok(pairs.map(|(plan, evidence)| Self(plan, evidence)).collect())
    }

    /// The answer that `constants` give.
    pub fn answer(&self, constants: &Constants) -> Option<Distribution> {
        self.0.distribution(&self.1, constants).ok()
    }
}
