//! What a handler is given, and when it is called.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::sync::Notify;
use tool_core::{CallInfo, Decision, ErrorKind, Registry, Tool, tool, tools};

use crate::support::{call, kind};

#[tool(description = "Runs the tests.")]
async fn test(#[context] seen: &Arc<Notify>, #[call] call: &CallInfo, cents: u64) -> u64 {
    call.progress("12 of 40 passed");
    seen.notified().await;
    cents
}

#[tokio::test]
async fn progress_reaches_every_listener_while_the_tool_runs() {
    let seen = Arc::new(Notify::new());
    let heard = Arc::new(Mutex::new(Vec::new()));
    let notifier = seen.clone();
    let log = heard.clone();
    let registry = Registry::with_context(tools![test])
        .unwrap()
        .on_progress(move |call, message| {
            log.lock()
                .unwrap()
                .push(format!("{}: {message}", call.id()));
        })
        .on_progress(move |_, _| notifier.notify_one());
    assert_eq!(
        registry
            .dispatch_with(&seen, &call("test", 1))
            .await
            .content(),
        "1"
    );
    assert_eq!(*heard.lock().unwrap(), ["call_1: 12 of 40 passed"]);
}

#[tokio::test]
async fn a_test_can_call_a_tools_function_itself() {
    let seen = Arc::new(Notify::new());
    let notifier = seen.clone();
    let info = CallInfo::new("call_1").on_progress(move |_| notifier.notify_one());
    assert_eq!(test(&seen, &info, 2).await, 2);
    assert_eq!((info.id(), info.idempotency_key()), ("call_1", None));
}

#[tokio::test]
async fn a_run_time_tool_takes_the_context_and_is_called_only_after_the_guards() {
    let schema = json!({ "type": "object", "properties": { "cents": { "type": "integer" } } });
    let tool = Tool::dynamic_with(
        "pay",
        "Pays.",
        schema,
        |arguments, log: &Mutex<Vec<String>>, call| {
            log.lock()
                .unwrap()
                .push(format!("{} {arguments}", call.id()));
            Box::pin(async move { call.idempotency_key().unwrap().to_owned() })
        },
    );
    let registry = Registry::with_context([tool.unwrap()])
        .unwrap()
        .scoped("ada");
    let log = Mutex::default();

    let denying = registry.clone().policy_fn(|_, _| Decision::deny("No."));
    assert_eq!(
        kind(&denying.dispatch_with(&log, &call("pay", 1)).await),
        ErrorKind::Denied
    );
    assert_eq!(
        registry
            .dispatch_with(&log, &call("pay", 2))
            .await
            .content()
            .len(),
        64
    );
    assert_eq!(*log.lock().unwrap(), [r#"call_2 {"cents":2}"#]);
}

#[test]
fn a_dispatch_can_be_sent_to_another_thread_whatever_its_context() {
    fn require_send(_: impl Send) {}
    fn dispatch<C: Sync>(registry: &Registry<C>, context: &C) {
        require_send(registry.dispatch_with(context, &call("pay", 1)));
        require_send(registry.dispatch_all_with(context, &[]));
    }
    dispatch(&Registry::new([]).unwrap(), &());
}
