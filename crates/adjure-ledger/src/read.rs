//! Finding and listing records.

use std::collections::HashMap;

use adjure_core::Record;
use adjure_core::text::quoted;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use uuid::Uuid;

use crate::insert::hashed_key;
use crate::sql::Sql;
use crate::{Cursor, Error, Filter, Ledger, Listing, Page, Result};

/// How many records an export holds at a time, and a statement looks up.
const CHUNK: usize = 256;
/// Fewer digits of an id would too easily name the wrong record.
const MIN_DIGITS: usize = 4;

/// The last eight digits of an id, for people. They are random, where the first are the time.
pub fn short_id(id: Uuid) -> String {
    format!("{:08x}", id.as_u128() as u32)
}

impl Ledger {
    /// The record with this id.
    pub async fn get(&self, id: Uuid) -> Result<Record> {
        self.current(self.stored(id).await?).await
    }

    /// The record as it is stored, even if its review is overdue.
    pub(crate) async fn stored(&self, id: Uuid) -> Result<Record> {
        let sql = Sql::new("SELECT body FROM adjure_records WHERE id = ?").bind(id);
        let found: Option<(String,)> = self.database.row(sql).await?;
        let (body,) = found.ok_or_else(|| Error::NotFound(id.to_string()))?;
        self.database.decode(&body)
    }

    /// The record whose id is `typed`, or the only one whose id starts or ends with it.
    pub async fn find(&self, typed: &str) -> Result<Record> {
        if let Ok(id) = Uuid::try_parse(typed.trim()) {
            return self.get(id).await;
        }
        let part = typed.trim().to_ascii_lowercase();
        if !part
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
            || part.len() > 36
        {
            return Err(Error::NotFound(typed.into()));
        }
        if part.len() < MIN_DIGITS {
            let advice = format!("give at least {MIN_DIGITS} digits of the id");
            return Err(Error::Invalid(format!(
                "{} is too short; {advice}",
                quoted(typed)
            )));
        }
        let sql = Sql::new("SELECT id FROM adjure_records WHERE id LIKE ? OR id LIKE ? LIMIT 2")
            .bind(&format!("{part}%"))
            .bind(&format!("%{part}"));
        match &self.database.rows::<(String,)>(sql).await?[..] {
            [] => Err(Error::NotFound(typed.into())),
            [(id,)] => self.get(self.parse_id(id)?).await,
            _ => Err(Error::Ambiguous(typed.into())),
        }
    }

    pub(crate) fn parse_id(&self, stored: &str) -> Result<Uuid> {
        Uuid::try_parse(stored).map_err(|error| self.database.place.unusable(error))
    }

    /// The record that was inserted with `key` for the decision of this name.
    pub async fn by_key(&self, decision: &str, key: &str) -> Result<Option<Record>> {
        Ok(self.by_keys(decision, &[key.into()]).await?.pop().flatten())
    }

    /// [`by_key`](Self::by_key) for many keys at once, in their order.
    pub async fn by_keys(&self, decision: &str, keys: &[String]) -> Result<Vec<Option<Record>>> {
        let mut records = Vec::with_capacity(keys.len());
        for keys in keys.chunks(CHUNK) {
            let keys: Vec<String> = keys.iter().map(|key| hashed_key(decision, key)).collect();
            let sql = Sql::new("SELECT unique_key, body FROM adjure_records WHERE unique_key IN");
            let rows: Vec<(String, String)> = self.database.rows(sql.list(&keys)).await?;
            let bodies: HashMap<_, _> = rows.into_iter().collect();
            for key in &keys {
                records.push(match bodies.get(key) {
                    Some(body) => Some(self.current(self.database.decode(body)?).await?),
                    None => None,
                });
            }
        }
        Ok(records)
    }

    /// One page of the records that `filter` picks.
    pub async fn list(&self, filter: &Filter, page: Page) -> Result<Listing> {
        self.sweep().await?;
        let limit = page.limit.clamp(1, Page::MAX_LIMIT);
        let one_more = Page {
            limit: limit + 1,
            ..page
        };
        let sql = filter.select(self.database.dialect(), "position, body", one_more, |sql| {
            sql
        });
        let rows: Vec<(i64, String)> = self.database.rows(sql).await?;
        let records = rows
            .iter()
            .take(limit)
            .map(|(_, body)| self.database.decode(body));
        Ok(Listing {
            records: records.collect::<Result<_>>()?,
            next: (rows.len() > limit).then(|| Cursor(rows[limit - 1].0)),
        })
    }

    /// How many records `filter` picks. Unlike a page, this takes longer the more there are.
    pub async fn count(&self, filter: &Filter) -> Result<u64> {
        self.sweep().await?;
        let all = Page::first(isize::MAX as usize);
        let picked = filter.select(self.database.dialect(), "position", all, |sql| sql);
        let count: Option<(i64,)> = self.database.row(picked.count()).await?;
        Ok(count.map_or(0, |(count,)| count as u64))
    }

    /// Every record that `filter` picks, in constant memory. It reads a page at a time and holds
    /// no snapshot, so a slow consumer keeps nobody waiting.
    pub fn export(&self, filter: Filter) -> BoxStream<'static, Result<Record>> {
        let start = (self.clone(), filter, Some(Page::first(CHUNK)));
        let pages = stream::try_unfold(start, |(ledger, filter, page)| async move {
            let Some(page) = page else {
                return Ok::<_, Error>(None);
            };
            let Listing { records, next } = ledger.list(&filter, page).await?;
            let next = next.map(|cursor| Page {
                after: Some(cursor),
                ..page
            });
            Ok(Some((
                stream::iter(records).map(Ok),
                (ledger, filter, next),
            )))
        });
        pages.try_flatten().boxed()
    }
}
