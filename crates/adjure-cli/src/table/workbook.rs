//! Writing rows as an xlsx sheet, in which a text is never a formula.

use std::io::Write;

use adjure::text::plain;
use rust_xlsxwriter::{Format, Workbook, XlsxError};
use serde_json::Value;

/// A spreadsheet keeps 15 digits, so a longer id is written as text.
const MOST_DIGITS: f64 = 1e15;

/// A workbook of one sheet, whose rows wait in a temporary file.
pub struct Sheet {
    workbook: Workbook,
    rows: u32,
}

impl Sheet {
    pub fn new(columns: &[String]) -> Result<Self, XlsxError> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet_with_constant_memory()?;
        sheet.set_freeze_panes(1, 0)?;
        for (column, name) in (0..).zip(columns) {
            sheet.set_column_width(column, 18)?;
            sheet.write_string_with_format(0, column, name, &Format::new().set_bold())?;
        }
        Ok(Self { workbook, rows: 1 })
    }

    pub fn row<'a>(&mut self, cells: impl Iterator<Item = &'a Value>) -> Result<(), XlsxError> {
        let (sheet, row) = (self.workbook.worksheet_from_index(0)?, self.rows);
        for (column, cell) in (0..).zip(cells) {
            match (cell, cell.as_f64().filter(|n| n.abs() < MOST_DIGITS)) {
                (Value::Null, _) => continue,
                (Value::Bool(yes), _) => sheet.write_boolean(row, column, *yes)?,
                (_, Some(number)) => sheet.write_number(row, column, number)?,
                _ => sheet.write_string(row, column, plain(cell))?,
            };
        }
        self.rows += 1;
        Ok(())
    }

    pub fn save(&mut self, out: impl Write + Send) -> Result<(), XlsxError> {
        self.workbook.save_to_writer(out)
    }
}
