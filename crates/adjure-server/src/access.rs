//! Who is calling, and whether they may.

use std::net::IpAddr;

use adjure::text::{listed, quoted};
use adjure_wire::FaultKind;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::Response;

use crate::{ApiError, App, Key, Permission, Role};

/// A caller with a valid key or, on a server with no keys, anyone.
pub(crate) struct Caller(Option<Key>);

impl FromRequestParts<App> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        // Stock clients always send some key, so a server with none ignores the header.
        let Some(keys) = app.keys() else {
            return Ok(Self(None));
        };
        let refuse = |message| ApiError::new(FaultKind::Unauthorized, message);
        let (_, secret) = (parts.headers.get(AUTHORIZATION))
            .and_then(|header| header.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| refuse("a key is needed; send it as `Authorization: Bearer KEY`"))?;
        let key = keys.authenticate(secret);
        let key = key.ok_or_else(|| refuse("the key is not in this server's keys file"))?;
        Ok(Self(Some(key.clone())))
    }
}

impl Caller {
    /// The key's name.
    pub(crate) fn name(&self) -> Option<&str> {
        self.0.as_ref().map(Key::name)
    }

    pub(crate) fn may(&self, permission: Permission) -> bool {
        (self.0.as_ref()).is_none_or(|key| key.role().allows(permission))
    }

    pub(crate) fn require(&self, permission: Permission) -> Result<(), ApiError> {
        let Some(key) = self.0.as_ref().filter(|_| !self.may(permission)) else {
            return Ok(());
        };
        let deed = match permission {
            Permission::Ask => "ask a model",
            Permission::Read => "read records",
            Permission::Review => "resolve reviews",
        };
        let roles = Role::ALL.into_iter().filter(|role| role.allows(permission));
        let message = format!(
            "the key {} has the role `{}` and cannot {deed}; the roles that can are {}",
            quoted(key.name()),
            key.role().as_str(),
            listed(roles.map(Role::as_str)),
        );
        Err(ApiError::new(FaultKind::Forbidden, message))
    }
}

/// Keeps other people's web pages away from a server with no keys. A browser on this machine
/// reaches loopback for any page, but gives the page away: by `Origin`, or by `Host` after DNS
/// rebinding.
pub(crate) async fn refuse_foreign(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if app.keys().is_none() {
        let header = |name| {
            let value = request.headers().get(name)?;
            Some(String::from_utf8_lossy(value.as_bytes()))
        };
        let refuse = |what, value: &str| {
            let value = quoted(value);
            let message = format!(
                "the {what} {value} is foreign, and this server has no keys; call it as `localhost` or start it with `--keys`"
            );
            Err(ApiError::new(FaultKind::Forbidden, message))
        };
        let host = header(HOST);
        if let Some(host) = host.as_deref().filter(|host| !is_loopback(host)) {
            return refuse("host", host);
        }
        if let Some(origin) = header(ORIGIN) {
            let from = origin.split_once("://").map(|(_, authority)| authority);
            if from.is_none() || from != host.as_deref() {
                return refuse("origin", &origin);
            }
        }
    }
    Ok(next.run(request).await)
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || (name.parse::<IpAddr>()).is_ok_and(|ip| ip.to_canonical().is_loopback())
    })
}
