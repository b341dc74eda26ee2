//! The keys file: who may call, under which name and in which role.

use std::fmt;
use std::path::{Path, PathBuf};

use adjure::text::{listed, quoted};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A shorter key could be guessed, as nothing limits attempts.
const MIN_KEY_CHARS: usize = 16;

const SETTINGS: [&str; 3] = ["role", "key", "key_env"];

/// What a key is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Asks models and runs decisions.
    Ask,
    /// Also reads records: a program that acts on what reviewers resolve.
    Read,
    /// Reads records and resolves reviews. It cannot ask, which would lift a review's blindness.
    Review,
    /// Does everything.
    Admin,
}

/// Something that a role may or may not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// Use the public protocols and run decisions.
    Ask,
    /// Read records.
    Read,
    /// Resolve reviews.
    Review,
}

impl Role {
    pub(crate) const ALL: [Self; 4] = [Self::Ask, Self::Read, Self::Review, Self::Admin];

    /// The word for it in the keys file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::Read => "read",
            Self::Review => "review",
            Self::Admin => "admin",
        }
    }

    /// Whether this role has `permission`.
    pub fn allows(self, permission: Permission) -> bool {
        match permission {
            Permission::Ask => self != Self::Review,
            Permission::Read => self != Self::Ask,
            Permission::Review => matches!(self, Self::Review | Self::Admin),
        }
    }
}

/// One caller. Only a digest of its secret is kept.
#[derive(Clone)]
pub struct Key {
    name: String,
    role: Role,
    digest: [u8; 32],
}

impl Key {
    /// The name that records give as the reviewer.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the key is for.
    pub fn role(&self) -> Role {
        self.role
    }

    /// A URL-safe signature of `message`. It is the same on every replica, and void once the key
    /// is changed.
    pub fn sign(&self, message: &str) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(&self.digest).expect("HMAC takes any key");
        URL_SAFE_NO_PAD.encode(mac.chain_update(message).finalize().into_bytes())
    }

    /// Whether `signature` is this key's for `message`, compared in constant time.
    pub fn verify(&self, message: &str, signature: &str) -> bool {
        let expected = self.sign(message);
        expected.as_bytes().ct_eq(signature.as_bytes()).into()
    }

    fn from_entry(name: &str, entry: &toml::Value) -> Result<Self, String> {
        let Some(entry) = entry.as_table() else {
            return Err("is not a table; write `[name]` and under it `role` and `key`".into());
        };
        if entry.keys().any(|setting| !SETTINGS.contains(&&**setting)) {
            return Err(format!("has a setting other than {}", listed(SETTINGS)));
        }
        let text = |setting| entry.get(setting).and_then(toml::Value::as_str);
        let role = (Role::ALL.into_iter())
            .find(|role| Some(role.as_str()) == text("role"))
            .ok_or_else(|| {
                format!(
                    "needs a `role`, one of {}",
                    listed(Role::ALL.map(Role::as_str))
                )
            })?;
        let secret = match (text("key"), text("key_env")) {
            (Some(secret), None) => secret.to_owned(),
            (None, Some(variable)) => std::env::var(variable)
                .map_err(|_| "has a `key_env` that names no variable that is set")?,
            _ => return Err("needs either `key` or `key_env`, in quotes".into()),
        };
        let secret = secret.trim();
        if secret.len() < MIN_KEY_CHARS || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!(
                "needs a key of at least {MIN_KEY_CHARS} ASCII characters with no spaces; `openssl rand -hex 24` makes one"
            ));
        }
        Ok(Self {
            name: name.into(),
            role,
            digest: Sha256::digest(secret).into(),
        })
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({:?}, {:?})", self.name, self.role)
    }
}

/// The callers that a server accepts. There is at least one.
#[derive(Clone, Debug)]
pub struct Keys(Vec<Key>);

/// Why a keys file cannot be used. No message holds a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeysError {
    /// The file cannot be read.
    #[error("cannot read the keys file `{}`: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file is not TOML.
    #[error("line {line} of the keys file is not TOML: {message}")]
    Syntax {
        /// The line, from 1.
        line: usize,
        /// What the parser said.
        message: String,
    },
    /// The file names nobody.
    #[error("the keys file has no keys; write `[name]` and under it `role` and `key`")]
    Empty,
    /// One entry is wrong.
    #[error("{} in the keys file {problem}", quoted(.name))]
    Entry {
        /// The entry's name.
        name: String,
        /// The cause and the fix.
        problem: String,
    },
}

impl Keys {
    /// Reads a keys file.
    pub fn load(path: &Path) -> Result<Self, KeysError> {
        let text = std::fs::read_to_string(path).map_err(|cause| KeysError::Read {
            path: path.into(),
            cause,
        })?;
        Self::parse(&text)
    }

    /// Reads the text of a keys file: a TOML table for each name, with `role` and either `key`
    /// or `key_env`.
    pub fn parse(text: &str) -> Result<Self, KeysError> {
        // Checked by hand, because the parser's and serde's own messages quote the values.
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            KeysError::Syntax {
                line: 1 + before.filter(|byte| *byte == b'\n').count(),
                message: error.message().into(),
            }
        })?;
        let mut keys: Vec<Key> = Vec::new();
        for (name, entry) in &table {
            let refuse = |problem| KeysError::Entry {
                name: name.clone(),
                problem,
            };
            if name.trim().is_empty() || name.chars().any(char::is_control) {
                return Err(refuse("needs a name that can be printed".into()));
            }
            let key = Key::from_entry(name, entry).map_err(refuse)?;
            if let Some(twin) = keys.iter().find(|other| other.digest == key.digest) {
                let twin = quoted(&twin.name);
                return Err(refuse(format!(
                    "has the same key as {twin}; give each its own"
                )));
            }
            keys.push(key);
        }
        if keys.is_empty() {
            return Err(KeysError::Empty);
        }
        Ok(Self(keys))
    }

    /// The key whose secret this is. The time taken tells nothing about any key.
    pub fn authenticate(&self, secret: &str) -> Option<&Key> {
        let digest = Sha256::digest(secret.trim());
        self.0.iter().fold(None, |found, key| {
            let same = bool::from(key.digest.ct_eq(&digest[..]));
            same.then_some(key).or(found)
        })
    }

    /// The key called `name`.
    pub fn named(&self, name: &str) -> Option<&Key> {
        self.0.iter().find(|key| key.name == name)
    }
}
