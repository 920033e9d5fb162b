//! Requests that fail, and replies that are of no use.

use std::error::Error;
use std::time::Duration;

use serde_json::json;
use tool_core::diagnostics::FindingKind;
use tool_core::provider::ToolChoice;
use tool_core::runner::{Budget, Report, RetryReason, RunError, RunErrorKind};
use tool_core::transport::TransportError;
use tool_core::{Ending, Event, Provider, Runner, Script};

use crate::support::{A17, Shop, asked, gists, overloaded, registry, reply, runner, script, texts};

const HERMES: &str =
    "<tool_call>\n{\"name\": \"ship\", \"arguments\": {\"order_id\": \"A17\"}}\n</tool_call>";

async fn run(runner: &Runner<Shop>) -> Result<Report, RunError> {
    runner.run_with(&Shop::default(), &mut asked("Go.")).await
}

fn last_message(script: &Script, request: usize) -> String {
    let body = &script.requests()[request];
    let message = body["messages"].as_array().unwrap().last().unwrap();
    message["content"].as_str().unwrap().to_owned()
}

fn refused_call() -> TransportError {
    TransportError::new("tool call validation failed")
        .with_retryable(true)
        .with_nudge("/order_id: expected string")
}

#[tokio::test]
async fn an_error_says_what_an_application_can_do_about_it() {
    let hour = Duration::from_secs(3600);
    let busy = script().error(overloaded().with_retry_after(hour));
    let error = run(&runner(&busy)).await.unwrap_err();
    assert!(error.retryable() && !error.is_context_overflow());
    assert_eq!(error.retry_after(), Some(hour));
    assert!(error.source().unwrap().is::<TransportError>());

    let too_long = script().error(TransportError::new("Too long.").with_context_overflow(true));
    let error = run(&runner(&too_long)).await.unwrap_err();
    assert!(error.is_context_overflow() && !error.retryable());
    assert_eq!(error.retry_after(), None);
}

#[tokio::test]
async fn a_call_that_the_server_refuses_is_asked_for_again_in_its_words() {
    let script = script()
        .error(refused_call())
        .call("ship", A17)
        .text("Done.");
    assert_eq!(run(&runner(&script)).await.unwrap().answer(), Some("Done."));
    assert!(last_message(&script, 1).ends_with("/order_id: expected string"));
    assert!(!script.requests()[2].to_string().contains("expected string"));
}

#[tokio::test]
async fn retries_stop_at_the_limit_on_tokens() {
    let usage = json!({ "input_tokens": 1000, "output_tokens": 0 });
    let billed = overloaded().with_usage(serde_json::from_value(usage).unwrap());
    let script = script().error(billed).text("Done.");
    let budget = Budget {
        max_tokens: Some(1000),
        ..Budget::default()
    };
    run(&runner(&script).budget(budget)).await.unwrap_err();
    assert_eq!(script.requests().len(), 1);
}

#[tokio::test]
async fn a_call_written_as_text_is_asked_for_again_at_any_turn() {
    let script = script()
        .call("track", A17)
        .text(HERMES)
        .call("ship", A17)
        .text("Done.");
    let runner = runner(&script);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut shown = String::new();
    let observer = |event: Event<'_>| {
        if let Event::Text(text) = event {
            shown += text;
        }
    };
    let run = runner.run_with(&shop, &mut conversation);
    let report = run.on_event(observer).await.unwrap();

    assert_eq!(shown, "Done.");
    assert_eq!(texts(&conversation), ["Go.", "Done."]);
    assert_eq!(shop.done(), ["tracked A17", "shipped A17"]);
    assert!(last_message(&script, 2).contains("a real tool call"));
    let retry = report.ledger.attempts()[2].retry;
    assert_eq!(retry, Some(RetryReason::CallAsText));
}

#[tokio::test]
async fn a_model_that_only_writes_its_calls_ends_the_run_with_the_cause() {
    let script = script().call("track", A17).text(HERMES).text(HERMES);
    let report = run(&runner(&script)).await.unwrap();
    assert_eq!(report.ending, Ending::CallAsText(HERMES.into()));
    assert!(report.ending.to_string().contains("tool parser"));
    assert!(report.diagnosis.unwrap().has(FindingKind::CallAsText));
    assert_eq!(report.ledger.successes(), 0);
}

#[tokio::test]
async fn a_lenient_registry_runs_only_a_reply_that_is_nothing_but_whole_calls() {
    let qwen = "<tool_call>\n<function=ship>\n<parameter=order_id>\n007\n</parameter>\n</function>\n</tool_call>";
    let cases: [(String, &[&str]); 5] = [
        (qwen.to_owned(), &["shipped 007"]),
        (format!("{HERMES}\n{HERMES}"), &["shipped A17"; 2]),
        (format!("{HERMES}\n{qwen}"), &[]),
        (format!("<think>Easy.</think>\n{HERMES}"), &["shipped A17"]),
        (HERMES[..HERMES.len() - 20].to_owned(), &[]),
    ];
    for (text, expected) in cases {
        let runner = Runner::new(
            script().text(&text).text("Done."),
            "m",
            registry().lenient(),
        );
        let mut conversation = asked("Go.");
        let shop = Shop::default();
        let report = runner.run_with(&shop, &mut conversation).await.unwrap();
        assert_eq!(report.answer(), Some("Done."), "{text}");
        assert_eq!(gists(&conversation), expected, "{text}");
    }
}

#[tokio::test]
async fn a_call_that_is_quoted_in_prose_is_an_answer() {
    let text = format!(
        "The template writes a call like this:\n\n```\n{HERMES}\n```\n\nThe server parses it."
    );
    let runner = Runner::new(script().text(&text), "m", registry().lenient());
    assert_eq!(run(&runner).await.unwrap().answer(), Some(&*text));
}

#[tokio::test]
async fn a_written_call_does_not_run_under_a_choice_of_none() {
    let script = script().text(HERMES).text("Done.");
    let runner = Runner::new(script.clone(), "m", registry().lenient());
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let run = runner.run_with(&shop, &mut conversation);
    let report = run.tool_choice(ToolChoice::None).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert!(shop.done().is_empty());
    assert!(last_message(&script, 1).contains("No tool can be called"));
}

#[tokio::test]
async fn a_call_of_a_kind_that_cannot_run_is_no_answer() {
    let text = json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "On it." }] });
    let call =
        json!({ "type": "custom_tool_call", "call_id": "c1", "name": "shell", "input": "ls" });
    for output in [json!([call]), json!([text, call])] {
        let provider = Provider::OpenAiResponses;
        let body = json!({ "status": "completed", "output": output });
        let script = Script::new(provider).reply(reply(provider, &body));
        let report = run(&runner(&script)).await.unwrap();
        let ending = Ending::UnsupportedCall("custom_tool_call".into());
        assert_eq!(report.ending, ending);
    }
}

#[tokio::test]
async fn a_continuation_is_continued() {
    let part = |text: &str, reason: &str| {
        let content = json!({ "role": "model", "parts": [{ "text": text }] });
        let mut candidate = json!({ "content": content, "finishReason": reason });
        if reason == "CONTINUATION" {
            candidate["continuationToken"] = "dG9rZW4=".into();
        }
        reply(Provider::Gemini, &json!({ "candidates": [candidate] }))
    };
    let script = Script::new(Provider::Gemini)
        .reply(part("It has", "CONTINUATION"))
        .reply(part(" shipped.", "STOP"));
    let report = run(&runner(&script)).await.unwrap();
    assert_eq!(report.answer(), Some("It has shipped."));
    assert_eq!(script.requests()[1]["continuationToken"], "dG9rZW4=");
}

#[tokio::test]
async fn a_model_that_is_known_to_refuse_a_forced_call_is_not_sent_one() {
    let script = Script::new(Provider::Anthropic).text("Done.");
    let runner = Runner::new(script.clone(), "claude-opus-5-5", registry());
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let run = runner.run_with(&shop, &mut conversation);
    let error = run.tool_choice(ToolChoice::Required).await.unwrap_err();
    assert!(matches!(error.kind(), RunErrorKind::ChoiceRefused(_)));
    assert!(error.ledger().attempts().is_empty());
}
