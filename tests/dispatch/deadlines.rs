//! Deadlines in a batch, and what `idempotent` changes.

use std::future::pending;
use std::time::Duration;

use tool_core::{Batch, Call, ErrorKind, Limits, Registry, tool, tools};

use crate::support::{drop_when_it_waits, kind};

const DEADLINE: Duration = Duration::from_millis(300);

#[tool(description = "Needs several short turns.", read_only, timeout = DEADLINE)]
async fn quick() -> bool {
    for _ in 0..3 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    true
}

#[tool(description = "Never answers.", read_only, timeout = DEADLINE)]
async fn stuck() {
    pending::<()>().await;
}

#[tool(description = "Blocks its thread.", read_only)]
fn blocking() -> bool {
    std::thread::sleep(2 * DEADLINE);
    true
}

#[tool(description = "Sets a value, and never answers.", idempotent)]
async fn set() {
    pending::<()>().await;
}

fn calls(tools: &[&str]) -> Vec<Call> {
    tools
        .iter()
        .map(|tool| Call::new(tool, tool, "{}"))
        .collect()
}

#[tokio::test]
async fn a_blocking_tool_does_not_use_up_its_neighbours_time() {
    let registry = Registry::new(tools![quick, stuck, blocking]).unwrap();
    let outcomes = registry
        .dispatch_all(&calls(&["quick", "stuck", "blocking"]))
        .await;
    assert_eq!(outcomes[0].content(), "true");
    assert_eq!(kind(&outcomes[1]), ErrorKind::Timeout);
}

#[tokio::test]
async fn an_idempotent_tool_has_a_deadline_and_may_be_repeated_but_holds_others_back() {
    let registry = Registry::new(tools![set]).unwrap();
    let mut batch = Batch::new(&calls(&["set"]));
    drop_when_it_waits(registry.dispatch_batch(&mut batch));
    assert!(batch.into_outcomes()[0].error().unwrap().retryable());

    let registry = registry.limits(Limits {
        timeout: Some(Duration::from_millis(5)),
        ..Limits::default()
    });
    let outcomes = registry.dispatch_all(&calls(&["set", "set"])).await;
    assert_eq!(kind(&outcomes[0]), ErrorKind::Timeout);
    assert!(outcomes[0].error().unwrap().retryable());
    assert!(outcomes[1].content().contains("did not start"));
}
