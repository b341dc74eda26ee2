//! Workbooks. An xlsx sheet is read a row at a time.

use std::fs::File;
use std::io::BufReader;

use adjure::text::{folded, listed, plain, quoted, suggestion};
use calamine::{Data, Reader, SheetType, SheetVisible, Sheets, open_workbook_auto};
use serde_json::Value;

use super::header::{self, HEAD_ROWS, Header};
use super::{Place, Sink, Source, unreadable};
use crate::error::{Error, Result};

type Workbook = Sheets<BufReader<File>>;

pub fn read(source: &Source, sink: Sink<'_>) -> Result<()> {
    let mut workbook =
        open_workbook_auto(&source.path).map_err(|error| match source.path.is_file() {
            true => unreadable(format!(
                "{error}; open it in a spreadsheet, and save it as xlsx or CSV"
            )),
            false => unreadable(error),
        })?;
    let (sheet, header_row, columns) = choose(source, &mut workbook)?;
    let header = Header::new(source, columns)?;
    let text: Vec<usize> = (source.text.iter())
        .filter_map(|name| header.position(name))
        .collect();
    each_row(&mut workbook, &sheet, &mut |number, cells| {
        let broken = text.iter().find_map(|i| match cells.get(*i)? {
            Data::Error(error) => Some(format!("its text is the formula error `{error}`")),
            _ => None,
        });
        let cells = cells.into_iter().map(value).collect();
        let entry = header.entry(Place::Row(number, number), cells);
        if let Some(mut entry) = entry.filter(|_| number > header_row) {
            entry.fault = broken;
            sink(entry)?;
        }
        Ok(true)
    })
}

/// The sheet that has the columns, and its header's row number and names.
fn choose(source: &Source, workbook: &mut Workbook) -> Result<(String, u64, Vec<String>)> {
    let sheets = workbook.sheets_metadata().iter();
    let names: Vec<String> = match &source.args.sheet {
        Some(wanted) => sheets
            .filter(|sheet| folded(&sheet.name) == folded(wanted))
            .map(|sheet| sheet.name.clone())
            .collect(),
        None => sheets
            .filter(|s| s.visible == SheetVisible::Visible && s.typ == SheetType::WorkSheet)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    if let (Some(wanted), []) = (&source.args.sheet, &names[..]) {
        let advice = suggestion(wanted, workbook.sheet_names());
        return Err(Error::bad_input(format!(
            "there is no sheet {}; {advice}",
            quoted(wanted)
        )));
    }
    let (mut found, mut widest) = (Vec::new(), Vec::new());
    for name in names {
        let mut head: Vec<(u64, Vec<String>)> = Vec::new();
        each_row(workbook, &name, &mut |number, cells| {
            let words = cells.into_iter().map(|cell| plain(&value(cell)).into());
            head.push((number, words.collect()));
            Ok(head.len() < HEAD_ROWS)
        })?;
        if let Some(index) = header::locate(source, &head) {
            let (number, columns) = head.swap_remove(index);
            found.push((name, number, columns));
        }
        for (_, row) in head {
            if header::filled(&row) > header::filled(&widest) {
                widest = row;
            }
        }
    }
    if found.len() > 1 {
        let names = listed(found.iter().map(|(name, ..)| name));
        return Err(Error::bad_input(format!(
            "the sheets {names} all have the columns; name one with `--sheet`"
        )));
    }
    found.pop().ok_or_else(|| header::missing(source, &widest))
}

/// Gives each row that has cells to `take`, with its number, for as long as that says yes.
fn each_row(
    workbook: &mut Workbook,
    sheet: &str,
    take: &mut dyn FnMut(u64, Vec<Data>) -> Result<bool>,
) -> Result<()> {
    let Sheets::Xlsx(xlsx) = workbook else {
        let range = workbook.worksheet_range(sheet).map_err(unreadable)?;
        let top = range.start().map_or(0, |(row, _)| u64::from(row));
        for (number, cells) in (top + 1..).zip(range.rows()) {
            if !take(number, cells.to_vec())? {
                break;
            }
        }
        return Ok(());
    };
    let mut reader = xlsx.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut current, mut cells) = (0, Vec::new());
    while let Some(cell) = reader.next_cell().map_err(unreadable)? {
        let ((row, column), data) = (cell.get_position(), Data::from(cell.get_value().clone()));
        let (number, column) = (u64::from(row) + 1, column as usize);
        if data == Data::Empty || column >= MAX_COLUMNS {
            continue;
        }
        if number != current && !cells.is_empty() && !take(current, std::mem::take(&mut cells))? {
            return Ok(());
        }
        current = number;
        cells.resize(cells.len().max(column + 1), Data::Empty);
        cells[column] = data;
    }
    take(current, cells).map(drop)
}

/// The format's own limit, which a damaged file may claim to exceed.
const MAX_COLUMNS: usize = 16_384;

fn value(cell: Data) -> Value {
    match cell {
        Data::String(text) => text.into(),
        Data::Bool(yes) => yes.into(),
        Data::Int(number) => number.into(),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
            (number as i64).into()
        }
        Data::Float(number) => number.into(),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            format!(
                "{:02}:{:02}:{:02}",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            )
            .into()
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (y, m, d, 0, 0, 0, _) => format!("{y:04}-{m:02}-{d:02}").into(),
            (y, m, d, h, min, s, _) => {
                format!("{y:04}-{m:02}-{d:02} {h:02}:{min:02}:{s:02}").into()
            }
        },
        other => other.to_string().into(),
    }
}
