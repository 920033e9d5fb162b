//! The unfinished requests of dropped calls, for stores that have no way to run a task in the background.
//!
//! Such a future may need its runtime, which this crate knows nothing of. So it is polled by later calls that talk to a
//! store, and not by a thread of our own.

use std::task::Context;
use std::time::Duration;

use crate::platform::{BoxFuture, Instant};

/// For this long, a task is left to the calls with its own key, which most likely run on its own runtime. After that
/// any call drives it, since it may hold a connection that others need.
const RESERVED_FOR: Duration = Duration::from_secs(2);

struct Task {
    key: String,
    parked_at: Instant,
    future: BoxFuture<'static, ()>,
}

type Tasks = Vec<Task>;

pub(super) fn push(key: &str, future: BoxFuture<'static, ()>) {
    let task = Task {
        key: key.to_owned(),
        parked_at: Instant::now(),
        future,
    };
    with_tasks(|tasks| tasks.push(task));
}

/// Polls the tasks that a request about this key may drive.
pub(super) fn poll(key: &str, context: &mut Context<'_>) {
    let is_due = |task: &mut Task| task.key == key || task.parked_at.elapsed() > RESERVED_FOR;
    // They are taken out first, since a task can park another.
    let mut due: Tasks = with_tasks(|tasks| tasks.extract_if(.., is_due).collect());
    if !due.is_empty() {
        due.retain_mut(|task| task.future.as_mut().poll(context).is_pending());
        with_tasks(|tasks| tasks.append(&mut due));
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
