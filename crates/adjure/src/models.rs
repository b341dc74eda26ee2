//! Finds the model that a name stands for, and calls it.

use std::sync::Arc;
use std::time::Instant;

use adjure_core::{AnswerError, Model, ModelError, ModelSpec, Reply, Request};
use tracing::Instrument;
use tracing::field::Empty;

use crate::Error;

/// The model that `spec` names. Nothing is loaded or contacted until it is asked.
pub fn model(spec: &ModelSpec) -> Result<Arc<dyn Model>, Error> {
    let found = if is_local(spec) {
        local(spec)
    } else {
        adjure_remote::connect(spec)
    };
    found.map_err(|source| Error::of_model(&spec.name, source))
}

pub(crate) fn is_local(spec: &ModelSpec) -> bool {
    spec.name == "local" || spec.name.starts_with("local:")
}

#[cfg(feature = "local")]
fn local(spec: &ModelSpec) -> Result<Arc<dyn Model>, ModelError> {
    if spec.base_url.is_some() || spec.api_key_env.is_some() {
        let advice = "a local model takes no `base_url` or `api_key_env`; for a server, use `system-one:local`";
        return Err(ModelError::Setup(advice.into()));
    }
    Ok(Arc::new(adjure_local::LocalModel::named(&spec.name)?))
}

#[cfg(not(feature = "local"))]
fn local(_: &ModelSpec) -> Result<Arc<dyn Model>, ModelError> {
    let advice = "this build has no engine; turn on the `local` feature, or name a remote model";
    Err(ModelError::Setup(advice.into()))
}

/// Asks `model` inside a `model_call` span, and checks that every question got a fitting answer.
///
/// The span holds the model, the endpoint, the duration and the token counts, and never the input.
pub async fn ask(model: &dyn Model, request: &Request) -> Result<Reply, ModelError> {
    let span = tracing::info_span!(
        "model_call",
        model = model.name(),
        endpoint = model.endpoint(),
        questions = request.questions.len() as i64,
        duration_ms = Empty,
        input_tokens = Empty,
        output_tokens = Empty,
        otel.status_code = Empty,
    );
    let started = Instant::now();
    let reply = model
        .ask(request)
        .instrument(span.clone())
        .await
        .and_then(|mut reply| {
            for (id, question) in request.questions.iter() {
                let answer = reply.answers.get(id).ok_or(AnswerError::Missing);
                answer
                    .and_then(|answer| answer.fits(&question.kind))
                    .map_err(|error| error.of(id))?;
            }
            if reply.model.is_empty() {
                reply.model = model.name().into();
            }
            Ok(reply)
        });
    span.record("duration_ms", started.elapsed().as_secs_f64() * 1e3);
    match &reply {
        Ok(Reply { usage, .. }) => span
            .record("input_tokens", usage.input_tokens.cast_signed())
            .record("output_tokens", usage.output_tokens.cast_signed()),
        // A server's error message may quote the input, so only the fact is recorded.
        Err(_) => span.record("otel.status_code", "ERROR"),
    };
    reply
}
