//! Shows a model's download, whichever command set it off.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use adjure::local::Download;
use indicatif::{HumanBytes, ProgressBar};

use crate::terminal::{progress, safe};

/// Smaller files are over before a bar could be read.
const SMALLEST: u64 = 1 << 20;

pub fn watch() {
    let bars = Mutex::new(HashMap::new());
    adjure::local::on_download(move |download: &Download| {
        if download.total < SMALLEST {
            return;
        }
        let mut bars = bars.lock().unwrap_or_else(PoisonError::into_inner);
        let name = safe(&format!("{} of {}", download.file, download.model));
        let bar = bars
            .entry(name.clone())
            .or_insert_with(|| start(&name, download.total));
        bar.set_position(download.done);
        if download.done == download.total {
            bars.remove(&name);
        }
    });
}

fn start(name: &str, total: u64) -> ProgressBar {
    // A log gets no bar, so this line is what explains the wait.
    note!("Downloading {name} ({}), once", HumanBytes(total));
    let template = "{bar:30.cyan/dim} {bytes} of {total_bytes}, {bytes_per_sec}{left}";
    progress(Some(total), template)
}
