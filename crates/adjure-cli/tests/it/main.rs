//! Runs the `adjure` binary as a user does.

mod compare;
mod decide;
mod eval;
mod failures;
mod files;
mod harness;
mod log;
mod learn;
mod retry;
mod review;
mod rows;
mod serve;
mod start;
#[cfg(feature = "otlp")]
mod tracing;
mod webhooks;
