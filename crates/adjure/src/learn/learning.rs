//! Keeps a decider up to date with its `.learned` file, and says what that file vouches for.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use adjure_core::text::apart;
use adjure_core::{Certification, Model};
use adjure_learn::{Drift, Familiarity, Method};
use serde::Serialize;
use tokio::sync::Mutex;

use super::active::{Active, identity, other_model};
use super::file::{Certificate, Learned};
use super::percent;
use super::pupil::{Public, Pupil};
use super::shared::Withdrawn;
use crate::{Assessment, Decider, Error};

/// How long a look at the file, or at the ledger's withdrawals, is good for.
const FRESH: Duration = Duration::from_millis(200);
/// How often the recent inputs are pooled with those of other replicas.
const POOLING: Duration = Duration::from_secs(1);

/// The state that the clones of one decider share.
#[derive(Default)]
pub(crate) struct Learning {
    pub(super) path: Option<PathBuf>,
    loaded: Mutex<Loaded>,
    heads_alone: AtomicBool,
    watch: Mutex<Watch>,
}

#[derive(Default)]
struct Loaded {
    checked: Option<Instant>,
    /// The file's time and size when it was read.
    stamp: Option<(Option<SystemTime>, u64)>,
    active: Option<Arc<Active>>,
}

/// What has become of one file since it was written.
#[derive(Default)]
struct Watch {
    id: String,
    checked: Option<Instant>,
    withdrawn: Option<String>,
    drift: Drift,
    pooled: Option<Instant>,
    /// The ranks of the inputs since then.
    unpooled: Vec<f64>,
}

/// Where a decision's learning stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    /// The id of the `.learned` file, as in records.
    pub id: String,
    /// What has changed since learning, if anything has, and what is no longer used.
    pub stale: Option<String>,
    /// The certificate in force.
    pub certificate: Option<Certificate>,
    /// Why there is none, if `max_error` asks for one.
    pub uncertified: Option<String>,
    /// Whether recent inputs are stranger than the training rows, so that more are unfamiliar.
    pub drifted: bool,
}

fn is_due(last: Option<Instant>, period: Duration) -> bool {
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

    /// Where learning stands, if there is a `.learned` file.
    ///
    /// # Errors
    ///
    /// When that file is damaged, or the ledger cannot be read.
    pub async fn learned(&self) -> Result<Option<Standing>, Error> {
        let Some(active) = self.active().await? else {
            return Ok(None);
        };
        let watch = self.watch(&active).await?;
        let certificate = watch.certificate(&active);
        let asked = self.decision().definition().gate.max_error.is_some();
        Ok(Some(Standing {
            id: active.id.clone(),
            stale: active.stale.clone(),
            certificate: certificate.ok().filter(|_| asked).cloned(),
            uncertified: certificate.err().filter(|_| asked).cloned(),
            drifted: watch.drift.has_drifted(),
        }))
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

    async fn watch(&self, active: &Active) -> Result<tokio::sync::MutexGuard<'_, Watch>, Error> {
        let mut watch = self.learning.watch.lock().await;
        if watch.id != active.id {
            *watch = Watch::default();
            watch.id.clone_from(&active.id);
        }
        if active.certificate.is_ok() && watch.withdrawn.is_none() && is_due(watch.checked, FRESH) {
            // Any file that was learned in ignorance of a withdrawal may rest on rows from before it.
            let unheeded = |latest: &Withdrawn| Some(latest.at) > active.file.history.since;
            watch.withdrawn = self.withdrawn().await?.filter(unheeded).map(|latest| {
                format!(
                    "the certificate was withdrawn: {}; review newer decisions, then run \
                     `adjure learn` with this ledger",
                    latest.reason
                )
            });
            watch.checked = Some(Instant::now());
        }
        Ok(watch)
    }

    /// Counts an input among the recent ones, and says why it is unfamiliar if it is.
    async fn meet(
        &self,
        watch: &mut Watch,
        familiarity: &Familiarity,
        rank: f64,
    ) -> Result<Option<String>, Error> {
        watch.drift.observe(rank, familiarity);
        watch.unpooled.push(rank);
        if is_due(watch.pooled, POOLING) {
            let (id, ranks) = (&watch.id, std::mem::take(&mut watch.unpooled));
            let pool = |pooled: Option<(String, Drift)>| {
                let own = pooled.filter(|(learned, _)| learned == id);
                let mut drift = own.unwrap_or_default().1;
                (ranks.iter()).for_each(|rank| drift.observe(*rank, familiarity));
                (id.clone(), drift)
            };
            if let Some((_, drift)) = self.share("drift", pool).await? {
                watch.drift = drift;
            }
            watch.pooled = Some(Instant::now());
        }
        let lately = match watch.drift.has_drifted() {
            true => ", and recent inputs have drifted",
            false => "",
        };
        let usual = || percent(1.0 - watch.drift.cut());
        Ok((rank < watch.drift.cut()).then(|| {
            format!(
                "the input is stranger than {} of the training rows{lately}",
                usual()
            )
        }))
    }

    /// Adds what learning knows to an assessment: its file, familiarity and certificate.
    pub(crate) async fn vouch(
        &self,
        pupil: Option<&Pupil>,
        assessment: &mut Assessment,
    ) -> Result<(), Error> {
        let Some(pupil) = pupil else { return Ok(()) };
        let (active, provenance) = (&*pupil.active, &mut assessment.provenance);
        let bounded = self.decision().definition().gate.max_error.is_some();
        let replaced = (pupil.replaced()).map(|(then, now)| other_model(then, now));
        if let Some(stale) = replaced.as_ref().or(active.stale.as_ref()) {
            provenance.certification = Certification::Absent(stale.clone());
            // Under a bound the gate gives this reason itself.
            (assessment.proposal.reasons).extend((!bounded).then(|| stale.clone()));
        }
        if replaced.is_some() || !active.is_used() {
            return Ok(());
        }
        let first = provenance.handoff.is_none();
        let familiarity = active.file.familiarity.as_ref().filter(|_| first);
        let vector = match familiarity {
            Some(_) => pupil.vector(&assessment.input.state).await,
            None => Ok(None),
        };
        let vector = vector.map_err(|error| Error::of_model(self.model().name(), error))?;
        let ranked = familiarity
            .zip(vector)
            .map(|(f, vector)| (f, f.rank(vector)));
        let score = || (active.scorer).score(&assessment.input.kept, &assessment.proposal);
        let score = (bounded && first).then(score).flatten();
        let provenance = &mut assessment.provenance;
        provenance.learned = Some(active.id.clone());

        let mut watch = self.watch(active).await?;
        if let Some((familiarity, rank)) = ranked {
            let strange = self.meet(&mut watch, familiarity, rank).await?;
            provenance.unfamiliar = provenance.unfamiliar.take().or(strange);
        }
        provenance.certification = match (watch.certificate(active), score) {
            (Err(why), _) => Certification::Absent(why.clone()),
            (Ok(proof), Some(score)) if score >= watch.drift.threshold(proof.threshold) => {
                Certification::Covered
            }
            (Ok(proof), Some(score)) => {
                let (score, threshold) = apart(score, watch.drift.threshold(proof.threshold));
                let which = match watch.drift.has_drifted() {
                    true => "the threshold while inputs have drifted",
                    false => "the certified threshold",
                };
                Certification::Outside(format!(
                    "the action's probability {score} < {threshold}, {which}"
                ))
            }
            (Ok(_), None) => {
                let why = "the certificate covers only complete answers of the first model";
                Certification::Outside(why.into())
            }
        };
        Ok(())
    }
}

impl Watch {
    fn certificate<'a>(&'a self, active: &'a Active) -> Result<&'a Certificate, &'a String> {
        (self.withdrawn.as_ref()).map_or(active.certificate.as_ref(), Err)
    }
}
