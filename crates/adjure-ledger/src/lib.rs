//! Adjure's records and reviews on SQLite and PostgreSQL.
