//! Where a ledger is: reading the path or URL, and naming it in errors.

use std::fmt::Write;
use std::fs::OpenOptions;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use adjure_core::text::quoted;
use sqlx::any::AnyConnectOptions;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

pub(crate) struct Place {
    pub dialect: Dialect,
    pub options: AnyConnectOptions,
    /// The path as given, or the URL without anything secret.
    pub shown: String,
}

impl Place {
    pub fn parse(place: &str) -> Result<Self> {
        let refuse = |what: &str| {
            let advice = "a ledger is a path or a URL such as `postgres://user@host/database`";
            Err(Error::Invalid(format!("{what}; {advice}")))
        };
        match place.trim().split_once("://") {
            Some(("postgres" | "postgresql", _)) => Self::postgres(place.trim()),
            Some((scheme, _)) => refuse(&format!("{} URLs are not supported", quoted(scheme))),
            None if place.trim().is_empty() => refuse("the ledger's place is empty"),
            None if place.contains("password=") => refuse("connection strings are not supported"),
            None => Self::sqlite(place),
        }
    }

    fn postgres(url: &str) -> Result<Self> {
        // An `@` past the host means that a password with `/`, `?` or `#` was split in two.
        let whole = |options: &AnyConnectOptions| {
            let url = &options.database_url;
            let rest = [Some(url.path()), url.query(), url.fragment()];
            !rest.into_iter().flatten().any(|part| part.contains('@'))
        };
        let options = url.parse().ok().filter(whole).ok_or_else(|| {
            let advice = "percent-encode any `@`, `/`, `?` or `#` in its user or password";
            Error::Invalid(format!("the ledger's URL is not valid; {advice}"))
        })?;
        let mut shown = options.database_url.clone();
        // This fails only for a URL with no host, which has no password either.
        let _ = shown.set_password(None);
        shown.set_query(None);
        shown.set_fragment(None);
        Ok(Self {
            dialect: Dialect::Postgres,
            shown: shown.into(),
            options,
        })
    }

    fn sqlite(path: &str) -> Result<Self> {
        let invalid = |why: &dyn std::error::Error| {
            Error::Invalid(format!("{} is not a usable path: {why}", quoted(path)))
        };
        // Absolute and fully escaped, so that neither sqlx nor SQLite reads any of it as options.
        let absolute = std::path::absolute(path).map_err(|error| invalid(&error))?;
        let mut url = String::from("sqlite:");
        for byte in absolute.as_os_str().as_encoded_bytes() {
            let _ = write!(url, "%{byte:02x}");
        }
        Ok(Self {
            dialect: Dialect::Sqlite,
            options: url.parse().map_err(|error| invalid(&error))?,
            shown: path.into(),
        })
    }

    /// Makes sure that an SQLite file exists. A new one is for its owner alone, and SQLite gives
    /// its side files the same mode.
    pub fn prepare(&self, create: bool) -> Result<()> {
        if self.dialect == Dialect::Postgres {
            return Ok(());
        }
        // Closing any handle to a file drops the process's locks on it, so no other thread may
        // go on to lock a new file while the handle that made it is open.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let path = Path::new(&self.shown);
        let made = match path.metadata() {
            Ok(found) if found.is_dir() => {
                return Err(self.unusable("it is a folder; name a file in it"));
            }
            #[cfg(unix)]
            Ok(found) if create && found.is_file() && found.len() == 0 => {
                std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
            }
            Ok(_) => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            Err(_) if !create => return Err(self.missing()),
            Err(_) => create_private(path),
        };
        made.map_err(|error| match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => self.full(),
            io::ErrorKind::NotFound => self.unusable("its folder does not exist"),
            _ => self.unusable(error),
        })
    }

    /// Sorts a driver's error by what can be done about it.
    pub fn explain(&self, error: sqlx::Error) -> Error {
        let refusal = match error {
            sqlx::Error::Database(refusal) => refusal,
            sqlx::Error::PoolTimedOut => return self.unavailable("no connection came in time"),
            sqlx::Error::PoolClosed => return self.unavailable("it has been closed"),
            sqlx::Error::Io(cause) => return self.unavailable(cause),
            sqlx::Error::ColumnDecode { .. } | sqlx::Error::Configuration(_) => {
                return self.unusable(error);
            }
            other => return self.unavailable(other),
        };
        let (code, cause) = (refusal.code().unwrap_or_default(), refusal.message());
        match self.dialect {
            // https://sqlite.org/rescode.html; the low byte is the primary code.
            Dialect::Sqlite => match code.parse().map_or(0, |code: u32| code & 0xff) {
                13 => self.full(),
                10 => self.unavailable(format!("{cause}; check that the disk is not full")),
                8 | 14 => self.unavailable(format!("{cause}; it and its folder must be writable")),
                5..=7 | 15 => self.unavailable(cause),
                _ => self.unusable(cause),
            },
            // https://www.postgresql.org/docs/current/errcodes-appendix.html
            Dialect::Postgres => match code.get(..2) {
                _ if code == "53100" => self.full(),
                Some("22" | "23" | "3D" | "3F" | "42" | "XX") => self.unusable(cause),
                _ => self.unavailable(cause),
            },
        }
    }

    pub fn unavailable(&self, cause: impl ToString) -> Error {
        let (place, cause) = (self.shown.clone(), cause.to_string());
        Error::Unavailable { place, cause }
    }

    pub fn unusable(&self, cause: impl ToString) -> Error {
        let (place, cause) = (self.shown.clone(), cause.to_string());
        Error::Unusable { place, cause }
    }

    pub fn missing(&self) -> Error {
        let place = self.shown.clone();
        Error::Missing { place }
    }

    fn full(&self) -> Error {
        let place = self.shown.clone();
        Error::Full { place }
    }
}

fn create_private(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
