//! A submitted form, once it is known to come from our own pages.

use adjure_wire::FaultKind;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};

use super::session::Session;
use crate::payload::Payload;
use crate::{ApiError, App};

pub(super) struct Form(Vec<(String, String)>);

impl Form {
    /// Reads a form. With a session it must hold that session's token.
    pub async fn read(
        app: &App,
        session: Option<&Session>,
        request: Request,
    ) -> Result<Self, ApiError> {
        let refuse = || {
            let message = "the form did not come from this site, or is out of date; go back, reload the page and send it again";
            ApiError::new(FaultKind::Forbidden, message)
        };
        if is_cross_site(request.headers()) {
            return Err(refuse());
        }
        let payload = Payload::read(app, request).await?;
        let form = Self(serde_urlencoded::from_bytes(&payload.bytes).map_err(|_| refuse())?);
        match session {
            Some(session) if !session.accepts(form.get("token")) => Err(refuse()),
            _ => Ok(form),
        }
    }

    /// The first value of `name`, or nothing.
    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }
}

/// What the browser says of where the form was. This also guards the sign-in, which has no token.
fn is_cross_site(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    headers.get(ORIGIN).is_some_and(|origin| {
        let from = origin
            .to_str()
            .ok()
            .and_then(|origin| origin.split_once("://"));
        from.zip(headers.get(HOST))
            .is_none_or(|((_, from), host)| host != from)
    })
}
