//! What SQLite leaves on disk, and places that are not ledgers.

use std::assert_matches;
use std::fs;
use std::path::Path;

use adjure_core::Review;
use adjure_ledger::{Error, ErrorKind, Ledger, Purge};
use futures_util::future::join_all;

use crate::support::*;

fn files(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_any_file() {
    use std::os::unix::fs::PermissionsExt;
    for made_by_touch in [false, true] {
        let (folder, place) = new_file();
        if made_by_touch {
            fs::write(&place, "").unwrap();
        }
        let ledger = open(&place).await;
        add(&ledger, &mail(), "text", SURE).await;
        let mode = |path: std::path::PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(
            files(folder.path()).map(mode).collect::<Vec<_>>(),
            [0o600; 3]
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_closed_ledger_is_the_one_file_that_was_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a b%20?mode=memory#é.db");
    let ledger = open(path.to_str().unwrap()).await;
    let id = add(&ledger, &mail(), "text", SURE).await.id;
    join_all((0..8).map(|_| ledger.get(id))).await;
    ledger.close().await.unwrap();
    assert_eq!(files(folder.path()).collect::<Vec<_>>(), [path]);
}

#[tokio::test]
async fn a_purge_leaves_no_copy_of_the_text() {
    let ((folder, place), mail) = (new_file(), mail());
    // The second stands for a server that keeps the files open.
    let (ledger, server) = (open(&place).await, open(&place).await);
    let mut ids = Vec::new();
    for round in 0..10 {
        let text = |n: usize| match n % 3 {
            0 => format!("xyzzyplugh{round}x{n} ").repeat(1 + n * n),
            _ => format!("harmless {round} {n}"),
        };
        let records =
            join_all((0..30).map(async |n| add(&server, &mail, &text(n), UNSURE).await)).await;
        ids.extend(records.iter().step_by(3).map(|record| record.id));
    }
    for id in ids.iter().step_by(4) {
        ledger
            .resolve(*id, Review::approve().with_note("xyzzyplugh"), "a")
            .await
            .unwrap();
    }
    // Another process reads the files, as closing one here would drop SQLite's locks.
    let copies = || {
        let grep = std::process::Command::new("grep")
            .args(["-rl", "zzyplugh"])
            .arg(folder.path())
            .output();
        String::from_utf8(grep.unwrap().stdout).unwrap()
    };
    assert_ne!(copies(), "");
    // The second purge finds the index already merged into one segment.
    let last = ids.split_off(99);
    assert_eq!(ledger.purge(Purge::Ids(ids)).await, Ok(99));
    assert_ne!(copies(), "");
    assert_eq!(ledger.purge(Purge::Ids(last)).await, Ok(1));
    assert_eq!(copies(), "");
    assert_eq!(all(&server, search("harmless")).await.len(), 200);
}

#[tokio::test]
async fn what_is_refused_is_left_untouched() {
    let (_newer, newer) = new_file();
    open(&newer).await.close().await.unwrap();
    execute(
        &newer,
        "PRAGMA journal_mode = DELETE; UPDATE adjure_schema SET version = 99",
    )
    .await;
    let (_foreign, foreign) = new_file();
    execute(&foreign, "CREATE TABLE customers (name TEXT)").await;
    let (_text, text) = new_file();
    fs::write(&text, "text,label\n".repeat(100)).unwrap();

    for (place, cause) in [
        (newer, "upgrade Adjure"),
        (foreign, "another program's"),
        (text, "not a database"),
    ] {
        let before = fs::read(&place).unwrap();
        let refused = Ledger::open(&place).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Unusable);
        let message = refused.to_string();
        assert!(
            message.contains(cause) && message.contains(&place),
            "{message}"
        );
        assert!(fs::read(&place).unwrap() == before);
        assert_eq!(files(Path::new(&place).parent().unwrap()).count(), 1);
    }
}

#[tokio::test]
async fn a_bad_path_is_named_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (path, cause) in [
        ("", "it is a folder"),
        ("none/adjure.db", "its folder does not exist"),
    ] {
        let refused = Ledger::open(folder.path().join(path).to_str().unwrap())
            .await
            .unwrap_err();
        assert!(refused.to_string().contains(cause), "{refused}");
    }
}

#[tokio::test]
async fn no_error_shows_a_password() {
    // A port of our own that hangs up on whoever connects.
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap();
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let down = Ledger::open(&format!(
        "postgres://app:hunter2@{host}/db?password=hunter2"
    ))
    .await
    .unwrap_err();
    assert_matches!(&down, Error::Unavailable { place, .. } if *place == format!("postgres://app@{host}/db"));
    assert!(!format!("{down} {down:?}").contains("hunter2"));
    for place in [
        format!("postgres://app:hunter2/x@{host}/db"),
        format!("postgres://app:12/hunter2@{host}/db"),
        format!("mysql://app:hunter2@{host}/db"),
        "user=app password=hunter2".into(),
    ] {
        let refused = Ledger::open(&place).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Invalid);
        assert!(!format!("{refused:?}").contains("hunter2"));
    }
}
