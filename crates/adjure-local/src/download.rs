//! Downloads one file into the Hugging Face cache, and reports how far it has come.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use adjure_core::ModelError;
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError};

use crate::Result;
use crate::hub::CONFIG;

/// How far the download of one file has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Download {
    /// The checkpoint's hub id.
    pub model: String,
    /// The file's name.
    pub file: String,
    /// Bytes received.
    pub done: u64,
    /// Bytes in all.
    pub total: u64,
}

type Watcher = Box<dyn Fn(&Download) + Send + Sync>;

static WATCHER: OnceLock<Watcher> = OnceLock::new();

/// Calls `watcher` as any model of this process downloads files. Its last call for a file has
/// `done == total`. Only the first watcher given counts.
pub fn on_download(watcher: impl Fn(&Download) + Send + Sync + 'static) {
    WATCHER.get_or_init(|| Box::new(watcher));
}

/// Fetches `file`, and says whether the checkpoint has it.
pub(crate) async fn download(id: &str, revision: Option<String>, file: &str) -> Result<bool> {
    let offline = std::env::var("HF_HUB_OFFLINE").unwrap_or_default();
    if ["1", "on", "yes", "true"].contains(&offline.to_lowercase().as_str()) {
        return Err(ModelError::Setup(format!(
            "`{file}` of `{id}` is not in the cache and `HF_HUB_OFFLINE` is set; \
                 unset it and run `adjure models pull`"
        )));
    }
    let reporter = Arc::new(Reporter {
        model: id.into(),
        file: file.into(),
        total: AtomicU64::new(0),
    });
    let download = async {
        let (owner, name) = hf_hub::split_id(id);
        let repo = HFClient::new()?.model(owner, name);
        let request = repo.download_file().filename(file);
        let request = request.maybe_revision(revision);
        request.progress(reporter.clone()).send().await
    };
    // Boxed, or this rare step would set the size of every request's future.
    match Box::pin(download).await {
        Ok(_) => {
            reporter.report(u64::MAX);
            Ok(true)
        }
        Err(HFError::EntryNotFound { .. }) if file != CONFIG => Ok(false),
        Err(error) => Err(failed_download(id, file, &error)),
    }
}

fn failed_download(id: &str, file: &str, error: &HFError) -> ModelError {
    ModelError::Setup(match error {
        HFError::EntryNotFound { .. }
        | HFError::RepoNotFound { .. }
        | HFError::RevisionNotFound { .. }
        | HFError::AuthRequired { .. }
        | HFError::Forbidden { .. } => format!(
            "there is no folder `{id}`, and the hub does not offer that model or revision; \
             check the name, or set `HF_TOKEN` for a private model"
        ),
        HFError::Io(error) => format!(
            "cannot save `{file}` of `{id}` in `{}`: {error}; make room, or point `HF_HOME` at \
             another folder",
            hf_hub::resolve_cache_dir().display()
        ),
        HFError::CacheLockTimeout { .. } => {
            format!("another process is downloading `{file}` of `{id}`; try again when it is done")
        }
        _ => format!(
            "the download of `{file}` of `{id}` failed or was cut off ({error}); check the \
             network and run `adjure models pull`"
        ),
    })
}

struct Reporter {
    model: String,
    file: String,
    total: AtomicU64,
}

impl Reporter {
    fn report(&self, done: u64) {
        let total = self.total.load(Ordering::Relaxed);
        // The end is reported once, when the file is in place.
        if let Some(watcher) = WATCHER.get()
            && (done < total || done == u64::MAX)
        {
            watcher(&Download {
                model: self.model.clone(),
                file: self.file.clone(),
                done: done.min(total),
                total,
            });
        }
    }
}

impl ProgressHandler for Reporter {
    fn on_progress(&self, event: &ProgressEvent) {
        match event {
            ProgressEvent::Download(DownloadEvent::Start { total_bytes, .. }) => {
                self.total.store(*total_bytes, Ordering::Relaxed);
            }
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().for_each(|f| self.report(f.bytes_completed));
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed, ..
            }) => self.report(*bytes_completed),
            _ => {}
        }
    }
}
