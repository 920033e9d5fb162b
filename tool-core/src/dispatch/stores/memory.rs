//! The default [`OnceStore`].

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::future::ready;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Claim, OnceStore, Receipt};
use crate::dispatch::BoxError;
use crate::dispatch::log::Advice;
use crate::platform::{BoxFuture, Instant};

/// About what a key takes besides its result.
const BYTES_PER_KEY: usize = 256;
/// One scope may fill one of this many parts of the store.
const SHARES: usize = 4;

/// One for the process, so that a call runs once even if each request builds its own registry.
pub(in crate::dispatch) fn default_store() -> Arc<dyn OnceStore> {
    static STORE: LazyLock<Arc<MemoryStore>> = LazyLock::new(Arc::default);
    STORE.clone()
}

/// A [`OnceStore`] in this process's memory, which a restart empties. It holds 128 MiB by default.
///
/// A live key is never evicted. To make room, the oldest results are dropped, and their repeats are told so and do
/// not run. Only a store that is full of keys refuses new calls. One scope or identity may fill a quarter of it.
pub struct MemoryStore {
    keyspace: Mutex<Keyspace>,
}

#[derive(Default)]
struct Keyspace {
    max_bytes: usize,
    entries: HashMap<Arc<str>, KeyEntry>,
    scopes: HashMap<Arc<str>, Occupancy>,
    expiries: BTreeSet<(Instant, Arc<str>)>,
    results: KeptResults,
    /// How many receipts have been stored.
    serial: u64,
}

struct KeyEntry {
    scope: Arc<str>,
    /// `None` while the call runs.
    receipt: Option<String>,
    expiry: Option<Instant>,
    /// Where its result stands in [`KeptResults`].
    serial: u64,
}

/// What one scope holds.
#[derive(Default)]
struct Occupancy {
    keys: usize,
    results: KeptResults,
}

/// The keys whose results are still kept, with their sizes, oldest first.
#[derive(Default)]
struct KeptResults {
    by_age: BTreeMap<u64, (Arc<str>, usize)>,
    bytes: usize,
}

impl KeptResults {
    fn insert(&mut self, serial: u64, key: &Arc<str>, bytes: usize) {
        self.by_age.insert(serial, (key.clone(), bytes));
        self.bytes += bytes;
    }

    fn remove(&mut self, serial: u64) {
        if let Some((_, bytes)) = self.by_age.remove(&serial) {
            self.bytes -= bytes;
        }
    }

    fn oldest(&self) -> Option<Arc<str>> {
        self.by_age.values().next().map(|(key, _)| key.clone())
    }
}

impl MemoryStore {
    /// A store that holds about this much. A key takes 256 bytes, plus its result while there is room for that.
    pub fn new(max_bytes: usize) -> Self {
        let keyspace = Keyspace {
            max_bytes,
            ..Keyspace::default()
        };
        Self {
            keyspace: Mutex::new(keyspace),
        }
    }

    /// Like [`claim`](OnceStore::claim), for a key that counts towards the share of `scope`.
    pub(super) fn claim_in(&self, scope: &str, key: &str) -> Result<Claim, BoxError> {
        Ok(self.lock().claim(scope, key)?)
    }

    fn lock(&self) -> MutexGuard<'_, Keyspace> {
        self.keyspace.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Keyspace {
    fn read(&mut self, key: &str) -> Option<Claim> {
        self.remove_expired();
        let receipt = self.entries.get(key)?.receipt.clone();
        Some(receipt.map_or(Claim::Pending, Claim::Finished))
    }

    /// An empty `scope` stands for none, and has no limit of its own.
    fn claim(&mut self, scope: &str, key: &str) -> Result<Claim, Advice> {
        if let Some(taken) = self.read(key) {
            return Ok(taken);
        }
        let max_keys = self.max_bytes / BYTES_PER_KEY;
        if self.entries.len() >= max_keys {
            return Err(Advice(
                "the `once` store is full: give `registry.once_store(..)` a larger one",
            ));
        }
        let keys_in_scope = self.scopes.get(scope).map_or(0, |usage| usage.keys);
        if !scope.is_empty() && keys_in_scope >= max_keys.div_ceil(SHARES) {
            return Err(Advice(
                "one scope has filled its share of the `once` store: give `registry.once_store(..)` a larger one",
            ));
        }
        self.insert(&scope.into(), key.into(), None, None);
        Ok(Claim::Won)
    }

    fn finish(&mut self, key: &str, receipt: &str, keep: Option<Duration>) {
        let scope = self.remove(key).map_or("".into(), |entry| entry.scope);
        let expiry = keep.and_then(|keep| Instant::now().checked_add(keep));
        self.insert(&scope, key.into(), Some(receipt), expiry);
    }

    fn insert(
        &mut self,
        scope: &Arc<str>,
        key: Arc<str>,
        receipt: Option<&str>,
        expiry: Option<Instant>,
    ) {
        self.serial += 1;
        let usage = self.scopes.entry(scope.clone()).or_default();
        usage.keys += 1;
        let is_result = |receipt: &&str| !matches!(*receipt, Receipt::UNKNOWN | Receipt::ISSUED);
        if let Some(result) = receipt.filter(is_result) {
            usage.results.insert(self.serial, &key, result.len());
            self.results.insert(self.serial, &key, result.len());
        }
        if let Some(expiry) = expiry {
            self.expiries.insert((expiry, key.clone()));
        }
        let entry = KeyEntry {
            scope: scope.clone(),
            receipt: receipt.map(str::to_owned),
            expiry,
            serial: self.serial,
        };
        self.entries.insert(key, entry);
        self.make_room(scope);
    }

    fn remove(&mut self, key: &str) -> Option<KeyEntry> {
        let (key, entry) = self.entries.remove_entry(key)?;
        if let Some(expiry) = entry.expiry {
            self.expiries.remove(&(expiry, key));
        }
        self.results.remove(entry.serial);
        let usage = self.scopes.get_mut(&entry.scope)?;
        usage.results.remove(entry.serial);
        usage.keys -= 1;
        if usage.keys == 0 {
            self.scopes.remove(&entry.scope);
        }
        Some(entry)
    }

    fn remove_expired(&mut self) {
        let now = Instant::now();
        while let Some((expiry, key)) = self.expiries.first().cloned()
            && expiry <= now
        {
            self.remove(&key);
        }
    }

    /// Sheds results, first those of the scope that has just grown, so that it cannot push out everybody else's.
    fn make_room(&mut self, scope: &str) {
        while self.is_over_limit()
            && let Some(key) = self.next_to_shed(scope)
            && let Some(entry) = self.entries.get_mut(&key)
        {
            entry.receipt = Some(Receipt::SHED.to_owned());
            self.results.remove(entry.serial);
            if let Some(usage) = self.scopes.get_mut(&entry.scope) {
                usage.results.remove(entry.serial);
            }
        }
    }

    fn is_over_limit(&self) -> bool {
        self.entries.len() * BYTES_PER_KEY + self.results.bytes > self.max_bytes
    }

    fn next_to_shed(&self, scope: &str) -> Option<Arc<str>> {
        match self.scopes.get(scope) {
            Some(usage) if usage.results.bytes > self.max_bytes / SHARES => usage.results.oldest(),
            _ => self.results.oldest(),
        }
    }
}

impl OnceStore for MemoryStore {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        Box::pin(ready(self.claim_in("", key)))
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        self.lock().finish(key, receipt, keep);
        Box::pin(ready(Ok(())))
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        self.lock().remove(key);
        Box::pin(ready(Ok(())))
    }

    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Claim>, BoxError>> {
        Box::pin(ready(Ok(self.lock().read(key))))
    }

    fn as_memory(&self) -> Option<&MemoryStore> {
        Some(self)
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new(128 << 20)
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore")
            .field("max_bytes", &self.lock().max_bytes)
            .finish_non_exhaustive()
    }
}
