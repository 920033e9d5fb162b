//! The default [`OnceStore`].

use std::collections::{HashMap, VecDeque};
use std::future::ready;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{BoxError, Claim, OnceStore};
use crate::platform::{BoxFuture, Instant};

/// About what a key takes besides its receipt.
const BYTES_PER_KEY: usize = 256;

/// A [`OnceStore`] in this process's memory, which a restart empties. It holds 128 MiB by default.
///
/// A live key is never evicted: a full store refuses new calls until older ones expire. A spent approval never
/// expires, so it gives up its result to make room, and its repeats are then told that the outcome is unknown.
pub struct MemoryStore {
    max_bytes: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` while the call runs.
    receipts: HashMap<String, Option<String>>,
    /// Oldest first. A key behind one with a longer retention is only kept for longer.
    expiries: VecDeque<(Instant, String)>,
    /// The keys that never expire and still have their results, oldest first.
    lasting: VecDeque<String>,
    bytes: usize,
}

impl MemoryStore {
    /// A store that refuses new keys once it holds about this much. A key takes 256 bytes, plus its result.
    pub fn new(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            state: Mutex::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new(128 << 20)
    }
}

impl std::fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MemoryStore")
            .field("max_bytes", &self.max_bytes)
            .finish_non_exhaustive()
    }
}

impl State {
    fn insert(&mut self, key: &str, receipt: Option<&str>) {
        self.remove(key);
        self.bytes += BYTES_PER_KEY + receipt.map_or(0, str::len);
        self.receipts
            .insert(key.to_owned(), receipt.map(str::to_owned));
    }

    fn remove(&mut self, key: &str) {
        if let Some(receipt) = self.receipts.remove(key) {
            self.bytes -= BYTES_PER_KEY + receipt.map_or(0, |receipt| receipt.len());
        }
    }

    fn make_room(&mut self, max_bytes: usize) {
        let now = Instant::now();
        while self
            .expiries
            .front()
            .is_some_and(|(expiry, _)| *expiry <= now)
            && let Some((_, key)) = self.expiries.pop_front()
        {
            self.remove(&key);
        }
        while self.bytes + BYTES_PER_KEY > max_bytes
            && let Some(key) = self.lasting.pop_front()
        {
            self.insert(&key, Some(""));
        }
    }
}

impl OnceStore for MemoryStore {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        let mut state = self.lock();
        state.make_room(self.max_bytes);
        Box::pin(ready(match state.receipts.get(key) {
            Some(receipt) => Ok(receipt.clone().map_or(Claim::Pending, Claim::Finished)),
            None if state.bytes + BYTES_PER_KEY > self.max_bytes => {
                Err("the `once` store is full: give `registry.once_store(..)` a larger one".into())
            }
            None => {
                state.insert(key, None);
                Ok(Claim::Won)
            }
        }))
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        self.abandon(key, receipt, keep);
        Box::pin(ready(Ok(())))
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        self.lock().remove(key);
        Box::pin(ready(Ok(())))
    }

    fn abandon(&self, key: &str, receipt: &str, keep: Option<Duration>) {
        let mut state = self.lock();
        state.insert(key, Some(receipt));
        state.lasting.extend(keep.is_none().then(|| key.to_owned()));
        state.expiries.extend(
            keep.and_then(|keep| Instant::now().checked_add(keep))
                .map(|expiry| (expiry, key.to_owned())),
        );
    }
}
