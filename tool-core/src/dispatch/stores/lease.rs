//! Taking a key in a store and settling it, wherever the call is dropped.

use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Waker};
use std::time::Duration;

use futures_timer::Delay;

use super::receipt::Receipt;
use super::{Claim, OnceStore};
use crate::dispatch::supervise::{catch, supervise};
use crate::dispatch::{BoxError, ErrorKind};
use crate::platform::{BoxFuture, Instant};

/// How long a call waits for the store to answer, and how long a repeat waits for a first call that has no deadline.
pub(in crate::dispatch) const PATIENCE: Duration = Duration::from_secs(60);
/// The longest that a waiting call goes without looking at the store again.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// One key in one store.
pub(in crate::dispatch) struct StoreKey<'a> {
    pub(in crate::dispatch) store: &'a dyn OnceStore,
    pub(in crate::dispatch) key: String,
    /// The scope or identity whose share of a store in memory it counts towards.
    pub(in crate::dispatch) share: &'a str,
    /// How long its receipt is kept.
    pub(in crate::dispatch) keep: Option<Duration>,
}

pub(in crate::dispatch) enum Claimed<'a> {
    Won(Lease<'a>),
    /// Another call has or had the key.
    Taken(Receipt),
}

impl<'a> StoreKey<'a> {
    /// Takes the key. If a call that is still running has it, this waits up to `patience` for that one.
    pub(in crate::dispatch) async fn claim(
        self,
        patience: Duration,
    ) -> Result<Claimed<'a>, BoxError> {
        let claim = async || match self.store.as_memory() {
            Some(memory) => memory.claim_in(self.share, &self.key),
            None => ask(|| self.store.claim(&self.key)).await,
        };
        Ok(match patiently(patience, claim).await? {
            Some(receipt) => Claimed::Taken(receipt),
            None => Claimed::Won(Lease {
                key: self,
                has_begun: AtomicBool::new(false),
                is_settled: false,
            }),
        })
    }

    /// What the store has under the key. It waits as [`claim`](Self::claim) does.
    pub(in crate::dispatch) async fn read(
        &self,
        patience: Duration,
    ) -> Result<Option<Receipt>, BoxError> {
        let read = async || {
            let found = ask(|| self.store.read(&self.key)).await?;
            Ok(found.unwrap_or(Claim::Won))
        };
        patiently(patience, read).await
    }

    /// Stores a receipt, or frees the key if there is none.
    fn settle<'s>(&'s self, receipt: Option<&'s str>) -> BoxFuture<'s, Result<(), BoxError>> {
        match receipt {
            Some(receipt) => self.store.finish(&self.key, receipt, self.keep),
            None => self.store.release(&self.key),
        }
    }
}

/// Asks again for as long as another call has the key, up to `patience`. It gives `None` if the key was free.
async fn patiently<F: Future<Output = Result<Claim, BoxError>>>(
    patience: Duration,
    request: impl Fn() -> F,
) -> Result<Option<Receipt>, BoxError> {
    let started = Instant::now();
    let mut pause = Duration::from_millis(1);
    loop {
        match request().await? {
            Claim::Won => return Ok(None),
            Claim::Finished(text) => return Ok(Some(Receipt::parse(&text))),
            Claim::Pending if started.elapsed() >= patience => return Ok(Some(Receipt::Unknown)),
            Claim::Pending => Delay::new(pause).await,
        }
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

/// Turns a store's panic or silence into an error.
async fn ask<'a, T>(
    request: impl FnOnce() -> BoxFuture<'a, Result<T, BoxError>>,
) -> Result<T, BoxError> {
    match supervise(request, Some(PATIENCE)).await {
        Ok(answer) => answer,
        Err(error) if error.kind() == ErrorKind::Timeout => {
            Err(format!("the `once` store did not answer in {PATIENCE:?}").into())
        }
        Err(panic) => Err(panic.into()),
    }
}

/// A key that this call has taken. If it is dropped, it is given back or marked as unknown.
pub(in crate::dispatch) struct Lease<'a> {
    key: StoreKey<'a>,
    has_begun: AtomicBool,
    is_settled: bool,
}

impl Lease<'_> {
    /// To be set when the handler begins. From then on, dropping the lease does not free the key.
    pub(in crate::dispatch) fn begun_flag(&self) -> &AtomicBool {
        &self.has_begun
    }

    /// Stores what the repeats of this call are to be given. If that fails, they are told to check first.
    pub(in crate::dispatch) async fn finish(self, receipt: &str) {
        let _ = self.try_finish(receipt).await;
    }

    pub(in crate::dispatch) async fn try_finish(self, receipt: &str) -> Result<(), BoxError> {
        self.settle(Some(receipt)).await
    }

    /// Frees the key, because the call had no effect.
    pub(in crate::dispatch) async fn release(self) {
        let _ = self.settle(None).await;
    }

    async fn settle(mut self, receipt: Option<&str>) -> Result<(), BoxError> {
        // A second release could free a key that another call has taken since.
        self.is_settled = true;
        let settled = ask(|| self.key.settle(receipt)).await;
        if settled.is_err() {
            // The cause is left out, since it can hold the store's credentials.
            tracing::warn!(
                target: "tool_core",
                key = self.key.key,
                "the once store failed to record a call; its repeats will not run"
            );
        }
        settled
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if self.is_settled {
            return;
        }
        let receipt = self
            .has_begun
            .load(Ordering::Relaxed)
            .then_some(Receipt::UNKNOWN);
        // A panic of the store's could abort the process here.
        let _ = catch(|| {
            let mut request = self.key.settle(receipt);
            request
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()))
        });
    }
}
