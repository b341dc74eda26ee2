//! Keeps a cell of a text file from being run by the spreadsheet that opens it.

use std::borrow::Cow;

use adjure::text::number;

/// The cell, with an apostrophe before it if it begins like a formula.
pub fn guarded(cell: Cow<'_, str>) -> Cow<'_, str> {
    match is_formula(&cell) {
        true => format!("'{cell}").into(),
        false => cell,
    }
}

/// The cell as it was before it was [`guarded`].
pub fn unguarded(cell: &str) -> &str {
    let rest = cell.strip_prefix('\'');
    rest.filter(|rest| is_formula(rest)).unwrap_or(cell)
}

fn is_formula(cell: &str) -> bool {
    let begins_formula = cell.starts_with(['\t', '\r'])
        || (cell.trim_start()).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    begins_formula && number(cell).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text_and_numbers_stay_numbers() {
        for formula in ["=1+1", " =A1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "-inf"] {
            assert_eq!(guarded(formula.into()), format!("'{formula}"));
            assert_eq!(unguarded(&guarded(formula.into())), formula);
        }
        for plain in ["-2.5", "-2,5", "+44", "a=b", "'tis", ""] {
            assert_eq!(guarded(plain.into()), plain);
            assert_eq!(unguarded(plain), plain);
        }
    }
}
