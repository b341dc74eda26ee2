//! Sends one body, with bounds on time, size and concurrency, and retries what may pass.

use std::error::Error;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use adjure_core::ModelError;
use adjure_wire::Complaint;
use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Client, Response, redirect};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::Settings;
use crate::failure::{Failure, Refusal};
use crate::target::Target;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Transport {
    pub target: Target,
    settings: Settings,
    /// Built on first use, since that reads the system's certificates.
    client: OnceLock<Result<Client, ModelError>>,
    turns: Semaphore,
    /// A `Retry-After` holds for every request, not only the one that got it.
    paused_until: Mutex<Instant>,
}

impl Transport {
    pub fn new(target: Target, mut settings: Settings) -> Self {
        settings.concurrency = settings.concurrency.clamp(1, 4096);
        Self {
            target,
            settings,
            client: OnceLock::new(),
            turns: Semaphore::new(settings.concurrency),
            paused_until: Mutex::new(Instant::now()),
        }
    }

    pub fn concurrency(&self) -> usize {
        self.settings.concurrency
    }

    /// Posts `body`, and gives what `read` makes of a successful reply.
    pub async fn post<T>(
        &self,
        body: Vec<u8>,
        read: impl Fn(&[u8]) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let body = Bytes::from(body);
        // The turn is kept between attempts, so a struggling server gets no new work meanwhile.
        let _turn = self.turns.acquire().await;
        let mut retry = 0;
        loop {
            while let Some(until) = self.pause(Duration::ZERO) {
                tokio::time::sleep_until(until).await;
            }
            let failure = match self
                .attempt(body.clone())
                .await
                .and_then(|body| read(&body))
            {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let hint = failure.retry_after();
            if !failure.may_pass() || hint.is_some_and(|hint| hint > self.settings.max_wait) {
                return Err(failure);
            }
            if let Some(hint) = hint {
                self.pause(hint);
            }
            if retry == self.settings.retries {
                return Err(failure);
            }
            let wait = hint.unwrap_or_else(|| self.backoff(retry));
            retry += 1;
            tracing::debug!(endpoint = self.target.endpoint, retry, ?wait, "retrying");
            tokio::time::sleep(wait).await;
        }
    }

    /// Makes the pause last at least `more` from now, and gives its end unless it is over.
    fn pause(&self, more: Duration) -> Option<Instant> {
        let mut until = (self.paused_until.lock()).unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        *until = (*until).max(now + more);
        (*until > now).then_some(*until)
    }

    /// Up to a quarter is taken off at random, so that requests that failed together part.
    fn backoff(&self, retry: u32) -> Duration {
        let doubled = (self.settings.backoff).saturating_mul(2u32.saturating_pow(retry));
        let wait = doubled.min(self.settings.max_wait);
        wait.mul_f64(rand::random_range(0.75..1.0))
    }

    async fn attempt(&self, body: Bytes) -> Result<Vec<u8>, Failure> {
        let client = self.client.get_or_init(|| self.build_client());
        let client = client.as_ref().map_err(|e| Failure::Final(e.clone()))?;
        let sent = client.post(self.target.url.clone()).body(body).send();
        let mut response = sent.await.map_err(|error| self.broken(error))?;
        let body = self.body(&mut response).await;
        if response.status().is_success() {
            return body;
        }
        let headers = response.headers();
        Err(Failure::Status(Refusal {
            status: response.status().as_u16(),
            complaint: Complaint::read(&body.unwrap_or_default()),
            retry_after: retry_after(headers),
            should_retry: header(headers, "x-should-retry").and_then(|word| word.parse().ok()),
        }))
    }

    async fn body(&self, response: &mut Response) -> Result<Vec<u8>, Failure> {
        let limit = self.settings.max_reply_bytes;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            if body.len() + chunk.len() > limit {
                let message = format!("the reply is over the limit of {limit} bytes");
                return Err(Failure::Final(ModelError::Malformed(message)));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn build_client(&self) -> Result<Client, ModelError> {
        let mut builder = Client::builder()
            .user_agent(concat!("adjure/", env!("CARGO_PKG_VERSION")))
            .default_headers(self.target.headers.clone()?)
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(self.settings.timeout);
        if self.target.is_loopback() {
            // Text for a model on this machine must not leave it through `HTTP_PROXY`.
            builder = builder.no_proxy();
            if self.target.url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
        }
        let problem = |error| format!("cannot set up HTTP: {}", root_cause(error));
        (builder.build()).map_err(|error| ModelError::Setup(problem(error)))
    }

    fn broken(&self, error: reqwest::Error) -> Failure {
        let endpoint = &self.target.endpoint;
        Failure::Broken(if error.is_connect() {
            let cause = root_cause(error);
            format!("cannot reach `{endpoint}` ({cause}); check the URL and that its server is up")
        } else if error.is_timeout() {
            let timeout = self.settings.timeout;
            format!("`{endpoint}` gave no reply in {timeout:?}; `ADJURE_MODEL_TIMEOUT` allows more")
        } else {
            format!("the reply of `{endpoint}` broke off: {}", root_cause(error))
        })
    }
}

/// The innermost cause of a failed request, without its URL, which may hold a secret.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some::<&dyn Error>(&error), |&error| error.source());
    causes.last().unwrap_or(&error).to_string()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// The wait that a server asks for: in milliseconds, in seconds, or until a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let span = |name, unit: f64| {
        let count: f64 = header(headers, name)?.parse().ok()?;
        Duration::try_from_secs_f64(count * unit).ok()
    };
    let until_date = || {
        let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
        date.duration_since(SystemTime::now()).ok()
    };
    span("retry-after-ms", 1e-3)
        .or_else(|| span("retry-after", 1.0))
        .or_else(until_date)
}
