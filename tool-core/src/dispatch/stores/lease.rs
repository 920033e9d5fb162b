//! Taking a key in a store and settling it, wherever the call is dropped.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_timer::Delay;

use super::receipt::{self, Receipt};
use super::{Claim, OnceStore, parked};
use crate::dispatch::supervise::{catch, supervise};
use crate::dispatch::{BoxError, Outcome, key};
use crate::platform::{BoxFuture, Instant, MaybeSend};

/// How long a call waits for the store to answer, and how long a repeat waits for a first call that has no deadline.
pub(in crate::dispatch) const PATIENCE: Duration = Duration::from_secs(60);
/// How long a request goes on in the background once its call has stopped waiting, so that a late answer is settled.
const LONGEST_REQUEST: Duration = Duration::from_secs(10 * 60);
/// The longest that a waiting call goes without looking at the store or at the parked tasks again.
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// One key in one store. It owns its parts, so that a request about it can outlive the call.
#[derive(Clone)]
pub(in crate::dispatch) struct StoreKey(Arc<KeyParts>);

struct KeyParts {
    store: Arc<dyn OnceStore>,
    scope: String,
    key: String,
    keep: Option<Duration>,
}

pub(in crate::dispatch) enum Claimed {
    Won(Lease),
    /// Another call has or had the key.
    Taken(Receipt),
}

impl StoreKey {
    /// The key counts towards the share of `scope`, and its receipt is kept for `keep`.
    pub(in crate::dispatch) fn new(
        store: &Arc<dyn OnceStore>,
        scope: &str,
        key: String,
        keep: Option<Duration>,
    ) -> Self {
        Self(Arc::new(KeyParts {
            store: store.clone(),
            scope: key::digest(&["scope", scope]),
            key,
            keep,
        }))
    }

    /// Takes the key. If a call that is still running has it, this waits up to `patience` for that one.
    pub(in crate::dispatch) async fn claim(&self, patience: Duration) -> Result<Claimed, BoxError> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(1);
        loop {
            match self.request(self.clone().claim_now()).await?? {
                Claimed::Taken(Receipt::Pending) if started.elapsed() < patience => {}
                claimed => return Ok(claimed),
            }
            Delay::new(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// What the store has under the key. A store can only be asked by claiming, so a free key is given back.
    pub(in crate::dispatch) async fn look_up(
        &self,
        patience: Duration,
    ) -> Result<Option<Receipt>, BoxError> {
        match self.claim(patience).await? {
            Claimed::Taken(receipt) => Ok(Some(receipt)),
            Claimed::Won(lease) => {
                lease.release().await;
                Ok(None)
            }
        }
    }

    async fn claim_now(self) -> Result<Claimed, BoxError> {
        let parts = &*self.0;
        let claim = ask(|| parts.store.claim_in(&parts.scope, &parts.key)).await?;
        Ok(match claim {
            Claim::Won => Claimed::Won(Lease {
                key: self,
                has_begun: AtomicBool::new(false),
                receipt: None,
                is_settled: false,
            }),
            Claim::Pending => Claimed::Taken(Receipt::Pending),
            Claim::Finished(text) => Claimed::Taken(Receipt::parse(&text)),
        })
    }

    async fn release_now(self) {
        let parts = &*self.0;
        if ask(|| parts.store.release(&parts.key)).await.is_err() {
            self.warn();
        }
    }

    async fn finish_now(self, receipt: Arc<str>) {
        let parts = &*self.0;
        let finishing = ask(|| parts.store.finish(&parts.key, &receipt, parts.keep));
        if finishing.await.is_err() {
            self.warn();
        }
    }

    /// This is called in a drop, where a panic of the store's could abort the process.
    fn abandon(&self, receipt: &str) {
        let parts = &*self.0;
        let _ = catch(|| parts.store.abandon(&parts.key, receipt, parts.keep));
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        let key = self.clone();
        let task = Box::pin(async move {
            if supervise(|| task, Some(LONGEST_REQUEST)).await.is_err() {
                key.warn();
            }
        });
        if let Ok(Some(task)) = catch(|| self.0.store.spawn(task)) {
            parked::push(&self.0.key, task);
        }
    }

    /// The key stays taken, which is the safe side. The cause is left out, since it can hold the store's credentials.
    fn warn(&self) {
        tracing::warn!(
            target: "tool_core",
            key = self.0.key,
            "the once store failed to record a call; its repeats will not run"
        );
    }

    /// Fails if the answer is late. The request itself goes on.
    fn request<T: MaybeSend + 'static>(
        &self,
        future: impl Future<Output = T> + MaybeSend + 'static,
    ) -> StoreRequest<'_, T> {
        StoreRequest {
            key: self,
            future: Some(Box::pin(future)),
            waiting_since: None,
            tick: None,
        }
    }
}

/// Turns a panic of the store's into an error.
async fn ask<'a, T>(
    request: impl FnOnce() -> BoxFuture<'a, Result<T, BoxError>>,
) -> Result<T, BoxError> {
    supervise(request, None).await?
}

/// A key that this call has taken. If it is dropped, it is given back or marked as unknown.
pub(in crate::dispatch) struct Lease {
    key: StoreKey,
    has_begun: AtomicBool,
    /// The receipt, while it is being stored.
    receipt: Option<Arc<str>>,
    is_settled: bool,
}

impl Lease {
    /// To be set when the handler begins. From then on, dropping the lease does not free the key.
    pub(in crate::dispatch) fn begun_flag(&self) -> &AtomicBool {
        &self.has_begun
    }

    /// Stores what the repeats of this call are to be given.
    pub(in crate::dispatch) async fn finish(self, outcome: &Outcome) {
        self.finish_with(Receipt::write(outcome).into()).await;
    }

    /// Keeps the key taken, with nothing to give its repeats.
    pub(in crate::dispatch) async fn finish_unknown(self) {
        self.finish_with(receipt::UNKNOWN.into()).await;
    }

    /// Frees the key, because the call had no effect.
    pub(in crate::dispatch) async fn release(mut self) {
        // A second release could free a key that another call has taken since.
        self.is_settled = true;
        // A late request goes on, and warns by itself if it fails.
        let _ = self.key.request(self.key.clone().release_now()).await;
    }

    async fn finish_with(mut self, receipt: Arc<str>) {
        self.receipt = Some(receipt.clone());
        let _ = self.key.request(self.key.clone().finish_now(receipt)).await;
        self.is_settled = true;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_settled {
            return;
        }
        match &self.receipt {
            Some(receipt) => self.key.abandon(receipt),
            None if self.has_begun.load(Ordering::Relaxed) => self.key.abandon(receipt::UNKNOWN),
            None => self.key.spawn(Box::pin(self.key.clone().release_now())),
        }
    }
}

/// A request to a store that goes on in the background if it is dropped. A [`Lease`] that it wins there is dropped too.
struct StoreRequest<'a, T: MaybeSend + 'static> {
    key: &'a StoreKey,
    /// `None` once it is complete.
    future: Option<BoxFuture<'static, T>>,
    waiting_since: Option<Instant>,
    /// It also serves for the deadline. Each timer wakes the timers' thread, whose work this halves.
    tick: Option<Delay>,
}

impl<T: MaybeSend + 'static> Future for StoreRequest<'_, T> {
    type Output = Result<T, BoxError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        loop {
            parked::poll(&self.key.0.key, context);
            let future = self.future.as_mut().expect("it is not yet complete");
            if let Poll::Ready(output) = future.as_mut().poll(context) {
                self.future = None;
                return Poll::Ready(Ok(output));
            }
            if self
                .waiting_since
                .get_or_insert_with(Instant::now)
                .elapsed()
                >= PATIENCE
            {
                let message = format!("the `once` store did not answer in {PATIENCE:?}");
                return Poll::Ready(Err(message.into()));
            }
            // A task that is parked later may hold the connection that this request waits for.
            let tick = self.tick.get_or_insert_with(|| Delay::new(LONGEST_PAUSE));
            std::task::ready!(Pin::new(tick).poll(context));
            self.tick = None;
        }
    }
}

impl<T: MaybeSend + 'static> Drop for StoreRequest<'_, T> {
    fn drop(&mut self) {
        if let Some(future) = self.future.take() {
            self.key.spawn(Box::pin(async move { drop(future.await) }));
        }
    }
}
