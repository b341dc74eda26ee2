//! Loads a checkpoint's parts on first use, and shares them within the process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use adjure_engine::Precision;
use tokio::sync::OnceCell;

use crate::hub::{Role, Source};
use crate::tokens::Tokens;
use crate::{Result, blocking};

/// A checkpoint's weights, ready to run.
pub(crate) trait Weights: Sized + Send + Sync + 'static {
    const ROLE: Role;

    fn load(folder: &Path, precision: Precision) -> Result<Self>;
}

/// The checkpoints of one role that this process has named. They stay loaded until it ends.
pub(crate) type Shelf<W> = LazyLock<Mutex<HashMap<(Source, Precision), Arc<Lazy<W>>>>>;

/// One checkpoint at one precision.
pub(crate) struct Lazy<W> {
    pub source: Source,
    precision: Precision,
    folder: OnceCell<PathBuf>,
    tokens: OnceCell<Arc<Tokens>>,
    weights: OnceCell<Arc<W>>,
}

impl<W: Weights> Lazy<W> {
    pub fn on(shelf: &Shelf<W>, source: Source, precision: Precision) -> Arc<Self> {
        let mut shelf = shelf.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = shelf.entry((source.clone(), precision));
        Arc::clone(entry.or_insert_with(|| {
            Arc::new(Self {
                source,
                precision,
                folder: OnceCell::new(),
                tokens: OnceCell::new(),
                weights: OnceCell::new(),
            })
        }))
    }

    pub async fn fetch(&self) -> Result<&PathBuf> {
        let fetch = || self.source.fetch_all(W::ROLE);
        self.folder.get_or_try_init(fetch).await
    }

    /// The tokenizer alone, which does not need the weights to be fetched.
    pub async fn tokens(&self) -> Result<&Arc<Tokens>> {
        let load = || async {
            let [_, file, _] = W::ROLE.files();
            let path = self.source.fetch(file).await?.join(file);
            blocking(move || Tokens::load(&path).map(Arc::new)).await
        };
        self.tokens.get_or_try_init(load).await
    }

    /// The tokenizer and the weights, which load side by side.
    pub async fn load(&self) -> Result<(&Arc<Tokens>, &Arc<W>)> {
        let folder = self.fetch().await?;
        let weights = self.weights.get_or_try_init(|| {
            let (folder, precision) = (folder.clone(), self.precision);
            blocking(move || W::load(&folder, precision).map(Arc::new))
        });
        tokio::try_join!(self.tokens(), weights)
    }
}
