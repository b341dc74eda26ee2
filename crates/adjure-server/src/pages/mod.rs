//! The review pages: HTML made on the server, with one style sheet and one script for the keys.

mod form;
mod lists;
mod overview;
mod question;
mod record;
mod session;
mod wording;

use askama::Template;
use axum::Router;
use axum::http::header::{
    CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::map_response;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use serde::Serialize;

use crate::{ApiError, App};
use session::Session;

/// Nothing inline runs, so an input could not act even if it escaped its text node.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(crate) fn router() -> Router<App> {
    let asset = |media: &'static str, text: &'static str| {
        get(move || async move { ([(CONTENT_TYPE, media)], text) })
    };
    Router::new()
        .route("/", get(lists::queue))
        .route("/history", get(lists::history))
        .route("/overview", get(overview::overview))
        .route("/next", get(record::next))
        .route("/records/{id}", get(record::show).post(record::resolve))
        .route("/sign-in", get(session::ask).post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route(
            "/pages.css",
            asset(
                "text/css; charset=utf-8",
                include_str!("../../assets/pages.css"),
            ),
        )
        .route(
            "/pages.js",
            asset(
                "text/javascript; charset=utf-8",
                include_str!("../../assets/pages.js"),
            ),
        )
        .route(
            "/icon.svg",
            asset("image/svg+xml", include_str!("../../assets/icon.svg")),
        )
        .layer(map_response(guard))
}

async fn guard(mut response: Response) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// What every page has around its content.
struct Frame {
    title: String,
    /// The path of the section that the page belongs to.
    section: &'static str,
    session: Option<Session>,
}

impl Frame {
    fn new(title: impl Into<String>, section: &'static str, session: &Session) -> Self {
        Self {
            title: title.into(),
            section,
            session: Some(session.clone()),
        }
    }

    fn bare(title: &str) -> Self {
        Self {
            title: title.into(),
            section: "",
            session: None,
        }
    }

    /// The page as a response. A guest's first one also carries their cookie.
    fn respond(&self, page: &impl Template) -> Response {
        match page.render() {
            Ok(html) => (self.session.clone(), Html(html)).into_response(),
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }
}

type Page = Result<Response, Problem>;

/// An error, told as a page.
#[derive(Template)]
#[template(path = "problem.html")]
struct Problem {
    frame: Box<Frame>,
    status: StatusCode,
    message: String,
}

impl<E: Into<ApiError>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error: ApiError = error.into();
        let status = error.status();
        let title = match status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "Not allowed",
            _ if status.is_server_error() => "Try again in a moment",
            _ => "That did not work",
        };
        Self {
            frame: Frame::bare(title).into(),
            message: wording::sentence(error.message()),
            status,
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, self.frame.respond(&self)).into_response()
    }
}

/// A link to `path` with `query`, encoded.
fn link(path: &str, query: &impl Serialize) -> String {
    match serde_urlencoded::to_string(query).unwrap_or_default() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}
