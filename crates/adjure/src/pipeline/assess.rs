//! From an input to a proposal: the route, the answers, and the hand-off to a second model.

use adjure_core::text::apart;
use adjure_core::{
    Answers, Handoff, HandoffCause, HandoffDef, Input, Proposal, Provenance, ReviewReason,
    RoutePick,
};
use serde_json::Value;

use super::Decider;
use super::asker::{Asker, Heard};
use crate::Error;
use crate::learn::Pupil;

/// Everything about a decision up to the gate. Nothing of it is stored.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// The input, cut down to what the decision uses.
    pub input: Input,
    /// The answers, by the ids that they were asked under.
    pub answers: Answers,
    /// The values and the proposed action.
    pub proposal: Proposal,
    /// Where the answers came from.
    pub provenance: Provenance,
}

impl Decider {
    /// Asks the model about `input` and runs the rules, without the gate or a record.
    pub async fn assess(&self, input: impl Into<Value>) -> Result<Assessment, Error> {
        self.assess_prepared(self.decision.prepare(input.into())?)
            .await
    }

    pub(super) async fn assess_prepared(&self, input: Input) -> Result<Assessment, Error> {
        let mut heard = Heard::through(self.pupil().await?);
        let (second, cause) = match self.ask_first(&input, &mut heard).await {
            Ok(Some(handoff)) => handoff,
            Ok(None) => {
                let mut assessment = self.conclude(&self.first, input.clone(), &mut heard, None)?;
                self.vouch(heard.pupil.as_ref(), &mut assessment).await?;
                let Some(handoff) = self
                    .handoff_for(HandoffCause::Uncertain)
                    .filter(|_| self.is_uncertain(&assessment))
                else {
                    return Ok(assessment);
                };
                heard.answers = assessment.answers;
                handoff
            }
            Err(error) => {
                let outage = matches!(&error, Error::Model { source, .. } if source.is_outage());
                self.handoff_for(HandoffCause::Outage)
                    .filter(|_| outage)
                    .ok_or(error)?
            }
        };
        self.hand_off(second, cause, input, heard).await
    }

    /// Asks the first model, stopping as soon as there is a listed cause to hand off.
    async fn ask_first(
        &self,
        input: &Input,
        heard: &mut Heard,
    ) -> Result<Option<(&Asker, HandoffCause)>, Error> {
        self.first
            .route(&self.decision, &input.state, heard)
            .await?;
        let route = self.picked(&self.first, heard)?;
        let name = route.as_ref().map(|route| route.choice.as_str());
        let causes = [
            (
                HandoffCause::UnsureRoute,
                route
                    .as_ref()
                    .is_some_and(|route| self.decision.is_unsure(route)),
            ),
            (
                HandoffCause::Unfillable,
                !self.first.can_fill(self.decision.asked(name)),
            ),
        ];
        let handoff = causes
            .into_iter()
            .find_map(|(cause, holds)| self.handoff_for(cause).filter(|_| holds));
        if handoff.is_none() {
            self.fill(&self.first, input, heard).await?;
        }
        Ok(handoff)
    }

    async fn hand_off(
        &self,
        second: &Asker,
        cause: HandoffCause,
        input: Input,
        first: Heard,
    ) -> Result<Assessment, Error> {
        let from_route = self.picked(&self.first, &first)?;
        // Even after an outage a route that was picked stands, and so does any doubt about it.
        let keeps_route = from_route.is_some() && cause != HandoffCause::UnsureRoute;
        let mut heard = if keeps_route {
            Heard::on_route_of(&first)
        } else {
            Heard::default()
        };
        if !keeps_route {
            second
                .route(&self.decision, &input.state, &mut heard)
                .await?;
        }
        self.fill(second, &input, &mut heard).await?;
        let handoff = Handoff {
            cause,
            from_model: first
                .model
                .unwrap_or_else(|| self.first.model.name().into()),
            from_endpoint: self.first.model.endpoint().into(),
            from_route,
        };
        let reason = format!(
            "handed off to {}: {}",
            second.model.name(),
            self.explain(&handoff)
        );
        let mut assessment = self.conclude(second, input, &mut heard, Some(handoff))?;
        assessment.proposal.reasons.insert(0, reason);
        self.vouch(first.pupil.as_ref(), &mut assessment).await?;
        Ok(assessment)
    }

    fn handoff_for(&self, cause: HandoffCause) -> Option<(&Asker, HandoffCause)> {
        let listed = match &self.decision.definition().handoff {
            Some(handoff) => handoff.on.contains(&cause),
            None => HandoffDef::default_causes().contains(&cause),
        };
        Some((self.second.as_ref().filter(|_| listed)?, cause))
    }

    /// Whether the gate doubts the answers themselves. An unsure or unfillable route is a cause
    /// of its own, and no second model can supply a certificate.
    fn is_uncertain(
        &self,
        Assessment {
            proposal,
            provenance,
            ..
        }: &Assessment,
    ) -> bool {
        let route = proposal.route.as_ref();
        self.decision
            .doubt(proposal, provenance)
            .is_some_and(|doubt| doubt != ReviewReason::Uncertified)
            && !route.is_some_and(|route| self.decision.is_unsure(route))
            && self.first.can_fill(
                self.decision
                    .asked(route.map(|route| route.choice.as_str())),
            )
    }

    fn picked(&self, asker: &Asker, heard: &Heard) -> Result<Option<RoutePick>, Error> {
        match heard.answers.is_empty() {
            true => Ok(None),
            false => self
                .decision
                .pick_route(&heard.answers)
                .map_err(|error| asker.blame(error)),
        }
    }

    async fn fill(&self, asker: &Asker, input: &Input, heard: &mut Heard) -> Result<(), Error> {
        match self.picked(asker, heard)? {
            Some(route) => {
                asker
                    .fill(&self.decision, Some(&route.choice), &input.state, heard)
                    .await
            }
            None if self.decision.route_field().is_some() => Ok(()),
            None => asker.fill(&self.decision, None, &input.state, heard).await,
        }
    }

    fn conclude(
        &self,
        asker: &Asker,
        input: Input,
        heard: &mut Heard,
        handoff: Option<Handoff>,
    ) -> Result<Assessment, Error> {
        let answers = std::mem::take(&mut heard.answers);
        let mut proposal = self
            .decision
            .propose(&input.kept, &answers)
            .map_err(|error| asker.blame(error))?;
        let route = proposal.route.as_ref().map(|route| route.choice.as_str());
        if !asker.can_fill(self.decision.asked(route)) {
            let name = asker.model.name();
            proposal.reasons.push(format!(
                "{name} cannot write text; name a language model under `[handoff]`"
            ));
        }
        let provenance = Provenance {
            model: heard
                .model
                .clone()
                .unwrap_or_else(|| asker.model.name().into()),
            endpoint: asker.model.endpoint().into(),
            handoff,
            unfamiliar: asker
                .unusable(route)
                .filter(|_| !heard.pupil.as_ref().is_some_and(Pupil::has_heads)),
            ..Provenance::default()
        };
        Ok(Assessment {
            input,
            answers,
            proposal,
            provenance,
        })
    }

    fn explain(
        &self,
        Handoff {
            cause,
            from_model,
            from_route,
            ..
        }: &Handoff,
    ) -> String {
        let least = self.decision.definition().routing.min_probability;
        match (cause, from_route) {
            (HandoffCause::Outage, _) => format!("{from_model} is unavailable"),
            (HandoffCause::Uncertain, _) => format!("the gate stopped the answer of {from_model}"),
            (HandoffCause::Unfillable, Some(route)) => {
                format!("{from_model} cannot fill the route {}", route.choice)
            }
            (HandoffCause::Unfillable, None) => format!("{from_model} cannot fill the questions"),
            (HandoffCause::UnsureRoute, route) => {
                let numbers = route.as_ref().and_then(|route| {
                    let (p, least) = apart(*route.probabilities.get(&route.choice)?, least?.get());
                    Some(format!(" {} (probability {p} < {least})", route.choice))
                });
                format!(
                    "{from_model} is unsure of the route{}",
                    numbers.unwrap_or_default()
                )
            }
        }
    }
}
