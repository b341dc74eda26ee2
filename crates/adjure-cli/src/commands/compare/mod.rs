//! `adjure compare`

mod comparison;
mod show;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use adjure::{Decider, Decision};
use clap::ArgGroup;
use serde_json::Value;

use crate::args::{JsonArg, TableArgs};
use crate::error::{Error, Exit, Result};
use crate::measure::cache::{Cache, CacheArgs};
use crate::measure::{Trial, try_all};
use crate::table::{self, Format, Labelled, Place, Rows, Writer};
use crate::terminal::{safe, say_json};
use comparison::Comparison;

/// Compare wordings, question types or models on the same rows
#[derive(clap::Args)]
#[command(group = ArgGroup::new("rows").required(true), after_help = "Examples:
  adjure compare vague.toml sharp.toml --input prompts.csv
  adjure compare triage.toml --model local --model system-one:nimble --labels labelled.csv

Every file is run on every model, and each is held against the first.")]
pub struct Args {
    /// The decision files
    #[arg(required = true)]
    file: Vec<PathBuf>,
    /// A model to ask in place of each file's own; repeat for several
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
    /// The rows
    #[arg(short, long, group = "rows", value_name = "ROWS")]
    input: Option<PathBuf>,
    /// The rows with their labels, which adds accuracy and a paired test
    #[arg(short, long, group = "rows", value_name = "ROWS")]
    labels: Option<PathBuf>,
    /// How many rows to show side by side; of a longer file, only rows that flip
    #[arg(long, default_value_t = 10, value_name = "ROWS")]
    show: usize,
    /// Write every row's values and probabilities to a .csv, .tsv, .xlsx, .jsonl or .json file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    table: TableArgs,
}

/// One decision file on one model.
struct Variant {
    /// `A`, `B` and so on.
    letter: char,
    file: String,
    decider: Decider,
    /// Per row, what this variant takes from it.
    inputs: Vec<Result<Value, String>>,
    /// Per row, its labels in this variant's terms.
    labels: Vec<Option<Labelled>>,
    trials: Vec<Trial>,
}

impl Variant {
    fn decision(&self) -> &Decision {
        self.decider.decision()
    }
}

pub async fn run(args: Args) -> Result<Exit> {
    let cache = Cache::new(&args.cache);
    let mut variants = variants(&args, &cache)?;
    let path = args
        .labels
        .as_ref()
        .or(args.input.as_ref())
        .map_or(Path::new(""), AsRef::as_ref);
    let rows = read(&args, path, &mut variants).await?;
    let format = args.output.as_deref().map(Format::of).transpose()?;
    if let Some(output) = &args.output {
        table::refuse_overwrite(output, args.file.iter().map(AsRef::as_ref).chain([path]))?;
    }
    for variant in &mut variants {
        let (inputs, title) = (
            std::mem::take(&mut variant.inputs),
            format!("for {}", variant.letter),
        );
        crate::learned::warn(&variant.decider, &inputs).await?;
        variant.trials = try_all(&variant.decider, inputs, &title)
            .await
            .inspect_err(|_| cache.report())?;
    }
    cache.report();
    let comparison = Comparison::of(&variants, &rows)
        .map_err(|error| error.at(format!("`{}`", path.display())))?;
    if let Some(format) = format {
        let mut writer =
            Writer::create(args.output.as_deref(), format, show::columns_of(&variants))?;
        for row in &comparison.rows {
            writer.row(&show::cells(&variants, row))?;
        }
        writer.finish()?;
    }
    match args.json.json {
        true => say_json(&comparison)?,
        false => say!("{}", show::text(&comparison, &variants, args.show))?,
    }
    let failed = comparison.variants.iter().any(|variant| variant.failed > 0);
    Ok(if failed { Exit::Failed } else { Exit::Done })
}

fn variants(args: &Args, cache: &std::sync::Arc<Cache>) -> Result<Vec<Variant>> {
    let models: Vec<Option<&str>> = match &args.model[..] {
        [] => vec![None],
        named => named.iter().map(|name| Some(name.as_str())).collect(),
    };
    if !(2..=26).contains(&(args.file.len() * models.len())) {
        return Err(Error::bad_input(
            "name from 2 to 26 things to compare: several files, or `--model` several times",
        ));
    }
    let pairs = args
        .file
        .iter()
        .flat_map(|file| models.iter().map(move |model| (file, model)));
    let variant = |(letter, (file, model)): (char, (&PathBuf, &Option<&str>))| {
        Ok(Variant {
            letter,
            file: file.to_string_lossy().into(),
            decider: cache.cover(Decider::load_with(file, model.map(Into::into))?)?,
            inputs: Vec::new(),
            labels: Vec::new(),
            trials: Vec::new(),
        })
    };
    ('A'..='Z').zip(pairs).map(variant).collect()
}

/// Gives each variant its inputs and labels, and returns each row's place and text.
async fn read(args: &Args, path: &Path, variants: &mut [Variant]) -> Result<Vec<(Place, String)>> {
    if !table::is_rereadable(path) {
        return Err(Error::bad_input(
            "the rows are read once for each decision; give them as a file",
        ));
    }
    let mut rows: Vec<(Place, String)> = Vec::new();
    for index in 0..variants.len() {
        let (first, variant) = (&variants[0], &variants[index]);
        if let Some(same) = variants[..index]
            .iter()
            .find(|other| other.file == variant.file)
        {
            (variants[index].inputs, variants[index].labels) =
                (same.inputs.clone(), same.labels.clone());
            continue;
        }
        let labelled = match &args.labels {
            Some(_) => labels(args, path, first, variant).await?,
            None => Vec::new(),
        };
        let mut labelled: HashMap<u64, Labelled> = labelled
            .into_iter()
            .map(|row| (row.place.number(), row))
            .collect();
        let (mut file, mut inputs) = (
            Rows::open(path, variant.decision(), &args.table)?,
            HashMap::new(),
        );
        while let Some(row) = file.next().await? {
            if index == 0 && (args.labels.is_none() || labelled.contains_key(&row.place.number())) {
                rows.push((row.place, row.text(variant.decision())));
            }
            inputs.insert(row.place.number(), row.input);
        }
        for (place, _) in &rows {
            let input = inputs.remove(&place.number());
            variants[index]
                .inputs
                .push(input.unwrap_or(Err("the row is missing".into())));
            variants[index]
                .labels
                .push(labelled.remove(&place.number()));
        }
    }
    Ok(rows)
}

/// A variant's own labels. One that asks another type of question cannot read the first's, and
/// is then judged by its actions alone, provided that those are the same.
async fn labels(
    args: &Args,
    path: &Path,
    first: &Variant,
    variant: &Variant,
) -> Result<Vec<Labelled>> {
    let actions = first.decision().actions().zip(variant.decision().actions());
    let same_actions = actions
        .is_some_and(|(a, b)| a.len() == b.len() && a.iter().all(|action| b.contains(action)));
    match table::labels(path, variant.decision(), &args.table).await {
        Err(_) if same_actions && variant.letter != first.letter => {
            note!(
                "The labels are not for the questions of {}, so only its actions are judged",
                safe(&variant.file)
            );
            Ok(Vec::new())
        }
        labels => labels.map_err(|error| error.at(format!("for `{}`", variant.file))),
    }
}
