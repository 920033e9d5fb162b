//! Running something at most once: the store's contract, and the protocol on top of it.

use std::sync::Arc;
use std::time::Duration;

use futures_timer::Delay;
use serde::{Deserialize, Serialize};

use super::supervise::{Supervised, catch};
use super::{BoxError, Call, Content, ErrorKind, Image, Limits, Outcome, ToolError};
use crate::platform::{BoxFuture, Instant, MaybeSend, MaybeSync};

/// How long the store may take to answer, and how long a repeat waits for a first call that has no deadline.
const PATIENCE: Duration = Duration::from_secs(60);
const REPEAT_NOTICE: &str =
    "\n[This is the result of an equal call that was made earlier. It was not carried out again.]";

/// Remembers which `once` calls have run and which approvals are spent.
///
/// Keys are 64 hexadecimal digits. Receipts are opaque text that holds the tool's result. `examples/redis_once.rs`
/// has a store for several replicas.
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

/// What a repeat is given. Stores keep these across releases, so fields may be added but not changed.
#[derive(Serialize, Deserialize)]
struct Receipt {
    text: String,
    images: Vec<Image>,
    is_cut: bool,
    is_error: bool,
}

/// Reads as "the outcome is unknown", as does any other text that is not a receipt.
const UNKNOWN: &str = "unknown";

/// One attempt to run under a key.
pub(super) struct Guarded<'a> {
    pub(super) store: &'a dyn OnceStore,
    pub(super) limits: &'a Limits,
    pub(super) call: &'a Call,
    pub(super) key: &'a str,
    /// An approval is spent for good, and by a denial too.
    pub(super) is_approval: bool,
    /// How long the first call can take, if that is known.
    pub(super) patience: Option<Duration>,
}

impl Guarded<'_> {
    pub(super) async fn run(self, first: impl Future<Output = Outcome>) -> Outcome {
        if let Some(instead) = self.claim().await {
            return instead;
        }
        let mut unsettled = Unsettled(Some(&self));
        let outcome = first.await;
        unsettled.0 = None;
        self.settle(&outcome).await;
        outcome
    }

    /// `None` if the key is ours. A repeat waits here for the first call to finish.
    async fn claim(&self) -> Option<Outcome> {
        let (started, mut pause) = (Instant::now(), Duration::from_millis(1));
        loop {
            match ask(|| self.store.claim(self.key)).await {
                Ok(Claim::Won) => return None,
                Ok(Claim::Finished(receipt)) => return Some(self.repeat(&receipt)),
                Ok(Claim::Pending) if started.elapsed() > self.patience.unwrap_or(PATIENCE) => {
                    return Some(self.repeat(UNKNOWN));
                }
                Ok(Claim::Pending) => Delay::new(pause).await,
                Err(cause) => {
                    let error = ToolError::unavailable(
                        "This call did not run: it could not be checked against earlier ones.",
                    );
                    return Some(
                        self.limits
                            .outcome(self.call.clone(), Err(error.with_source(cause))),
                    );
                }
            }
            pause = (pause * 2).min(Duration::from_millis(100));
        }
    }

    async fn settle(&self, outcome: &Outcome) {
        let receipt = self.receipt(outcome);
        let settled = match &receipt {
            Some(receipt) => ask(|| self.store.finish(self.key, receipt, self.keep())).await,
            None => ask(|| self.store.release(self.key)).await,
        };
        if settled.is_err() {
            // The key stays taken, which is the safe side. The cause can hold the store's credentials.
            tracing::warn!(
                key = self.key,
                "the once store failed to record a call; its repeats will not run"
            );
        }
    }

    /// `None` if the call is known to have had no effect.
    fn receipt(&self, outcome: &Outcome) -> Option<String> {
        match outcome.error().map(ToolError::kind) {
            Some(ErrorKind::Timeout | ErrorKind::Interrupted) => return Some(UNKNOWN.to_owned()),
            Some(ErrorKind::Unavailable) => return None,
            Some(ErrorKind::Denied) if !self.is_approval => return None,
            Some(ErrorKind::UnknownTool | ErrorKind::InvalidArguments | ErrorKind::TooLarge)
                if self.is_approval =>
            {
                return None;
            }
            _ => {}
        }
        let receipt = Receipt {
            text: outcome.content().to_owned(),
            images: outcome.images().to_vec(),
            is_cut: outcome.is_cut(),
            is_error: outcome.error().is_some(),
        };
        Some(serde_json::to_string(&receipt).unwrap_or_else(|_| UNKNOWN.to_owned()))
    }

    fn repeat(&self, receipt: &str) -> Outcome {
        let unknown = || {
            let message = "An equal call was made earlier, and its outcome is unknown. It was not carried out again.";
            ToolError::new(ErrorKind::Interrupted, message)
        };
        let result = match serde_json::from_str(receipt) {
            Ok(Receipt {
                text,
                is_error: true,
                ..
            }) => Err(ToolError::from_rendered(&text)
                .map_or_else(unknown, |error| error.with_retryable(false))),
            Ok(Receipt {
                text,
                images,
                is_cut,
                ..
            }) => {
                let mut content = images
                    .into_iter()
                    .fold(Content::text(text), Content::with_image);
                content.cut = is_cut;
                Ok(content)
            }
            Err(_) => Err(unknown()),
        };
        let mut outcome = self.limits.outcome(self.call.clone(), result);
        // The model made one call and the host resumed it twice, so only a `once` repeat is news to the model.
        if outcome.error.is_none() && !self.is_approval {
            outcome.content.text += REPEAT_NOTICE;
        }
        outcome.details_mut().is_repeat = true;
        outcome
    }

    fn keep(&self) -> Option<Duration> {
        (!self.is_approval).then_some(self.limits.once_retention)
    }
}

async fn ask<'a, T>(
    request: impl FnOnce() -> BoxFuture<'a, Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let asking = Supervised::new(catch(request)?, Some(PATIENCE));
    asking.output().await?
}

/// Tells the store if the first call is dropped midway.
struct Unsettled<'a>(Option<&'a Guarded<'a>>);

impl Drop for Unsettled<'_> {
    fn drop(&mut self) {
        if let Some(guarded) = self.0 {
            guarded.store.abandon(guarded.key, UNKNOWN, guarded.keep());
        }
    }
}
