//! Hands libFuzzer's inputs to the target that `fuzz/run` names.

#![no_main]

use std::sync::LazyLock;

use adjure_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("ADJURE_FUZZ_TARGET").unwrap_or_default();
    let target = TARGETS.iter().find(|(known, _)| *known == name);
    target.expect("start this with `fuzz/run TARGET`").1
});

adjure_fuzz::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
