//! Delivers the ledger's outbox: signed, at least once, and with backoff.

mod signer;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use adjure_core::Decision;
use adjure_core::text::quoted;
use adjure_ledger::{Ledger, Message};
use jiff::Timestamp;
use reqwest::{Client, StatusCode, header, redirect};
use tokio::task::JoinSet;

use signer::Signer;

const SECRET: &str = "ADJURE_WEBHOOK_SECRET";
const MAKE_ONE: &str = "make one with `echo whsec_$(openssl rand -base64 32)`";

/// How many messages are on their way at once.
const IN_FLIGHT: usize = 32;
/// How long a receiver has to answer.
const PATIENCE: Duration = Duration::from_secs(15);
/// How often a server looks for overdue reviews and for messages.
const TICK: Duration = Duration::from_secs(1);
/// The seconds from each failed attempt to the next: three days in all.
const BACKOFF: [u64; 10] = [
    5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400,
];

/// Why webhooks cannot be signed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WebhookError {
    /// A decision has a webhook, and there is no secret.
    #[error("the decision {} has a webhook, so `{SECRET}` must be set; {MAKE_ONE}", quoted(.0))]
    NoSecret(String),
    /// The secret is not in the Standard Webhooks form.
    #[error("`{SECRET}` must be `whsec_` and then 24 to 64 bytes in base64; {MAKE_ONE}")]
    BadSecret,
}

/// What [`Webhooks::flush`] got done.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flushed {
    /// How many messages a receiver accepted.
    pub delivered: u64,
    /// How many are left for a later attempt.
    pub waiting: u64,
    /// Why the last attempt that failed did so, or why none could be made.
    pub problem: Option<String>,
}

/// The sender of a ledger's webhooks. Any number of processes may run one on the same ledger.
#[derive(Clone)]
pub struct Webhooks {
    ledger: Ledger,
    signer: Option<Signer>,
    /// Made for the first message, as loading the system's certificates takes time.
    client: Arc<OnceLock<Result<Client, String>>>,
}

/// A failed attempt.
struct Failure {
    cause: String,
    /// When to try again, unless the message is given up.
    retry: Option<Duration>,
}

impl Webhooks {
    /// A sender that signs with `ADJURE_WEBHOOK_SECRET`. With no secret it sends nothing, and
    /// the messages wait for a process that has one.
    pub fn from_env(ledger: Ledger) -> Result<Self, WebhookError> {
        Self::new(ledger, &std::env::var(SECRET).unwrap_or_default())
    }

    /// A sender that signs with each of `secrets`, which are separated by spaces.
    pub fn new(ledger: Ledger, secrets: &str) -> Result<Self, WebhookError> {
        let (signer, client) = (Signer::parse(secrets)?, Arc::default());
        Ok(Self {
            ledger,
            signer,
            client,
        })
    }

    /// Refuses a decision that has a webhook when the environment has no valid secret for it.
    pub fn check(decision: &Decision) -> Result<(), WebhookError> {
        if decision.definition().review.webhook.is_none() {
            return Ok(());
        }
        let signer = Signer::parse(&std::env::var(SECRET).unwrap_or_default())?;
        signer
            .map(drop)
            .ok_or_else(|| WebhookError::NoSecret(decision.name().into()))
    }

    /// Applies timeouts and delivers messages until the future is dropped. It rides out outages.
    pub async fn run(self) {
        let sweep = async {
            let mut failing = false;
            loop {
                let swept = self.ledger.sweep().await;
                // Once for each outage.
                if let (Err(error), false) = (&swept, failing) {
                    tracing::warn!(%error, "timeouts and webhooks wait for the ledger");
                }
                failing = swept.is_err();
                tokio::time::sleep(TICK).await;
            }
        };
        let deliver = async {
            loop {
                // The sweep reports an outage, and what was leased comes due again.
                let _ = self.deliver(None, &mut Flushed::default()).await;
                tokio::time::sleep(TICK).await;
            }
        };
        tokio::join!(sweep, deliver);
    }

    /// Applies timeouts and sends what is due, for about `limit` at most. A short-lived program
    /// calls this before it exits. What is not delivered stays in the ledger.
    pub async fn flush(&self, limit: Duration) -> Flushed {
        let mut flushed = Flushed::default();
        let waiting = async {
            self.ledger.sweep().await?;
            let end = Instant::now().checked_add(limit);
            self.deliver(end, &mut flushed).await?;
            self.ledger.undelivered().await
        };
        match waiting.await {
            Ok(waiting) => flushed.waiting = waiting,
            Err(error) => flushed.problem = Some(error.to_string()),
        }
        if self.signer.is_none() && flushed.waiting > 0 {
            flushed.problem = Some(format!("`{SECRET}` is not set"));
        }
        flushed
    }

    /// Sends until nothing is due or the time is up. A slow receiver holds only its own slots.
    async fn deliver(
        &self,
        end: Option<Instant>,
        tally: &mut Flushed,
    ) -> Result<(), adjure_ledger::Error> {
        let Some(signer) = &self.signer else {
            return Ok(());
        };
        let mut flights = JoinSet::new();
        loop {
            let left = end.map_or(PATIENCE, |end| {
                end.saturating_duration_since(Instant::now())
            });
            let (patience, room) = (left.min(PATIENCE), IN_FLIGHT - flights.len());
            if room > 0 && !left.is_zero() {
                let lease = patience + PATIENCE;
                for message in self.ledger.lease_messages(room as u16, lease).await? {
                    let (sender, signer) = (self.clone(), signer.clone());
                    flights.spawn(async move {
                        (sender.send(&signer, &message, patience).await, message.id)
                    });
                }
            }
            if flights.is_empty() {
                if left.is_zero() && self.ledger.undelivered().await? > 0 {
                    (tally.problem).get_or_insert_with(|| "there was no time for all".into());
                }
                return Ok(());
            }
            let first = tokio::time::timeout(TICK, flights.join_next()).await;
            let others = std::iter::from_fn(|| flights.try_join_next());
            let mut outcomes = Vec::new();
            for (outcome, id) in first.into_iter().flatten().chain(others).flatten() {
                let Err(Failure { cause, retry }) = outcome else {
                    tally.delivered += 1;
                    outcomes.push((id, None));
                    continue;
                };
                match retry {
                    Some(retry_in) => tracing::warn!(id, cause, ?retry_in, "a webhook failed"),
                    None => tracing::error!(id, cause, "a webhook was given up"),
                }
                tally.problem = Some(cause);
                outcomes.push((id, retry));
            }
            self.ledger.settle_messages(&outcomes).await?;
        }
    }

    async fn send(
        &self,
        signer: &Signer,
        message: &Message,
        patience: Duration,
    ) -> Result<(), Failure> {
        let retry = backoff(message.attempts);
        // The rest of a URL may be a token.
        let url = reqwest::Url::parse(&message.url).ok();
        let origin = url.map_or("the webhook".into(), |url| {
            quoted(&url.origin().ascii_serialization())
        });
        let unsent = |cause: &str| Failure {
            cause: format!("cannot reach {origin}: {cause}"),
            retry,
        };
        let client = self.client.get_or_init(|| {
            let builder = Client::builder().redirect(redirect::Policy::none());
            let builder = builder.user_agent(concat!("adjure/", env!("CARGO_PKG_VERSION")));
            builder.build().map_err(root_cause)
        });
        let now = Timestamp::now().as_second();
        let request = (client.as_ref().map_err(|cause| unsent(cause))?)
            .post(&message.url)
            .timeout(patience)
            .header(header::CONTENT_TYPE, "application/json")
            .header("webhook-id", &message.id)
            .header("webhook-timestamp", now)
            .header(
                "webhook-signature",
                signer.sign(&message.id, now, &message.body),
            )
            .body(message.body.clone());
        let response = request.send().await;
        let response = response.map_err(|error| unsent(&root_cause(error)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let asked = retry_after(response.headers()).unwrap_or_default();
        let retry = retry.map(|delay| delay.max(asked.min(Duration::from_hours(24))));
        Err(Failure {
            cause: format!("{origin} answered {status}"),
            retry: retry.filter(|_| status != StatusCode::GONE),
        })
    }
}

fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
}

fn retry_after(headers: &header::HeaderMap) -> Option<Duration> {
    let seconds = headers.get(header::RETRY_AFTER)?.to_str().ok()?.parse();
    seconds.ok().map(Duration::from_secs)
}

/// The wait after this many attempts have failed, with jitter so that retries spread out.
fn backoff(attempts: u32) -> Option<Duration> {
    let seconds = BACKOFF.get(attempts.saturating_sub(1) as usize)?;
    Some(Duration::from_secs(*seconds).mul_f64(rand::random_range(1.0..1.2)))
}

impl std::fmt::Debug for Webhooks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Webhooks").field(&self.ledger).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_span_three_days_and_then_stop() {
        let delays: Vec<Duration> = (1..).map_while(backoff).collect();
        assert!(delays.is_sorted() && delays[0] <= Duration::from_secs(6));
        assert!((72..96).contains(&(delays.iter().sum::<Duration>().as_secs() / 3600)));
    }
}
