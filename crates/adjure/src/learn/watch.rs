//! What a `.learned` file vouches for now, given withdrawals and the recent inputs.

use std::time::{Duration, Instant};

use adjure_core::Certification;
use adjure_core::text::apart;
use adjure_learn::{Drift, Familiarity};
use serde::Serialize;

use super::active::{Active, other_model};
use super::file::Certificate;
use super::learning::{FRESH, is_due};
use super::percent;
use super::pupil::Pupil;
use super::shared::Withdrawn;
use crate::{Assessment, Decider, Error};

/// How often the recent inputs are pooled with those of other replicas.
const POOLING: Duration = Duration::from_secs(1);

/// What has become of one file since it was written.
#[derive(Default)]
pub(super) struct Watch {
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

impl Decider {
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
        let needed = |proof: &Certificate| watch.drift.threshold(proof.threshold, proof.max_error);
        provenance.certification = match (watch.certificate(active), score) {
            (Err(why), _) => Certification::Absent(why.clone()),
            (Ok(proof), Some(score)) if score >= needed(proof) => Certification::Covered,
            (Ok(proof), Some(score)) => {
                let (score, threshold) = apart(score, needed(proof));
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
