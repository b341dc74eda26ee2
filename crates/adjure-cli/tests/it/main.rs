//! Runs the `adjure` binary as a user does.

mod compare;
mod decide;
mod eval;
mod failures;
mod files;
mod harness;
mod learn;
mod log;
mod manual;
mod retry;
mod review;
mod rows;
mod serve;
mod start;
#[cfg(feature = "otlp")]
mod tracing;
mod webhooks;
