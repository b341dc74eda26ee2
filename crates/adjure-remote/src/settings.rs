//! The bounds on a remote model's requests.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use adjure_core::text::quoted;
use adjure_core::{ModelError, Timeout};

/// How long a remote model may take, and how hard it is pressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The time for one attempt, up to the last byte of its reply.
    pub timeout: Duration,
    /// How many further attempts follow a failure that may pass.
    pub retries: u32,
    /// The wait before the first retry when the server names none. It doubles each time.
    pub backoff: Duration,
    /// The longest wait before a retry. A longer `Retry-After` ends the retries.
    pub max_wait: Duration,
    /// The most requests in flight. Others wait their turn.
    pub concurrency: usize,
    /// The largest reply that is read.
    pub max_reply_bytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            retries: 2,
            backoff: Duration::from_millis(500),
            max_wait: Duration::from_secs(60),
            concurrency: 8,
            max_reply_bytes: 16 << 20,
        }
    }
}

impl Settings {
    /// The defaults, changed by `ADJURE_MODEL_TIMEOUT`, `ADJURE_MODEL_RETRIES` and
    /// `ADJURE_MODEL_CONCURRENCY`.
    pub fn from_env() -> Result<Self, ModelError> {
        Self::from_variables(crate::environment)
    }

    /// As [`from_env`](Self::from_env), with `variable` in place of the environment.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, ModelError> {
        let default = Self::default();
        let timeout: Option<Timeout> =
            parsed(&variable, "ADJURE_MODEL_TIMEOUT", "a time such as `90s`")?;
        let retries = parsed(&variable, "ADJURE_MODEL_RETRIES", "a whole number")?;
        let concurrency = parsed(&variable, "ADJURE_MODEL_CONCURRENCY", "a number from 1 up")?;
        Ok(Self {
            timeout: timeout.map_or(default.timeout, |timeout| timeout.get().unsigned_abs()),
            retries: retries.unwrap_or(default.retries),
            concurrency: concurrency.map_or(default.concurrency, NonZeroUsize::get),
            ..default
        })
    }
}

fn parsed<T: FromStr>(
    variable: crate::Variables<'_>,
    name: &str,
    expected: &str,
) -> Result<Option<T>, ModelError> {
    let value = variable(name).filter(|value| !value.trim().is_empty());
    let parse = |value: String| {
        let problem = format!("`{name}` is {}; set it to {expected}", quoted(&value));
        value.trim().parse().or(Err(ModelError::Setup(problem)))
    };
    value.map(parse).transpose()
}
