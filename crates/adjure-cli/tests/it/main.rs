//! Runs the `adjure` binary as a user does.

mod compare;
mod decide;
mod eval;
mod failures;
mod files;
mod harness;
mod rows;
mod start;
