//! What observers hear, and what is kept of it.

use std::future::pending;
use std::sync::Mutex;
use std::sync::mpsc;

use serde_json::{Value, json};
use tool_core::provider::Progress;
use tool_core::runner::OwnedEvent;
use tool_core::transport::{Listener, Transport, TransportError};
use tool_core::{
    BoxFuture, CallInfo, Content, Conversation, Event, Provider, Registry, Reply, Request, Runner,
    Script, tool, tools,
};

use crate::support::{A17, B42, Shop, asked, overloaded, poll_times, reply, runner, script, texts};

/// Runs the conversation, and gives each event as JSON.
async fn events_of<C: Sync>(runner: &Runner<C>, context: &C) -> Vec<Value> {
    let mut events = Vec::new();
    let mut conversation = asked("Go.");
    let run = runner.run_with(context, &mut conversation);
    let _ = run.on_event(|event| events.push(json!(event))).await;
    events
}

fn types(events: &[Value]) -> Vec<&str> {
    let types = events.iter().map(|event| event["type"].as_str().unwrap());
    let mut types: Vec<_> = types.collect();
    types.dedup();
    types
}

/// The pieces under `key` in the events of one type, joined.
fn joined(events: &[Value], kind: &str, key: &str) -> String {
    let events = events.iter().filter(|event| event["type"] == kind);
    events.map(|event| event[key].as_str().unwrap()).collect()
}

fn streaming(script: &Script) -> Runner<Shop> {
    runner(script).request(|request| request.stream(true))
}

#[tokio::test]
async fn events_serialize_in_order_and_every_observer_hears_them() {
    let runner = runner(&script().error(overloaded()).call("ship", A17).text("Done."));
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut borrowed = Vec::new();
    let mut owned = Vec::new();
    let _ = runner
        .run_with(&shop, &mut conversation)
        .on_event(|event| borrowed.push(json!(event)))
        .on_event(|event| owned.push(event.into_owned()))
        .await
        .unwrap();

    assert_eq!(borrowed[0]["result"]["error"]["status"], 529);
    assert_eq!(borrowed[1]["result"]["stop"], "calls");
    let expected = [
        json!({ "type": "started", "call_id": "call_1", "name": "ship", "arguments": A17 }),
        json!({ "type": "finished", "call_id": "call_1", "name": "ship", "status": "ok", "text": "shipped A17" }),
        json!({ "type": "text", "text": "Done." }),
    ];
    assert_eq!(borrowed[2..5], expected);
    assert_eq!(types(&borrowed[5..]), ["attempt"]);
    let read_back: Vec<OwnedEvent> = serde_json::from_value(borrowed.into()).unwrap();
    assert_eq!(read_back, owned);
}

#[tokio::test]
async fn a_streamed_call_shows_its_values_decoded_under_its_id() {
    let arguments = r#"{"order_id":"line one\nline \"two\" \u00e9"}"#;
    let script = script().call("ship", arguments).text("Done.");
    let events = events_of(&streaming(&script), &Shop::default()).await;

    assert_eq!(joined(&events, "arguments", "fragment"), arguments);
    assert_eq!(joined(&events, "field", "text"), "line one\nline \"two\" é");
    assert_eq!(joined(&events, "text", "text"), "Done.");
    for event in &events {
        let is_about_the_call = event["type"] != "text" && event["type"] != "attempt";
        assert_eq!(event["call_id"] == "call_1", is_about_the_call, "{event}");
        assert!(event["type"] != "field" || event["pointer"] == "/order_id");
    }
}

#[tokio::test]
async fn reasoning_comes_apart_from_the_text_whether_or_not_it_is_streamed() {
    for stream in [false, true] {
        let script = script().reasoning("Let me think.").text("Four.");
        let runner = runner(&script).request(move |request| request.stream(stream));
        let events = events_of(&runner, &Shop::default()).await;
        assert_eq!(types(&events), ["reasoning", "text", "attempt"]);
        assert_eq!(joined(&events, "reasoning", "text"), "Let me think.");
        assert_eq!(joined(&events, "text", "text"), "Four.");
    }
}

#[tokio::test]
async fn a_waiting_call_is_shown_as_waiting() {
    let events = events_of(&runner(&script().call("refund", A17)), &Shop::default()).await;
    let finished = events.last().unwrap();
    assert_eq!(finished["status"], "waiting");
    assert_eq!(finished["waiting"]["tool"], "refund");
    assert!(!finished.to_string().contains("denied"), "{finished}");
}

#[tokio::test]
async fn progress_from_another_thread_arrives_while_the_tool_runs() {
    #[tool(description = "Run the tests.")]
    async fn test(#[context] seen: &tokio::sync::Notify, #[call] call: &CallInfo) -> Content {
        let reporter = call.clone();
        std::thread::spawn(move || reporter.progress("1 of 2"));
        seen.notified().await;
        call.progress("2 of 2");
        Content::text("Passed.").with_data(json!({ "passed": 2 }))
    }

    let script = script().call("test", "{}").text("Done.");
    let registry = Registry::with_context(tools![test]).unwrap();
    let runner = Runner::new(script.clone(), "m", registry);
    let seen = tokio::sync::Notify::new();
    let mut conversation = asked("Go.");
    let mut events = Vec::new();
    let observer = |event: Event<'_>| {
        if matches!(event, Event::Progress { .. }) {
            seen.notify_one();
        }
        events.push(json!(event));
    };
    let run = runner.run_with(&seen, &mut conversation);
    let _ = run.on_event(observer).await.unwrap();

    assert_eq!(types(&events[1..5]), ["started", "progress", "finished"]);
    assert_eq!(joined(&events, "progress", "message"), "1 of 22 of 2");
    assert_eq!(events[2]["call_id"], "call_1");
    assert_eq!(events[4]["data"], json!({ "passed": 2 }));
    assert!(!script.requests()[1].to_string().contains("passed\\\""));
}

#[tokio::test]
async fn each_started_gets_its_finished_wherever_the_run_is_dropped() {
    for polls in 1.. {
        let calls = [("track", A17), ("track", B42), ("ship", A17)];
        let runner = runner(&script().calls(&calls).text("Done."));
        let shop = Shop::default();
        let mut conversation = asked("Go.");
        let mut events = Vec::new();
        let run = runner.run_with(&shop, &mut conversation);
        let report = poll_times(polls, run.on_event(|event| events.push(json!(event)))).await;

        let started = joined(&events, "started", "call_id");
        assert!(!started.is_empty());
        assert_eq!(joined(&events, "finished", "call_id"), started);
        if report.is_some() {
            break;
        }
    }
}

/// Streams the start of a reply, and then nothing more.
struct Stalls;

impl Transport for Stalls {
    fn provider(&self) -> Provider {
        Provider::OpenAiChat
    }

    fn send<'a>(
        &'a self,
        _: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        listener(Progress::Reasoning("Hm."));
        listener(Progress::Text("It has "));
        listener(Progress::Text("shi"));
        Box::pin(pending())
    }
}

#[tokio::test]
async fn text_that_was_seen_is_kept_when_a_run_is_cancelled() {
    let runner = Runner::new(Stalls, "m", Registry::new(tools![]).unwrap());

    let mut conversation = asked("Go.");
    poll_times(1, runner.run(&mut conversation).on_event(|_| {})).await;
    assert_eq!(texts(&conversation), ["Go.", "It has shi"]);

    let mut conversation = asked("Go.");
    let mut run = runner.run(&mut conversation).on_event(|_| {});
    poll_times(1, run.step()).await;
    assert_eq!(texts(run.conversation()), ["Go.", "It has shi"]);
    assert_eq!(run.ledger().attempts().len(), 1);
    drop(run);
    assert_eq!(texts(&conversation), ["Go.", "It has shi"]);

    let mut unobserved = asked("Go.");
    poll_times(1, runner.run(&mut unobserved)).await;
    assert_eq!(unobserved, asked("Go."));
}

#[tokio::test]
async fn a_broken_stream_is_retried_only_if_nobody_heard_it() {
    let broken = || script().usage(100, 5).interrupted("It has").text("Done.");

    let mut conversation = asked("Go.");
    let unobserved = streaming(&broken());
    let shop = Shop::default();
    let report = unobserved.run_with(&shop, &mut conversation).await.unwrap();
    assert_eq!(texts(&conversation), ["Go.", "Done."]);
    assert_eq!(report.ledger.input_tokens().exact(), Some(200));

    let events = events_of(&streaming(&broken()), &shop).await;
    assert_eq!(types(&events), ["text", "retracted", "attempt"]);
}

#[test]
fn an_observer_that_panics_loses_no_result() {
    let conversation = Mutex::new(asked("Go."));
    let (sender, receiver) = mpsc::channel();
    let runner = runner(&script().calls(&[("ship", A17), ("ship", B42)]));
    let observer = |event: Event<'_>| {
        sender.send(()).unwrap();
        assert!(!matches!(event, Event::Started(call) if call.arguments() == B42));
    };
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let shop = Shop::default();
        let mut conversation = conversation.lock().unwrap();
        let run = runner.run_with(&shop, &mut conversation).on_event(observer);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        runtime.block_on(run.into_future())
    }));

    assert!(result.is_err());
    assert_eq!(receiver.try_iter().count(), 4);
    let conversation: Conversation = conversation.into_inner().unwrap_err().into_inner();
    assert_eq!(
        crate::support::gists(&conversation),
        ["shipped A17", "interrupted"]
    );
}

#[tokio::test]
async fn a_reply_that_is_not_streamed_tells_of_the_providers_own_tools() {
    let content = json!([
        { "type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": { "query": "A17" } },
        { "type": "web_search_tool_result", "tool_use_id": "srv_1", "content": [] },
        { "type": "text", "text": "Nothing." },
    ]);
    let body = json!({ "content": content, "stop_reason": "end_turn" });
    let script = Script::new(Provider::Anthropic).reply(reply(Provider::Anthropic, &body));
    let events = events_of(&runner(&script), &Shop::default()).await;
    assert_eq!(types(&events), ["provider_tool", "text", "attempt"]);
    assert_eq!(events[0]["name"], "web_search");
}
