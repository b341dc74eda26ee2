//! Questions with labelled texts.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use adjure_core::{Kind, Model, Question, Questions, Request};
use adjure_local::LocalModel;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use crate::{Args, Result};

const REWORDINGS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../benchmarks/rewordings.toml"
);

type Rows = Vec<(String, String)>;
type Lists = BTreeMap<String, Vec<String>>;

pub struct Task {
    pub name: String,
    pub question: Question,
    /// Each text with the index of its label.
    pub rows: Vec<(String, usize)>,
}

impl Task {
    fn new(
        name: String,
        json: &Value,
        rows: impl Iterator<Item = (String, String)>,
    ) -> Result<Self> {
        let kind = match json["type"].as_str() {
            Some("choice") => Kind::choice(&json["criteria"]),
            Some("score") => Kind::score(&json["criteria"]),
            _ => Kind::noul(&json["criteria"]),
        }?;
        let keys = kind.outcomes();
        let rows = rows.map(
            |(text, key)| match keys.iter().position(|known| *known == key) {
                Some(label) => Ok((text, label)),
                None => Err(format!("`{key}` is no outcome of {name}").into()),
            },
        );
        Ok(Self {
            rows: rows.collect::<Result<_>>()?,
            question: Question::new(json["instructions"].clone(), kind),
            name,
        })
    }

    /// Gives `ask` the request for each row, as many at once as the model likes.
    pub async fn ask<T>(
        &self,
        model: &LocalModel,
        ask: impl AsyncFn(Request) -> Result<T>,
    ) -> Result<Vec<T>> {
        let questions = Arc::new(Questions::from([(
            "response".into(),
            self.question.clone(),
        )]));
        let answers = stream::iter(&self.rows).map(|(text, _)| {
            ask(Request {
                state: text.as_str().into(),
                questions: questions.clone(),
            })
        });
        answers
            .buffered(model.abilities().concurrency)
            .try_collect()
            .await
    }
}

pub fn name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

fn rows(folder: &Path, args: &Args) -> Result<Rows> {
    let file = csv::Reader::from_path(folder.join(format!("{}.csv", args.split)))?;
    Ok(file.into_deserialize().collect::<csv::Result<_>>()?)
}

/// A folder's one task, or those of a probe file.
pub fn read(path: &Path, args: &Args) -> Result<Vec<Task>> {
    if path.is_dir() {
        let question = serde_json::from_slice(&std::fs::read(path.join("question.json"))?)?;
        let rows = rows(path, args)?.into_iter().take(args.rows);
        return Ok(vec![Task::new(name(path), &question, rows)?]);
    }
    let probes: BTreeMap<String, Value> = toml::from_str(&std::fs::read_to_string(path)?)?;
    let task = |(name, probe): (String, Value)| {
        let texts: Lists = serde_json::from_value(probe["rows"].clone())?;
        let rows = texts
            .into_iter()
            .flat_map(|(label, texts)| texts.into_iter().map(move |text| (text, label.clone())));
        Task::new(name, &probe["question"], rows)
    };
    probes.into_iter().map(task).collect()
}

/// The other questions about a folder's rows, each with up to `count` rows split evenly by outcome.
pub fn reworded(folder: &Path, args: &Args, count: usize) -> Result<Vec<Task>> {
    let mut all: BTreeMap<String, BTreeMap<String, Value>> =
        toml::from_str(&std::fs::read_to_string(REWORDINGS)?)?;
    let rows = rows(folder, args)?;
    let task = |(name, entry): (String, Value)| {
        let meanings: Lists = serde_json::from_value(entry["rows"].clone())?;
        let outcome = |label: &str| {
            meanings
                .iter()
                .find(|(_, labels)| labels.iter().any(|known| known == label))
        };
        let picked = meanings.keys().flat_map(|key| {
            let means = move |label| {
                outcome(label)
                    .or(outcome("*"))
                    .is_some_and(|(own, _)| own == key)
            };
            let rows = rows.iter().filter(move |(_, label)| means(label));
            rows.take(count / meanings.len())
                .map(|(text, _)| (text.clone(), key.clone()))
        });
        Task::new(name, &entry["question"], picked)
    };
    all.remove(&name(folder))
        .into_iter()
        .flatten()
        .map(task)
        .collect()
}
