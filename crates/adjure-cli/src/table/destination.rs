//! A file that a command writes: never one that it reads, and under its name only when whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::is_stdin;
use crate::error::{Error, Result};

/// A file being written. Dropped unfinished, it leaves what was there before.
pub struct Destination {
    file: File,
    /// Where the file is for now, and what it will replace. A pipe or a device has neither.
    partial: Option<(PathBuf, PathBuf)>,
}

impl Destination {
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            let (file, partial) = (File::create(path)?, None);
            return Ok(Self { file, partial });
        }
        let (beside, target) = names(path);
        let mut options = File::options();
        // It holds the same texts as the ledger, which only its owner may read.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options
            .write(true)
            .create(true)
            .truncate(true)
            .open(&beside)?;
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        let partial = Some((beside, target));
        Ok(Self { file, partial })
    }

    /// Gives the file its name.
    pub fn finish(&mut self) -> io::Result<()> {
        if let Some((beside, target)) = &self.partial {
            self.file.sync_all()?;
            fs::rename(beside, target)?;
        }
        self.partial = None;
        Ok(())
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if let Some((beside, _)) = &self.partial {
            // It is named as partial, so one that cannot be removed misleads nobody.
            let _ = fs::remove_file(beside);
        }
    }
}

/// The name of a file while it is written, and afterwards.
fn names(path: &Path) -> (PathBuf, PathBuf) {
    let target = path.canonicalize().unwrap_or(path.into());
    (target.with_added_extension("partial"), target)
}

/// Refuses, before any work is done, an output that has no folder to go in or that would replace
/// a file that the command reads, by whatever name or link.
pub fn refuse_overwrite<'a>(
    output: &Path,
    sources: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let real = |path: &Path| {
        let path = match is_stdin(path) {
            true => Path::new("/dev/stdin"),
            false => path,
        };
        match path.canonicalize() {
            Ok(path) => Some(path).filter(|path| path.is_file()),
            // A ledger may not be there yet.
            Err(_) => std::path::absolute(path).ok(),
        }
    };
    let folder = output.parent().filter(|folder| !folder.is_empty());
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        let cause = format!("there is no folder `{}`", folder.display());
        return Err(Error::bad_input(cause).at(format!("cannot write `{}`", output.display())));
    }
    let written = <[PathBuf; 2]>::from(names(output)).map(|path| real(&path));
    match (sources.into_iter().filter_map(real)).any(|source| written.contains(&Some(source))) {
        true => Err(Error::bad_input(format!(
            "writing `{}` would replace a file that this command reads; name another",
            output.display()
        ))),
        false => Ok(()),
    }
}
