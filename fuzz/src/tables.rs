//! Files of rows and of labels. Workbooks are left out, since a library reads those.

use std::path::Path;
use std::sync::LazyLock;

use adjure::{Decision, Format};
use adjure_cli::table::{self, Rows, Writer};
use serde_json::{Map, Value};

static DECISION: LazyLock<Decision> = LazyLock::new(|| {
    let source = include_str!("../seeds/decision-files/desk.toml");
    Decision::parse(source, Format::Toml, "desk").unwrap()
});

/// A file that is accepted gives as many rows when read twice, and when written and read back.
pub fn read(bytes: &[u8]) {
    // With no extension, the first character tells JSON from delimited text.
    let (folder, path) = crate::saved("rows", bytes);
    crate::RUNTIME.block_on(async {
        let _ = table::labels(&path, &DECISION, &Default::default()).await;
        let Some((columns, rows)) = rows_of(&path).await.filter(|(_, rows)| !rows.is_empty())
        else {
            return;
        };
        let copy = folder.path().join("copy.jsonl");
        let mut writer = Writer::create(Some(&copy), table::Format::JsonLines, columns).unwrap();
        rows.iter().for_each(|row| writer.row(row).unwrap());
        writer.finish().unwrap();
        let (_, again) = rows_of(&copy).await.unwrap();
        assert_eq!(again, rows);
    });
}

/// The columns, and the rows that can be decided.
async fn rows_of(path: &Path) -> Option<(Vec<String>, Vec<Map<String, Value>>)> {
    let mut rows = Rows::open(path, &DECISION, &Default::default()).unwrap();
    let survey = rows.survey().ok()??;
    let (mut count, mut sound) = (0, Vec::new());
    while let Some(row) = rows.next().await.unwrap() {
        count += 1;
        assert!(!row.key(&DECISION).is_empty());
        sound.extend(row.input.is_ok().then(|| row.into_map()));
    }
    assert_eq!(count, survey.rows);
    Some((survey.columns, sound))
}
