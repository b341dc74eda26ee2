//! Seeded simulations, in which the truth is known.

mod audits;
mod certificates;
mod drift;
mod lessons;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus as Random;

const RUNS: usize = 500;

/// In how many of [`RUNS`] seeded runs `happens` is true.
fn count(what: &str, mut happens: impl FnMut(&mut Random) -> bool) -> usize {
    let seeds = 0..RUNS as u64;
    let count = seeds
        .filter(|seed| happens(&mut Random::seed_from_u64(*seed)))
        .count();
    println!("{what}: {count} of {RUNS}");
    count
}
