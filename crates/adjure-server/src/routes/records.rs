//! Reading records and resolving reviews.

use std::num::NonZeroUsize;
use std::time::Duration;

use adjure::ledger::{Cursor, Filter, Page, Uuid};
use adjure::text::quoted;
use adjure::{Queued, Record, Review, Status, Values, Verdict};
use adjure_wire::FaultKind;
use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, Request, State};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::access::Caller;
use crate::payload::Payload;
use crate::{ApiError, App, Permission};

const PAGE_SIZE: usize = 50;

/// A longer wait is cut to this, and the caller asks again.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// The reviewer on a server with no keys, unless the request names one.
const UNNAMED_REVIEWER: &str = "anonymous";

type RecordId = Result<Path<String>, PathRejection>;

/// How long to wait for a review.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Wait(Duration);

impl TryFrom<f64> for Wait {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        Duration::try_from_secs_f64(seconds.clamp(-1.0, LONGEST_WAIT.as_secs_f64()))
            .map(Self)
            .map_err(|_| "give a number of seconds, 0 or more")
    }
}

impl Wait {
    /// `record` once it is no longer pending, or as it stands when the time is up. There is none
    /// if there was no need to wait, or if the server stops: the caller then asks another replica.
    pub(super) async fn on(self, app: &App, record: &Record) -> Result<Option<Record>, ApiError> {
        if self.0.is_zero() || record.status != Status::Pending {
            return Ok(None);
        }
        let _place = app.place_to_wait()?;
        tokio::select! {
            settled = app.ledger().wait(record.id, Some(self.0)) => Ok(Some(settled?)),
            () = app.stopping() => Ok(None),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Moment(Timestamp);

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let advice = "is not a time; write it like `2027-01-04T10:00:00Z`, with `%2B` for a `+`";
        (text.parse().map(Self)).map_err(|_| format!("{} {advice}", quoted(&text)))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ListQuery {
    decision: Option<String>,
    status: Option<Status>,
    open: Option<bool>,
    queued: Option<Queued>,
    proposed: Option<String>,
    since: Option<Moment>,
    until: Option<Moment>,
    search: Option<String>,
    #[serde(default)]
    oldest_first: bool,
    after: Option<Cursor>,
    limit: Option<NonZeroUsize>,
    #[serde(default)]
    reveal: bool,
}

#[derive(Serialize)]
pub(super) struct RecordPage {
    records: Vec<Record>,
    next: Option<Cursor>,
}

pub(super) async fn list(
    app: State<App>,
    caller: Caller,
    query: Result<Query<ListQuery>, QueryRejection>,
) -> Result<Json<RecordPage>, ApiError> {
    caller.require(Permission::Read)?;
    let Query(query) = query?;
    let view = view(&caller, query.reveal)?;
    let filter = Filter {
        decision: query.decision,
        status: query.status,
        open: query.open,
        queued: query.queued,
        proposed: query.proposed,
        since: query.since.map(|moment| moment.0),
        until: query.until.map(|moment| moment.0),
        search: query.search,
        oldest_first: query.oldest_first,
    };
    let page = Page {
        after: query.after,
        limit: query.limit.map_or(PAGE_SIZE, NonZeroUsize::get),
    };
    let listing = app.ledger().list(&filter, page).await?;
    Ok(Json(RecordPage {
        records: listing.records.into_iter().map(view).collect(),
        next: listing.next,
    }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ShowQuery {
    #[serde(default)]
    wait: Wait,
    #[serde(default)]
    reveal: bool,
}

pub(super) async fn show(
    app: State<App>,
    caller: Caller,
    id: RecordId,
    query: Result<Query<ShowQuery>, QueryRejection>,
) -> Result<Json<Record>, ApiError> {
    caller.require(Permission::Read)?;
    let Query(query) = query?;
    let view = view(&caller, query.reveal)?;
    let record = app.ledger().get(parse_id(id)?).await?;
    let settled = query.wait.on(&app, &record).await?;
    Ok(Json(view(settled.unwrap_or(record))))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReviewBody {
    verdict: Verdict,
    values: Option<Values>,
    note: Option<String>,
    reviewer: Option<String>,
}

pub(super) async fn review(
    app: State<App>,
    caller: Caller,
    id: RecordId,
    request: Request,
) -> Result<Json<Record>, ApiError> {
    caller.require(Permission::Review)?;
    let id = parse_id(id)?;
    let payload = Payload::read(&app, request).await?;
    let body: ReviewBody = payload.json(r#"{"verdict": "approve"}"#)?;
    let named = body.reviewer.as_deref().map(str::trim);
    let reviewer = match (caller.name(), named.filter(|name| !name.is_empty())) {
        (Some(key), Some(other)) if key != other => {
            let (key, other) = (quoted(key), quoted(other));
            let message = format!("the key {key} cannot review as {other}; leave out `reviewer`");
            return Err(ApiError::new(FaultKind::Forbidden, message));
        }
        (key, named) => key.or(named).unwrap_or(UNNAMED_REVIEWER),
    };
    let review = Review {
        verdict: body.verdict,
        values: body.values,
        note: body.note,
    };
    Ok(Json(app.ledger().resolve(id, review, reviewer).await?))
}

/// How `caller` sees a record. Whoever could answer a blind review is not shown the model's
/// answer, unless they say `reveal` and could get that answer by asking the model anyway.
fn view(caller: &Caller, reveal: bool) -> Result<fn(Record) -> Record, ApiError> {
    if reveal && !caller.may(Permission::Ask) {
        let message =
            "a key with the role `review` cannot reveal a blind review; leave out `reveal`";
        return Err(ApiError::new(FaultKind::Forbidden, message));
    }
    Ok(if caller.may(Permission::Review) && !reveal {
        Record::for_reviewer
    } else {
        std::convert::identity
    })
}

fn parse_id(id: RecordId) -> Result<Uuid, ApiError> {
    let Path(id) = id?;
    id.parse().map_err(|_| {
        let message = format!("there is no record {}; an id is a whole UUID", quoted(&id));
        ApiError::new(FaultKind::NotFound, message)
    })
}
