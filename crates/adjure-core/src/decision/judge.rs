//! Puts a proposal through the gate and writes its record.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;

use crate::text::apart;
use crate::{
    Bar, Bars, DecidedBy, Decision, Field, Handoff, HandoffCause, OnUncertain, Policy, Proposal,
    Queued, ROUTE, Reading, Record, ReviewReason, RoutePick, Status, gate,
};

/// Where a proposal came from, and what is known about it besides its answers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Provenance {
    /// The model that answered.
    pub model: String,
    /// Where it ran.
    pub endpoint: String,
    /// The hand-off that led to it.
    pub handoff: Option<Handoff>,
    /// The id of the `.learned` file that was used.
    pub learned: Option<String>,
    /// Why the input is unlike what the model was taught.
    pub unfamiliar: Option<String>,
    /// Whether a certificate covers the proposal. It counts only when `max_error` is set.
    pub certification: Certification,
}

/// Whether a certificate covers a proposal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Certification {
    /// There is no valid certificate, for this reason. Every decision is then reviewed.
    Absent(String),
    /// The certificate does not reach this proposal, for this reason.
    Outside(String),
    /// The proposal is covered.
    Covered,
}

impl Default for Certification {
    fn default() -> Self {
        Self::Absent(
            "`max_error` is set and there is no certificate yet; run `adjure learn`".into(),
        )
    }
}

/// What the gate has against a proposal.
#[derive(Default)]
struct Objections {
    found: Vec<(ReviewReason, String)>,
    /// The least margin of a confidence over its bar, and that bar.
    tightest: Option<(f64, Bar)>,
}

impl Objections {
    fn add(&mut self, reason: ReviewReason, why: String) {
        if self.found.iter().all(|(_, known)| *known != why) {
            self.found.push((reason, why));
        }
    }

    fn hold(&mut self, name: &str, confidence: Option<f64>, bar: Option<Bar>) {
        let Some(bar) = bar else { return };
        let margin = confidence.map_or(f64::NEG_INFINITY, |confidence| confidence - bar.get());
        if self.tightest.is_none_or(|(least, _)| margin < least) {
            self.tightest = Some((margin, bar));
        }
        if let Some(reason) = gate::check(confidence, Some(bar), false) {
            let why = match confidence.map(|confidence| apart(confidence, bar.get())) {
                Some((confidence, bar)) => format!("{name}: confidence {confidence} < {bar}"),
                None => format!("{name}: the model gave no confidence to hold against {bar:.2}"),
            };
            self.add(reason, why);
        }
    }

    /// The gravest objection: reasons are declared in that order.
    fn reason(&self) -> Option<ReviewReason> {
        self.found
            .iter()
            .map(|(reason, _)| *reason)
            .min_by_key(|reason| *reason as u8)
    }
}

impl Decision {
    /// The bar that a question must meet with this value. A question that is not gated has none.
    pub fn bar(&self, field: &Field, value: Option<&Value>) -> Option<Bar> {
        let inherited = field
            .def()
            .min_confidence
            .or(self.definition.gate.min_confidence);
        let own = |index: usize| field.outcome_bars.get(&field.outcomes()[index]).copied();
        let picks = value.map(|value| field.picks(value)).unwrap_or_default();
        gate::bar(inherited, picks.into_iter().map(own)).filter(|_| field.is_gated())
    }

    /// Whether the picked route falls short of `routing.min_probability`, or cannot show that
    /// it does not.
    pub fn is_unsure(&self, route: &RoutePick) -> bool {
        let least = self.definition.routing.min_probability;
        least.is_some_and(|least| {
            route
                .probabilities
                .get(&route.choice)
                .is_none_or(|p| *p < least.get())
        })
    }

    /// Why the gate would stop `proposal`, leaving `require_approval` aside.
    pub fn doubt(&self, proposal: &Proposal, provenance: &Provenance) -> Option<ReviewReason> {
        self.objections(proposal, provenance).reason()
    }

    /// Applies the gate to a proposal. `input` is what the record keeps.
    pub fn record(
        &self,
        input: Value,
        proposal: Proposal,
        provenance: Provenance,
        now: Timestamp,
    ) -> Record {
        let (gate, timeout) = (&self.definition.gate, self.definition.review.timeout);
        let mut objections = self.objections(&proposal, &provenance);
        if gate.require_approval {
            objections.add(
                ReviewReason::RequireApproval,
                "every decision needs approval".into(),
            );
        }
        let review = objections.reason();
        let (status, decided_by) = match review {
            _ if proposal.action.is_err() => (Status::Failed, Some(DecidedBy::Policy)),
            None => (Status::Decided, Some(DecidedBy::Model)),
            Some(_) if gate.require_approval || gate.on_uncertain == OnUncertain::Review => {
                (Status::Pending, None)
            }
            Some(_) => (Status::Failed, Some(DecidedBy::Policy)),
        };
        let no_certificate = gate.max_error.is_some()
            && matches!(provenance.certification, Certification::Absent(_));
        let queued = if gate.require_approval || no_certificate {
            Queued::Everything
        } else {
            Queued::Uncertain
        };
        let pending = status == Status::Pending;

        let mut reasons = proposal.reasons;
        reasons.extend(proposal.action.as_ref().err().map(ToString::to_string));
        reasons.extend(objections.found.into_iter().map(|(_, why)| why));
        let proposed = proposal.action.ok().flatten();
        let readings = &proposal.readings;
        let first_route = provenance
            .handoff
            .as_ref()
            .and_then(|h| h.from_route.as_ref());
        let route = proposal.route.map(|mut route| {
            if let Some(first) = first_route.filter(|_| route.probabilities.is_empty()) {
                route.probabilities = first.probabilities.clone();
            }
            route
        });
        Record {
            id: Uuid::now_v7(),
            decision: self.name().into(),
            version: self.version.clone(),
            created_at: now,
            input,
            status,
            model: provenance.model,
            endpoint: provenance.endpoint,
            route,
            handoff: provenance.handoff,
            values: self.each(readings, |_, reading| reading.value.clone()),
            probabilities: self.each(readings, |field, reading| {
                let probabilities = reading.probabilities.as_ref()?.iter().copied();
                Some(
                    field
                        .outcomes()
                        .iter()
                        .cloned()
                        .zip(probabilities)
                        .collect(),
                )
            }),
            scores: self.each(readings, |_, reading| reading.score),
            confidence: self.each(readings, |field, reading| {
                field.confidence(reading, gate.confidence)
            }),
            reported_confidence: self.each(readings, |_, reading| reading.reported_confidence),
            action: proposed.clone().filter(|_| status == Status::Decided),
            proposed,
            min_confidence: objections.tightest.map(|(_, bar)| bar),
            review,
            decided_by,
            policy: self.policy(),
            reasons,
            resolution: None,
            queued: pending.then_some(queued),
            deadline: timeout
                .filter(|_| pending)
                .and_then(|timeout| now.checked_add(timeout.get()).ok()),
            learned: provenance.learned,
        }
    }

    /// A map by question name of whatever `part` finds in each reading.
    fn each<T, M: FromIterator<(String, T)>>(
        &self,
        readings: &IndexMap<String, Reading>,
        part: impl Fn(&Field, &Reading) -> Option<T>,
    ) -> M {
        let entry =
            |(name, reading): (&String, _)| Some((name.clone(), part(self.field(name)?, reading)?));
        readings.iter().filter_map(entry).collect()
    }

    fn objections(&self, proposal: &Proposal, provenance: &Provenance) -> Objections {
        let gate = &self.definition.gate;
        let mut objections = Objections::default();
        if let Some(route) = &proposal.route {
            self.judge_route(route, provenance.handoff.as_ref(), &mut objections);
        }
        for (name, reading) in &proposal.readings {
            let Some(field) = self.field(name) else {
                continue;
            };
            match (&reading.unreadable, &reading.value) {
                (Some(why), _) => objections.add(ReviewReason::Unfamiliar, why.clone()),
                (None, None) => objections.add(
                    ReviewReason::MissingConfidence,
                    format!("{name}: the model gave no answer"),
                ),
                (None, value) => {
                    let confidence = field.confidence(reading, gate.confidence).map(f64::from);
                    objections.hold(name, confidence, self.bar(field, value.as_ref()));
                }
            }
        }
        if let Some(why) = &provenance.unfamiliar {
            objections.add(ReviewReason::Unfamiliar, why.clone());
        }
        if let (Some(_), Certification::Absent(why) | Certification::Outside(why)) =
            (gate.max_error, &provenance.certification)
        {
            objections.add(ReviewReason::Uncertified, why.clone());
        }
        objections
    }

    fn judge_route(
        &self,
        route: &RoutePick,
        handoff: Option<&Handoff>,
        objections: &mut Objections,
    ) {
        let Some(least) = self.definition.routing.min_probability else {
            // The route is a pick like any other, so without a limit of its own it meets the gate's bar.
            return objections.hold(
                ROUTE,
                route.confidence.map(f64::from),
                self.definition.gate.min_confidence,
            );
        };
        // For these causes the second model was asked to pick the route itself.
        let repicked = handoff
            .is_some_and(|h| matches!(h.cause, HandoffCause::UnsureRoute | HandoffCause::Outage));
        let name = &route.choice;
        if repicked && route.probabilities.is_empty() {
            // With no questions to hold against the bar, the bare pick would pass unchecked.
            if self.fields_of(Some(name)).next().is_none() {
                objections.hold(ROUTE, None, self.definition.gate.min_confidence);
            }
            return;
        }
        if !self.is_unsure(route) {
            return;
        }
        match route
            .probabilities
            .get(name)
            .map(|p| apart(*p, least.get()))
        {
            Some((p, least)) => objections.add(
                ReviewReason::BelowThreshold,
                format!("route {name}: probability {p} < {least}"),
            ),
            None => objections.add(
                ReviewReason::MissingConfidence,
                format!("route {name}: the model gave no probability"),
            ),
        }
    }

    fn policy(&self) -> Policy {
        let bars = |field: &Field| Bars {
            min_confidence: field.def().min_confidence,
            min_confidence_for: field.outcome_bars.clone(),
        };
        let barred = self
            .fields()
            .filter(|f| f.def().min_confidence.is_some() || !f.outcome_bars.is_empty());
        let only = self
            .fields()
            .next()
            .filter(|only| self.fields.len() == 1 && !only.outcome_bars.is_empty());
        Policy {
            min_confidence: self.definition.gate.min_confidence,
            on_uncertain: self.definition.gate.on_uncertain,
            branches: only.map(|only| only.outcome_bars.clone()),
            bars: barred
                .map(|field| (field.name().into(), bars(field)))
                .collect(),
        }
    }
}
