//! Where checkpoints come from: the Hugging Face cache, a download into it, or a folder.

use std::fmt;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use adjure_core::ModelError;
use adjure_core::text::quoted;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::download::download;
use crate::{Result, laya};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
const POOLING: [&str; 3] = [
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
];

/// What a checkpoint does for the built-in model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// It says whether a statement follows from a text.
    Entailment,
    /// It turns a text into a vector.
    SentenceEncoder,
    /// It is in the Laya format, and answers in place of the entailment model.
    Laya,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Entailment => "entailment",
            Self::SentenceEncoder => "sentence encoder",
            Self::Laya => "laya",
        })
    }
}

impl Role {
    /// The configuration, the tokenizer and the weights.
    pub(crate) fn files(self) -> [&'static str; 3] {
        match self {
            Self::Laya => [laya::SETTINGS, laya::TOKENIZER, WEIGHTS],
            _ => [CONFIG, TOKENIZER, WEIGHTS],
        }
    }

    /// The role of the built-in checkpoint that one with this role stands in for.
    pub(crate) fn replaces(self) -> Self {
        if self == Self::Laya {
            Self::Entailment
        } else {
            self
        }
    }

    /// The role of the checkpoint in `folder`, which needs only its configuration.
    fn of(folder: &Path) -> Result<Self> {
        if folder.join(laya::SETTINGS).exists() {
            return Ok(Self::Laya);
        }
        let path = folder.join(CONFIG);
        adjure_engine::check_architecture(&path).map_err(unusable)?;
        let config = std::fs::read_to_string(&path).map_err(|e| unreadable(&path, e))?;
        let config: serde_json::Value =
            serde_json::from_str(&config).map_err(|e| unreadable(&path, e))?;
        let head = config["architectures"][0].as_str().unwrap_or_default();
        Ok(if head.ends_with("ForSequenceClassification") {
            Self::Entailment
        } else {
            Self::SentenceEncoder
        })
    }
}

/// A checkpoint that a model uses, and whether it is on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Checkpoint {
    /// Its hub id or folder.
    pub id: String,
    /// The commit or branch, for a checkpoint from the hub.
    pub revision: Option<String>,
    /// What it does, once its configuration has been fetched.
    pub role: Option<Role>,
    /// Where its files are, once all of them have been fetched.
    pub folder: Option<PathBuf>,
    /// The size of those files.
    pub bytes: u64,
}

/// The place that a checkpoint is read from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Hub { id: String, revision: String },
    Folder(PathBuf),
}

impl Source {
    pub fn built_in(role: Role) -> Self {
        let (id, revision) = match role {
            Role::Entailment | Role::Laya => (
                "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
                "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
            ),
            Role::SentenceEncoder => (
                "sentence-transformers/all-MiniLM-L6-v2",
                "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
            ),
        };
        let (id, revision) = (id.into(), revision.into());
        Self::Hub { id, revision }
    }

    /// A folder if there is one of that name, or else `owner/name` with an optional `@revision`.
    pub fn parse(name: &str) -> Result<Self> {
        if let Ok(folder) = std::fs::canonicalize(name)
            && folder.is_dir()
        {
            return Ok(Self::Folder(folder));
        }
        let (id, revision) = name.split_once('@').unwrap_or((name, "main"));
        let is_word = |part: &str| {
            let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(allowed)
        };
        match id.split_once('/') {
            Some((owner, model)) if [owner, model, revision].into_iter().all(is_word) => {
                let (id, revision) = (id.into(), revision.into());
                Ok(Self::Hub { id, revision })
            }
            _ => Err(ModelError::Setup(format!(
                "{} is neither a folder nor a hub id; give a folder or `owner/name`",
                quoted(name)
            ))),
        }
    }

    /// The folder that holds, or will hold, the files. A branch stays at the commit first fetched.
    fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => Some(folder.clone()),
            Self::Hub { id, revision } => {
                let repo = format!("models--{}", id.replace('/', "--"));
                let repo = hf_hub::resolve_cache_dir().join(repo);
                let named = std::fs::read_to_string(repo.join("refs").join(revision));
                let commit = named.as_deref().map_or(revision.as_str(), str::trim);
                Some(repo.join("snapshots").join(commit)).filter(|folder| folder.is_dir())
            }
        }
    }

    fn holding(&self, file: &str) -> Option<PathBuf> {
        self.folder().filter(|folder| folder.join(file).exists())
    }

    /// What is on this machine. It makes no network call.
    pub fn describe(&self, role: Option<Role>) -> Checkpoint {
        let size = |file| Some(self.folder()?.join(file).metadata().ok()?.len());
        let role = role.or_else(|| Role::of(&self.folder()?).ok());
        let files = role.unwrap_or(Role::Entailment).files();
        let bytes: Option<u64> = files.into_iter().map(size).sum();
        let (id, revision) = match self {
            Self::Folder(folder) => (folder.display().to_string(), None),
            Self::Hub { id, revision } => {
                let commit = (self.folder()).and_then(|f| Some(f.file_name()?.to_str()?.into()));
                (id.clone(), commit.or_else(|| Some(revision.clone())))
            }
        };
        Checkpoint {
            id,
            revision,
            role,
            folder: bytes.and(self.folder()),
            bytes: bytes.unwrap_or_default(),
        }
    }

    /// Tells this checkpoint from others, wherever its folder is.
    pub fn identity(&self) -> Result<String> {
        let Self::Folder(folder) = self else {
            let Checkpoint { id, revision, .. } = self.describe(None);
            return Ok(format!("{id}@{}", revision.unwrap_or_default()));
        };
        // Training changes every tensor, so the end of the file says as much as all of it.
        let path = folder.join(WEIGHTS);
        let end = || -> std::io::Result<Vec<u8>> {
            let (mut file, mut end) = (std::fs::File::open(&path)?, Vec::new());
            let start = file.metadata()?.len().saturating_sub(1 << 20);
            file.seek(SeekFrom::Start(start))?;
            file.read_to_end(&mut end).map(|_| end)
        };
        let digest = Sha256::digest(end().map_err(|error| unreadable(&path, error))?);
        let hex: String = digest[..8].iter().map(|b| format!("{b:02x}")).collect();
        Ok(format!("weights@{hex}"))
    }

    /// Fetches only the configuration, so that an unsupported checkpoint costs no long download.
    pub async fn role(&self) -> Result<Role> {
        if self.holding(laya::SETTINGS).is_some() {
            return Ok(Role::Laya);
        }
        let error = match self
            .fetch(CONFIG)
            .await
            .and_then(|folder| Role::of(&folder))
        {
            Ok(role) => return Ok(role),
            Err(error) => error,
        };
        let settings = self.fetch_if_there(laya::SETTINGS).await;
        settings.ok().flatten().map(|_| Role::Laya).ok_or(error)
    }

    /// Fetches whatever is missing, and gives the folder.
    pub async fn fetch_all(&self, role: Role) -> Result<PathBuf> {
        let [config, tokenizer, _] = role.files();
        let others = laya::OTHER_FILES.into_iter().filter(|_| role == Role::Laya);
        for file in [config, tokenizer]
            .into_iter()
            .chain(others)
            .collect::<Vec<_>>()
        {
            self.fetch(file).await?;
        }
        // The weights come last, so that having them means that the optional files were tried.
        if role == Role::SentenceEncoder && self.holding(WEIGHTS).is_none() {
            for file in POOLING {
                self.fetch_if_there(file).await?;
            }
        }
        self.fetch(WEIGHTS).await
    }

    /// Fetches one file unless it is here already, and gives the folder.
    pub async fn fetch(&self, file: &str) -> Result<PathBuf> {
        self.fetch_if_there(file).await?.ok_or_else(|| {
            ModelError::Setup(format!(
                "`{}` has no `{file}`; a checkpoint needs its configuration, its tokenizer and `{WEIGHTS}`",
                self.describe(None).id
            ))
        })
    }

    pub async fn fetch_if_there(&self, file: &str) -> Result<Option<PathBuf>> {
        let (Self::Hub { id, .. }, None) = (self, self.holding(file)) else {
            return Ok(self.holding(file));
        };
        let found = download(id, self.describe(None).revision, file).await?;
        Ok(self.holding(file).filter(|_| found))
    }
}

pub(crate) fn unusable(error: adjure_engine::Error) -> ModelError {
    ModelError::Setup(error.to_string())
}

pub(crate) fn unreadable(path: &Path, error: impl fmt::Display) -> ModelError {
    ModelError::Setup(format!(
        "cannot read `{}` ({error}); delete it and fetch it again",
        path.display()
    ))
}
