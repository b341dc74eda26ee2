//! Where a model's requests go, and which credentials go with them.

use std::net::IpAddr;

use adjure_core::{ModelError, ModelSpec};
use adjure_wire::system_one::Dialect;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

use crate::Variables;
use crate::back_end::BackEnd;

const ENDPOINTS: [&str; 3] = ["/systemone", "/decisions", "/chat/completions"];
/// Azure needs this query. Any other may be a key.
const API_VERSION: &str = "api-version";

pub(crate) struct Target {
    /// It may hold a password or a query, so it is never shown.
    pub url: Url,
    /// The URL without them.
    pub endpoint: String,
    pub dialect: Dialect,
    /// A missing key fails the requests and not the set-up, so a request can be shown without one.
    pub headers: Result<HeaderMap, ModelError>,
    /// What to do when the server refuses the credentials.
    pub key_advice: String,
    secrets: Vec<String>,
}

impl Target {
    pub fn new(
        back_end: BackEnd,
        spec: &ModelSpec,
        variable: Variables<'_>,
    ) -> Result<Self, ModelError> {
        let standard = back_end.standard();
        let from_variable = variable(standard.url_variable);
        let mut url = match (&spec.base_url, &from_variable, standard.default_url) {
            (Some(base), ..) => base_in_file(base)?,
            (None, Some(base), _) => base_url(base, standard.url_variable)?,
            (None, None, Some(base)) => base_url(base, standard.url_variable)?,
            (None, None, None) => {
                return Err(ModelError::Setup(format!(
                    "no server is named; set `{}`, or give the model a `base_url`",
                    standard.url_variable
                )));
            }
        };
        url.set_path(&endpoint_path(back_end, url.path()));

        // A file can name any server, so it gets nothing from the environment that it does not name.
        let in_file = spec.base_url.is_some();
        let is_openrouter = url.host_str() == Some("openrouter.ai");
        let key_variable = match spec.api_key_env.as_deref() {
            Some(name) => Some(variable_name(name)?),
            None if in_file => None,
            None if is_openrouter && variable(standard.key_variable).is_none() => {
                Some("OPENROUTER_API_KEY")
            }
            None => Some(standard.key_variable),
        };
        let key = key_variable.and_then(variable);
        let key_name = key_variable.map(shown_name);
        let needs_key = spec.api_key_env.is_some() || (!in_file && from_variable.is_none());
        let headers = match (&key, &key_name) {
            (None, Some(name)) if needs_key => {
                Err(ModelError::Setup(format!("there is no key; set {name}")))
            }
            _ => {
                let is_openai = matches!(back_end, BackEnd::Decisions | BackEnd::Chat);
                let account = |name| variable(name).filter(|_| is_openai && !in_file);
                headers([
                    (
                        AUTHORIZATION,
                        key.as_ref().map(|key| format!("Bearer {key}")),
                    ),
                    (
                        HeaderName::from_static("openai-organization"),
                        account("OPENAI_ORG_ID"),
                    ),
                    (
                        HeaderName::from_static("openai-project"),
                        account("OPENAI_PROJECT_ID"),
                    ),
                ])
            }
        };

        let mut secrets: Vec<String> = key.into_iter().collect();
        secrets.extend(url.password().map(String::from));
        let queries = url.query_pairs().filter(|(name, _)| name != API_VERSION);
        secrets.extend(queries.map(|(_, value)| value.into_owned()));
        secrets.retain(|secret| !secret.is_empty());
        Ok(Self {
            endpoint: url.origin().ascii_serialization() + url.path(),
            dialect: match back_end {
                BackEnd::TypeSafe => Dialect::TypeSafe,
                // By the path, so that a proxy in front of OpenRouter counts too.
                _ if url.path().ends_with("/api/v1/systemone") => Dialect::OpenRouter,
                _ => Dialect::Common,
            },
            key_advice: match key_name {
                Some(name) => format!("check {name}"),
                None => "name the key's variable in the model's `api_key_env`".into(),
            },
            url,
            headers,
            secrets,
        })
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost"
            || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
    }

    /// A server's words without the credentials that it was sent.
    pub fn redact(&self, words: &str) -> String {
        let secrets = self.secrets.iter();
        secrets.fold(words.into(), |words, secret| words.replace(secret, "***"))
    }
}

/// The URL itself is left out of errors, as it may hold a password.
fn base_url(base: &str, source: &str) -> Result<Url, ModelError> {
    let url = Url::parse(base.trim()).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            let advice = "write it like `http://127.0.0.1:11434` or `https://example.com/v1`";
            ModelError::Setup(format!("`{source}` is not an HTTP URL; {advice}"))
        })
}

fn base_in_file(base: &str) -> Result<Url, ModelError> {
    let url = base_url(base, "base_url")?;
    let has_query = url.query_pairs().any(|(name, _)| name != API_VERSION);
    if url.password().is_some() || !url.username().is_empty() || has_query {
        let problem = "`base_url` holds a user, a password or a query, and a decision is stored \
                       with its records; remove it, and name the key's variable in `api_key_env`";
        return Err(ModelError::Setup(problem.into()));
    }
    Ok(url)
}

/// The endpoint under a base path that may or may not have `/v1`, or may be the endpoint itself.
fn endpoint_path(back_end: BackEnd, base: &str) -> String {
    let base = base.trim_end_matches('/');
    let [system_one, decisions, chat] = ENDPOINTS;
    let (own, is_openai) = match back_end {
        // Some providers take a System One body at `/v1/decisions`.
        BackEnd::SystemOne if base.ends_with(decisions) => return base.into(),
        BackEnd::SystemOne | BackEnd::TypeSafe => (system_one, false),
        BackEnd::Decisions => (decisions, true),
        BackEnd::Chat => (chat, true),
    };
    match ENDPOINTS.iter().find_map(|end| base.strip_suffix(end)) {
        Some(parent) => format!("{parent}{own}"),
        // OpenAI's SDK adds no `/v1`, and compatible servers have paths such as `/v1beta/openai`.
        None if base.ends_with("/v1") || (is_openai && !base.is_empty()) => format!("{base}{own}"),
        None => format!("{base}/v1{own}"),
    }
}

fn variable_name(name: &str) -> Result<&str, ModelError> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        let problem = "`api_key_env` takes the name of a variable, such as `MY_API_KEY`, and \
                       never the key itself";
        return Err(ModelError::Setup(problem.into()));
    }
    Ok(name)
}

/// A name with small letters may be a key that was pasted in its place.
fn shown_name(name: &str) -> String {
    if name.contains(char::is_lowercase) {
        "the variable that `api_key_env` names".into()
    } else {
        format!("`{name}`")
    }
}

fn headers(given: [(HeaderName, Option<String>); 3]) -> Result<HeaderMap, ModelError> {
    let json = HeaderValue::from_static("application/json");
    let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, json)]);
    for (name, value) in given {
        let Some(value) = value else { continue };
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            let problem = "holds a line break or another control character; remove it";
            ModelError::Setup(format!("the value for the `{name}` header {problem}"))
        })?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
