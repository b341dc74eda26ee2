//! Ledgers that earlier versions of the schema wrote. If one stops opening, users' ledgers will too.

use adjure_core::{Record, Review, Status};
use adjure_ledger::Filter;

use crate::support::*;

#[tokio::test]
async fn a_version_1_ledger_opens_whole() {
    let (_folder, place) = new_file();
    std::fs::write(&place, include_bytes!("version-1.db")).unwrap();
    let ledger = open(&place).await;
    let oldest_first = Filter {
        oldest_first: true,
        ..Filter::default()
    };
    let records: Vec<Record> = all(&ledger, oldest_first).await;
    let exported = include_str!("version-1.jsonl").lines();
    let exported: Vec<serde_json::Value> = exported
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(serde_json::json!(records), serde_json::json!(exported));
    assert_eq!(all(&ledger, search("charger")).await.len(), 1);

    // Its open review still ends under the definition that it holds.
    let open = records
        .iter()
        .find(|r| r.is_open() && !r.is_blind() && r.proposed.is_some())
        .unwrap();
    let resolved = ledger
        .resolve(open.id, Review::approve(), "night-shift")
        .await
        .unwrap();
    assert_eq!(
        (resolved.status, &resolved.action),
        (Status::Decided, &open.proposed)
    );
}
