//! From a schema's objects and unions to named, worded questions and routes.

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Schema;
use super::instance::{Member, Node};
use super::question::{NONE_OF_THESE, question};
use super::view::{MAX_DEPTH, TOO_DEEP, View};
use crate::decision::{MAX_QUESTIONS, RULE_NAMES};
use crate::{Bar, Definition, DefinitionError, MAX_OUTCOMES, QuestionDef, ROUTE, RouteDef};

/// Words that no rule could use as a question's name.
const CEL_WORDS: &str = "as break const continue else false for function if import in let loop \
    namespace null package return true var void while";

type Defs = IndexMap<String, QuestionDef>;

/// What the enclosing objects give to a field.
#[derive(Clone, Default)]
struct Place<'a> {
    route: Option<&'a str>,
    /// The schema's own keys that lead here.
    path: Vec<&'a str>,
    context: Vec<String>,
    goal: Option<&'a str>,
    bar: Option<Bar>,
}

impl Place<'_> {
    fn fault(&self, message: impl ToString) -> DefinitionError {
        let path: Vec<_> = self.route.into_iter().chain(self.path.clone()).collect();
        DefinitionError::new(&path, message)
    }
}

pub(super) fn schema(json: &Value) -> Result<Schema, DefinitionError> {
    let top = Place::default();
    let view = View::new(json, json).map_err(|e| top.fault(e))?;
    let (mut reader, mut trees) = (Reader::default(), IndexMap::new());
    let mut definition = Definition::default();
    let settings = view.settings().map_err(|e| top.fault(e))?;
    let members = view.members().map_err(|e| top.fault(e))?;
    let is_union = members.iter().any(|member| properties(member).is_some())
        || (!members.is_empty() && settings.contains_key("name"));
    if properties(&view).is_some() {
        let goal = view.words("description");
        trees.insert(None, reader.fields(&view, &Place { goal, ..top })?);
    } else if is_union {
        if members.len() > MAX_OUTCOMES {
            return Err(top.fault(format!("it has more than {MAX_OUTCOMES} routes")));
        }
        definition.instructions = view.words("description").map(Value::from);
        for member in &members {
            let (name, route, tree) = reader.route(member)?;
            if definition.routes.insert(name.into(), route).is_some() {
                return Err(DefinitionError::new(&[name], "two routes have this title"));
            }
            trees.insert(Some(name.into()), tree);
        }
    } else {
        // The schema is the only question, so its `x-adjure` keys are that question's.
        trees.insert(None, reader.named("response", &view, &top)?);
    }
    definition.questions = reader.by_root.into_values().flatten().collect();
    if properties(&view).is_some() || is_union {
        definition = overlay(&definition, settings).map_err(|e| Place::default().fault(e))?;
    }
    Ok(Schema { definition, trees })
}

fn properties<'a>(view: &View<'a>) -> Option<&'a Map<String, Value>> {
    view.get("properties")?.as_object()
}

/// `base` with the keys of an `x-adjure` in the place of its own.
fn overlay<T: Serialize + DeserializeOwned>(
    base: &T,
    keys: Map<String, Value>,
) -> Result<T, String> {
    let mut merged = json!(base);
    keys.into_iter()
        .for_each(|(key, value)| merged[key] = value);
    serde_path_to_error::deserialize(merged).map_err(|error| format!("in `x-adjure`, {error}"))
}

#[derive(Default)]
struct Reader {
    /// The questions so far, by the first part of their names.
    by_root: IndexMap<String, Defs>,
    /// The questions of the route being read.
    asked: Vec<String>,
    count: usize,
}

impl Reader {
    fn route<'a>(&mut self, view: &View<'a>) -> Result<(&'a str, RouteDef, Node), DefinitionError> {
        let is_null = view.words("type") == Some("null");
        let name = view.words("title").or(is_null.then_some("None"));
        let name = name.ok_or_else(|| Place::default().fault("a route has no `title`; name it"))?;
        let mut place = Place {
            route: Some(name),
            ..Place::default()
        };
        let description = (view
            .words("description")
            .or(is_null.then_some(NONE_OF_THESE)))
        .ok_or_else(|| place.fault("the route has no description; say when it applies"))?;
        let tree = if is_null {
            Node::Fixed(Value::Null)
        } else if properties(view).is_some() {
            place.bar = inner_bar(view).map_err(|e| place.fault(e))?;
            self.fields(view, &place)?
        } else {
            self.named(&name.replace('.', "_"), view, &place)?
        };
        let route = RouteDef {
            description: Some(description.into()),
            questions: std::mem::take(&mut self.asked),
        };
        Ok((name, route, tree))
    }

    /// The fields of the root, or of a route.
    fn fields<'a>(&mut self, view: &View<'a>, place: &Place<'a>) -> Result<Node, DefinitionError> {
        object(view, place, |key, field, place| match field.get("const") {
            Some(tag) if place.route.is_some() => Ok(Node::Fixed(tag.clone())),
            _ => self.named(key, field, place),
        })
    }

    /// Reads a field under the first name that is free. Routes share the fields that are alike.
    fn named<'a>(
        &mut self,
        key: &str,
        view: &View<'a>,
        place: &Place<'a>,
    ) -> Result<Node, DefinitionError> {
        let mut root = key.to_owned();
        if RULE_NAMES.contains(&key)
            || CEL_WORDS.split(' ').any(|word| word == key)
            || (key == ROUTE && place.route.is_some())
        {
            root.push('_');
        }
        loop {
            let mut defs = Defs::new();
            let node = field(&root, view, place, &mut defs)?;
            let known = self.by_root.get(&root);
            if known.is_none_or(|known| *known == defs) {
                self.count += if known.is_none() { defs.len() } else { 0 };
                check_count(self.count, place)?;
                self.asked.extend(defs.keys().cloned());
                self.by_root.insert(root, defs);
                return Ok(node);
            }
            root = match place.route.filter(|_| root == key) {
                Some(route) => format!("{}_{key}", route.replace('.', "_")),
                None => root + "_",
            };
        }
    }
}

fn check_count(count: usize, place: &Place<'_>) -> Result<(), DefinitionError> {
    if count > MAX_QUESTIONS {
        return Err(place.fault(format!(
            "the schema has more than {MAX_QUESTIONS} questions; split it"
        )));
    }
    Ok(())
}

/// The bar of a decision that lies inside another, which passes to its questions.
fn inner_bar(view: &View<'_>) -> Result<Option<Bar>, String> {
    let inner = overlay(&Definition::default(), view.settings()?)?;
    let mut allowed = Definition::default();
    (allowed.name, allowed.gate.min_confidence) = (inner.name.clone(), inner.gate.min_confidence);
    if inner != allowed {
        return Err("`x-adjure` on an inner object takes only `gate.min_confidence`; move the rest to the root".into());
    }
    Ok(inner.gate.min_confidence)
}

fn object<'a>(
    view: &View<'a>,
    place: &Place<'a>,
    mut read: impl FnMut(&str, &View<'a>, &Place<'a>) -> Result<Node, DefinitionError>,
) -> Result<Node, DefinitionError> {
    let mut members = IndexMap::new();
    for (key, schema) in properties(view).into_iter().flatten() {
        let mut place = place.clone();
        place.path.push(key);
        if key.contains('.') {
            return Err(place.fault("a dot in a name would read as nesting; rename the field"));
        }
        let field = view.child(schema).map_err(|e| place.fault(e))?;
        let (node, default) = (read(key, &field, &place)?, field.get("default").cloned());
        members.insert(key.clone(), Member { node, default });
    }
    Ok(Node::Object(members))
}

fn field<'a>(
    name: &str,
    view: &View<'a>,
    place: &Place<'a>,
    defs: &mut Defs,
) -> Result<Node, DefinitionError> {
    if properties(view).is_none_or(Map::is_empty) {
        let (def, form) = question(view).map_err(|e| place.fault(e))?;
        defs.insert(
            name.into(),
            worded(def, name, view, place).map_err(|e| place.fault(e))?,
        );
        check_count(defs.len(), place)?;
        return Ok(Node::Question(name.into(), form));
    }
    if place.path.len() == MAX_DEPTH {
        return Err(place.fault(TOO_DEEP));
    }
    let mut inner = place.clone();
    let own = view
        .own_description()
        .map(|words| format!("{}: {words}", place.path.join(".")));
    inner.context.extend(own);
    inner
        .context
        .extend(view.referred().and_then(|of| of.summary()));
    inner.bar = inner_bar(view).map_err(|e| place.fault(e))?.or(place.bar);
    object(view, &inner, |key, view, place| {
        field(&format!("{name}.{key}"), view, place, defs)
    })
}

/// Gives a question its instructions and settings.
fn worded(
    mut def: QuestionDef,
    name: &str,
    view: &View<'_>,
    place: &Place<'_>,
) -> Result<QuestionDef, String> {
    // A list or an optional pick takes its type from inside.
    let items = view
        .get("items")
        .map(|items| view.child(items))
        .transpose()?;
    let mut members = view.members()?.into_iter();
    let inside = members
        .find(|member| member.get("const").is_none() && member.words("type") != Some("null"));
    let of_type = items
        .or(inside.filter(|_| members.all(|m| m.words("type") == Some("null"))))
        .or(view.referred());
    // The words on a route that is a bare type say when it applies, not what is asked.
    let is_route = place.route.is_some() && place.path.is_empty();
    let own = view.own_description().filter(|_| !is_route);
    let question = own.or(of_type.as_ref().and_then(|of| of.words("description")));
    let plain_enum = of_type.filter(|of| own.is_some() && of.get("enum").is_some());
    let mut context = place.context.clone();
    context.extend(plain_enum.and_then(|of| of.summary()));
    let path = Some(place.path.join(".")).filter(|path| !path.is_empty() && path != "response");
    let parts: Map<_, _> = [
        ("field", path.map(Value::from)),
        ("context", (!context.is_empty()).then(|| context.into())),
        ("question", question.map(Value::from)),
        ("goal", place.goal.map(Value::from)),
    ]
    .into_iter()
    .filter_map(|(key, part)| Some((key.to_owned(), part?)))
    .collect();

    let mut settings = view.settings()?;
    let bare = settings
        .shift_remove("bare")
        .is_some_and(|bare| bare == true);
    def.instructions = match parts.len() {
        _ if bare => question.map(Value::from),
        0 => None,
        1 if question.is_some() => question.map(Value::from),
        1 if parts.get("field").is_some_and(|field| field == name) => None,
        _ => Some(parts.into()),
    };
    let mut def = overlay(&def, settings)?;
    if def.gate.unwrap_or(def.scale.is_none()) {
        def.min_confidence = def.min_confidence.or(place.bar);
    }
    Ok(def)
}
