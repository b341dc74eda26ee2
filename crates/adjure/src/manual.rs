//! Makes the Rust in the manual into tests.

#[doc = include_str!("../../../docs/back-ends.md")]
struct BackEnds;

#[doc = include_str!("../../../docs/gate-and-record.md")]
struct GateAndRecord;

#[doc = include_str!("../../../docs/review.md")]
struct Review;

#[doc = include_str!("../../../docs/rust.md")]
struct Rust;
