//! `confirm`, `once` and deferred calls over MCP.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::json;
use tool_core::mcp::Server;
use tool_core::{Decision, Deferred, Registry, ToolError, tool, tools};

use crate::support::{error, request, serve, text};

#[derive(Default)]
struct Bank {
    runs: AtomicU32,
    waiting: Mutex<Vec<Deferred>>,
}

#[tool(description = "Pay.", once)]
fn pay(#[context] bank: &Arc<Bank>) -> u32 {
    bank.runs.fetch_add(1, SeqCst) + 1
}

#[tool(description = "Refund.", confirm)]
fn refund(#[context] bank: &Arc<Bank>) -> u32 {
    bank.runs.fetch_add(1, SeqCst) + 1
}

fn registry() -> Registry<Arc<Bank>> {
    Registry::with_context(tools![pay, refund]).unwrap()
}

fn deferring() -> Registry<Arc<Bank>> {
    registry().approver(|_, _| Box::pin(async { Decision::Defer }))
}

#[tokio::test]
async fn guarded_tools_do_not_run_by_default() {
    let bank = Arc::<Bank>::default();
    let (mut client, _) = serve(Server::with_context(registry(), bank.clone()));
    assert_eq!(
        error(&client.call("refund", json!({})).await)["kind"],
        "denied"
    );
    assert_eq!(
        error(&client.call("pay", json!({})).await)["kind"],
        "internal"
    );
    assert_eq!(bank.runs.load(SeqCst), 0);
}

#[tokio::test]
async fn a_view_names_the_scope_and_the_tools() {
    let bank = Arc::<Bank>::default();
    let server = Server::with_context(registry(), bank.clone());
    let (mut client, _) = serve(server.view(|all, _| {
        all.filter(|tool| !tool.needs_confirmation())
            .scoped("cart 7")
    }));
    assert_eq!(text(&client.call("pay", json!({})).await), "1");
    assert!(text(&client.call("pay", json!({})).await).contains("not carried out again"));
    assert_eq!(client.list().await["tools"].as_array().unwrap().len(), 1);
    let hidden = client
        .ask(request(1, "tools/call", json!({ "name": "refund" })))
        .await;
    assert_eq!(hidden["error"]["code"], -32602);
    assert_eq!(bank.runs.load(SeqCst), 1);
}

#[tokio::test]
async fn a_deferred_call_is_stored_for_the_application_to_resume() {
    let bank = Arc::<Bank>::default();
    let registry = deferring();
    let server =
        Server::with_context(registry.clone(), bank.clone()).on_deferred(|deferred, bank| {
            bank.waiting.lock().unwrap().push(deferred.clone());
            Box::pin(async { Ok(()) })
        });
    assert!(
        text(&serve(server).0.call("refund", json!({})).await).contains("waiting for an approval")
    );
    assert_eq!(bank.runs.load(SeqCst), 0);
    let deferred = bank.waiting.lock().unwrap().pop().unwrap();
    assert_eq!(
        registry
            .resume_with(&bank, &deferred, Decision::Allow)
            .await
            .content(),
        "1"
    );
}

#[tokio::test]
async fn a_call_that_was_not_stored_is_not_said_to_be_waiting() {
    let server = Server::with_context(deferring(), Arc::default());
    let failing = server
        .clone()
        .on_deferred(|_, _| Box::pin(async { Err("hunter2".into()) }));
    for (server, kind) in [(server, "denied"), (failing, "unavailable")] {
        let result = serve(server).0.call("refund", json!({})).await;
        assert_eq!(error(&result)["kind"], kind);
        assert!(
            !text(&result).contains("waiting") && !text(&result).contains("hunter2"),
            "{result}"
        );
    }
}

#[tokio::test]
async fn a_failing_context_hook_keeps_its_cause() {
    let failing = Server::per_request(registry(), |_| async {
        Err(ToolError::internal("hunter2"))
    });
    let panicking = Server::per_request(registry(), |_| async { panic!("hunter2") });
    for server in [failing, panicking] {
        let (mut client, _) = serve(server);
        for method in ["tools/list", "tools/call"] {
            let response = client
                .ask(request(1, method, json!({ "name": "pay" })))
                .await;
            assert!(
                response["error"]["code"] == -32603
                    || error(&response["result"])["kind"] == "internal"
            );
            assert!(!response.to_string().contains("hunter2"));
        }
    }
}

#[tokio::test]
async fn middleware_redacts_what_a_client_gets() {
    #[tool(description = "Shows the card.")]
    fn card() -> serde_json::Value {
        json!({ "number": "4242" })
    }
    let registry = Registry::new(tools![card]).unwrap().wrap(|call, (), next| {
        Box::pin(async move {
            let outcome = next.run(call).await;
            outcome.map_text(|text| text.replace("4242", "****"))
        })
    });
    let (mut client, _) = serve(Server::new(registry));
    let result = client.call("card", json!({})).await;
    assert_eq!(text(&result), r#"{"number":"****"}"#);
    assert!(!result.to_string().contains("4242"), "{result}");
}
