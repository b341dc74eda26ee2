//! `adjure review`

mod sample;
mod show;

use adjure::ledger::{Filter, short_id};
use adjure::text::quoted;
use adjure::{Ledger, Queued, Record, Review, Status};
use serde_json::Value;

use crate::args::{JsonArg, LedgerArg};
use crate::error::{Error, Exit, Result};
use crate::print;
use crate::records::{LimitArg, List, PickArgs, with_ledger};
use crate::terminal::{BOLD, DIM, WARN, paint, safe, say_json};

/// Work through the decisions that await a person
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure review list
  adjure review show
  adjure review approve 3f9c21ab
  adjure review edit 3f9c21ab urgency=high --note \"The whole team is locked out.\"")]
#[command(mut_arg("ledger", |arg| arg.global(true)), mut_arg("json", |arg| arg.global(true)))]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Your name in the record [default: $USER]
    #[arg(long, global = true, env = "ADJURE_REVIEWER", value_name = "NAME")]
    reviewer: Option<String>,
    #[command(flatten)]
    ledger: LedgerArg,
    #[command(flatten)]
    json: JsonArg,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the open reviews, oldest first
    #[command(after_help = "Examples:\n  adjure review list --decision triage --proposed P1")]
    List {
        #[command(flatten)]
        pick: PickArgs,
        #[command(flatten)]
        limit: LimitArg,
    },
    Show(show::Args),
    /// Let the proposed action stand
    #[command(after_help = "Examples:\n  adjure review approve 3f9c21ab 77d0e412")]
    Approve(Verdicts),
    /// Turn the proposal down, so that nothing is done
    #[command(after_help = "Examples:\n  adjure review reject 3f9c21ab --note \"A duplicate.\"")]
    Reject(Verdicts),
    /// Correct some values; the rules then run again
    #[command(after_help = "Examples:
  adjure review edit 3f9c21ab urgency=high leaving=no
  adjure review edit 3f9c21ab topics=billing,login")]
    Edit {
        /// The record's id, or its first or last digits
        id: String,
        /// A question and its right value: an option, yes or no, or a level's name or index
        #[arg(required = true, value_name = "QUESTION=VALUE", value_parser = assignment)]
        values: Vec<(String, Value)>,
        #[command(flatten)]
        note: NoteArg,
    },
    Sample(sample::Args),
}

#[derive(clap::Args)]
struct Verdicts {
    /// Each record's id, or its first or last digits
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    note: NoteArg,
}

#[derive(clap::Args)]
struct NoteArg {
    /// A remark for the record
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

fn assignment(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it like `urgency=high`")?;
    Ok((name.trim().into(), value.into()))
}

pub async fn run(args: Args) -> Result<Exit> {
    let (ids, review, note) = match &args.command {
        Command::Sample(sample) => return sample.run(&args).await,
        Command::Show(show) => {
            return with_ledger(&args.ledger, async |ledger| show.run(&args, ledger).await).await;
        }
        Command::List { pick, limit } => {
            return with_ledger(&args.ledger, async |ledger| {
                args.list(ledger, pick, limit).await
            })
            .await;
        }
        Command::Approve(Verdicts { ids, note }) => (&ids[..], Review::approve(), note),
        Command::Reject(Verdicts { ids, note }) => (&ids[..], Review::reject(), note),
        Command::Edit { id, values, note } => {
            let mut edits = adjure::Values::new();
            for (name, value) in values {
                if edits.insert(name.clone(), value.clone()).is_some() {
                    let advice = "give several picks as one value, with commas";
                    return Err(Error::bad_input(format!(
                        "{} is given twice; {advice}",
                        quoted(name)
                    )));
                }
            }
            (std::slice::from_ref(id), Review::edit(edits), note)
        }
    };
    let review = Review {
        note: note.note.clone(),
        ..review
    };
    with_ledger(&args.ledger, async |ledger| {
        args.resolve(ledger, ids, review).await
    })
    .await
}

impl Args {
    fn reviewer(&self) -> String {
        let login = ["USER", "LOGNAME", "USERNAME"].map(|name| std::env::var(name).ok());
        let mut names = self
            .reviewer
            .iter()
            .chain(login.iter().flatten())
            .map(|name| name.trim());
        names
            .find(|name| !name.is_empty())
            .unwrap_or("anonymous")
            .into()
    }

    /// A command for the user to run next, on this ledger.
    fn suggest(&self, words: &str) -> String {
        paint(
            BOLD,
            safe(&format!("adjure review {words}{}", self.ledger.flag())),
        )
    }

    async fn list(&self, ledger: &Ledger, pick: &PickArgs, limit: &LimitArg) -> Result<Exit> {
        let why = |record: &Record| match (record.queued, record.review) {
            (Some(blind @ (Queued::Audit | Queued::Sample)), _) => blind.to_string(),
            (_, reason) => reason.map(|reason| paint(WARN, reason)).unwrap_or_default(),
        };
        let list = List {
            filter: pick.filter(ledger, Filter::queue()).await?,
            limit,
            json: self.json.json,
            view: Record::for_reviewer,
            standing: ("why", why),
            empty: "Nothing awaits review.",
        };
        if list.print(ledger).await? {
            say!(
                "\n{} {}",
                paint(DIM, "To open the next:"),
                self.suggest("show")
            )?;
        }
        Ok(Exit::Done)
    }

    /// A mistyped id stops all of them. A review that is refused does not stop the others.
    async fn resolve(&self, ledger: &Ledger, typed: &[String], review: Review) -> Result<Exit> {
        let mut ids = indexmap::IndexSet::new();
        for typed in typed {
            ids.insert(ledger.find(typed).await?.id);
        }
        let (reviewer, mut exit) = (self.reviewer(), Exit::Done);
        for id in ids {
            match ledger.resolve(id, review.clone(), &reviewer).await {
                Ok(record) if self.json.json => say_json(&record)?,
                Ok(record) => say!("{}", outcome(ledger, &record, &reviewer).await?)?,
                Err(error) => exit = Error::from(error).at(short_id(id)).report(),
            }
        }
        Ok(exit)
    }
}

async fn outcome(ledger: &Ledger, record: &Record, reviewer: &str) -> Result<String> {
    let decision = ledger.definition(&record.version).await?;
    let show = |action: Option<&Value>| {
        action.map_or("none".into(), |action| print::action(&decision, action))
    };
    let (acted, proposed) = (show(record.action.as_ref()), show(record.proposed.as_ref()));
    let answered = show(
        record
            .resolution
            .as_ref()
            .and_then(|end| end.action.as_ref()),
    );
    let status = paint(print::status_style(record.status), record.status);
    let (verb, result) = match record.queued {
        Some(Queued::Audit) if answered == acted => {
            ("audited".into(), format!("{acted}, as was done"))
        }
        Some(Queued::Audit) => (
            "audited".into(),
            format!("{answered}, where {acted} was done"),
        ),
        _ if record.status == Status::Rejected => (status, "no action".into()),
        _ if acted == proposed => (status, acted),
        _ => (
            status,
            format!("{acted}, where the model proposed {proposed}"),
        ),
    };
    Ok(format!(
        "{} {verb} by {}: {result}",
        paint(BOLD, short_id(record.id)),
        safe(reviewer)
    ))
}
