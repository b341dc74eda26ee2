//! The queue and the history: two views of the ledger's records.

use std::collections::{BTreeMap, HashMap};

use adjure::ledger::{self, Cursor, Filter, Uuid};
use adjure::{Record, Status};
use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use serde::{Deserialize, Serialize};

use super::session::Session;
use super::{Frame, Page, Problem, link, wording};
use crate::{ApiError, App};

const PAGE_SIZE: usize = 50;

/// The part of the queue that a reviewer works through. Links carry it from page to page.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Scope {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub decision: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub proposed: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub search: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub status: String,
    /// Where a list goes on.
    pub after: Option<Cursor>,
    /// The review that "next" moves past.
    pub past: Option<Uuid>,
    /// The review that was just resolved.
    pub done: Option<Uuid>,
}

impl Scope {
    pub fn queue(&self) -> Filter {
        Filter {
            decision: given(&self.decision),
            proposed: given(&self.proposed),
            ..Filter::queue()
        }
    }

    /// Only the queue's filters.
    pub fn kept(&self) -> Self {
        Self {
            decision: self.decision.clone(),
            proposed: self.proposed.clone(),
            ..Self::default()
        }
    }
}

fn given(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.into())
}

/// One record in a list.
pub(super) struct Row {
    pub href: String,
    pub excerpt: String,
    pub decision: String,
    /// The action taken, or else the one proposed.
    pub action: String,
    pub status: Status,
    pub standing: String,
    why: &'static str,
    holder: Option<String>,
    created_at: String,
    age: String,
}

impl Row {
    async fn new(app: &App, record: Record, scope: &Scope) -> Result<Self, ApiError> {
        let record = record.for_reviewer();
        let decision = app.ledger().definition(&record.version).await?;
        let action = record
            .action
            .as_ref()
            .or(record.proposed.as_ref().filter(|_| record.is_open()));
        Ok(Self {
            href: link(&format!("/records/{}", record.id), scope),
            excerpt: wording::excerpt(&record.input),
            action: action
                .map(|action| wording::action(&decision, action))
                .unwrap_or_default(),
            status: record.status,
            standing: wording::standing(&record),
            why: wording::why(&record),
            holder: None,
            created_at: format!("{:.0}", record.created_at),
            age: wording::when(record.created_at),
            decision: record.decision,
        })
    }

    /// The review that was just resolved, to confirm what became of it.
    pub async fn done(app: &App, scope: &Scope) -> Option<Self> {
        let record = app.ledger().get(scope.done?).await.ok()?;
        Self::new(app, record, &scope.kept()).await.ok()
    }
}

/// One page of rows, and the link to the next.
struct List {
    rows: Vec<Row>,
    more: Option<String>,
}

impl List {
    async fn read(
        app: &App,
        path: &str,
        scope: &Scope,
        filter: Filter,
        mut holders: HashMap<Uuid, String>,
    ) -> Result<Self, ApiError> {
        let page = ledger::Page {
            after: scope.after,
            limit: PAGE_SIZE,
        };
        let listing = app.ledger().list(&filter, page).await?;
        let mut rows = Vec::new();
        for record in listing.records {
            let holder = holders.remove(&record.id);
            rows.push(Row {
                holder,
                ..Row::new(app, record, &scope.kept()).await?
            });
        }
        let more = |after| {
            link(
                path,
                &Scope {
                    after: Some(after),
                    done: None,
                    ..scope.clone()
                },
            )
        };
        Ok(Self {
            rows,
            more: listing.next.map(more),
        })
    }
}

/// One entry of a drop-down filter.
pub(super) struct Choice {
    pub value: String,
    pub label: String,
    pub selected: bool,
}

impl Choice {
    /// The entries for `values`, among which the `current` one always is.
    pub fn list(values: impl IntoIterator<Item = (String, String)>, current: &str) -> Vec<Self> {
        let entry = |(value, label): (String, String)| Self {
            selected: value == current,
            value,
            label,
        };
        let mut choices: Vec<_> = values.into_iter().map(entry).collect();
        if !current.is_empty() && !choices.iter().any(|choice| choice.selected) {
            choices.push(entry((current.into(), wording::clip(current, 60))));
        }
        choices
    }

    pub async fn decisions(app: &App, current: &str) -> Result<Vec<Self>, ApiError> {
        let names = app.ledger().decisions().await?;
        Ok(Self::list(
            names.into_iter().map(|name| (name.clone(), name)),
            current,
        ))
    }

    fn counted<'a>(counts: impl Iterator<Item = (&'a String, u64)>, current: &str) -> Vec<Self> {
        let mut sums = BTreeMap::<_, u64>::new();
        counts.for_each(|(value, open)| *sums.entry(value).or_default() += open);
        let label = |(value, open): (&String, u64)| {
            (
                value.clone(),
                format!("{} ({})", wording::clip(value, 60), wording::count(open)),
            )
        };
        Self::list(sums.into_iter().take(300).map(label), current)
    }
}

#[derive(Template)]
#[template(path = "queue.html")]
struct Queue {
    frame: Frame,
    done: Option<Row>,
    decisions: Vec<Choice>,
    actions: Vec<Choice>,
    open: String,
    next: String,
    list: List,
}

pub(super) async fn queue(
    app: State<App>,
    session: Session,
    scope: Result<Query<Scope>, QueryRejection>,
) -> Page {
    let Query(scope) = scope?;
    let mut holders = app.ledger().claims().await?;
    holders.retain(|_, holder| *holder != session.name);
    let list = List::read(&app, "/", &scope, scope.queue(), holders).await?;
    let counts = app.ledger().queue_counts().await?;
    let of_decision = counts
        .iter()
        .filter(|count| scope.decision.is_empty() || count.decision == scope.decision);
    let shown = of_decision.clone().filter(|count| {
        scope.proposed.is_empty() || count.proposed.as_ref() == Some(&scope.proposed)
    });
    let page = Queue {
        frame: Frame::new("Queue", "/", &session),
        done: Row::done(&app, &scope).await,
        decisions: Choice::counted(
            counts.iter().map(|count| (&count.decision, count.open)),
            &scope.decision,
        ),
        actions: Choice::counted(
            of_decision.filter_map(|count| Some((count.proposed.as_ref()?, count.open))),
            &scope.proposed,
        ),
        open: wording::count(shown.map(|count| count.open).sum()),
        next: link("/next", &scope.kept()),
        list,
    };
    Ok(page.frame.respond(&page))
}

#[derive(Template)]
#[template(path = "history.html")]
struct History {
    frame: Frame,
    search: String,
    decisions: Vec<Choice>,
    statuses: Vec<Choice>,
    list: List,
}

pub(super) async fn history(
    app: State<App>,
    session: Session,
    scope: Result<Query<Scope>, QueryRejection>,
) -> Page {
    let Query(scope) = scope?;
    let status = given(&scope.status)
        .map(|word| word.parse::<Status>())
        .transpose();
    let filter = Filter {
        decision: given(&scope.decision),
        search: given(&scope.search),
        status: status.map_err(|error| Problem::from(ApiError::invalid(error.to_string())))?,
        ..Filter::default()
    };
    let statuses = Status::ALL
        .iter()
        .map(|status| (status.to_string(), status.to_string()));
    let page = History {
        frame: Frame::new("History", "/history", &session),
        decisions: Choice::decisions(&app, &scope.decision).await?,
        statuses: Choice::list(statuses, &scope.status),
        list: List::read(&app, "/history", &scope, filter, HashMap::new()).await?,
        search: scope.search,
    };
    Ok(page.frame.respond(&page))
}
