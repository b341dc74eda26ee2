//! A question on the review page: its distribution as bars, which are also its form controls.

use adjure::text::{apart, plain, readable};
use adjure::{Decision, Field, QuestionType, ROUTE, Record, Values};
use serde_json::Value;

use super::form::Form;

/// A longer list of options is folded after this many, and gets a search box.
const UNFOLDED: usize = 6;

pub(super) struct QuestionView {
    /// The name of its form controls.
    pub control: String,
    pub name: String,
    pub prompt: String,
    /// `radio`, `checkbox`, `number` or `text`.
    pub widget: &'static str,
    /// The indexes of the routes that ask it. Without routes there is none.
    pub routes: Option<String>,
    pub outcomes: Vec<OutcomeView>,
    pub is_long: bool,
    /// The value of a number or a text.
    pub text: String,
    pub scale: f64,
    pub gauge: Option<Gauge>,
}

pub(super) struct OutcomeView {
    pub index: usize,
    pub label: String,
    pub description: String,
    pub probability: Option<f64>,
    pub proposed: bool,
    pub chosen: bool,
    pub folded: bool,
}

/// A confidence against its bar.
pub(super) struct Gauge {
    pub confidence: f64,
    pub bar: Option<f64>,
    pub words: String,
    pub under: bool,
}

/// Every question with the name of its controls. The route comes first.
fn controls(decision: &Decision) -> impl Iterator<Item = (String, &Field)> {
    let route = decision
        .route_field()
        .map(|field| (ROUTE.to_owned(), field));
    route.into_iter().chain(
        decision
            .fields()
            .enumerate()
            .map(|(i, field)| (format!("q{i}"), field)),
    )
}

/// The values that a form gives for the route that it picks.
pub(super) fn values_in(form: &Form, decision: &Decision) -> Values {
    let mut values = Values::new();
    for (control, field) in controls(decision) {
        let route = decision.route_in(&values);
        if route.is_some()
            && decision
                .fields_of(route)
                .all(|asked| asked.name() != field.name())
        {
            continue;
        }
        let indexes = form.all(&control).filter_map(|index| index.parse().ok());
        let mut picks = indexes
            .filter(|index| *index < field.outcomes().len())
            .map(|index| field.value(index));
        // Browsers send every line break as CRLF.
        let typed =
            Some(form.get(&control).replace("\r\n", "\n")).filter(|text| !text.trim().is_empty());
        let value = match widget(field) {
            "checkbox" => Some(picks.collect()),
            "radio" => picks.next(),
            _ => typed.map(Value::from),
        };
        values.extend(value.map(|value| (field.name().to_owned(), value)));
    }
    values
}

fn widget(field: &Field) -> &'static str {
    match field.question_type() {
        QuestionType::Text => "text",
        QuestionType::Multi => "checkbox",
        _ if field.def().scale.is_some() => "number",
        _ => "radio",
    }
}

impl QuestionView {
    /// The questions of `record`, with `chosen` filled in. An open review has those of every
    /// route, since the reviewer may pick another.
    pub fn all(decision: &Decision, record: &Record, chosen: &Values) -> Vec<Self> {
        let asked = |field: &Field| {
            record.is_open()
                || chosen.contains_key(field.name())
                || record.values.contains_key(field.name())
        };
        let controls = controls(decision)
            .filter(|(_, field)| asked(field) || decision.route_field().is_none());
        controls
            .map(|(control, field)| {
                Self::new(control, field, decision, record, chosen.get(field.name()))
            })
            .collect()
    }

    fn new(
        control: String,
        field: &Field,
        decision: &Decision,
        record: &Record,
        chosen: Option<&Value>,
    ) -> Self {
        let (name, is_route) = (field.name(), control == ROUTE);
        let route = record.route.as_ref().filter(|_| is_route);
        let proposed = route
            .map(|route| route.choice.as_str().into())
            .or(record.values.get(name).cloned());
        let probabilities = route
            .map(|route| &route.probabilities)
            .or(record.probabilities.get(name));
        let picks =
            |value: Option<&Value>| value.map(|value| field.picks(value)).unwrap_or_default();
        let (proposed_picks, chosen_picks) = (picks(proposed.as_ref()), picks(chosen));
        let outcome = |(index, key): (usize, &String)| OutcomeView {
            label: match field.question_type() {
                QuestionType::Noul => ["no", "yes"][index].into(),
                _ => field.label(index).into(),
            },
            description: field
                .description(index)
                .map(|words| readable(words).into())
                .unwrap_or_default(),
            probability: probabilities.and_then(|all| all.get(key).copied()),
            proposed: proposed_picks.contains(&index),
            chosen: chosen_picks.contains(&index),
            folded: false,
            index,
        };
        let mut outcomes: Vec<_> = field.outcomes().iter().enumerate().map(outcome).collect();
        let is_long = outcomes.len() > UNFOLDED + 3 && field.question_type() != QuestionType::Score;
        if field.question_type() == QuestionType::Noul {
            outcomes.reverse();
        } else if is_long {
            // Short lists keep their order, so that an outcome's key is the same in every review.
            outcomes.sort_by(|a, b| {
                b.probability
                    .unwrap_or(0.0)
                    .total_cmp(&a.probability.unwrap_or(0.0))
            });
            outcomes
                .iter_mut()
                .skip(UNFOLDED)
                .for_each(|outcome| outcome.folded = !outcome.chosen && !outcome.proposed);
        }
        let routes = decision.definition().routes.values().enumerate();
        let routes = routes
            .filter(|(_, route)| route.questions.iter().any(|asked| asked == name))
            .map(|(i, _)| i.to_string());
        let confidence = route
            .and_then(|route| route.confidence)
            .or(record.confidence.get(name).copied());
        let has_own_limit = is_route && decision.definition().routing.min_probability.is_some();
        let bar = decision
            .bar(field, proposed.as_ref())
            .filter(|_| !has_own_limit);
        Self {
            prompt: field
                .def()
                .instructions
                .as_ref()
                .map(|words| readable(words).into())
                .unwrap_or_default(),
            routes: Some(routes.collect::<Vec<_>>().join(" ")).filter(|routes| !routes.is_empty()),
            text: chosen.map(|value| plain(value).into()).unwrap_or_default(),
            scale: field.def().scale.unwrap_or(1.0),
            gauge: confidence.map(|confidence| Gauge::new(confidence.get(), bar.map(f64::from))),
            widget: widget(field),
            name: name.into(),
            control,
            outcomes,
            is_long,
        }
    }
}

impl Gauge {
    fn new(confidence: f64, bar: Option<f64>) -> Self {
        let under = bar.is_some_and(|bar| confidence < bar);
        let words = match bar.map(|bar| apart(confidence, bar)) {
            Some((confidence, bar)) if under => {
                format!("Confidence {confidence}, under its bar of {bar}")
            }
            Some((confidence, bar)) => format!("Confidence {confidence}, meets its bar of {bar}"),
            None => format!("Confidence {confidence:.2}, no bar"),
        };
        Self {
            confidence,
            bar,
            words,
            under,
        }
    }
}
