//! Adjure's records and reviews, on SQLite or PostgreSQL.
//!
//! ```no_run
//! use adjure_core::Review;
//! use adjure_ledger::{Filter, Ledger};
//!
//! # async fn approve_next() -> Result<(), adjure_ledger::Error> {
//! let ledger = Ledger::open("adjure.db").await?;
//! if let Some(record) = ledger.next(&Filter::queue(), "night-shift", None).await? {
//!     ledger.resolve(record.id, Review::approve(), "night-shift").await?;
//! }
//! ledger.close().await
//! # }
//! ```
//!
//! Writers take turns, across processes and replicas, and every write is durable on return.
//! Every read first applies the timeouts that are due. Records come back whole: call
//! [`Record::for_reviewer`](adjure_core::Record::for_reviewer) before showing one to a reviewer.

mod claims;
mod database;
mod definitions;
mod error;
mod figures;
mod filter;
mod insert;
mod learning;
mod outbox;
mod place;
mod purge;
mod queue;
mod read;
mod review;
mod row;
mod schema;
mod search;
mod sql;
mod watch;

use std::sync::Arc;

use tokio::sync::{broadcast, mpsc};
pub use uuid::Uuid;

pub use error::{Error, ErrorKind};
pub use figures::Figures;
pub use filter::{Cursor, Filter, Listing, Page};
pub use insert::Inserted;
pub use learning::Withdrawal;
pub use outbox::Message;
pub use purge::Purge;
pub use queue::QueueCount;
pub use read::short_id;

use database::Database;
use place::Place;

type Result<T> = std::result::Result<T, Error>;

/// The database of records and reviews. Clones share their connections. It needs a Tokio runtime.
#[derive(Clone)]
pub struct Ledger {
    database: Arc<Database>,
    definitions: Arc<definitions::Cache>,
    inserts: mpsc::Sender<insert::Job>,
    /// The reviews that this process ends, so that its own waiters need not poll for them.
    resolved: broadcast::Sender<Uuid>,
}

impl Ledger {
    /// Opens the ledger at a path or a `postgres://` URL, creating or migrating it as needed.
    pub async fn open(place: &str) -> Result<Self> {
        Self::start(place, true).await
    }

    /// Opens a ledger that exists, or gives [`Error::Missing`].
    pub async fn open_existing(place: &str) -> Result<Self> {
        Self::start(place, false).await
    }

    async fn start(place: &str, create: bool) -> Result<Self> {
        let place = Place::parse(place)?;
        place.prepare(create)?;
        let database = Arc::new(Database::connect(place).await?);
        if let Err(error) = schema::migrate(&database, create).await {
            database.close().await;
            return Err(error);
        }
        Ok(Self {
            inserts: insert::spawn_writer(database.clone()),
            definitions: Arc::default(),
            resolved: broadcast::Sender::new(1024),
            database,
        })
    }

    /// The path, or the URL without its password and parameters.
    pub fn place(&self) -> &str {
        &self.database.place.shown
    }

    /// Checks that the database answers, and that no later release has migrated it.
    pub async fn ready(&self) -> Result<()> {
        schema::check(&self.database).await
    }

    /// Closes the connections of every clone. The last process to close an SQLite ledger folds
    /// the write-ahead log into the file. Nothing is lost without this.
    pub async fn close(&self) -> Result<()> {
        self.database.close().await;
        Ok(())
    }
}

impl std::fmt::Debug for Ledger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Ledger").field(&self.place()).finish()
    }
}
