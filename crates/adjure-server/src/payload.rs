//! A request's body, read within the server's limits.

use std::error::Error;

use adjure::json::with_long_numbers_quoted;
use adjure::text::quoted;
use adjure_wire::{Fault, FaultKind, Limits};
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::request::Parts;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;
use tower_http::timeout::TimeoutError;

use crate::{ApiError, App};

/// This much of a body needs no room, so that large bodies cannot crowd out ordinary ones.
const SMALL_KIB: usize = 32;

/// A decompressed body. It holds its share of the room for large bodies until it is dropped.
pub(crate) struct Payload {
    pub(crate) bytes: Vec<u8>,
    room: Option<OwnedSemaphorePermit>,
}

impl Payload {
    /// Reads the body. Handlers call this once the caller is known, so strangers cost no memory.
    pub(crate) async fn read(app: &App, request: Request) -> Result<Self, ApiError> {
        let (Parts { headers, .. }, body) = request.into_parts();
        let header = |name| Some(String::from_utf8_lossy(headers.get(name)?.as_bytes()));
        // The decompression layer removes the header for the encodings that it knows.
        if let Some(encoding) = header(CONTENT_ENCODING).filter(|word| word != "identity") {
            let encoding = quoted(&encoding);
            let message = format!("the encoding {encoding} is not supported; use `zstd` or `gzip`");
            return Err(ApiError::new(FaultKind::UnsupportedMedia, message));
        }
        if header(CONTENT_TYPE).is_some_and(|media| media.starts_with("multipart/")) {
            return Err(Fault::images().into());
        }
        Self::collect(app, body).await
    }

    async fn collect(app: &App, body: Body) -> Result<Self, ApiError> {
        let limit = app.0.max_body_bytes;
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large(limit));
        }
        let mut payload = Self {
            bytes: Vec::new(),
            room: None,
        };
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|error| unreadable(app, &error))?;
            let size = payload.bytes.len() + chunk.len();
            if size > limit {
                return Err(too_large(limit));
            }
            payload.make_room(app, size)?;
            payload.bytes.extend_from_slice(&chunk);
        }
        Ok(payload)
    }

    fn make_room(&mut self, app: &App, size: usize) -> Result<(), ApiError> {
        let held = self.room.as_ref().map_or(0, |room| room.num_permits());
        let needed = size.div_ceil(1024).saturating_sub(SMALL_KIB + held);
        if needed > 0 {
            let more = (app.0.body_room.clone())
                .try_acquire_many_owned(needed as u32)
                .map_err(|_| ApiError::busy("large bodies"))?;
            match &mut self.room {
                Some(room) => room.merge(more),
                None => self.room = Some(more),
            }
        }
        Ok(())
    }

    /// The body as JSON of the form that `example` shows.
    pub(crate) fn json<T: DeserializeOwned>(&self, example: &str) -> Result<T, ApiError> {
        let refuse = |cause: &str| {
            let cause: String = cause.chars().take(200).collect();
            ApiError::invalid(format!("the body is not like `{example}`: {cause}"))
        };
        match Limits::default().parse(&with_long_numbers_quoted(&self.bytes))? {
            body @ Value::Object(_) => {
                serde_json::from_value(body).map_err(|error| refuse(&error.to_string()))
            }
            _ => Err(refuse("it is not an object")),
        }
    }
}

fn too_large(limit: usize) -> ApiError {
    let message = format!(
        "the body is over the limit of {limit} bytes after decompression; send less, or raise `--max-body-mib`"
    );
    ApiError::new(FaultKind::BodyTooLarge, message)
}

fn unreadable(app: &App, error: &(dyn Error + 'static)) -> ApiError {
    let mut causes = std::iter::successors(Some(error), |error| (*error).source());
    if causes.any(|cause| cause.is::<TimeoutError>()) {
        let message = format!("the body did not arrive within {:?}", app.0.patience.body);
        return ApiError::new(FaultKind::TimedOut, message);
    }
    ApiError::invalid(format!(
        "the body is cut off, or does not match its `Content-Encoding`: {error}"
    ))
}
