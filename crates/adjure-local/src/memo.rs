//! Keeps what was computed from a question's words, since the same questions come again.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

/// The most bytes kept. Past it, the store starts afresh.
const MOST_BYTES: usize = 16 << 20;

/// Values by text, with the bytes that they take.
pub(crate) struct Memo<T>(Mutex<(HashMap<String, T>, usize)>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, text: &str) -> Option<T> {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.0.get(text).cloned()
    }

    /// Keeps a value that holds `bytes` on the heap.
    pub fn keep(&self, text: &str, value: T, bytes: usize) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.1 > MOST_BYTES {
            *kept = Default::default();
        }
        if kept.0.insert(text.into(), value).is_none() {
            kept.1 += size_of::<(String, T)>() + text.len() + bytes;
        }
    }
}
