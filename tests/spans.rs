//! The spans of a run.
//!
//! These tests have a process of their own. `tracing` remembers for each call site whether anyone listens, so a test
//! without a subscriber on another thread could switch a span off.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tool_core::transport::TransportError;
use tool_core::{Conversation, Provider, Registry, Runner, Script, tool, tools};
use tracing::instrument::WithSubscriber as _;
use tracing_subscriber::fmt::format::FmtSpan;

#[tool(description = "Send an order out, by its id.")]
fn ship(order: &str) -> String {
    format!("Shipped {order}.")
}

/// Runs a conversation to its end, inside a span of the application's.
async fn run(script: Script) {
    let runner = Runner::new(script, "m", Registry::new(tools![ship]).unwrap());
    let mut conversation = Conversation::new();
    conversation.user("A secret question.");
    let run = runner.run(&mut conversation);
    let _ = run.instrument(tracing::info_span!("host")).await;
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

async fn logged(future: impl Future<Output = ()>) -> String {
    let log = Log::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt()
        .with_writer(move || writer.clone())
        .with_span_events(FmtSpan::CLOSE)
        .without_time()
        .finish();
    future.with_subscriber(subscriber).await;
    String::from_utf8(log.0.lock().unwrap().clone()).unwrap()
}

/// One line for each span as it closes, with the fields of its parents and then its own.
async fn closed_spans(future: impl Future<Output = ()>) -> Vec<String> {
    let text = logged(future).await;
    let closings = text.lines().filter(|line| line.ends_with(" close"));
    closings.map(str::to_owned).collect()
}

fn assert_has(line: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(line.contains(piece), "no {piece} in {line}");
    }
}

#[tokio::test]
async fn requests_and_calls_are_children_of_the_run_and_hold_no_content() {
    let overloaded = TransportError::new("Overloaded")
        .with_status(529)
        .with_retryable(true)
        .with_retry_after(Duration::ZERO);
    let script = Script::new(Provider::OpenAiChat)
        .usage(100, 7)
        .error(overloaded)
        .call("ship", r#"{"order":"A17"}"#)
        .text("A secret answer.");
    let lines = closed_spans(run(script)).await;

    let [failed, first, call, second, run, _host] = &lines[..] else {
        panic!("{lines:#?}");
    };
    for line in [failed, first, call, second, run] {
        assert_has(line, &["host:invoke_agent{"]);
        assert!(!line.contains("secret") && !line.contains("A17"), "{line}");
    }
    assert_has(failed, &[":chat{", r#"error.type="529""#]);
    let request_fields = [
        r#"otel.name="chat m""#,
        r#"gen_ai.operation.name="chat""#,
        r#"gen_ai.request.model="m""#,
        r#"gen_ai.response.finish_reasons=["tool_calls"]"#,
        "gen_ai.usage.input_tokens=100",
        "gen_ai.usage.output_tokens=7",
    ];
    assert_has(first, &request_fields);
    assert_has(call, &["}:execute_tool{"]);
    assert!(!call.contains(":chat{"), "{call}");
    let run_fields = [
        r#"gen_ai.operation.name="invoke_agent""#,
        r#"tool_core.ending="answer""#,
        "gen_ai.usage.input_tokens=200",
    ];
    assert_has(run, &run_fields);
}

#[tokio::test]
async fn a_failed_run_names_the_providers_code_on_one_line() {
    let error = TransportError::new("Your secret is invalid.").with_code("bad\nrequest");
    let lines = closed_spans(run(Script::new(Provider::OpenAiChat).error(error))).await;

    assert_eq!(lines.len(), 3);
    assert_has(
        &lines[1],
        &[r#"error.type="bad"#, r#"otel.status_code="error""#],
    );
    assert!(!lines.concat().contains("secret"));
}

#[tokio::test]
async fn a_calls_span_is_named_for_its_tool_and_says_whether_it_failed() {
    let calls = [("ship", r#"{"order":"A17"}"#), ("ship", "{}")];
    let script = Script::new(Provider::OpenAiChat)
        .calls(&calls)
        .text("Done.");
    let mut lines = closed_spans(run(script)).await;
    lines.retain(|line| line.contains(r#"otel.name="execute_tool ship""#));
    assert_eq!(lines.len(), 2);
    for line in lines {
        let has_failed = line.contains("invalid_arguments");
        assert_eq!(
            line.contains(r#"otel.status_code="error""#),
            has_failed,
            "{line}"
        );
    }
}

#[cfg(feature = "http")]
#[tokio::test]
async fn the_provider_is_the_cloud_that_is_called() {
    use tool_core::provider::Host;

    let cases = [
        (
            Provider::OpenAiResponses,
            Host::azure("east"),
            "azure.ai.openai",
        ),
        (
            Provider::Anthropic,
            Host::vertex("p", "global"),
            "gcp.vertex_ai",
        ),
    ];
    for (provider, host, name) in cases {
        let builder = tool_core::Http::builder(provider).host(host);
        let builder = builder.base_url("http://127.0.0.1:1/v1").key("a-key");
        let http = builder.prepare(|_| Box::pin(async { Err("stopped by the test".into()) }));
        let runner = Runner::new(
            http.build().unwrap(),
            "m",
            Registry::new(tools![ship]).unwrap(),
        );
        let run = async { assert!(runner.run(&mut Conversation::new()).await.is_err()) };
        let lines = closed_spans(run).await;
        let field = format!("gen_ai.provider.name={name:?}");
        assert_eq!(lines[0].matches(&field).count(), 2, "{lines:#?}");
    }
}

#[tokio::test]
async fn one_warning_says_what_to_set_after_a_refusal() {
    let refusal = TransportError::new("No strict mode.").with_status(400);
    let script = Script::new(Provider::OpenAiChat)
        .error(refusal)
        .call("ship", r#"{"order":"A17"}"#)
        .text("Done.");
    let log = logged(run(script)).await;
    assert_eq!(
        log.matches("profile.strict_tools = false").count(),
        1,
        "{log}"
    );
}
