//! Keeps a decider up to date with its `.learned` file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use adjure_core::Model;
use adjure_learn::Method;
use tokio::sync::Mutex;

use super::active::{Active, identity};
use super::file::Learned;
use super::pupil::{Public, Pupil};
use super::watch::Watch;
use crate::{Decider, Error};

/// How long a look at the file, or at the ledger's withdrawals, is good for.
pub(super) const FRESH: Duration = Duration::from_millis(200);

/// The state that the clones of one decider share.
#[derive(Default)]
pub(crate) struct Learning {
    pub(super) path: Option<PathBuf>,
    loaded: Mutex<Loaded>,
    heads_alone: AtomicBool,
    pub(super) watch: Mutex<Watch>,
}

#[derive(Default)]
struct Loaded {
    checked: Option<Instant>,
    /// The file's time and size when it was read.
    stamp: Option<(Option<SystemTime>, u64)>,
    active: Option<Arc<Active>>,
}

pub(super) fn is_due(last: Option<Instant>, period: Duration) -> bool {
    last.is_none_or(|last| last.elapsed() >= period)
}

impl Learning {
    /// The same file, with nothing yet known about it.
    pub fn afresh(&self) -> Arc<Self> {
        let path = self.path.clone();
        Arc::new(Self {
            path,
            ..Self::default()
        })
    }

    /// Whether the file that is loaded answers every question without the model.
    pub fn has_heads_alone(&self) -> bool {
        self.heads_alone.load(Relaxed)
    }

    fn set(&self, loaded: &mut Loaded, active: Option<Active>) {
        let alone = active.as_ref().is_some_and(|active| {
            let mut methods = active.recipes().map(|(_, recipe)| recipe.method());
            active.stale.is_none() && methods.all(|method| method == Method::Head)
        });
        self.heads_alone.store(alone, Relaxed);
        loaded.active = active.map(Arc::new);
    }

    pub(super) async fn install(&self, active: Active) {
        let mut loaded = self.loaded.lock().await;
        loaded.stamp = self.path.as_deref().and_then(stamp);
        loaded.checked = Some(Instant::now());
        self.set(&mut loaded, Some(active));
    }
}

fn stamp(path: &Path) -> Option<(Option<SystemTime>, u64)> {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.modified().ok(), metadata.len()))
}

impl Decider {
    /// Keeps what is learned in the file at `path`. [`load`](Self::load) sets it to the decision
    /// file's stem with `.learned`. The file may come, change or go while the decider runs.
    pub fn with_learned(mut self, path: impl Into<PathBuf>) -> Self {
        self.learning = Arc::new(Learning {
            path: Some(path.into()),
            ..Learning::default()
        });
        self
    }

    /// How many of `inputs` were among the labels that were passed to [`learn`](Self::learn).
    /// Figures that are measured on those are too good.
    pub async fn count_learned(
        &self,
        inputs: impl IntoIterator<Item = &serde_json::Value>,
    ) -> Result<usize, Error> {
        let Some(active) = self.active().await?.filter(|active| active.is_used()) else {
            return Ok(0);
        };
        let inputs = inputs.into_iter();
        let inputs = inputs.filter_map(|input| self.decision().prepare(input.clone()).ok());
        let known = inputs.filter(|input| active.file.history.has(super::row_key(input)));
        Ok(known.count())
    }

    /// The decision's model, with what was learned answering the questions that match its own.
    ///
    /// A choice matches by its option keys. Where keys do not settle it, as for a yes/no or a
    /// rubric, the name or the wording must match too.
    pub fn public_model(&self) -> Arc<dyn Model> {
        Arc::new(Public(self.clone()))
    }

    /// What was learned, ready for one input.
    pub(crate) async fn pupil(&self) -> Result<Option<Pupil>, Error> {
        let active = self.active().await?;
        Ok(active.map(|active| Pupil::new(active, self.model().clone())))
    }

    pub(super) async fn active(&self) -> Result<Option<Arc<Active>>, Error> {
        let mut loaded = self.learning.loaded.lock().await;
        let path = self.learning.path.as_ref();
        if let Some(path) = path.filter(|_| is_due(loaded.checked, FRESH)) {
            let stamp = stamp(path);
            if stamp.is_none() {
                self.learning.set(&mut loaded, None);
            } else if stamp != loaded.stamp {
                match self.read(path.clone()).await {
                    Ok(active) => self.learning.set(&mut loaded, Some(active)),
                    Err(error) if loaded.checked.is_none() => return Err(error),
                    // It may be half copied. Requests go on with what they had.
                    Err(error) => tracing::warn!("{error}"),
                }
            }
            (loaded.stamp, loaded.checked) = (stamp, Some(Instant::now()));
        }
        Ok(loaded.active.clone())
    }

    async fn read(&self, path: PathBuf) -> Result<Active, Error> {
        let reading = super::train::blocking(move || Learned::read(&path));
        let ((id, file), model) = tokio::try_join!(reading, self.identity())?;
        let active = Active::new(id, file.into(), self.decision(), &model);
        if let Some(stale) = &active.stale {
            tracing::warn!(decision = self.decision().name(), "{stale}");
        }
        Ok(active)
    }

    pub(super) async fn identity(&self) -> Result<String, Error> {
        let identity = identity(&**self.model()).await;
        identity.map_err(|error| Error::of_model(self.model().name(), error))
    }
}
