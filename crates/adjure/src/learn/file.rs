//! The `.learned` file: two lines of JSON, a header and then everything that was learned.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use adjure_core::{Decision, Definition, GateDef};
use adjure_learn::{Familiarity, Recipe, RowKey, Tally, Vocabulary};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Miss;
use crate::Error;

const FORMAT: &str = "adjure.learned";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    /// The hash of the second line.
    id: String,
}

/// What one run of learning leaves. It holds numbers and hashes, and no text of any row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Learned {
    /// The identity of a local model, or the name of a remote one.
    pub model: String,
    /// What a remote model's server called it.
    pub reported_model: Option<String>,
    /// The fields that the model read.
    pub reads: Vec<String>,
    /// The [`policy`] that the certificate is for.
    pub policy: String,
    /// The certificate, or why there is none.
    pub certificate: Result<Certificate, String>,
    /// A hash of each row: with its labels if it was fairly drawn.
    pub sample: BTreeSet<RowKey>,
    /// Whether any labels were passed in. Unlike reviews, those are kept nowhere.
    pub given: bool,
    /// What the report said of each action.
    pub misses: Vec<Miss>,
    pub history: History,
    pub questions: Vec<LearnedQuestion>,
    pub vocabulary: Vocabulary,
    pub familiarity: Option<Familiarity>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LearnedQuestion {
    pub route: Option<String>,
    pub id: String,
    /// The hash of the question as it was asked.
    pub wording: String,
    pub recipe: Recipe,
}

/// Proof, from rows that nothing was fitted or chosen on, that a decision keeps its bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    /// A proposal is covered if its action has at least this probability.
    pub threshold: f64,
    /// The share of automatic decisions that may be wrong.
    pub max_error: f64,
    /// Per action, the share of its true cases that may be acted on as something else.
    pub max_miss: Vec<(Value, f64)>,
    /// How many rows certified it.
    pub rows: usize,
    /// Those of them that it automates.
    pub automated: Tally,
    /// Which attempt this was, counting from 1.
    pub attempt: usize,
    /// The chance that this attempt gave a false certificate is at most this.
    pub risk: f64,
}

impl Certificate {
    /// The share of the certifying rows that it automates.
    pub fn automated_share(&self) -> f64 {
        self.automated.rows as f64 / self.rows.max(1) as f64
    }
}

/// What earlier runs have used up. A ledger keeps a copy, which outlasts the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    /// When a certificate was last withdrawn.
    pub since: Option<Timestamp>,
    /// A hash for each attempt since then. The same attempt again takes no more risk.
    pub attempts: Vec<String>,
    /// Rows of labels files, which have no dates: those from before the withdrawal, and the others.
    pub old: BTreeSet<RowKey>,
    pub new: BTreeSet<RowKey>,
}

impl History {
    /// Moves on to the time after a withdrawal.
    pub fn withdraw(&mut self, at: Option<Timestamp>) {
        if at > self.since {
            self.since = at;
            self.attempts.clear();
            self.old.append(&mut self.new);
        }
    }

    pub fn has(&self, key: RowKey) -> bool {
        self.new.contains(&key) || self.old.contains(&key)
    }

    pub fn merge(mut self, mut other: Self) -> Self {
        self.withdraw(other.since);
        other.withdraw(self.since);
        if other.attempts.len() > self.attempts.len() {
            std::mem::swap(&mut self.attempts, &mut other.attempts);
        }
        other.attempts.retain(|hash| !self.attempts.contains(hash));
        self.attempts.extend(other.attempts);
        self.old.extend(other.old);
        self.new.extend(other.new);
        self
    }
}

/// The hash of a value's JSON.
pub(crate) fn hash(value: &impl Serialize) -> String {
    hash_bytes(json!(value).to_string().as_bytes())
}

fn hash_bytes(bytes: &[u8]) -> String {
    let digest = Sha256::digest(bytes);
    digest[..8].iter().map(|b| format!("{b:02x}")).collect()
}

/// The hash of all that bears on which action is proposed and whether the bars let it through.
pub(crate) fn policy(decision: &Decision) -> String {
    let mut definition = decision.definition().clone();
    definition.input.id = None;
    hash(&Definition {
        name: String::new(),
        model: Default::default(),
        review: Default::default(),
        handoff: None,
        gate: GateDef {
            min_confidence: definition.gate.min_confidence,
            confidence: definition.gate.confidence,
            ..GateDef::default()
        },
        ..definition
    })
}

fn fault(path: &Path, reason: String) -> Error {
    let path = path.into();
    Error::Learned { path, reason }
}

impl Learned {
    /// Reads a file, and gives its id with it.
    pub fn read(path: &Path) -> Result<(String, Self), Error> {
        let bytes = std::fs::read(path).map_err(|e| fault(path, format!("cannot read it: {e}")))?;
        let damaged = || {
            let advice = "it is damaged or was edited; run `adjure learn` again, or delete it";
            fault(path, advice.into())
        };
        let mut lines = bytes.splitn(2, |byte| *byte == b'\n');
        let header = serde_json::from_slice::<Header>(lines.next().unwrap_or_default());
        let header = header.ok().filter(|h| h.format == FORMAT);
        let Header { version, id, .. } = header.ok_or_else(damaged)?;
        if version != VERSION {
            let advice = "upgrade Adjure, or run `adjure learn` again";
            let reason =
                format!("its format is {version} and this build reads {VERSION}; {advice}");
            return Err(fault(path, reason));
        }
        // Git may have changed the line ends.
        let body = lines.next().unwrap_or_default().trim_ascii();
        let learned = serde_json::from_slice(body).ok();
        let learned = learned.filter(|_| hash_bytes(body) == id);
        Ok((id, learned.ok_or_else(damaged)?))
    }

    /// Gives the id and, if there is a path, replaces the file there in one step.
    pub fn write(&self, path: Option<&Path>) -> Result<String, Error> {
        let write = || -> std::io::Result<String> {
            let body = serde_json::to_string(self)?;
            let (format, version, id) = (FORMAT.into(), VERSION, hash_bytes(body.as_bytes()));
            let header = Header {
                format,
                version,
                id,
            };
            let Some(path) = path else {
                return Ok(header.id);
            };
            // Only its owner can read this, unless they have opened up the file that it replaces.
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("")))?;
            if let Ok(existing) = path.metadata() {
                file.as_file().set_permissions(existing.permissions())?;
            }
            writeln!(file, "{}\n{body}", json!(header))?;
            file.as_file().sync_all()?;
            file.persist(path)?;
            Ok(header.id)
        };
        write().map_err(|e| {
            fault(
                path.unwrap_or(Path::new("")),
                format!("cannot write it: {e}"),
            )
        })
    }
}
