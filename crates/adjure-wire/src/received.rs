//! A reply as a client receives it. The two protocols' replies differ only in their answers.

use std::fmt;
use std::marker::PhantomData;

use adjure_core::text::quoted;
use adjure_core::{Answer, AnswerError, Kind, ModelError, Questions, Reply, Usage};
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Parses the JSON body of a reply. An error says where the body is wrong and quotes none of it,
/// since a server may echo the input.
pub fn parse_reply<T: DeserializeOwned>(body: &[u8]) -> Result<T, ModelError> {
    serde_json::from_slice(body).map_err(|error| {
        let problem = if error.is_data() {
            "not in the protocol's form"
        } else {
            "not JSON"
        };
        let (line, column) = (error.line(), error.column());
        ModelError::Malformed(format!(
            "the reply is {problem} at line {line}, column {column}; check the model's base URL"
        ))
    })
}

#[derive(Deserialize)]
pub(crate) struct Body<A> {
    model: Option<String>,
    pub answers: A,
    usage: Option<Tokens>,
}

#[derive(Default, Deserialize)]
struct Tokens {
    input_tokens: Option<f64>,
    output_tokens: Option<f64>,
}

impl<A> Body<A> {
    /// The reply, from the answers that `named` finds in this body. Answers to no question are dropped.
    pub fn to_reply<'a, P: Probabilities + 'a>(
        &'a self,
        questions: &Questions,
        named: impl Iterator<Item = (&'a str, &'a Given<P>)>,
    ) -> Result<Reply, ModelError> {
        let mut slots = vec![None; questions.len()];
        for (id, given) in named {
            let slot = questions.get_index_of(id).map(|i| &mut slots[i]);
            if slot.is_some_and(|slot| slot.replace(given).is_some()) {
                let message = format!("the reply answers {} twice", quoted(id));
                return Err(ModelError::Malformed(message));
            }
        }
        let answers = questions.iter().zip(slots).map(|((id, question), given)| {
            let given = given.ok_or(AnswerError::Missing);
            let answer = given.and_then(|given| given.check(&question.kind));
            Ok((id.clone(), answer.map_err(|error| error.of(id))?))
        });
        let count = |tokens: Option<f64>| tokens.unwrap_or_default() as u64;
        Ok(Reply {
            model: self.model.clone().unwrap_or_default(),
            answers: answers.collect::<Result<_, ModelError>>()?,
            usage: self.usage.as_ref().map_or(Usage::default(), |usage| Usage {
                input_tokens: count(usage.input_tokens),
                output_tokens: count(usage.output_tokens),
            }),
        })
    }
}

/// One answer, not yet checked. `P` is the protocol's form of a distribution.
#[derive(Deserialize)]
pub(crate) struct Given<P> {
    #[serde(rename = "type")]
    kind: String,
    pub name: Option<String>,
    #[serde(alias = "probability")]
    noul: Option<f64>,
    choice: Option<String>,
    score: Option<f64>,
    probabilities: Option<P>,
    confidence: Option<f64>,
}

pub(crate) trait Probabilities {
    /// Each outcome's key with its probability.
    fn keyed(&self) -> impl Iterator<Item = (&str, f64)>;
}

impl<P: Probabilities> Given<P> {
    fn check(&self, question: &Kind) -> Result<Answer, AnswerError> {
        let keyed = self.probabilities.iter().flat_map(P::keyed);
        match (self.kind.as_str(), question) {
            ("refusal", _) => Ok(Answer::Refused),
            ("noul" | "predicate", Kind::Noul { .. }) => {
                Answer::noul(self.noul.ok_or(AnswerError::Missing)?, self.confidence)
            }
            ("choice", _) => {
                Answer::choice(question, self.choice.as_deref(), keyed, self.confidence)
            }
            ("score", _) => Answer::score(question, self.score, keyed, self.confidence),
            _ => Err(AnswerError::WrongKind(question.name())),
        }
    }
}

/// An object's entries. A map would hide a repeated key, which is a contradiction to report.
pub struct Entries<V>(pub Vec<(String, V)>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Entries<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Each<V>(PhantomData<V>);

        impl<'de, V: Deserialize<'de>> Visitor<'de> for Each<V> {
            type Value = Entries<V>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                let entries = std::iter::from_fn(|| map.next_entry().transpose());
                entries.collect::<Result<_, _>>().map(Entries)
            }
        }

        deserializer.deserialize_map(Each(PhantomData))
    }
}
