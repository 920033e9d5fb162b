//! A bank, middleware and a store that fail when they are told to, and note what really happened.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Duration;

use tool_core::{
    BoxError, BoxFuture, CallInfo, Claim, Decision, OnceStore, Outcome, Registry, ToolError, tool,
    tools,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fault {
    #[default]
    None,
    Unavailable,
    Declined,
    HandlerError,
    HandlerPanic,
    MiddlewareError,
    MiddlewarePanic,
    /// The store fails from its request with this number on.
    Outage(usize),
    /// The step is dropped after this many polls.
    Drop(usize),
    /// The process dies after this many polls.
    Crash(usize),
}

#[derive(Default)]
pub struct World {
    pub fault: Fault,
    /// The amount and the idempotency key of each payment, since this was last emptied.
    pub payments: Vec<(u64, String)>,
    pub shipments: usize,
    pub store_requests: usize,
    /// Whether a key was left taken by a call that is gone.
    pub has_stranded: bool,
    /// Whether the process has died, so that nothing reaches the store.
    pub is_dead: bool,
    /// A taken key has no receipt.
    pub keys: HashMap<String, Option<String>>,
}

#[derive(Clone, Default)]
pub struct Shared(Arc<Mutex<World>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says of each key that is still taken that its call is gone, as a lasting store does after some seconds.
    pub fn notice_stranded_keys(&self) {
        let world = &mut *self.lock();
        for receipt in world.keys.values_mut().filter(|receipt| receipt.is_none()) {
            *receipt = Some("unknown".to_owned());
            world.has_stranded = true;
        }
    }

    fn request<T>(&self, action: impl FnOnce(&mut World) -> T) -> Result<T, BoxError> {
        let world = &mut *self.lock();
        world.store_requests += 1;
        match world.fault {
            Fault::Outage(first) if world.store_requests >= first => {
                Err("the store is down".into())
            }
            _ if world.is_dead => Err("the process has died".into()),
            _ => Ok(action(world)),
        }
    }
}

/// Waits for one poll, so that a step can be dropped here.
async fn pause() {
    let mut has_waited = false;
    poll_fn(|_| {
        if std::mem::replace(&mut has_waited, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
}

fn answer<T: Send + 'static>(
    result: Result<T, BoxError>,
) -> BoxFuture<'static, Result<T, BoxError>> {
    Box::pin(async {
        pause().await;
        result
    })
}

impl OnceStore for Shared {
    fn claim<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
        answer(self.request(|world| match world.keys.get(key) {
            Some(Some(receipt)) => Claim::Finished(receipt.clone()),
            // Calls run one at a time here, so the call that took it is gone.
            Some(None) => Claim::Finished("unknown".to_owned()),
            None => {
                world.keys.insert(key.to_owned(), None);
                Claim::Won
            }
        }))
    }

    fn finish<'a>(
        &'a self,
        key: &'a str,
        receipt: &'a str,
        _: Option<Duration>,
    ) -> BoxFuture<'a, Result<(), BoxError>> {
        answer(
            self.request(|world| drop(world.keys.insert(key.to_owned(), Some(receipt.to_owned())))),
        )
    }

    fn release<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
        answer(self.request(|world| drop(world.keys.remove(key))))
    }
}

/// Unwinds without a message, since thousands of these are expected.
fn panic_quietly() -> ! {
    std::panic::resume_unwind(Box::new("expected"))
}

#[tool(description = "Pays.", once)]
async fn pay(
    #[context] world: &Shared,
    #[call] call: &CallInfo,
    cents: u64,
) -> Result<String, ToolError> {
    let fault = world.lock().fault;
    if fault == Fault::Unavailable {
        return Err(ToolError::unavailable("Closed."));
    }
    let key = call.idempotency_key().unwrap().to_owned();
    world.lock().payments.push((cents, key));
    pause().await;
    match fault {
        Fault::Declined => Err(ToolError::failed("Declined.")),
        Fault::HandlerError => Err(io::Error::from(io::ErrorKind::TimedOut).into()),
        Fault::HandlerPanic => panic_quietly(),
        _ => Ok("Paid.".to_owned()),
    }
}

#[tool(description = "Ships.")]
fn ship(#[context] world: &Shared) {
    world.lock().shipments += 1;
}

/// Payments of this amount wait for an approval.
pub const LARGE: u64 = 2;

pub fn registry(world: &Shared) -> Registry<Shared> {
    Registry::with_context(tools![pay, ship])
        .unwrap()
        .identity(|_| "ada".to_owned())
        .once_store(world.clone())
        .policy_fn(|call, _| match call.arguments()["cents"].as_u64() {
            Some(LARGE) => Decision::Defer,
            _ => Decision::Allow,
        })
        .wrap(|call, world, next| {
            Box::pin(async move {
                let outcome = next.run(call).await;
                pause().await;
                let fault = world.lock().fault;
                match fault {
                    Fault::MiddlewareError => {
                        Outcome::new(call, Err(ToolError::denied("No audit.")))
                    }
                    Fault::MiddlewarePanic => panic_quietly(),
                    _ => outcome,
                }
            })
        })
}
