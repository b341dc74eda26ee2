//! Printing: results to standard output, remarks to standard error, and text that stays text.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use console::{Alignment, measure_text_width, pad_str, truncate_str};
use indicatif::{
    HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressFinish, ProgressState,
    ProgressStyle,
};
use serde::Serialize;

use crate::error::{Error, Result};

/// Prints a line of the result, in colour only where that is wanted. It returns a [`Result`].
macro_rules! say {
    () => { say!("") };
    ($($arg:tt)*) => { $crate::terminal::say(format_args!($($arg)*)) };
}

/// Prints a remark on standard error.
macro_rules! note {
    ($($arg:tt)*) => { $crate::terminal::note(format_args!($($arg)*)) };
}

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

/// Every progress bar, so that a printed line goes above them.
static BARS: std::sync::LazyLock<MultiProgress> = std::sync::LazyLock::new(MultiProgress::new);

pub fn say(line: fmt::Arguments<'_>) -> Result<()> {
    let line = format!("{line}\n");
    BARS.suspend(|| anstream::stdout().write_all(line.as_bytes()))
        .map_err(Error::stdout)
}

pub fn note(line: fmt::Arguments<'_>) {
    let line = format!("{line}\n");
    // There is nowhere left to report a failure.
    let _ = BARS.suspend(|| anstream::stderr().write_all(line.as_bytes()));
}

/// Prints `value` as one line of JSON.
pub fn say_json(value: &impl Serialize) -> Result<()> {
    io::stdout()
        .write_all(json_line(value)?.as_bytes())
        .map_err(Error::stdout)
}

/// `value` as JSON and a newline, with every character that could drive a terminal escaped.
pub fn json_line(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(value).map_err(Error::failed)?;
    Ok(replace_unsafe(&json, |c| format!("\\u{:04x}", u32::from(c))).into_owned() + "\n")
}

/// A progress bar on standard error, which shows only in a terminal and clears itself when dropped.
pub fn progress(total: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    let bar = BARS.add(total.map_or_else(ProgressBar::no_length, ProgressBar::new));
    let left = |state: &ProgressState, out: &mut dyn fmt::Write| {
        // There is no estimate before the first step.
        if state.pos() > 0 {
            let _ = write!(out, ", {:#} left", HumanDuration(state.eta()));
        }
    };
    bar.with_style(style.progress_chars("━╸─").with_key("left", left))
        .with_finish(ProgressFinish::AndClear)
}

/// How often a run with no terminal says how far it is.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// A progress bar that counts rows. In a log it is a line now and then.
pub fn row_progress(total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{bar:30.cyan/dim} {human_pos} of {human_len} rows{left} {wide_msg}",
        None => "{human_pos} rows in {elapsed} {wide_msg}",
    };
    let bar = progress(total, template);
    if bar.is_hidden() {
        let watched = bar.downgrade();
        std::thread::spawn(move || {
            std::thread::sleep(LOG_EVERY);
            while let Some(line) = watched.upgrade().map(|bar| so_far(&bar)) {
                note!("{line}");
                std::thread::sleep(LOG_EVERY);
            }
        });
    }
    bar
}

fn so_far(bar: &ProgressBar) -> String {
    let total = bar
        .length()
        .map(|total| format!(" of {}", HumanCount(total)));
    let (done, total) = (HumanCount(bar.position()), total.unwrap_or_default());
    let line = format!(
        "{done}{total} rows in {} s {}",
        bar.elapsed().as_secs(),
        bar.message()
    );
    line.trim_end().into()
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Whether `c` can move the cursor, start an escape sequence or reorder what follows.
pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replace_unsafe(text: &str, with: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let each = |c| if is_unsafe(c) { with(c) } else { c.into() };
    text.chars().map(each).collect::<String>().into()
}

/// A user's or a model's text, with its control characters spelled out. Its lines are kept.
pub fn safe(text: &str) -> String {
    replace_unsafe(&text.replace("\r\n", "\n"), |c| {
        c.escape_default().collect()
    })
    .into()
}

/// [`safe`] text on one line of at most `width` columns.
pub fn clip(text: &str, width: usize) -> String {
    let words = text.split_whitespace().take(width);
    let line = safe(&words.collect::<Vec<_>>().join(" "));
    match measure_text_width(&line) <= width {
        true => line,
        false => truncate_str(&line, width, "…").into(),
    }
}

/// `text`, which may be painted, with spaces after it up to `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    pad_str(text, width, Alignment::Left, None).into()
}

/// The terminal's width, or 100 for a pipe.
pub fn width() -> usize {
    let size = console::Term::stdout().size_checked();
    size.map_or(100, |(_, columns)| columns.into())
}

/// Rows of [`safe`] cells in aligned columns.
pub fn columns(rows: &[Vec<String>]) -> String {
    let widest = |i: usize| {
        let cells = rows.iter().filter_map(|row| row.get(i));
        cells.map(|cell| measure_text_width(cell)).max()
    };
    let widths: Vec<usize> = (0..).map_while(widest).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(c, w)| pad(c, *w)).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn indent(text: &str) -> String {
    let line = |line| format!("  {line}").trim_end().to_owned();
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// The heading of some [`columns`].
pub fn heading<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> Vec<String> {
    let name = |name: T| paint(DIM, safe(name.as_ref()));
    names.into_iter().map(name).collect()
}

/// `1 row` or `2,000 rows`.
pub fn count(n: usize, noun: &str) -> String {
    let plural = if n == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", HumanCount(n as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(
            safe("a\x1b[2J\u{9b}\u{202e}\rb\r\nc"),
            "a\\u{1b}[2J\\u{9b}\\u{202e}\\rb\nc"
        );
        assert_eq!(json_line(&"\u{9b}\x7f").unwrap(), "\"\\u009b\\u007f\"\n");
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(clip("one\n two", 7), "one two");
        assert_eq!(clip("one two three", 7), "one tw…");
        assert_eq!(clip("日本語の文章", 7), "日本語…");
    }
}
