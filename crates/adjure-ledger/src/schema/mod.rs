//! The schema's versions, and the way from each to the next.

use std::time::Duration;

use crate::database::Database;
use crate::place::Dialect;
use crate::sql::Sql;
use crate::{Error, ErrorKind, Result};

/// One version's statements. A released migration never changes; add another.
struct Migration {
    /// For both databases. `ROWID_TYPE` stands for the type of a 64-bit primary key.
    shared: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

const MIGRATIONS: &[Migration] = &[Migration {
    shared: include_str!("1-shared.sql"),
    sqlite: include_str!("1-sqlite.sql"),
    postgres: include_str!("1-postgres.sql"),
}];

const KNOWN: i64 = MIGRATIONS.len() as i64;
const VERSION: &str = "SELECT version FROM adjure_schema";

/// Lists the tables that tell a ledger from an empty database. A PostgreSQL database may be
/// shared with other programs, and an SQLite file may not.
fn tables(dialect: Dialect) -> Sql {
    Sql::new(match dialect {
        Dialect::Sqlite => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        Dialect::Postgres => {
            "SELECT CAST('adjure_schema' AS TEXT) FROM pg_catalog.pg_class
             WHERE relname = 'adjure_schema' AND pg_table_is_visible(oid)"
        }
    })
}

fn is_ledger(database: &Database, tables: &[(String,)]) -> Result<bool> {
    match tables.iter().any(|(name,)| name == "adjure_schema") {
        false if !tables.is_empty() => {
            let cause = "it is another program's database; name another file";
            Err(database.place.unusable(cause))
        }
        found => Ok(found),
    }
}

fn known(database: &Database, version: Option<(i64,)>) -> Result<i64> {
    match version {
        Some((found @ 1..=KNOWN,)) => Ok(found),
        Some((found,)) if found > KNOWN => Err(Error::NewerSchema {
            place: database.place.shown.clone(),
            found,
            known: KNOWN,
        }),
        _ => Err(database.place.unusable("it has no schema version")),
    }
}

pub(crate) async fn check(database: &Database) -> Result<()> {
    known(database, database.row(Sql::new(VERSION)).await?).map(drop)
}

/// Brings the database to the latest version. Nothing is written to one that is refused.
pub(crate) async fn migrate(database: &Database, create: bool) -> Result<()> {
    let dialect = database.dialect();
    let mut version = 0;
    if is_ledger(database, &database.rows(tables(dialect)).await?)? {
        version = known(database, database.row(Sql::new(VERSION)).await?)?;
    } else if !create {
        return Err(database.place.missing());
    }
    if dialect == Dialect::Sqlite {
        use_write_ahead_log(database).await?;
    }
    if version == KNOWN {
        return Ok(());
    }
    // Another process may have done the work while this one waited for its turn.
    let mut transaction = database.write().await?;
    if is_ledger(database, &transaction.rows(tables(dialect)).await?)? {
        version = known(database, transaction.row(Sql::new(VERSION)).await?)?;
    }
    for migration in &MIGRATIONS[version as usize..] {
        let (rowid, own) = match dialect {
            Dialect::Sqlite => ("INTEGER", migration.sqlite),
            Dialect::Postgres => ("BIGINT", migration.postgres),
        };
        let script = migration.shared.replace("ROWID_TYPE", rowid) + own;
        transaction.script(script).await?;
    }
    let done = Sql::new("UPDATE adjure_schema SET version = ?").bind(KNOWN);
    transaction.run(done).await?;
    transaction.commit().await
}

/// SQLite does not wait for its lock when two processes make this switch at once.
async fn use_write_ahead_log(database: &Database) -> Result<()> {
    let mut tries = 0;
    loop {
        match database.maintain::<()>("PRAGMA journal_mode = WAL").await {
            Err(error) if error.kind() == ErrorKind::Unavailable && tries < 50 => tries += 1,
            done => return done.map(drop),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
