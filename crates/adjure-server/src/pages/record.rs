//! One record: its page, its review, and the way to the next.

use adjure::ledger::Uuid;
use adjure::text::plain;
use adjure::{Decision, Queued, Record, Review, Values};
use askama::Template;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, Request, State};
use axum::response::{IntoResponse, Redirect};
use serde_json::Value;

use super::form::Form;
use super::lists::{Row, Scope};
use super::question::{QuestionView, values_in};
use super::session::Session;
use super::{Frame, Page, link, wording};
use crate::{ApiError, App};

#[derive(Template)]
#[template(path = "record.html")]
struct RecordPage {
    frame: Frame,
    done: Option<Row>,
    problem: Option<String>,
    /// The other reviewer who has it open.
    holder: Option<String>,
    /// Who may answer it, if this reviewer may not.
    assigned: Option<String>,
    record: Record,
    /// The input's fields. A bare text is one with no name.
    input: Vec<(String, String)>,
    proposed: Option<String>,
    action: Option<String>,
    /// After an audit, the action that the auditor's values lead to.
    audited: Option<String>,
    questions: Vec<QuestionView>,
    note: String,
    post_to: String,
    skip_to: String,
}

/// What a reviewer sent, shown again because it was not accepted.
struct Draft {
    values: Values,
    note: String,
    problem: String,
}

async fn page(
    app: &App,
    session: &Session,
    scope: &Scope,
    record: Record,
    draft: Option<Draft>,
) -> Page {
    let record = record.for_reviewer();
    let decision = app.ledger().definition(&record.version).await?;
    let assigned = &decision.definition().review.reviewers;
    let is_theirs = assigned.is_empty() || assigned.contains(&session.name);
    let holder = match record.is_open() && is_theirs {
        true => app.ledger().claim(record.id, &session.name).await?,
        false => None,
    };
    let problem = draft.as_ref().map(|draft| draft.problem.clone());
    let (chosen, note) = match draft.filter(|_| record.is_open()) {
        Some(draft) => (draft.values, draft.note),
        None => (
            record.final_values(),
            record
                .resolution
                .as_ref()
                .and_then(|r| r.note.clone())
                .unwrap_or_default(),
        ),
    };
    let words = |action: Option<&Value>| action.map(|action| wording::action(&decision, action));
    let audit = record
        .resolution
        .as_ref()
        .filter(|_| record.queued == Some(Queued::Audit));
    let page = RecordPage {
        frame: Frame::new(
            &record.decision,
            if record.is_open() { "/" } else { "/history" },
            session,
        ),
        done: Row::done(app, scope).await,
        input: fields(&record.input),
        proposed: words(record.proposed.as_ref()),
        action: words(record.action.as_ref()),
        audited: audit.map(|audit| words(audit.action.as_ref()).unwrap_or("no action".into())),
        questions: QuestionView::all(&decision, &record, &chosen),
        post_to: link(&format!("/records/{}", record.id), &scope.kept()),
        skip_to: link(
            "/next",
            &Scope {
                past: Some(record.id),
                ..scope.kept()
            },
        ),
        problem,
        holder,
        assigned: (record.is_open() && !is_theirs).then(|| assigned.join(", ")),
        note,
        record,
    };
    Ok(page.frame.respond(&page))
}

fn fields(input: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| match value {
        Value::Object(_) | Value::Array(_) => format!("{value:#}"),
        other => plain(other).into(),
    };
    match input {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (name.clone(), text(value)))
            .collect(),
        other => vec![(String::new(), text(other))],
    }
}

pub(super) async fn show(
    app: State<App>,
    session: Session,
    id: Result<Path<String>, PathRejection>,
    scope: Result<Query<Scope>, QueryRejection>,
) -> Page {
    let record = app.ledger().find(&id?).await?;
    page(&app, &session, &scope?.0, record, None).await
}

pub(super) async fn next(
    app: State<App>,
    session: Session,
    scope: Result<Query<Scope>, QueryRejection>,
) -> Page {
    let Query(scope) = scope?;
    move_on(&app, session, &scope, scope.past, None).await
}

/// Goes to the next review that nobody else has open, or else to the queue.
async fn move_on(
    app: &App,
    session: Session,
    scope: &Scope,
    past: Option<Uuid>,
    done: Option<Uuid>,
) -> Page {
    let next = app
        .ledger()
        .next(&scope.queue(), &session.name, past)
        .await?;
    let path = next.map_or("/".into(), |record| format!("/records/{}", record.id));
    Ok((
        session,
        Redirect::to(&link(
            &path,
            &Scope {
                done,
                ..scope.kept()
            },
        )),
    )
        .into_response())
}

pub(super) async fn resolve(
    app: State<App>,
    session: Session,
    id: Result<Path<String>, PathRejection>,
    scope: Result<Query<Scope>, QueryRejection>,
    request: Request,
) -> Page {
    let Query(scope) = scope?;
    let form = Form::read(&app, Some(&session), request).await?;
    let record = app.ledger().find(&id?).await?;
    let decision = app.ledger().definition(&record.version).await?;
    let (values, note) = (
        values_in(&form, &decision),
        form.get("note").replace("\r\n", "\n"),
    );
    let review = match form.get("verdict") {
        "reject" => Review::reject(),
        "confirm" if is_unchanged(&decision, &record, &values) => Review::approve(),
        "confirm" => Review::edit(values.clone()),
        _ => {
            return Err(
                ApiError::invalid("the form has no verdict; use one of its buttons").into(),
            );
        }
    };
    match app
        .ledger()
        .resolve(record.id, review.with_note(&note), &session.name)
        .await
    {
        Ok(_) => move_on(&app, session, &scope, Some(record.id), Some(record.id)).await,
        Err(error) => {
            let error = ApiError::from(error);
            let problem = format!(
                "Your review was not saved. {}",
                wording::sentence(error.message())
            );
            let record = app.ledger().get(record.id).await.unwrap_or(record);
            let page = page(
                &app,
                &session,
                &scope,
                record,
                Some(Draft {
                    values,
                    note,
                    problem,
                }),
            )
            .await?;
            Ok((error.status(), page).into_response())
        }
    }
}

/// One button both approves and corrects, so that a correction cannot be lost to the wrong one.
fn is_unchanged(decision: &Decision, record: &Record, values: &Values) -> bool {
    let given = decision.complete(values, &Values::new());
    !record.is_blind()
        && record.proposed.is_some()
        && given.is_ok_and(|given| given == record.final_values())
}
