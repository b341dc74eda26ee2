//! The four kinds of remote model: their names, standard variables and limits.

use adjure_core::text::{quoted, suggestion};
use adjure_core::{Kind, MAX_OUTCOMES, ModelError, Questions};

use crate::Variables;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BackEnd {
    SystemOne,
    TypeSafe,
    Decisions,
    Chat,
}

/// Where a back end is found, by the conventions of its provider's own SDK.
pub(crate) struct Standard {
    pub url_variable: &'static str,
    pub key_variable: &'static str,
    pub default_url: Option<&'static str>,
}

impl BackEnd {
    const ALL: [Self; 4] = [Self::SystemOne, Self::TypeSafe, Self::Decisions, Self::Chat];

    /// The back end that `name` starts with, and the model's name on its server.
    pub fn named(name: &str, variable: Variables<'_>) -> Result<(Self, String), ModelError> {
        let (prefix, model) = name.split_once(':').unwrap_or((name, ""));
        let model = model.trim();
        let known = Self::ALL.into_iter().find(|kind| kind.prefix() == prefix);
        let problem = match known {
            Some(Self::TypeSafe) if model.is_empty() => {
                let model = variable("TYPESAFE_DEFAULT_MODEL");
                return Ok((Self::TypeSafe, model.unwrap_or("jev-latest".into())));
            }
            Some(_) if model.is_empty() => {
                format!("the model is missing; write `{prefix}:<model>`")
            }
            Some(back_end) => return Ok((back_end, model.into())),
            None if prefix == "openai" => {
                let model = if model.is_empty() { "<model>" } else { model };
                format!(
                    "OpenAI has two endpoints; write `openai-decisions:{model}` for \
                     `/v1/decisions`, which gives probabilities, or `openai-chat:{model}` for \
                     `/v1/chat/completions`, which does not"
                )
            }
            None => {
                let mut known = vec!["local".to_owned()];
                known.extend(Self::ALL.map(|kind| format!("{}:", kind.prefix())));
                let advice = suggestion(prefix, known);
                format!("there is no back end {}; {advice}", quoted(prefix))
            }
        };
        Err(ModelError::Setup(problem))
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Self::SystemOne => "system-one",
            Self::TypeSafe => "typesafe",
            Self::Decisions => "openai-decisions",
            Self::Chat => "openai-chat",
        }
    }

    pub fn standard(self) -> Standard {
        match self {
            Self::SystemOne => Standard {
                url_variable: "SYSTEM_ONE_BASE_URL",
                key_variable: "SYSTEM_ONE_API_KEY",
                default_url: None,
            },
            Self::TypeSafe => Standard {
                url_variable: "TYPESAFE_BASE_URL",
                key_variable: "TYPESAFE_API_KEY",
                default_url: Some("https://api.typesafe.ai"),
            },
            Self::Decisions | Self::Chat => Standard {
                url_variable: "OPENAI_BASE_URL",
                key_variable: "OPENAI_API_KEY",
                default_url: Some("https://api.openai.com/v1"),
            },
        }
    }

    /// The most questions in one request.
    pub fn max_questions(self) -> usize {
        match self {
            // Ollama's cap, and the lowest known among System One servers.
            Self::SystemOne => 64,
            // OpenAI's schema says 200, though its SDK allows 400.
            Self::Decisions => 200,
            Self::TypeSafe | Self::Chat => usize::MAX,
        }
    }

    /// Refuses what the provider is known to refuse, before any text is sent.
    pub fn check(self, questions: &Questions) -> Result<(), ModelError> {
        let least = if self == Self::Decisions { 2 } else { 1 };
        let most_levels = match self {
            Self::TypeSafe | Self::Decisions => 10,
            // Servers differ, so each is left to say.
            Self::SystemOne | Self::Chat => MAX_OUTCOMES,
        };
        for (id, question) in questions {
            let count = question.kind.outcome_count();
            let problem = match question.kind {
                Kind::Text if self != Self::Chat => {
                    "needs a language model; name an `openai-chat` model".into()
                }
                Kind::Choice(_) | Kind::Score(_) if count < least => {
                    format!("needs at least {least} options or levels on this back end")
                }
                Kind::Score(_) if count > most_levels => format!(
                    "has {count} levels and this back end's limit is {most_levels}; merge some"
                ),
                _ => continue,
            };
            let message = format!("the question {} {problem}", quoted(id));
            return Err(ModelError::Rejected(message));
        }
        Ok(())
    }
}
