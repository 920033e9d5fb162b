//! What becomes of a running handler when its client cancels, leaves or floods. The clock is paused.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;
use tool_core::mcp::Server;
use tool_core::{Registry, tool, tools};

use crate::support::{call, error, serve};

type Steps = Arc<Mutex<Vec<&'static str>>>;

const SECOND: Duration = Duration::from_secs(1);

#[tool(description = "Move money, slowly.")]
async fn transfer(#[context] steps: &Steps) {
    steps.lock().unwrap().push("first");
    sleep(30 * SECOND).await;
    steps.lock().unwrap().push("second");
}

fn server() -> (Server<Steps>, Steps) {
    let tools = tools![transfer]
        .into_iter()
        .chain([transfer::tool().renamed("search").read_only()]);
    let steps = Steps::default();
    (
        Server::with_context(
            Registry::with_context(tools).unwrap().lenient(),
            steps.clone(),
        ),
        steps,
    )
}

#[tokio::test(start_paused = true)]
async fn cancelling_stops_only_a_handler_that_is_safe_to_stop() {
    let whole = &["first", "second"][..];
    for (tool, expected) in [
        ("search", &["first"][..]),
        ("transfer", whole),
        ("functions.transfer", whole),
    ] {
        let (server, steps) = server();
        let (mut client, _) = serve(server);
        client.send(call(7, tool, &json!({}))).await;
        sleep(SECOND).await;
        client
            .send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } }))
            .await;
        sleep(40 * SECOND).await;
        assert_eq!(*steps.lock().unwrap(), expected, "{tool}");
    }
}

#[tokio::test(start_paused = true)]
async fn serving_ends_only_after_a_handler_with_side_effects() {
    for (tool, expected) in [
        ("search", &["first"][..]),
        ("transfer", &["first", "second"]),
    ] {
        let (server, steps) = server();
        let (mut client, serving) = serve(server);
        client.send(call(1, tool, &json!({}))).await;
        drop(client);
        serving.await.unwrap().unwrap();
        assert_eq!(*steps.lock().unwrap(), expected, "{tool}");
    }
}

#[tokio::test(start_paused = true)]
async fn calls_over_the_limit_are_refused() {
    let (server, steps) = server();
    let (mut client, _) = serve(server);
    for id in 1..=1024 {
        client.send(call(id, "transfer", &json!({}))).await;
    }
    sleep(SECOND).await;
    assert_eq!(
        error(&client.call("transfer", json!({})).await)["kind"],
        "unavailable"
    );
    assert_eq!(steps.lock().unwrap().len(), 1024);
}
