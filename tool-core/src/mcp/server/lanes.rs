//! Keeping the calls of one tool from stalling those of the others.
//!
//! Each tool has a lane with its own limit.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};

use crate::{Tool, ToolError};

/// The room in one lane. A small `async` call takes one slot.
const SLOTS: u32 = 256;

/// A call that blocks takes more, since it also holds a thread.
const SLOTS_FOR_A_THREAD: u32 = 4;

/// A call takes one more slot for each of these in its text.
const BYTES_IN_A_SLOT: usize = 32 << 10;

/// How long a call waits for room in a full lane.
const MAX_WAIT: Duration = Duration::from_secs(1);

/// How long shutting down waits for calls that are safe to repeat.
const GRACE_FOR_IDEMPOTENT: Duration = Duration::from_secs(1);

/// What the server must know of a tool to run it.
#[derive(Clone, Copy)]
pub(super) struct ToolInfo<'a> {
    name: &'a str,
    pub(super) is_idempotent: bool,
    pub(super) is_blocking: bool,
}

impl<'a> ToolInfo<'a> {
    /// Middleware may pass an unknown name on to any tool, so such a call is taken to block and to have side effects.
    pub(super) fn of<C>(tool: Option<&'a Tool<C>>) -> Self {
        Self {
            name: tool.map_or("", Tool::name),
            is_idempotent: tool.is_some_and(Tool::is_idempotent),
            is_blocking: tool.is_none_or(|tool| tool.options.blocking),
        }
    }

    /// For a request to the application's own handler. The name must be one that no tool can have.
    pub(super) fn of_method(name: &'a str) -> Self {
        Self {
            name,
            is_idempotent: true,
            is_blocking: false,
        }
    }
}

#[derive(Default)]
pub(super) struct Lanes {
    by_name: Mutex<HashMap<Box<str>, Arc<Lane>>>,
    is_closed: AtomicBool,
}

struct Lane {
    slots: Arc<Semaphore>,
    /// Whether the last call that waited got no room. Further calls are then refused without a wait.
    is_stuck: AtomicBool,
    has_side_effects: AtomicBool,
}

impl Lanes {
    /// Room for one call, which lasts until the permit is dropped.
    pub(super) async fn enter(
        &self,
        tool: ToolInfo<'_>,
        text_bytes: usize,
    ) -> Result<OwnedSemaphorePermit, ToolError> {
        self.refuse_if_closed()?;
        let lane = self.lane(tool.name);
        if !tool.is_idempotent {
            lane.has_side_effects.store(true, Ordering::SeqCst);
        }
        let for_call = if tool.is_blocking {
            SLOTS_FOR_A_THREAD
        } else {
            1
        };
        let for_text = u32::try_from(text_bytes / BYTES_IN_A_SLOT).unwrap_or(SLOTS);
        let slots = for_call.saturating_add(for_text).min(SLOTS);
        let permit = lane
            .acquire(slots)
            .await
            .ok_or_else(|| ToolError::unavailable("This tool is busy, so the call did not run."))?;
        self.refuse_if_closed()?;
        Ok(permit)
    }

    /// Refuses new calls, and waits for those that are running, but no longer than `grace`.
    pub(super) async fn close(&self, grace: Duration) {
        self.is_closed.store(true, Ordering::SeqCst);
        let started = Instant::now();
        let lanes = self.lock().clone();
        for (name, lane) in lanes {
            let has_side_effects = lane.has_side_effects.load(Ordering::SeqCst);
            let limit = if has_side_effects {
                grace
            } else {
                grace.min(GRACE_FOR_IDEMPOTENT)
            };
            let left = limit.saturating_sub(started.elapsed());
            let emptied = timeout(left, lane.slots.acquire_many(SLOTS)).await;
            if emptied.is_err() && has_side_effects {
                tracing::warn!(target: "tool_core", tool = &*name, "the MCP server shut down while a call with side effects was running");
            }
        }
    }

    fn refuse_if_closed(&self) -> Result<(), ToolError> {
        if self.is_closed.load(Ordering::SeqCst) {
            let message = "The server is shutting down, so the call did not run.";
            return Err(ToolError::unavailable(message));
        }
        Ok(())
    }

    fn lane(&self, name: &str) -> Arc<Lane> {
        let mut lanes = self.lock();
        if let Some(lane) = lanes.get(name) {
            return lane.clone();
        }
        let lane = Arc::new(Lane {
            slots: Arc::new(Semaphore::new(SLOTS as usize)),
            is_stuck: AtomicBool::new(false),
            has_side_effects: AtomicBool::new(false),
        });
        lanes.insert(name.into(), lane.clone());
        lane
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Box<str>, Arc<Lane>>> {
        self.by_name.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lane {
    async fn acquire(&self, slots: u32) -> Option<OwnedSemaphorePermit> {
        let mut permit = self.slots.clone().try_acquire_many_owned(slots).ok();
        if permit.is_none() && !self.is_stuck.load(Ordering::Relaxed) {
            let waiting = self.slots.clone().acquire_many_owned(slots);
            permit = timeout(MAX_WAIT, waiting).await.ok().and_then(Result::ok);
        }
        self.is_stuck.store(permit.is_none(), Ordering::Relaxed);
        permit
    }
}
