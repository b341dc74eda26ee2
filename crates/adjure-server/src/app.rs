//! What a server is given, and the state that its handlers share.

use std::sync::Arc;

use adjure::ledger::Ledger;
use adjure::local::LocalModel;
use adjure::text::{quoted, suggestion};
use adjure::{Decider, Model};
use adjure_wire::FaultKind;
use indexmap::IndexMap;
use tokio::sync::{Semaphore, SemaphorePermit, watch};

use crate::models::Models;
use crate::{ApiError, Keys, Patience, StartError};

/// The default limit on a request's body, after decompression.
pub const DEFAULT_MAX_BODY_BYTES: usize = 4 << 20;

/// The most requests that wait for a model. The built-in model's own queue is full long before.
const MAX_ASKING: usize = 1024;

/// The most requests that wait for a reviewer.
const MAX_WAITING: usize = 2048;

/// Large bodies in memory at once may add up to this many of the largest.
const LARGE_BODIES: usize = 16;

/// What a server serves, and to whom.
#[non_exhaustive]
pub struct Config {
    /// Where records are kept. Every served decision writes to it.
    pub ledger: Ledger,
    /// The served decisions.
    pub deciders: Vec<Decider>,
    /// Who may call. With none, the server listens on loopback only.
    pub keys: Option<Keys>,
    /// What answers to the name `local` on the public protocols.
    pub local: Arc<dyn Model>,
    /// What answers to the aliases, in place of `local`.
    pub model: Option<Arc<dyn Model>>,
    /// Model names to accept besides those that stock clients send.
    pub aliases: Vec<String>,
    /// The limit on a request's body, after decompression.
    pub max_body_bytes: usize,
    /// How long to wait for slow clients.
    pub patience: Patience,
}

impl Config {
    /// The built-in model, with no decisions and no keys.
    pub fn new(ledger: Ledger) -> Self {
        Self {
            ledger,
            deciders: Vec::new(),
            keys: None,
            local: Arc::new(LocalModel::default()),
            model: None,
            aliases: Vec::new(),
            max_body_bytes: DEFAULT_MAX_BODY_BYTES,
            patience: Patience::default(),
        }
    }
}

/// The state that handlers share. A clone is cheap.
#[derive(Clone)]
pub struct App(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    ledger: Ledger,
    keys: Option<Keys>,
    deciders: IndexMap<String, Decider>,
    stop: watch::Sender<bool>,
    pub(crate) models: Models,
    pub(crate) max_body_bytes: usize,
    pub(crate) patience: Patience,
    /// One permit for each KiB of large body.
    pub(crate) body_room: Arc<Semaphore>,
    asking: Semaphore,
    waiting: Semaphore,
}

impl App {
    pub(crate) fn new(config: Config) -> Result<Self, StartError> {
        let mut deciders = IndexMap::new();
        for decider in config.deciders {
            let name = decider.decision().name().to_owned();
            let decider = decider.with_ledger(config.ledger.clone());
            if deciders.insert(name.clone(), decider).is_some() {
                return Err(StartError::SameName(name));
            }
        }
        let room = config.max_body_bytes.div_ceil(1024) * LARGE_BODIES;
        Ok(Self(Arc::new(Shared {
            ledger: config.ledger,
            keys: config.keys,
            deciders,
            stop: watch::Sender::new(false),
            models: Models::new(config.local, config.model, config.aliases),
            max_body_bytes: config.max_body_bytes,
            patience: config.patience,
            body_room: Arc::new(Semaphore::new(room)),
            asking: Semaphore::new(MAX_ASKING),
            waiting: Semaphore::new(MAX_WAITING),
        })))
    }

    /// The ledger.
    pub fn ledger(&self) -> &Ledger {
        &self.0.ledger
    }

    /// The keys. A server with none trusts whoever reaches it on loopback.
    pub fn keys(&self) -> Option<&Keys> {
        self.0.keys.as_ref()
    }

    /// The served decisions, in the order given.
    pub fn deciders(&self) -> impl ExactSizeIterator<Item = &Decider> {
        self.0.deciders.values()
    }

    /// The served decision called `name`.
    pub fn decider(&self, name: &str) -> Option<&Decider> {
        self.0.deciders.get(name)
    }

    /// Ends once the server has been told to stop.
    pub async fn stopping(&self) {
        // The sender lives as long as `self`, so this cannot fail.
        let _ = self.0.stop.subscribe().wait_for(|stop| *stop).await;
    }

    pub(crate) fn stop(&self) {
        self.0.stop.send_replace(true);
    }

    pub(crate) fn place_to_ask(&self) -> Result<SemaphorePermit<'_>, ApiError> {
        (self.0.asking.try_acquire()).map_err(|_| ApiError::busy("requests for a model"))
    }

    pub(crate) fn place_to_wait(&self) -> Result<SemaphorePermit<'_>, ApiError> {
        (self.0.waiting.try_acquire()).map_err(|_| ApiError::busy("waits for a review"))
    }

    pub(crate) fn no_such_decision(&self, name: &str) -> ApiError {
        let advice = match self.0.deciders.len() {
            0 => "name its file when you start `adjure serve`".into(),
            _ => suggestion(name, self.0.deciders.keys()),
        };
        let message = format!("no decision {} is served; {advice}", quoted(name));
        ApiError::new(FaultKind::NotFound, message)
    }
}
