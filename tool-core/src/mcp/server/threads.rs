//! Running a call that may block on a thread outside the runtime.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};
use tracing::instrument::{Instrument as _, WithSubscriber as _};

use crate::ToolError;

/// Dropping a runtime waits for its blocking threads, so one hung call on the caller's would keep the process from
/// exiting. This one is never dropped.
static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread()
        .thread_name("tool-core-mcp")
        .max_blocking_threads(4096)
        .build()
        .expect("a runtime without I/O needs nothing of the system")
});

/// Drives a future on a thread of its own. The future still uses the caller's runtime.
pub(super) async fn on_thread<T: Send + 'static>(
    future: impl Future<Output = T> + Send + 'static,
) -> Result<T, ToolError> {
    let runtime = Handle::current();
    let future = future.in_current_span().with_current_subscriber();
    let running = THREADS.spawn_blocking(move || runtime.block_on(future));
    running.await.map_err(ToolError::internal)
}
