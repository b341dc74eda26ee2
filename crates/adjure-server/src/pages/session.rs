//! Who is reviewing. The cookie holds it all, so that any replica can serve any request.

use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query, Request, State};
use axum::http::header::{COOKIE, ORIGIN, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, IntoResponseParts, Redirect, Response, ResponseParts};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::form::Form;
use super::{Frame, Page, link};
use crate::{App, Key, Permission};

const NAME: &str = "adjure_session";
const SIGNED_SECONDS: i64 = 12 * 3600;
const GUEST_SECONDS: i64 = 365 * 24 * 3600;

#[derive(Clone)]
pub(super) struct Session {
    /// The reviewer's name in records.
    pub name: String,
    /// What a form must send back. Another site cannot read it.
    pub token: String,
    /// Whether a key vouches for the name.
    pub signed: bool,
    /// The cookie, if the browser does not have it yet.
    unsent: Option<String>,
}

impl Session {
    fn start(name: &str, key: Option<&Key>, secure: bool) -> Self {
        let token = URL_SAFE_NO_PAD.encode(rand::random::<[u8; 18]>());
        let seconds = if key.is_some() {
            SIGNED_SECONDS
        } else {
            GUEST_SECONDS
        };
        let ends = Timestamp::now().as_second() + seconds;
        let claim = format!("{}.{ends}.{token}", URL_SAFE_NO_PAD.encode(name));
        let signature = key.map(|key| key.sign(&claim)).unwrap_or_default();
        Self {
            name: name.into(),
            signed: key.is_some(),
            unsent: Some(cookie(&format!("{claim}.{signature}"), seconds, secure)),
            token,
        }
    }

    fn resume(app: &App, headers: &HeaderMap) -> Option<Self> {
        let cookies = headers
            .get_all(COOKIE)
            .iter()
            .filter_map(|header| header.to_str().ok());
        let mut cookies = cookies.flat_map(|header| header.split(';'));
        let value =
            cookies.find_map(|cookie| cookie.trim().strip_prefix(NAME)?.strip_prefix('='))?;
        let (claim, signature) = value.rsplit_once('.')?;
        let [name, ends, token] = claim.split('.').collect::<Vec<_>>()[..] else {
            return None;
        };
        let name = String::from_utf8(URL_SAFE_NO_PAD.decode(name).ok()?).ok()?;
        let vouched =
            |key: &Key| key.role().allows(Permission::Review) && key.verify(claim, signature);
        let valid = ends.parse::<i64>().ok()? > Timestamp::now().as_second()
            && is_name(&name)
            && !token.is_empty()
            && app
                .keys()
                .is_none_or(|keys| keys.named(&name).is_some_and(vouched));
        valid.then(|| Self {
            name,
            token: token.into(),
            signed: app.keys().is_some(),
            unsent: None,
        })
    }

    pub fn accepts(&self, token: &str) -> bool {
        self.token.as_bytes().ct_eq(token.as_bytes()).into()
    }
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.len() <= 500 && !name.contains(char::is_control)
}

fn cookie(value: &str, seconds: i64, secure: bool) -> String {
    let secure = if secure { "; Secure" } else { "" };
    format!("{NAME}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}")
}

impl FromRequestParts<App> for Session {
    type Rejection = Redirect;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Redirect> {
        match Self::resume(app, &parts.headers) {
            Some(session) => Ok(session),
            // Each browser gets its own name, so that two guests are not handed the same review.
            None if app.keys().is_none() => Ok(Self::start(
                &format!("guest-{:04x}", rand::random::<u16>()),
                None,
                false,
            )),
            None => {
                let to = parts
                    .uri
                    .path_and_query()
                    .map_or("/", |path| path.as_str())
                    .into();
                Err(Redirect::to(&link("/sign-in", &Destination { to })))
            }
        }
    }
}

impl IntoResponseParts for Session {
    type Error = !;

    fn into_response_parts(self, mut parts: ResponseParts) -> Result<ResponseParts, !> {
        let cookie = self
            .unsent
            .and_then(|cookie| HeaderValue::try_from(cookie).ok());
        parts
            .headers_mut()
            .extend(cookie.map(|cookie| (SET_COOKIE, cookie)));
        Ok(parts)
    }
}

/// Where to go after signing in.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Destination {
    to: String,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    frame: Frame,
    needs_key: bool,
    to: &'a str,
    problem: Option<&'a str>,
}

fn sign_in_page(app: &App, to: &str, problem: Option<&str>) -> Response {
    let needs_key = app.keys().is_some();
    let frame = Frame::bare(if needs_key { "Sign in" } else { "Your name" });
    let page = SignIn {
        frame,
        needs_key,
        to,
        problem,
    };
    page.frame.respond(&page)
}

pub(super) async fn ask(
    app: State<App>,
    query: Result<Query<Destination>, QueryRejection>,
) -> Page {
    Ok(sign_in_page(&app, &query?.to, None))
}

pub(super) async fn sign_in(app: State<App>, request: Request) -> Page {
    let origin = request.headers().get(ORIGIN);
    let secure = origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let form = Form::read(&app, None, request).await?;
    let (to, name) = (form.get("to"), form.get("name").trim());
    let session = match app.keys().map(|keys| keys.authenticate(form.get("key"))) {
        None if is_name(name) => Ok(Session::start(name, None, secure)),
        None => Err((
            StatusCode::UNPROCESSABLE_ENTITY,
            "Give a short name, on one line.",
        )),
        Some(Some(key)) if key.role().allows(Permission::Review) => {
            Ok(Session::start(key.name(), Some(key), secure))
        }
        Some(Some(_)) => Err((
            StatusCode::FORBIDDEN,
            "This key cannot review. Use one with the role review or admin.",
        )),
        Some(None) => Err((StatusCode::FORBIDDEN, "This server has no such key.")),
    };
    // Browsers read `//host` and `/\host` as another site.
    let is_ours = to.starts_with('/')
        && !to.starts_with("//")
        && to.bytes().all(|b| b.is_ascii_graphic() && b != b'\\');
    Ok(match session {
        Ok(session) => (session, Redirect::to(if is_ours { to } else { "/" })).into_response(),
        Err((status, problem)) => (status, sign_in_page(&app, to, Some(problem))).into_response(),
    })
}

pub(super) async fn sign_out(app: State<App>, session: Session, request: Request) -> Page {
    Form::read(&app, Some(&session), request).await?;
    Ok((
        [(SET_COOKIE, cookie("", 0, false))],
        Redirect::to("/sign-in"),
    )
        .into_response())
}
