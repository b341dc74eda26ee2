//! Bounds the requests in progress. One that is let in runs to its end.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use adjure_core::ModelError;

use crate::Result;

/// The requests that one model always has room for, however busy the process is.
pub(crate) const CONCURRENCY: usize = 32;

/// The most tokens waiting: about five seconds on two cores, as some clients give up after ten.
const BACKLOG: usize = 12_288;
/// A long request takes turns with the others, so it delays them by no more than this.
const HEAVIEST: usize = 2048;
const LIGHTEST: usize = 16;

static WAITING: AtomicUsize = AtomicUsize::new(0);

/// Counts the requests of one model and its clones.
#[derive(Default)]
pub(crate) struct Door {
    inside: AtomicUsize,
}

/// A request's place, which is free again when this is dropped.
pub(crate) struct Place<'a> {
    door: &'a Door,
    weight: usize,
}

impl Door {
    /// Lets in a request of about `tokens` tokens of the entailment model.
    pub fn enter(&self, tokens: usize) -> Result<Place<'_>> {
        let weight = tokens.clamp(LIGHTEST, HEAVIEST);
        let inside = self.inside.fetch_add(1, Relaxed);
        let waiting = WAITING.fetch_add(weight, Relaxed);
        let place = Place { door: self, weight };
        if inside < CONCURRENCY || waiting + weight <= BACKLOG {
            return Ok(place);
        }
        Err(ModelError::Overloaded {
            message: "the built-in model's queue is full; try again shortly".into(),
            retry_after: Some(Duration::from_secs(2)),
        })
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.door.inside.fetch_sub(1, Relaxed);
        WAITING.fetch_sub(self.weight, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn a_full_queue_refuses_all_but_each_models_own_places() {
        let (door, other) = (Door::default(), Door::default());
        let enter = |_| door.enter(60_000).unwrap();
        let places: Vec<_> = (0..CONCURRENCY).map(enter).collect();
        let refusal = door.enter(20).err().unwrap();
        assert_matches!(
            refusal,
            ModelError::Overloaded {
                retry_after: Some(_),
                ..
            }
        );
        assert!(other.enter(20).is_ok());
        drop(places);
        let light: Result<Vec<_>> = (0..4 * CONCURRENCY).map(|_| door.enter(20)).collect();
        assert!(light.is_ok());
    }
}
