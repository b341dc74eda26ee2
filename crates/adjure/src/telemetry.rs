//! Exports Adjure's spans over OTLP, when the standard `OTEL_*` variables ask for it.
//!
//! ```no_run
//! use tracing_subscriber::prelude::*;
//!
//! let (layer, _guard) = adjure::telemetry::otlp_layer()?;
//! tracing_subscriber::registry().with(layer).init();
//! # Ok::<(), adjure::telemetry::TelemetryError>(())
//! ```

use std::time::Duration;

use adjure_core::text::quoted;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{ExporterBuildError, SpanExporter};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::registry::LookupSpan;

/// How long a program's exit waits for a collector.
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

/// Why the `OTEL_*` variables cannot be followed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TelemetryError {
    /// A protocol other than `http/protobuf`.
    #[error("traces cannot be sent as {}; set `OTEL_EXPORTER_OTLP_PROTOCOL` to `http/protobuf` and use the collector's HTTP port", quoted(.0))]
    Protocol(String),
    /// An endpoint or a compression that cannot be used.
    #[error("cannot export traces: {0}")]
    Exporter(#[from] ExporterBuildError),
}

/// Sends the last spans when it is dropped. Keep it until the program ends.
#[derive(Debug)]
#[must_use = "dropping the guard ends the export"]
pub struct Guard(Option<SdkTracerProvider>);

impl Drop for Guard {
    fn drop(&mut self) {
        // Traces are an aid: a collector that is down must not fail the program.
        let _ = self
            .0
            .take()
            .map(|provider| provider.shutdown_with_timeout(EXIT_PATIENCE));
    }
}

/// A `tracing` layer that exports Adjure's spans, or `None` if no variable asks for it.
///
/// Events and other crates' spans are left out, since they may quote the input.
pub fn otlp_layer<S>() -> Result<(Option<impl Layer<S>>, Guard), TelemetryError>
where
    S: Subscriber + for<'span> LookupSpan<'span>,
{
    if !is_asked_for() {
        return Ok((None, Guard(None)));
    }
    let protocol =
        variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL").or(variable("OTEL_EXPORTER_OTLP_PROTOCOL"));
    if let Some(other) = protocol.filter(|protocol| protocol != "http/protobuf") {
        return Err(TelemetryError::Protocol(other));
    }
    let is_named = variable("OTEL_SERVICE_NAME").is_some()
        || variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="));
    let resource = match is_named {
        true => Resource::builder(),
        false => Resource::builder().with_service_name("adjure"),
    };
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(SpanExporter::builder().with_http().build()?)
        .with_resource(resource.build())
        .build();
    let ours = filter_fn(|what| what.is_span() && what.target().starts_with("adjure"));
    let layer = tracing_opentelemetry::layer()
        .with_tracer(provider.tracer("adjure"))
        .with_location(false)
        .with_threads(false)
        .with_filter(ours);
    Ok((Some(layer), Guard(Some(provider))))
}

fn is_asked_for() -> bool {
    let has_endpoint = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
        .or(variable("OTEL_EXPORTER_OTLP_ENDPOINT"))
        .is_some();
    let exporters = variable("OTEL_TRACES_EXPORTER");
    variable("OTEL_SDK_DISABLED").as_deref() != Some("true")
        && exporters.map_or(has_endpoint, |names| {
            names.split(',').any(|name| name.trim() == "otlp")
        })
}

/// OpenTelemetry reads an empty variable as unset, and its keywords in any case.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_lowercase();
    (!value.is_empty()).then_some(value)
}
