//! What becomes of a running handler when its client cancels, leaves or floods.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep, timeout};
use tool_core::mcp::Server;
use tool_core::{Registry, tool, tools};

use crate::support::{call, error, request, serve, text};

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

/// Holds the lock on another thread, until the result is dropped.
async fn hold(steps: &Steps) -> std::sync::mpsc::Sender<()> {
    let (release, released) = std::sync::mpsc::channel();
    let (locked, is_locked) = tokio::sync::oneshot::channel();
    let held = steps.clone();
    std::thread::spawn(move || {
        let _guard = held.lock();
        locked.send(()).unwrap();
        let _ = released.recv();
    });
    is_locked.await.unwrap();
    release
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
async fn a_flood_of_slow_calls_to_one_tool_does_not_stall_another() {
    let (server, steps) = server();
    let (mut client, _) = serve(server);
    let started = Instant::now();
    for id in 1..=2000 {
        client.send(call(id, "transfer", &json!({}))).await;
    }
    client.send(call(0, "search", &json!({}))).await;
    for _ in 256..2000 {
        let refusal = client.receive().await.unwrap();
        assert_eq!(error(&refusal["result"])["kind"], "unavailable");
    }
    sleep(SECOND).await;
    assert_eq!(steps.lock().unwrap().len(), 256 + 1);
    assert!(started.elapsed() < 5 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_hung_call_delays_shutting_down_only_for_the_grace() {
    let (server, steps) = server();
    let (mut client, serving) = serve(server.shutdown_grace(2 * SECOND));
    client.send(call(1, "transfer", &json!({}))).await;
    drop(client);
    serving.await.unwrap().unwrap();
    assert_eq!(*steps.lock().unwrap(), ["first"]);
}

#[tokio::test]
async fn a_blocked_thread_stalls_neither_other_tools_nor_shutting_down() {
    #[tool(description = "Wait for the lock.", read_only)]
    fn wait(#[context] steps: &Steps) {
        drop(steps.lock());
    }
    #[tool(description = "Answer.")]
    fn ping() -> &'static str {
        "pong"
    }
    let steps = Steps::default();
    let release = hold(&steps).await;

    let registry = Registry::with_context(tools![wait, ping]).unwrap();
    let (mut client, serving) = serve(Server::with_context(registry, steps));
    for id in 1..=20 {
        client.send(call(id, "wait", &json!({}))).await;
    }
    assert_eq!(text(&client.call("ping", json!({})).await), "pong");
    drop(client);
    tokio::time::pause();
    serving.await.unwrap().unwrap();
    drop(release);
}

#[tokio::test(start_paused = true)]
async fn a_client_that_does_not_read_is_not_read_either() {
    #[tool(description = "Read a large file.", read_only)]
    async fn read(#[context] steps: &Steps) -> String {
        steps.lock().unwrap().push("read");
        "a".repeat(256 << 10)
    }
    let steps = Steps::default();
    let registry = Registry::with_context(tools![read]).unwrap();
    let (mut client, _) = serve(Server::with_context(registry, steps.clone()));
    for id in 1..=200 {
        client.send(call(id, "read", &json!({}))).await;
    }
    sleep(60 * SECOND).await;
    assert!(steps.lock().unwrap().len() < 128);
    for _ in 1..=200 {
        assert_eq!(client.receive().await.unwrap()["result"]["isError"], false);
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_the_application_keeps_holds_no_room() {
    #[tool(description = "Read a large file.", read_only)]
    async fn read() -> String {
        "a".repeat(256 << 10)
    }
    let callers = Mutex::new(Vec::new());
    let server = Server::per_request(Registry::new(tools![read]).unwrap(), move |caller| {
        callers.lock().unwrap().push(caller);
        async { Ok(()) }
    });
    let (mut client, _) = serve(server);
    for _ in 0..70 {
        let answer = timeout(SECOND, client.call("read", json!({}))).await;
        assert_eq!(answer.unwrap()["isError"], false);
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_cancelled_while_it_waits_for_room_does_not_run() {
    let (server, steps) = server();
    let (mut client, _) = serve(server);
    for id in 1..=256 {
        client.send(call(id, "transfer", &json!({}))).await;
    }
    sleep(29 * SECOND + SECOND / 2).await;
    client.send(call(0, "transfer", &json!({}))).await;
    client
        .send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 0 } }))
        .await;
    sleep(60 * SECOND).await;
    assert_eq!(steps.lock().unwrap().len(), 2 * 256);
}

#[tokio::test]
async fn errors_and_long_ids_count_as_unread_responses() {
    #[tool(description = "Answer.", read_only)]
    async fn ping() {}

    let requests = [
        call(0, "ping", &json!({})),
        call(0, "no_such_tool", &json!({})),
        request(0, "tools/list", json!({})),
    ];
    for (case, mut request) in requests.into_iter().enumerate() {
        let (mut client, _) = serve(Server::new(Registry::new(tools![ping]).unwrap()));
        let mut sent = 0;
        while sent < 200 {
            request["id"] = format!("{sent}{}", "x".repeat(256 << 10)).into();
            if timeout(3 * SECOND, client.send(&request)).await.is_err() {
                break;
            }
            sent += 1;
        }
        assert!(sent < 128, "{sent} requests in case {case}");
    }
}

#[tokio::test]
async fn a_tool_that_is_usually_quick_may_block_once() {
    #[tool(description = "Answer, perhaps after taking the lock.", read_only)]
    fn answer(#[context] steps: &Steps, waits: bool) -> bool {
        if waits {
            drop(steps.lock());
        }
        waits
    }
    let steps = Steps::default();
    let release = hold(&steps).await;
    let registry = Registry::with_context(tools![answer]).unwrap();
    let (mut client, _) = serve(Server::with_context(registry, steps));
    for id in 1..=5 {
        for _ in 0..50 {
            let quick = client.call("answer", json!({ "waits": false }));
            assert_eq!(text(&timeout(20 * SECOND, quick).await.unwrap()), "false");
        }
        client
            .send(call(id, "answer", &json!({ "waits": true })))
            .await;
    }
    drop(release);
    for _ in 1..=5 {
        assert_eq!(text(&client.receive().await.unwrap()["result"]), "true");
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_progress_token_takes_room_in_its_lane() {
    let (server, steps) = server();
    let (mut client, _) = serve(server);
    for id in 1..=20 {
        let mut request = call(id, "transfer", &json!({}));
        request["params"]["_meta"]["progressToken"] =
            format!("{id}{}", "x".repeat(480 << 10)).into();
        client.send(request).await;
    }
    sleep(2 * SECOND).await;
    assert_eq!(steps.lock().unwrap().len(), 16);
}
