//! `adjure learn`

use std::path::PathBuf;

use adjure::Ledger;
use adjure::learn::{Certificate, Figures, Label, Method, Progress, QuestionReport, Report};
use adjure::ledger::Error as LedgerError;

use crate::args::{JsonArg, LedgerArg, ModelArg, TableArgs};
use crate::error::{Exit, Result};
use crate::measure::cache::{Cache, CacheArgs};
use crate::measure::percent;
use crate::table;
use crate::terminal::{
    BOLD, DIM, GOOD, WARN, clip, columns, count, heading, paint, progress, safe, say_json,
};

/// With more actions than this, only the bounded and the most missed are listed.
const LISTED_ACTIONS: usize = 8;

/// Learn from labels and reviews, and certify how much can be automated
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure learn triage.toml                        from the ledger's reviews
  adjure learn triage.toml --labels labelled.csv  from a file too

It writes triage.learned beside the decision file, which decide, eval and serve then use.
Too few labels for a certificate are not an error: the report says what is missing.")]
pub struct Args {
    /// The decision file
    file: PathBuf,
    /// A random sample of inputs, with one more column per question; repeat for several files
    #[arg(short, long, value_name = "ROWS")]
    labels: Vec<PathBuf>,
    /// Exit with 1 if there is no certificate
    #[arg(long)]
    require_certificate: bool,
    #[command(flatten)]
    ledger: LedgerArg,
    #[command(flatten)]
    model: ModelArg,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    output: JsonArg,
    #[command(flatten)]
    table: TableArgs,
}

pub async fn run(args: Args) -> Result<Exit> {
    let cache = Cache::new(&args.cache);
    let mut decider = cache.cover(args.model.decider(&args.file)?)?;
    let mut labels = Vec::new();
    for path in &args.labels {
        let rows = table::labels(path, decider.decision(), &args.table).await?;
        labels.extend(rows.into_iter().map(|row| Label {
            input: row.input,
            values: row.values,
        }));
    }
    match Ledger::open_existing(&args.ledger.ledger).await {
        Ok(ledger) => decider = decider.with_ledger(ledger),
        // A ledger that was named may hold a withdrawal, so a slip in its name must not pass.
        Err(LedgerError::Missing { .. }) if args.ledger.flag().is_empty() => {}
        Err(error) => return Err(error.into()),
    }
    let bar = progress(None, "{bar:30.cyan/dim} {human_pos} of {human_len} {msg}");
    let show = |Progress { step, done, total }| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        if done == 0 {
            bar.set_message(step);
        }
    };
    let report = decider.learn(labels, show).await;
    drop(bar);
    cache.report();
    crate::ledger::close(decider.ledger()).await;
    let report = report?;
    match args.output.json {
        true => say_json(&report)?,
        false => say!("{}", describe(&report, &args))?,
    }
    Ok(match report.certificate {
        None if args.require_certificate => Exit::Failed,
        _ => Exit::Done,
    })
}

fn describe(report: &Report, args: &Args) -> String {
    let mut questions = vec![heading([
        "question",
        "trained on",
        "before",
        "after",
        "answers with",
    ])];
    questions.extend(report.questions.iter().map(question));
    let mut parts = vec![rows(report), columns(&questions)];
    parts.extend(misses(report));
    parts.extend(report.certificate.as_ref().map(certificate));
    let mut advice = Vec::new();
    if let Some(why) = &report.uncertified {
        let verdict = paint(WARN.bold(), "Not certified, so nothing is automated:");
        advice.push(format!("{verdict} {}.", safe(why)));
    }
    advice.extend((report.next_steps.iter()).map(|step| format!("- {}", safe(step))));
    if let Some(more) = report.labels_needed {
        advice.push(format!(
            "- to label more: adjure review sample {} --input ROWS -n {more}{}",
            safe(&args.file.to_string_lossy()),
            args.ledger.flag()
        ));
    }
    parts.extend((!advice.is_empty()).then(|| advice.join("\n")));
    let path = report.path.as_ref().map(|path| path.to_string_lossy());
    parts.extend(path.map(|path| format!("Wrote {}", paint(BOLD, safe(&path)))));
    parts.join("\n\n")
}

fn rows(report: &Report) -> String {
    let rows = report.rows;
    let some = |parts: &[(usize, &str, &str)]| {
        let parts = parts.iter().filter(|(n, ..)| *n > 0);
        let parts = parts.map(|(n, noun, fate)| format!("{} {fate}", count(*n, noun)));
        parts.collect::<Vec<_>>().join(", ")
    };
    let sources = some(&[
        (rows.given, "label", "given"),
        (rows.reviewed, "review", "in the ledger"),
    ]);
    let fates = some(&[
        (rows.training, "row", "trained on"),
        (rows.certifying, "row", "held out to certify"),
        (rows.copies, "repeat", "counted once"),
        (rows.outdated, "review", "no longer fitting the questions"),
        (rows.unreadable, "row", "that the model cannot read"),
    ]);
    format!(
        "{}: {sources}; {fates}",
        paint(BOLD, safe(&report.decision))
    )
}

fn question(question: &QuestionReport) -> Vec<String> {
    let figures = |figures: &Figures| match (figures.rows, figures.mean_error) {
        (0, _) => "-".into(),
        (_, Some(levels)) => format!("{levels:.2} levels off"),
        (_, None) => format!("{} right", percent(figures.accuracy)),
    };
    let sample = match question.before.rows {
        rows if rows > 0 && rows < question.after.rows => paint(DIM, format!(" (of {rows})")),
        _ => String::new(),
    };
    let method = match question.method {
        Method::ZeroShot => "the model, unchanged".into(),
        Method::Calibrated => "the model, calibrated".into(),
        Method::Head => "a head alone".into(),
        Method::HeadAndModel if question.asks_model >= 1.0 => "a head and the model".into(),
        Method::HeadAndModel => format!(
            "a head, and the model on {:.0}% of inputs",
            100.0 * question.asks_model
        ),
    };
    vec![
        clip(&question.name, 40),
        question.labels.to_string(),
        figures(&question.before) + &sample,
        figures(&question.after),
        method,
    ]
}

fn misses(report: &Report) -> Option<String> {
    let mut misses: Vec<_> = report.misses.iter().collect();
    misses.retain(|miss| miss.cases.rows > 0 || miss.bound.is_some());
    let all = misses.len();
    if all > LISTED_ACTIONS {
        let urgency = |miss: &adjure::learn::Miss| (miss.bound.is_some(), miss.cases.share());
        misses.sort_by(|a, b| {
            urgency(b)
                .partial_cmp(&urgency(a))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        let bounded = misses.iter().filter(|miss| miss.bound.is_some()).count();
        misses.truncate(LISTED_ACTIONS.max(bounded));
    }
    let missed = match report.certificate {
        Some(_) => "acted on as another",
        None => "proposed as another",
    };
    let bounded = misses.iter().any(|miss| miss.bound.is_some());
    let bound = if bounded { "max_miss" } else { "" };
    let mut lines = vec![heading(["action", "true cases", missed, bound])];
    lines.extend(misses.iter().map(|miss| {
        vec![
            clip(&miss.action, 40),
            miss.cases.rows.to_string(),
            format!("{} ({})", miss.cases.wrong, percent(miss.cases.share())),
            miss.bound.map(percent).unwrap_or_default(),
        ]
    }));
    let more = (all > misses.len()).then(|| {
        let more = count(all - misses.len(), "more action");
        paint(DIM, format!("\n{more}; `--json` lists them all"))
    });
    (all > 0).then(|| columns(&lines) + &more.unwrap_or_default())
}

fn certificate(certificate: &Certificate) -> String {
    let Certificate {
        automated,
        attempt,
        threshold,
        ..
    } = certificate;
    format!(
        "{} about {} of decisions are automated, with an error of at most {} (90% confidence).\n{}",
        paint(GOOD.bold(), "Certified:"),
        percent(certificate.automated_share()),
        percent(certificate.max_error),
        paint(
            DIM,
            format!(
                "{} of {} automated held-out rows were wrong. Threshold {threshold:.3}, attempt {attempt}.",
                automated.wrong, automated.rows
            )
        ),
    )
}
