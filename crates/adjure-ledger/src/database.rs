//! The connections: several that read, and one that writes.

use std::time::Duration;

use serde::de::DeserializeOwned;
use sqlx::any::AnyPoolOptions;
use sqlx::{Any, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor};

use crate::Result;
use crate::place::{Dialect, Place};
use crate::sql::{Columns, Sql};

/// `synchronous = FULL` syncs the log at every commit, so a record survives a power cut too.
const PRAGMAS: &str = "PRAGMA busy_timeout = 60000; PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864;
    PRAGMA wal_autocheckpoint = 8000";
/// The writer touches pages all over the indexes. Readers keep SQLite's default of 2 MB.
const WRITER_CACHE: &str = "PRAGMA cache_size = -32000";

/// Gives PostgreSQL one writer at a time, as SQLite has. Inserts share commits, so this costs
/// little, and it rules out deadlocks. A replica that vanishes loses its turn after ten seconds.
/// The lock's key is `adjure` in ASCII.
const TAKE_TURN: &str = "SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT 1 FROM pg_advisory_xact_lock(107083925844581)";

pub(crate) struct Database {
    pub place: Place,
    readers: AnyPool,
    writer: AnyPool,
}

impl Database {
    pub async fn connect(place: Place) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (dialect, options) = (place.dialect, place.options.clone());
        let pool = |connections, cache: &'static str| {
            let pool = AnyPoolOptions::new().max_connections(connections);
            let pool = match dialect {
                Dialect::Postgres => pool.acquire_timeout(Duration::from_secs(3)),
                Dialect::Sqlite => (pool.acquire_timeout(Duration::from_secs(60)))
                    .test_before_acquire(false)
                    .after_connect(move |connection, _| {
                        let pragmas = format!("{PRAGMAS}; {cache}");
                        Box::pin(async {
                            connection.execute(AssertSqlSafe(pragmas)).await.map(drop)
                        })
                    }),
            };
            pool.connect_lazy_with(options.clone().disable_statement_logging())
        };
        let (readers, writer) = (pool(8, ""), pool(1, WRITER_CACHE));
        let database = Self {
            place,
            readers,
            writer,
        };
        // A pool retries until it times out, which would hide why the first connection fails.
        let probe = async {
            let mut connection = options.connect().await?;
            if dialect == Dialect::Sqlite {
                connection.execute(PRAGMAS).await?;
            }
            connection.close().await
        };
        database.in_time(probe).await?;
        Ok(database)
    }

    pub fn dialect(&self) -> Dialect {
        self.place.dialect
    }

    pub fn is_closed(&self) -> bool {
        self.readers.is_closed()
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    /// Bounds the wait for a server that has stopped answering.
    async fn in_time<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        let done = match self.dialect() {
            Dialect::Sqlite => work.await,
            Dialect::Postgres => (tokio::time::timeout(Duration::from_secs(20), work).await)
                .map_err(|_| self.place.unavailable("it did not answer in 20 s"))?,
        };
        done.map_err(|error| self.place.explain(error))
    }

    pub async fn rows<T: Columns>(&self, sql: Sql) -> Result<Vec<T>> {
        let work = async { sql.rows(&mut *self.readers.acquire().await?).await };
        self.in_time(work).await
    }

    pub async fn row<T: Columns>(&self, sql: Sql) -> Result<Option<T>> {
        Ok(self.rows(sql).await?.pop())
    }

    /// Runs a statement that cannot be part of a transaction, for as long as it takes.
    pub async fn maintain<T: Columns>(&self, statement: &str) -> Result<Vec<T>> {
        let work = async {
            let mut connection = self.writer.acquire().await?;
            Sql::new(statement).rows(&mut connection).await
        };
        work.await.map_err(|error| self.place.explain(error))
    }

    /// Waits for the turn to write. Dropping the transaction undoes it.
    pub async fn write(&self) -> Result<Transaction<'_>> {
        let (writer, dialect) = (self.writer.clone(), self.dialect());
        // In a task of its own: a `BEGIN` cancelled halfway would leave the connection locked.
        let begin = tokio::spawn(async move {
            if dialect == Dialect::Sqlite {
                return writer.begin_with("BEGIN IMMEDIATE").await;
            }
            let begin = writer.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED");
            let mut inner = begin.await?;
            (&mut *inner).execute(TAKE_TURN).await?;
            Ok(inner)
        });
        let begun = async { begin.await.unwrap_or(Err(sqlx::Error::WorkerCrashed)) };
        let (database, inner) = (self, self.in_time(begun).await?);
        Ok(Transaction { database, inner })
    }

    /// Runs one statement as a transaction.
    pub async fn write_one<T: Columns>(&self, sql: Sql) -> Result<Vec<T>> {
        let mut transaction = self.write().await?;
        let rows = transaction.rows(sql).await?;
        transaction.commit().await?;
        Ok(rows)
    }

    /// Reads a stored JSON value.
    pub fn decode<T: DeserializeOwned>(&self, body: &str) -> Result<T> {
        serde_json::from_str(body)
            .map_err(|error| (self.place).unusable(format!("a stored value is damaged: {error}")))
    }
}

pub(crate) struct Transaction<'a> {
    pub database: &'a Database,
    inner: sqlx::Transaction<'static, Any>,
}

impl Transaction<'_> {
    pub async fn rows<T: Columns>(&mut self, sql: Sql) -> Result<Vec<T>> {
        self.database.in_time(sql.rows(&mut self.inner)).await
    }

    pub async fn row<T: Columns>(&mut self, sql: Sql) -> Result<Option<T>> {
        Ok(self.rows(sql).await?.pop())
    }

    pub async fn run(&mut self, sql: Sql) -> Result<()> {
        self.rows::<()>(sql).await.map(drop)
    }

    pub async fn run_all(&mut self, statements: Vec<Sql>) -> Result<()> {
        for sql in statements {
            self.run(sql).await?;
        }
        Ok(())
    }

    /// Runs several statements that take no values, for as long as they take.
    pub async fn script(&mut self, script: String) -> Result<()> {
        match (&mut *self.inner).execute(AssertSqlSafe(script)).await {
            Ok(_) => Ok(()),
            Err(error) => Err(self.database.place.explain(error)),
        }
    }

    pub async fn commit(self) -> Result<()> {
        self.database.in_time(self.inner.commit()).await
    }
}

#[cfg(test)]
mod tests {
    use adjure_core::{Answer, Decision, Format, Provenance};
    use jiff::Timestamp;

    use crate::{Error, Filter, Ledger, Page};

    #[tokio::test]
    async fn a_full_disk_is_named_and_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let place = folder.path().join("adjure.db").display().to_string();
        let ledger = Ledger::open(&place).await.unwrap();
        let source = "questions.spam = { type = 'noul', instructions = 'Is this spam?' }";
        let mail = Decision::parse(source, Format::Toml, "mail").unwrap();
        let store = async |text: &str| {
            let answers = [("spam".into(), Answer::noul(0.9, None).unwrap())].into();
            let proposal = mail.propose(&text.into(), &answers).unwrap();
            let (source, now) = (Provenance::default(), Timestamp::now());
            let record = mail.record(text.into(), proposal, source, now);
            let inserted = ledger.insert(&mail, record, None).await;
            inserted.map(|inserted| inserted.record)
        };
        // SQLite fails at this limit as it does on a full disk.
        let limit = async |pages| {
            let pragma = format!("PRAGMA max_page_count = {pages}");
            ledger.database.maintain::<()>(&pragma).await.unwrap()
        };
        let (first, large) = (store("kept").await.unwrap(), "x".repeat(100_000));
        limit(1).await;
        assert_eq!(store(&large).await, Err(Error::Full { place }));
        limit(1000).await;
        let second = store(&large).await.unwrap();
        let listing = ledger.list(&Filter::default(), Page::first(9)).await;
        assert_eq!(listing.unwrap().records, [second, first]);
    }
}
