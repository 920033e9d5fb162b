//! Where `once` calls and approvals are remembered.

mod lease;
mod memory;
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

/// Remembers which `once` calls have run, and which approvals were issued and decided.
///
/// The crate has [`MemoryStore`], `SqliteStore` (feature `sqlite`) and `RedisStore` (feature `redis`). A store of your
/// own needs only the first three methods. Keys are 64 hexadecimal digits, and receipts are opaque text that holds a
/// tool's result.
///
/// A call can be cancelled while it waits for the store, and a cancelled call polls its last `finish` or `release` just
/// once. So let those two go on when their future is dropped, as a spawned task does, and let a dropped `claim` free
/// what it took. Otherwise the key stays taken: nothing runs twice, but a repeat waits and is told to check first.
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

    /// What a claim would find, or `None` if the key is free. Implement it to spare the two writes of the default.
    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Claim>, BoxError>> {
        Box::pin(async move {
            match self.claim(key).await? {
                Claim::Won => self.release(key).await.map(|()| None),
                taken => Ok(Some(taken)),
            }
        })
    }

    /// A registry limits each user's share of a store in memory, and knows that a restart has emptied it.
    #[doc(hidden)]
    fn as_memory(&self) -> Option<&MemoryStore> {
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

    fn read<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<Claim>, BoxError>> {
        S::read(self, key)
    }

    fn as_memory(&self) -> Option<&MemoryStore> {
        S::as_memory(self)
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
