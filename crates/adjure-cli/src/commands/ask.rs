//! `adjure ask`

use adjure::text::quoted;
use adjure::{Decider, Decision, Definition, QuestionDef, QuestionType, ReviewReason};
use clap::ArgGroup;
use serde_json::{Map, Value, json};

use crate::args::{JsonArg, ModelArg};
use crate::error::{Error, Exit, Result};
use crate::print::UNNAMED;
use crate::terminal::{safe, say_json};
use crate::{print, text};

/// Ask one question about a text, with no file and no record
#[derive(clap::Args)]
#[command(group = ArgGroup::new("question").required(true), after_help = r#"Examples:
  adjure ask "Please close my account." --noul "Is the sender leaving?"
  adjure ask "I was charged twice." --choice "Which team should answer?" \
      --option billing="Payments and refunds" --option technical="Faults and outages"
  adjure ask - --score "How upset is the sender?" --level Calm --level Annoyed --level Furious < mail.txt"#)]
pub struct Args {
    /// The text, or `-` to read it from standard input
    text: String,
    /// A yes/no question
    #[arg(long, group = "question", value_name = "QUESTION")]
    noul: Option<String>,
    /// A question that picks one of the options
    #[arg(long, group = "question", value_name = "QUESTION", requires = "option")]
    choice: Option<String>,
    /// A question that picks any number of the options
    #[arg(long, group = "question", value_name = "QUESTION", requires = "option")]
    multi: Option<String>,
    /// A question that picks a level of a rubric
    #[arg(long, group = "question", value_name = "QUESTION", requires = "level")]
    score: Option<String>,
    /// An option; repeat for each
    #[arg(long, value_name = "KEY[=DESCRIPTION]", conflicts_with_all = ["noul", "score"])]
    option: Vec<String>,
    /// A level; repeat for each, from the lowest up
    #[arg(long, value_name = "DESCRIPTION", conflicts_with_all = ["noul", "choice", "multi"])]
    level: Vec<String>,
    #[command(flatten)]
    model: ModelArg,
    /// Print the endpoint and exactly what the model would be asked, and ask nothing
    #[arg(long)]
    show_request: bool,
    #[command(flatten)]
    output: JsonArg,
}

pub async fn run(args: Args) -> Result<Exit> {
    let definition = Definition {
        name: "ask".into(),
        model: args.model.spec().unwrap_or_default(),
        questions: [(UNNAMED.into(), question(&args)?)].into(),
        ..Definition::default()
    };
    let decision = Decision::new(definition).map_err(|error| Error::bad_input(error.message))?;
    let (decider, text) = (Decider::new(decision)?, text::read(&args.text)?);
    if args.show_request {
        print::request(&decider.show_request(text)?, args.output.json)?;
        return Ok(Exit::Done);
    }
    let record = decider.record(decider.assess(text).await?);
    let is_read = record.review != Some(ReviewReason::Unfamiliar);
    let value = record.values.get(UNNAMED).filter(|_| is_read);
    let doubt = record.reasons.join("; ");
    if args.output.json {
        say_json(&json!({
            "model": record.model,
            "value": value,
            "confidence": record.confidence.get(UNNAMED),
            "score": record.scores.get(UNNAMED),
            "probabilities": record.probabilities.get(UNNAMED),
            "reasons": record.reasons,
        }))?;
    } else if value.is_some() {
        say!("{}", print::answers(decider.decision(), &record).join("\n"))?;
    } else {
        note!("There is no answer: {}", safe(&doubt));
    }
    Ok(if value.is_some() {
        Exit::Done
    } else {
        Exit::NoAction
    })
}

fn question(args: &Args) -> Result<QuestionDef> {
    let (kind, words, criteria) = match (&args.noul, &args.choice, &args.multi) {
        (Some(words), ..) => (QuestionType::Noul, Some(words), Value::Null),
        (_, Some(words), _) => (QuestionType::Choice, Some(words), options(&args.option)?),
        (.., Some(words)) => (QuestionType::Multi, Some(words), options(&args.option)?),
        _ => (QuestionType::Score, args.score.as_ref(), json!(args.level)),
    };
    match words.filter(|words| !words.trim().is_empty()) {
        Some(words) => Ok(QuestionDef::new(kind, words.as_str(), criteria)),
        None => Err(Error::bad_input(format!(
            "the question after `--{kind}` is empty"
        ))),
    }
}

fn options(given: &[String]) -> Result<Value> {
    let mut options = Map::new();
    for option in given {
        let (key, description) = option.split_once('=').unwrap_or((option, ""));
        if options
            .insert(key.trim().into(), description.trim().into())
            .is_some()
        {
            return Err(Error::bad_input(format!(
                "the option {} is given twice",
                quoted(key)
            )));
        }
    }
    Ok(options.into())
}
