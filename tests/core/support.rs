//! Helpers shared by these tests.

use std::fmt::Display;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use serde_json::{Value, json};
use tool_core::{Call, DefinitionError, ErrorKind, Outcome, Provider, Registry, Tool};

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
    outcome
        .error()
        .unwrap_or_else(|| panic!("it ran: {}", outcome.content()))
        .kind()
}

/// The paths of the problems, sorted.
#[track_caller]
pub fn paths(outcome: &Outcome) -> Vec<&str> {
    assert_eq!(
        kind(outcome),
        ErrorKind::InvalidArguments,
        "{}",
        outcome.content()
    );
    let mut paths: Vec<_> = outcome
        .error()
        .unwrap()
        .problems()
        .iter()
        .map(tool_core::Problem::path)
        .collect();
    paths.sort_unstable();
    paths
}

/// Dispatches to the registry's first tool.
pub fn send(registry: &Registry, arguments: impl Display) -> Outcome {
    call(registry, registry.tools()[0].name(), &arguments.to_string())
}

pub fn only(tool: Tool) -> Registry {
    Registry::new([tool]).unwrap()
}

/// A registry whose one tool has this schema and echoes its arguments.
pub fn echoing(schema: &Value) -> Result<Registry, DefinitionError> {
    Tool::dynamic("echo", "Echoes.", schema, |arguments: Value| async move {
        arguments
    })
    .map(only)
}

/// The schema of an object with the one required property `v`.
pub fn holding(schema: impl Into<Value>) -> Value {
    json!({ "type": "object", "properties": { "v": schema.into() }, "required": ["v"] })
}

/// The first tool's parameters, as OpenAI's strict mode gets them.
pub fn parameters(registry: &Registry) -> Value {
    registry.definitions(Provider::OpenAiChat)[0]["function"]["parameters"].clone()
}

#[track_caller]
pub fn first_problem(outcome: &Outcome) -> &str {
    outcome.error().unwrap().problems()[0].message()
}

/// What handlers did, in order.
#[derive(Default)]
pub struct Journal(Mutex<Vec<String>>);

impl Journal {
    pub fn write(&self, entry: impl Display) {
        self.0.lock().unwrap().push(entry.to_string());
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}
