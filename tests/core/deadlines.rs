//! Which handlers have a deadline.

use std::future::pending;
use std::time::Duration;

use tool_core::{Call, ErrorKind, Limits, Registry, tool, tools};

use crate::support::kind;

const SOON: Duration = Duration::from_millis(5);

#[tool(description = "Never answers.", read_only)]
async fn stuck_read() {
    pending::<()>().await;
}

#[tool(description = "Never answers.", timeout = SOON)]
async fn stuck_write() {
    pending::<()>().await;
}

#[tool(description = "Takes a while.")]
async fn slow_write() -> bool {
    tokio::time::sleep(SOON * 10).await;
    true
}

#[tool(description = "Takes a while.", read_only, timeout = Duration::MAX)]
async fn patient_read() -> bool {
    slow_write().await
}

#[tokio::test]
async fn the_registrys_deadline_spares_tools_with_side_effects() {
    let registry =
        Registry::new(tools![stuck_read, stuck_write, slow_write, patient_read]).unwrap();
    let registry = registry.limits(Limits {
        timeout: Some(SOON),
        ..Limits::default()
    });
    for (tool, retryable) in [("stuck_read", true), ("stuck_write", false)] {
        let outcome = registry.dispatch(&Call::new("1", tool, "")).await;
        assert_eq!(
            (kind(&outcome), outcome.error().unwrap().retryable()),
            (ErrorKind::Timeout, retryable)
        );
    }
    for tool in ["slow_write", "patient_read"] {
        assert_eq!(
            registry.dispatch(&Call::new("1", tool, "")).await.content(),
            "true"
        );
    }
}

#[test]
fn a_deadline_needs_no_runtime() {
    struct Unpark(std::thread::Thread);
    impl std::task::Wake for Unpark {
        fn wake(self: std::sync::Arc<Self>) {
            self.0.unpark();
        }
    }
    let registry = Registry::new(tools![stuck_write]).unwrap();
    let call = Call::new("1", "stuck_write", "");
    let waker = std::sync::Arc::new(Unpark(std::thread::current())).into();
    let mut future = std::pin::pin!(registry.dispatch(&call));
    loop {
        match future
            .as_mut()
            .poll(&mut std::task::Context::from_waker(&waker))
        {
            std::task::Poll::Ready(outcome) => {
                break assert_eq!(kind(&outcome), ErrorKind::Timeout);
            }
            std::task::Poll::Pending => std::thread::park(),
        }
    }
}
