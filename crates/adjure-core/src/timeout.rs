//! A length of time, as people write it.

use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

use crate::text::quoted;

/// A positive length of time, written like `90s`, `24h` or `7d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Timeout(SignedDuration);

impl Timeout {
    /// The length of time.
    pub fn get(self) -> SignedDuration {
        self.0
    }
}

impl FromStr for Timeout {
    type Err = crate::DefinitionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = text.trim().parse::<Span>();
        match span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())) {
            Ok(duration) if duration.is_positive() => Ok(Self(duration)),
            _ => {
                let advice = "is not a length of time; write it like `90s`, `24h` or `7d`";
                Err(Self::Err::new(&[], format!("{} {advice}", quoted(text))))
            }
        }
    }
}

impl TryFrom<String> for Timeout {
    type Error = crate::DefinitionError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Timeout> for String {
    fn from(timeout: Timeout) -> String {
        format!("{:#}", timeout.0)
    }
}
