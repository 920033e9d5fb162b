//! A bank that notes what its tools did, and a store that can be slow or down.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tool_core::{
    BoxError, BoxFuture, Call, CallInfo, Claim, Decision, Deferred, ErrorKind, MemoryStore,
    OnceStore, Outcome, Registry, ToolError, tool, toolbox,
};

#[derive(Default)]
pub struct Bank {
    done: Mutex<Vec<String>>,
    keys: Mutex<Vec<String>>,
    /// Makes the tools hang once they have had their effect. Clearing it does not wake them.
    pub is_stuck: AtomicBool,
    pub is_closed: AtomicBool,
}

#[toolbox]
impl Bank {
    #[tool(description = "Charges the card.", once)]
    async fn charge(&self, #[call] call: &CallInfo, cents: u64) -> Result<String, ToolError> {
        self.act(call, format!("charged {cents}")).await
    }

    #[tool(description = "Refunds.", confirm)]
    async fn refund(
        &self,
        #[call] call: &CallInfo,
        #[arg(range(max = 10_000))] cents: u64,
    ) -> Result<String, ToolError> {
        self.act(call, format!("refunded {cents}")).await
    }

    #[tool(description = "Sends money.")]
    async fn send(&self, #[call] call: &CallInfo, cents: u64) -> Result<String, ToolError> {
        self.act(call, format!("sent {cents}")).await
    }

    async fn act(&self, call: &CallInfo, what: String) -> Result<String, ToolError> {
        if self.is_closed.load(SeqCst) {
            return Err(ToolError::unavailable("The bank is closed."));
        }
        let key = call.idempotency_key().unwrap_or_default();
        self.keys.lock().unwrap().push(key.to_owned());
        self.done.lock().unwrap().push(what.clone());
        poll_fn(|_| {
            if self.is_stuck.load(SeqCst) {
                Poll::Pending
            } else {
                Poll::Ready(())
            }
        })
        .await;
        Ok(what)
    }

    pub fn done(&self) -> Vec<String> {
        self.done.lock().unwrap().clone()
    }

    #[cfg(feature = "full")]
    pub fn keys(&self) -> Vec<String> {
        self.keys.lock().unwrap().clone()
    }
}

/// A registry with the default store, in which refunds wait for a person.
pub fn registry(bank: &Arc<Bank>) -> Registry {
    let registry = Registry::new(bank.clone().tools()).unwrap();
    let registry = registry.identity(|()| "ada".to_owned());
    registry.approver(|_, ()| Box::pin(async { Decision::Defer }))
}

/// The same tools with a deadline that a stuck bank misses.
pub fn hasty(registry: &Registry) -> Registry {
    let tools = registry.tools().iter().cloned();
    let registry = Registry::new(tools.map(|tool| tool.timeout(Duration::from_millis(5))));
    registry.unwrap().identity(|()| "ada".to_owned())
}

pub fn bank() -> (Arc<Bank>, Registry) {
    let bank = Arc::new(Bank::default());
    let registry = registry(&bank);
    (bank, registry)
}

pub fn call(tool: &str, cents: u64) -> Call {
    Call::new(
        format!("call_{cents}"),
        tool,
        format!(r#"{{ "cents": {cents} }}"#),
    )
}

pub fn fresh_scope() -> String {
    format!("{:x}", fastrand::u128(..))
}

pub async fn defer(registry: &Registry, cents: u64) -> Deferred {
    let outcome = registry.dispatch(&call("refund", cents)).await;
    outcome.deferred().unwrap().clone()
}

#[track_caller]
pub fn kind(outcome: &Outcome) -> ErrorKind {
    outcome.error().expect("it is an error").kind()
}

/// What only the application is told.
#[track_caller]
pub fn cause(outcome: &Outcome) -> String {
    outcome.error().unwrap().source().unwrap().to_string()
}

/// Polls a future until it has to wait, and drops it there.
#[track_caller]
pub fn drop_when_it_waits(future: impl IntoFuture) {
    let future = pin!(future.into_future());
    let poll = future.poll(&mut Context::from_waker(Waker::noop()));
    assert!(poll.is_pending());
}

/// An application's own lasting store, with only the three methods that a store must have.
#[derive(Default)]
pub struct OwnStore {
    keys: Arc<MemoryStore>,
    pub is_down: AtomicBool,
    /// How long a request takes on its way to the store, and again on its way back.
    pub latency_ms: AtomicU64,
    /// What each receipt was to be kept for.
    pub keeps: Mutex<Vec<Option<Duration>>>,
    pub claims: AtomicU64,
}

impl OwnStore {
    /// A slow request is a task, which goes on if its future is dropped.
    fn request<T: Send + 'static>(
        &self,
        request: impl Future<Output = Result<T, BoxError>> + Send + 'static,
    ) -> BoxFuture<'static, Result<T, BoxError>> {
        let latency = Duration::from_millis(self.latency_ms.load(SeqCst));
        if self.is_down.load(SeqCst) {
            return Box::pin(async { Err("the store is down".into()) });
        }
        if latency.is_zero() {
            return Box::pin(request);
        }
        let task = tokio::spawn(async move {
            tokio::time::sleep(latency).await;
            let answer = request.await;
            tokio::time::sleep(latency).await;
            answer
        });
        Box::pin(async { task.await? })
    }
}

/// Frees a key that was won for a call that is no longer there.
struct Untaken(Option<Claim>, Arc<MemoryStore>, String);

impl Drop for Untaken {
    fn drop(&mut self) {
        if self.0 == Some(Claim::Won) {
            drop(self.1.release(&self.2));
        }
    }
}

impl OnceStore for OwnStore {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        self.claims.fetch_add(1, SeqCst);
        let (keys, key) = (self.keys.clone(), key.to_owned());
        let answer = self.request(async move {
            let claim = keys.claim(&key).await?;
            Ok(Untaken(Some(claim), keys, key))
        });
        Box::pin(async { Ok(answer.await?.0.take().unwrap()) })
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        keep: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        self.keeps.lock().unwrap().push(keep);
        let (keys, key, receipt) = (self.keys.clone(), key.to_owned(), receipt.to_owned());
        self.request(async move { keys.finish(&key, &receipt, keep).await })
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        let (keys, key) = (self.keys.clone(), key.to_owned());
        self.request(async move { keys.release(&key).await })
    }
}

pub fn bank_with_own_store() -> (Arc<Bank>, Registry, Arc<OwnStore>) {
    let (bank, registry) = bank();
    let store = Arc::new(OwnStore::default());
    (bank, registry.once_store(store.clone()), store)
}
