//! Hides secrets in an input before a model reads it or a record keeps it.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::text::quoted;
use crate::{DefinitionError, MaskDef};

const MASKED: &str = "***";

/// How the name of a secret ends, as in `DB_PASSWORD`, `apiKey` or `X-Amz-Signature`.
const NAMES: &str = r"pass(?:word|wd|phrase)|pwd|[_.-]pass|secret|token|credentials?|signature|(?:api|access|secret|private|account|auth|subscription|license|encryption|signing)[_ -]?key(?:_?id)?|session_?id";

/// A quoted value, also as it looks inside a JSON string, or a bare one.
const VALUE: &str = r#"(?:b?"((?:[^"\\]|\\.)+)|b?'((?:[^'\\]|\\.)+)|\\"((?:[^\\]|\\[^"])+)|\{([^}\n]+)\}|([^\s"'=]\S*))"#;

/// In each pattern the groups are the secret, or with none the whole match.
static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        format!(r#"(?i-u:{NAMES})\\?["']?[ \t]*(?:=>|[:=])[ \t]*{VALUE}"#),
        format!(r#"(?i-u:--[a-z-]*(?:{NAMES}))["'], *{VALUE}"#),
        format!(r#"(?i-u:{NAMES})["'], *(?:b?'([^'\n]+)'|b?"([^"\n]+)")\)"#),
        r"[^\s:/@]+:(\S+)@(?:tcp|unix)\(".into(),
        r#"(?i-u:sqlplus|sqlldr|expdp|impdp|connect|userid=|oracle:[a-z]+:)[^\n/]*?\w/([^\s/]+)@"#.into(),
        r"mysql[a-z]* [^\n]*? -p(\S+)".into(),
        format!(r"(?i-u:--[a-z-]*(?:{NAMES})|identified by)[ \t]+{VALUE}"),
        r#"(?i-u:password)[ \t]+(?:'([^'\n]+)'|"([^"\n]+)")"#.into(),
        format!(r"(?i-u:<[a-z_:]*(?:{NAMES})>)([^<]+)"),
        r#"(?i-u:authorization|cookie)\\?["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)|'([^'\n]+)|([^\s"'][^\n]*))"#.into(),
        r"(?i-u:\bbearer)[ \t]+([A-Za-z0-9._~+/=-]{16,})".into(),
        // A password in a URL may hold an `@` or a `/` of its own, so the last `@` ends it.
        r"://[^\s:/@]*:(\S+)@".into(),
        r"://([A-Za-z0-9_-]{20,})@".into(),
        r#"[?&](?i-u:key|sig|code|auth)=([^\s&"']+)"#.into(),
        r#"(?:^|\s)(?:-u|--user)[ =]["']?[^\s:]+:(\S+)"#.into(),
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)".into(),
        r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*".into(),
        r"(?-u:\b)(?:(?:AKIA|ASIA)[A-Z0-9]{16}|(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|ya29\.|npm_|pypi-|hf_|dapi)[A-Za-z0-9_-]{16,})".into(),
        r"hooks\.slack\.com/services/([A-Za-z0-9/]+)".into(),
    ]
    .iter()
    .map(|pattern| Regex::new(pattern).expect("the built-in patterns are valid"))
    .collect()
});

static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("(?i-u:{NAMES}|authorization|cookie)$")).expect("the pattern is valid")
});

/// A decision's `input.mask`, compiled.
pub(crate) struct Mask {
    secrets: bool,
    patterns: Vec<Regex>,
    /// The values of the variables in `env`.
    known: Vec<String>,
}

/// Shows nothing, because it holds secrets.
impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mask").finish_non_exhaustive()
    }
}

impl Mask {
    pub fn new(def: &MaskDef) -> Result<Self, DefinitionError> {
        let compile = |pattern: &String| {
            Regex::new(pattern).map_err(|error| {
                let error = error.to_string();
                let cause = error.rsplit("error: ").next().unwrap_or_default();
                let message = format!("{} is not a regular expression: {cause}", quoted(pattern));
                DefinitionError::new(&["input", "mask", "patterns"], message)
            })
        };
        let values = def.env.iter().filter_map(|name| std::env::var(name).ok());
        Ok(Self {
            secrets: def.secrets,
            patterns: def.patterns.iter().map(compile).collect::<Result<_, _>>()?,
            known: values.map(|value| value.trim().into()).collect(),
        })
    }

    /// Masks every text in `input`, but for the field `id` of an object.
    pub fn apply(&self, input: &mut Value, id: Option<&str>) {
        if !self.secrets && self.patterns.is_empty() && self.known.is_empty() {
            return;
        }
        match input {
            Value::String(text) => self.mask(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item, None)),
            Value::Object(fields) => {
                for (key, value) in fields
                    .iter_mut()
                    .filter(|(key, _)| Some(key.as_str()) != id)
                {
                    let holds_text = !value.is_null() && !value.is_boolean();
                    // A dotted name stands for nested objects, any of which may be the secret.
                    let is_secret = || key.split('.').any(|part| SECRET_KEY.is_match(part));
                    if self.secrets && holds_text && (SECRET_KEY.is_match(key) || is_secret()) {
                        *value = MASKED.into();
                    } else {
                        self.apply(value, None);
                    }
                }
            }
            _ => {}
        }
    }

    /// Finds everything first, so that masking one secret cannot hide part of another.
    fn mask(&self, text: &mut String) {
        let built_in = self.secrets.then(|| SECRETS.iter()).into_iter().flatten();
        let mut spans: Vec<Range<usize>> = Vec::new();
        for pattern in built_in.chain(&self.patterns) {
            for found in pattern.captures_iter(text) {
                let has_groups = found.iter().skip(1).any(|group| group.is_some());
                let secrets = found.iter().skip(usize::from(has_groups)).flatten();
                spans.extend(secrets.map(|secret| secret.range()));
            }
        }
        for value in &self.known {
            spans.extend(
                text.match_indices(value)
                    .map(|(at, _)| at..at + value.len()),
            );
        }
        spans.retain(|span| !span.is_empty());
        spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for span in spans {
            if span.start >= done {
                masked.extend([&text[done..span.start], MASKED]);
            }
            done = done.max(span.end);
        }
        *text = masked + &text[done..];
    }
}
