//! One suite for both databases. The PostgreSQL half runs under `interop/postgres/run`.

/// Runs each of these tests, which take an empty place for a ledger, on both databases.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                let (_folder, place) = crate::support::new_file();
                super::$test(&place).await;
            }
        )+}

        mod postgres {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs a server at ADJURE_TEST_POSTGRES; run interop/postgres/run"]
            async fn $test() {
                super::$test(&crate::support::new_database().await).await;
            }
        )+}
    };
}

mod figures;
mod files;
mod learning;
mod listing;
mod outbox;
mod records;
mod reviews;
mod support;
mod versions;
