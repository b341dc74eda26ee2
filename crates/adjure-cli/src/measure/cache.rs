//! Keeps remote models' answers on disk, so that none is paid for twice.
//!
//! A file is named by the hash of the request and holds only the answers, never the text.

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use adjure::{
    Abilities, Answer, Confidence, Decider, Distribution, Estimate, Model, ModelError, Reply,
    Request,
};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::terminal::count;

/// `--cache` and `--refresh`
#[derive(clap::Args)]
pub struct CacheArgs {
    /// The folder that keeps remote models' answers [default: adjure in your cache folder]
    #[arg(long, env = "ADJURE_CACHE", value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Ask a remote model again, in place of using its kept answers
    #[arg(long)]
    refresh: bool,
}

/// The kept answers, and what this run has done with them.
pub struct Cache {
    folder: Option<PathBuf>,
    refresh: bool,
    /// One lock per request, so that equal requests in flight make one call. It holds whether
    /// this run has answered the request.
    requests: Mutex<HashMap<String, Arc<tokio::sync::Mutex<bool>>>>,
    asked: AtomicUsize,
    reused: AtomicUsize,
}

impl Cache {
    pub fn new(args: &CacheArgs) -> Arc<Self> {
        let standard = || Some(dirs::cache_dir()?.join("adjure"));
        Arc::new(Self {
            // The last part is the format's version.
            folder: (args.cache.clone().or_else(standard)).map(|folder| folder.join("answers-1")),
            refresh: args.refresh,
            requests: Mutex::default(),
            asked: AtomicUsize::new(0),
            reused: AtomicUsize::new(0),
        })
    }

    /// The decider with this cache in front of each of its remote models.
    pub fn cover(self: &Arc<Self>, mut decider: Decider) -> Result<Decider> {
        if let Some(model) = self.cached(decider.model().clone())? {
            decider = decider.with_model(model);
        }
        if let Some(handoff) = &decider.decision().definition().handoff
            && let Some(model) = self.cached(adjure::model(&handoff.model)?)?
        {
            decider = decider.with_handoff_model(model);
        }
        Ok(decider)
    }

    /// Says what was paid for, if a remote model took part.
    pub fn report(&self) {
        let (asked, reused) = (self.asked.load(Relaxed), self.reused.load(Relaxed));
        let hint = if reused > 0 && !self.refresh {
            "; `--refresh` asks again"
        } else {
            ""
        };
        if asked + reused > 0 {
            note!(
                "{} sent, {reused} answered from the cache{hint}",
                count(asked, "request")
            );
        }
    }

    fn cached(self: &Arc<Self>, model: Arc<dyn Model>) -> Result<Option<Arc<dyn Model>>> {
        if model.endpoint() == "local" {
            return Ok(None);
        }
        let folder = (self.folder.clone())
            .ok_or_else(|| Error::bad_input("there is no cache folder; name one with `--cache`"))?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        (builder.recursive(true).create(&folder)).map_err(|error| Error::write(&folder, error))?;
        let cache = self.clone();
        Ok(Some(Arc::new(Cached {
            cache,
            folder,
            model,
        })))
    }
}

struct Cached {
    cache: Arc<Cache>,
    folder: PathBuf,
    model: Arc<dyn Model>,
}

#[async_trait]
impl Model for Cached {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn endpoint(&self) -> &str {
        self.model.endpoint()
    }

    fn abilities(&self) -> Abilities {
        self.model.abilities()
    }

    fn show(&self, request: &Request) -> Result<Value, ModelError> {
        self.model.show(request)
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        let key = crate::digest::digest(&json!([
            self.name(),
            self.endpoint(),
            request,
            self.show(request)?
        ]));
        let (cache, path) = (&self.cache, self.folder.join(&key));
        let lock = (cache
            .requests
            .lock()
            .unwrap_or_else(PoisonError::into_inner))
        .entry(key)
        .or_default()
        .clone();
        let mut answered = lock.lock().await;
        if let Some(reply) = (*answered || !cache.refresh).then(|| read(&path)).flatten() {
            cache.reused.fetch_add(1, Relaxed);
            return Ok(reply);
        }
        let reply = self.model.ask(request).await?;
        cache.asked.fetch_add(1, Relaxed);
        write(&self.folder, &path, &reply).map_err(|error| {
            let folder = self.folder.display();
            ModelError::Setup(format!(
                "cannot keep its answer in `{folder}`: {error}; name another folder with `--cache`"
            ))
        })?;
        *answered = true;
        Ok(reply)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kept {
    Estimate(Vec<f64>, usize, Option<Confidence>),
    Value(Value),
    Refused,
    Unreadable(String),
}

/// A file that is missing or damaged only means asking again.
fn read(path: &Path) -> Option<Reply> {
    let (model, kept): (String, Vec<(String, Kept)>) =
        serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let answer = |(id, kept)| {
        let answer = match kept {
            Kept::Estimate(probabilities, pick, reported_confidence) => {
                Answer::Estimate(Estimate {
                    distribution: Distribution::new(probabilities).ok()?,
                    pick,
                    reported_confidence,
                })
            }
            Kept::Value(value) => Answer::Value(value),
            Kept::Refused => Answer::Refused,
            Kept::Unreadable(why) => Answer::Unreadable(why),
        };
        Some((id, answer))
    };
    let answers = kept.into_iter().map(answer).collect::<Option<_>>()?;
    Some(Reply {
        model,
        answers,
        ..Reply::default()
    })
}

fn write(folder: &Path, path: &Path, reply: &Reply) -> io::Result<()> {
    let kept = reply.answers.iter().map(|(id, answer)| {
        let kept = match answer.clone() {
            Answer::Estimate(e) => Kept::Estimate(
                e.distribution.as_slice().into(),
                e.pick,
                e.reported_confidence,
            ),
            Answer::Value(value) => Kept::Value(value),
            Answer::Refused => Kept::Refused,
            Answer::Unreadable(why) => Kept::Unreadable(why),
        };
        (id, kept)
    });
    // Such a file is readable by its owner only.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(&(
        &reply.model,
        kept.collect::<Vec<_>>(),
    ))?)?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}
