//! The log on standard error, and the export of spans.

use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

use crate::error::{Error, Result};

/// Starts both. Keep the guard until the program ends.
///
/// A server logs its warnings. Other commands print their own errors, and so log nothing unless
/// `ADJURE_LOG` gives a filter.
pub fn start(is_server: bool) -> Result<impl Sized> {
    let default = if is_server { "adjure=warn" } else { "off" };
    let wanted = std::env::var("ADJURE_LOG").unwrap_or_default();
    let filter = EnvFilter::try_new(format!("{default},{wanted}").trim_end_matches(',')).map_err(
        |error| {
            Error::bad_input(format!(
                "`ADJURE_LOG` is not a filter like `adjure=debug`: {error}"
            ))
        },
    )?;
    let log = fmt::layer().with_writer(std::io::stderr).with_ansi(false);
    #[cfg(feature = "otlp")]
    let (export, guard) = adjure::telemetry::otlp_layer().map_err(Error::bad_input)?;
    #[cfg(not(feature = "otlp"))]
    let (export, guard) = (tracing_subscriber::layer::Identity::new(), ());
    let log = log.log_internal_errors(false).with_filter(filter);
    tracing_subscriber::registry().with(log).with(export).init();
    Ok(guard)
}
