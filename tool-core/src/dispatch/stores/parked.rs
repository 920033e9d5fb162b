//! The unfinished requests of dropped calls, for stores that have no way to run a task in the background.
//!
//! Such a future may need its runtime, which this crate knows nothing of. So it is polled from the next task that
//! talks to a store, and not from a thread of our own.

use std::task::Context;

use crate::platform::BoxFuture;

type Tasks = Vec<BoxFuture<'static, ()>>;

pub(super) fn push(task: BoxFuture<'static, ()>) {
    with_tasks(|tasks| tasks.push(task));
}

pub(super) fn poll_all(context: &mut Context<'_>) {
    // They are taken out first, since a task can park another.
    let mut taken = with_tasks(std::mem::take);
    if !taken.is_empty() {
        taken.retain_mut(|task| task.as_mut().poll(context).is_pending());
        with_tasks(|tasks| tasks.append(&mut taken));
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn with_tasks<T>(action: impl FnOnce(&mut Tasks) -> T) -> T {
    use std::sync::{Mutex, PoisonError};

    static TASKS: Mutex<Tasks> = Mutex::new(Vec::new());
    action(&mut TASKS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Futures are not `Send` on this target, which has one thread.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
fn with_tasks<T>(action: impl FnOnce(&mut Tasks) -> T) -> T {
    thread_local!(static TASKS: std::cell::RefCell<Tasks> = std::cell::RefCell::default());
    TASKS.with_borrow_mut(action)
}
