//! Running a call that may block on a thread outside the runtime.
//!
//! Waking a thread that sleeps takes longer than a whole small call, and a hand-over needs two such wakes. So each side
//! watches for the other for a moment before it sleeps, which halves the time of small calls that follow each other.

use std::hint;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, SyncSender, TryRecvError};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;
use tracing::Span;
use tracing::instrument::{Instrument as _, WithSubscriber as _};

use crate::ToolError;

type Task = Box<dyn FnOnce() + Send>;

/// How long either side watches before it sleeps.
const WATCH_TIME: Duration = Duration::from_micros(30);

/// Watching only wastes time while tools are slow or no core is free. So after a miss, this many calls do without.
const CALLS_AFTER_MISS: u32 = 32;

/// How many more calls do without watching.
static UNWATCHED_CALLS: AtomicU32 = AtomicU32::new(0);

/// Dropping a runtime waits for its blocking threads, so one hung call on the caller's would keep the process from
/// exiting. This one is never dropped.
static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread()
        .thread_name("tool-core-mcp")
        .max_blocking_threads(4096)
        .build()
        .expect("a runtime without I/O needs nothing of the system")
});

/// Makes a future and drives it on a thread of its own. The future still uses the caller's runtime.
pub(super) async fn on_thread<T: Send + 'static>(
    work: impl AsyncFnOnce() -> T + Send + 'static,
) -> Result<T, ToolError> {
    let runtime = Handle::current();
    let span = Span::current();
    let subscriber = tracing::dispatcher::get_default(Clone::clone);
    let (sender, mut receiver) = oneshot::channel();
    let task = Box::new(move || {
        let future = work().instrument(span).with_subscriber(subscriber);
        let _ = sender.send(runtime.block_on(future));
    });

    let count_down = |calls: u32| calls.checked_sub(1);
    let unwatched = UNWATCHED_CALLS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, count_down);
    let started = Instant::now();
    start(task);
    if unwatched.is_err() {
        while started.elapsed() < WATCH_TIME {
            match receiver.try_recv() {
                Ok(output) => return Ok(output),
                // Yielding keeps the runtime awake, and lets it run other tasks meanwhile.
                Err(oneshot::error::TryRecvError::Empty) => tokio::task::yield_now().await,
                Err(closed) => return Err(ToolError::internal(closed)),
            }
        }
        UNWATCHED_CALLS.store(CALLS_AFTER_MISS, Ordering::Relaxed);
    }
    receiver.await.map_err(ToolError::internal)
}

/// Gives the task to a thread that has no other, so that it never waits behind one that blocks.
fn start(task: Task) {
    let watcher = watcher().take();
    if let Some(watcher) = watcher {
        let _ = watcher.send(task);
        return;
    }
    THREADS.spawn_blocking(move || {
        task();
        while let Some(task) = watch_for_task() {
            task();
        }
    });
}

/// Offers this thread for one more task, until the time is up or another thread takes its place.
fn watch_for_task() -> Option<Task> {
    if UNWATCHED_CALLS.load(Ordering::Relaxed) > 0 {
        return None;
    }
    let (sender, receiver) = mpsc::sync_channel(1);
    *watcher() = Some(sender);
    let started = Instant::now();
    while started.elapsed() < WATCH_TIME {
        match receiver.try_recv() {
            Ok(task) => return Some(task),
            Err(TryRecvError::Empty) => hint::spin_loop(),
            Err(TryRecvError::Disconnected) => return None,
        }
    }
    // Either this drops the sender, or a caller has taken it and is about to send. So no task is lost.
    *watcher() = None;
    receiver.recv().ok()
}

/// The way to the one thread that is watching for a task, if there is one.
fn watcher() -> MutexGuard<'static, Option<SyncSender<Task>>> {
    static WATCHER: Mutex<Option<SyncSender<Task>>> = Mutex::new(None);
    WATCHER.lock().unwrap_or_else(PoisonError::into_inner)
}
