//! Where `once` calls and spent approvals are remembered.

mod lease;
mod memory;
mod parked;
mod receipt;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::sync::Arc;
use std::time::Duration;

pub(super) use self::lease::{Claimed, Lease, PATIENCE, StoreKey};
pub use self::memory::MemoryStore;
pub(super) use self::memory::default_store;
pub(super) use self::receipt::Receipt;
#[cfg(feature = "redis")]
pub use self::redis::RedisStore;
#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteStore;
use super::BoxError;
use crate::platform::{BoxFuture, MaybeSend, MaybeSync};

/// How often a lasting store tells other processes that its calls are still under way.
#[cfg(any(feature = "redis", feature = "sqlite"))]
const HEARTBEAT: Duration = Duration::from_secs(1);
/// After this much silence, the repeats of those calls stop waiting and are told that the outcome is unknown.
#[cfg(any(feature = "redis", feature = "sqlite"))]
const PRESUMED_DEAD: Duration = Duration::from_secs(5);

/// Remembers which `once` calls have run and which approvals are spent.
///
/// The crate has [`MemoryStore`], `SqliteStore` (feature `sqlite`) and `RedisStore` (feature `redis`). A store of your
/// own needs only the first three methods. Keys are 64 hexadecimal digits, and receipts are opaque text that holds a
/// tool's result.
pub trait OnceStore: MaybeSend + MaybeSync {
    /// Takes the key if nobody has it, in one atomic step. A taken key must not expire or be evicted before it is
    /// finished or released. On an error the tool does not run.
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>>;

    /// Stores the receipt under a taken key, for at least `keep`, or for good if that is `None`.
    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>>;

    /// Frees a taken key, because the call had no effect.
    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>>;

    /// Like [`finish`](Self::finish), for a call whose future was dropped, so nothing can be awaited. If a store
    /// does nothing here, repeats wait for a while before they are told that the outcome is unknown.
    fn abandon(&self, key: &str, receipt: &str, keep: Option<Duration>) {
        let _ = (key, receipt, keep);
    }

    /// Like [`claim`](Self::claim), for a store that limits how much of it one scope or identity may fill. The
    /// `scope` is a digest that stands for that scope or identity.
    fn claim_in<'a>(
        &'a self,
        scope: &'a str,
        key: &'a str,
    ) -> BoxFuture<'a, Result<Claim, BoxError>> {
        let _ = scope;
        self.claim(key)
    }

    /// Runs a task in the background, as `tokio::spawn` does, and returns `None`. When a call is dropped in the middle
    /// of a request to the store, this task completes the request, so that the key is not left taken.
    ///
    /// By default it gives the task back, which is then run alongside later requests of this process.
    fn spawn(&self, task: BoxFuture<'static, ()>) -> Option<BoxFuture<'static, ()>> {
        Some(task)
    }

    /// An id for this instance, if the store forgets everything when it is dropped. Such a store cannot know whether
    /// another instance has spent an approval, so it is given only those that were issued under this id.
    fn instance_id(&self) -> Option<&str> {
        None
    }
}

impl<S: OnceStore + ?Sized> OnceStore for Arc<S> {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        S::claim(self, key)
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        S::finish(self, key, receipt, keep)
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        S::release(self, key)
    }

    fn abandon(&self, key: &str, receipt: &str, keep: Option<Duration>) {
        S::abandon(self, key, receipt, keep);
    }

    fn claim_in<'a>(
        &'a self,
        scope: &'a str,
        key: &'a str,
    ) -> BoxFuture<'a, Result<Claim, BoxError>> {
        S::claim_in(self, scope, key)
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) -> Option<BoxFuture<'static, ()>> {
        S::spawn(self, task)
    }

    fn instance_id(&self) -> Option<&str> {
        S::instance_id(self)
    }
}

/// What a [`OnceStore`] knows of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It was free, and is now the caller's.
    Won,
    /// Somebody else has it, and has not finished.
    Pending,
    /// It was finished with this receipt.
    Finished(String),
}
