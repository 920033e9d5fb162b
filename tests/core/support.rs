//! Helpers shared by these tests.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use serde_json::Value;
use tool_core::{Call, ErrorKind, Outcome, Registry};

/// Dispatches to a handler that never waits, with no runtime.
pub fn call(registry: &Registry, tool: &str, arguments: &str) -> Outcome {
    let call = Call::new("call_1", tool, arguments);
    match pin!(registry.dispatch(&call)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("{tool} waited"),
    }
}

#[track_caller]
pub fn result(outcome: &Outcome) -> Value {
    assert!(outcome.error().is_none(), "{}", outcome.content());
    serde_json::from_str(outcome.content()).unwrap()
}

#[track_caller]
pub fn kind(outcome: &Outcome) -> ErrorKind {
    outcome.error().unwrap_or_else(|| panic!("it ran: {}", outcome.content())).kind()
}

/// The paths of the problems, sorted.
#[track_caller]
pub fn paths(outcome: &Outcome) -> Vec<&str> {
    assert_eq!(kind(outcome), ErrorKind::InvalidArguments, "{}", outcome.content());
    let mut paths: Vec<_> = outcome.error().unwrap().problems().iter().map(tool_core::Problem::path).collect();
    paths.sort_unstable();
    paths
}
