//! Statements that both databases take.

use std::fmt::Write;

use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, FromRow, Row};

/// A bound value. Every column is a 64-bit integer or text.
#[derive(Clone)]
pub(crate) enum Arg {
    Int(Option<i64>),
    Text(Option<String>),
}

macro_rules! args {
    ($($type:ty: |$value:ident| $arg:expr;)+) => {$(
        impl From<$type> for Arg {
            fn from($value: $type) -> Self {
                $arg
            }
        }
    )+};
}

args! {
    i64: |number| Self::Int(Some(number));
    bool: |flag| Self::Int(Some(flag.into()));
    Option<i64>: |number| Self::Int(number);
    jiff::Timestamp: |time| time.as_microsecond().into();
    uuid::Uuid: |id| Self::Text(Some(id.to_string()));
    &str: |text| Some(text).into();
    &String: |text| text.as_str().into();
    // PostgreSQL refuses NUL in text. Records lose nothing by this, as JSON escapes it.
    Option<&str>: |text| Self::Text(text.map(|text| text.replace('\0', "\u{fffd}")));
}

/// What a row can be read as.
pub(crate) trait Columns: for<'r> FromRow<'r, AnyRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, AnyRow> + Send + Unpin> Columns for T {}

/// A row of any width: one text, then integers.
pub(crate) struct Counts(pub String, pub Vec<i64>);

impl FromRow<'_, AnyRow> for Counts {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let counts = (1..row.len()).map(|column| row.try_get(column));
        Ok(Self(row.try_get(0)?, counts.collect::<sqlx::Result<_>>()?))
    }
}

/// A statement with `?` for each value. Its text never comes from a user.
pub(crate) struct Sql {
    text: String,
    args: Vec<Arg>,
}

impl Sql {
    pub fn new(text: impl Into<String>) -> Self {
        let (text, args) = (text.into(), Vec::new());
        Self { text, args }
    }

    pub fn push(mut self, text: &str) -> Self {
        self.text.push(' ');
        self.text.push_str(text);
        self
    }

    pub fn bind(mut self, value: impl Into<Arg>) -> Self {
        self.args.push(value.into());
        self
    }

    /// Adds `text` and its one value, if there is a value.
    pub fn maybe(self, text: &str, value: Option<impl Into<Arg>>) -> Self {
        match value {
            Some(value) => self.push(text).bind(value),
            None => self,
        }
    }

    /// Adds `(?, ?, ...)` for at least one value.
    pub fn list(mut self, values: impl IntoIterator<Item = impl Into<Arg>>) -> Self {
        let before = self.args.len();
        self.args.extend(values.into_iter().map(Into::into));
        let marks = vec!["?"; self.args.len() - before].join(",");
        self.push(&format!("({marks})"))
    }

    /// Counts the rows that this statement selects.
    pub fn count(self) -> Self {
        let text = format!("SELECT COUNT(*) FROM ({}) AS picked", self.text);
        Self { text, ..self }
    }

    /// `head VALUES (...), (...) tail` for any number of rows. The statements come in a few
    /// sizes only, so that they stay prepared.
    pub fn inserts(head: &str, rows: Vec<Vec<Arg>>, tail: &str) -> Vec<Self> {
        let (mut rows, mut statements) = (rows.into_iter(), Vec::new());
        while let Some(bits) = rows.len().min(32).checked_ilog2() {
            let mut sql = Self::new(head);
            for (index, row) in rows.by_ref().take(1 << bits).enumerate() {
                sql = sql.push(if index == 0 { "VALUES" } else { "," }).list(row);
            }
            statements.push(sql.push(tail));
        }
        statements
    }

    pub async fn rows<T: Columns>(self, connection: &mut AnyConnection) -> sqlx::Result<Vec<T>> {
        // SQLite takes numbered values too, but looks each one up in a list.
        let text = match connection.backend_name() {
            "SQLite" => self.text,
            _ => numbered(&self.text),
        };
        let mut query = sqlx::query_as(AssertSqlSafe(text));
        for arg in self.args {
            query = match arg {
                Arg::Int(number) => query.bind(number),
                Arg::Text(text) => query.bind(text),
            };
        }
        query.fetch_all(connection).await
    }
}

/// `text` with `$1`, `$2` and so on for its question marks.
fn numbered(text: &str) -> String {
    let mut parts = text.split('?');
    let mut numbered = String::from(parts.next().unwrap_or_default());
    for (number, part) in (1..).zip(parts) {
        let _ = write!(numbered, "${number}{part}");
    }
    numbered
}
