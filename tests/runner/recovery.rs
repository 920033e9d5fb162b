//! Requests that are refused for no known cause, or for their length.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tool_core::conversation::{Part, Turn};
use tool_core::runner::{RetryReason, RunError, RunErrorKind};
use tool_core::transport::{Listener, Transport, TransportError};
use tool_core::{
    BoxFuture, Conversation, Provider, Registry, Reply, Request, Runner, Script, tool, tools,
};

use crate::support::{asked, chat, reply, restarted, script};

#[tool(description = "Builds the project, and gives its log.")]
fn build(lines: usize) -> String {
    let log: Vec<_> = (0..lines)
        .map(|line| format!("compiling module {line} of the project"))
        .collect();
    log.join("\n")
}

#[tool(description = "Sends a text to somebody.")]
fn send(text: &str, urgent: Option<bool>) -> String {
    format!("Sent {} bytes, urgent: {urgent:?}", text.len())
}

/// A model that gives `too_long` to any request over a size, and otherwise follows its script.
#[derive(Clone)]
struct Limited {
    script: Script,
    max_bytes: usize,
    too_long: Result<Reply, TransportError>,
    refused: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Transport for Limited {
    fn provider(&self) -> Provider {
        self.script.provider()
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        let body = request.to_json().unwrap();
        if body.len() <= self.max_bytes {
            return self.script.send(request, listener);
        }
        let mut refused = self.refused.lock().unwrap();
        assert!(
            !refused.contains(&body),
            "a request that was too long came again"
        );
        refused.push(body);
        Box::pin(std::future::ready(self.too_long.clone()))
    }
}

fn runner(transport: impl Transport + 'static) -> Runner {
    Runner::new(transport, "m", Registry::new(tools![build, send]).unwrap())
}

fn limited(script: &Script, max_bytes: usize, too_long: Result<Reply, TransportError>) -> Runner {
    runner(Limited {
        script: script.clone(),
        max_bytes,
        too_long,
        refused: Arc::default(),
    })
}

fn refusal(status: u16, message: &str) -> TransportError {
    let body = json!({ "error": { "message": message } }).to_string();
    TransportError::from_response(status, [("", ""); 0], body.as_bytes())
}

fn overflow() -> Result<Reply, TransportError> {
    Err(refusal(400, "The prompt is too long."))
}

fn building() -> Script {
    script().call("build", r#"{"lines":3000}"#).text("Done.")
}

fn is_shortened(conversation: &Conversation) -> bool {
    let mut parts = conversation.turns().flat_map(Turn::parts);
    parts.any(|part| matches!(part, Part::Call(_, result) if result.is_shortened()))
}

fn message(error: &RunError) -> &str {
    match error.kind() {
        RunErrorKind::Transport(error) => error.message(),
        other => panic!("{other:?}"),
    }
}

async fn answered(runner: &Runner) -> Conversation {
    let mut conversation = asked("Go.");
    let report = runner.run(&mut conversation).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    conversation
}

/// The arguments of each call in the script's last request.
fn sent_arguments(script: &Script) -> Vec<Value> {
    let body = script.requests().pop().unwrap();
    let messages = body["messages"].as_array().unwrap().iter();
    let calls = messages
        .filter_map(|message| message["tool_calls"].as_array())
        .flatten();
    calls
        .map(|call| serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap())
        .collect()
}

#[tokio::test]
async fn a_request_that_is_simply_wrong_fails_with_its_first_error_after_three_tries() {
    let complaints = [
        "Not strict enough.",
        "No stream_options.",
        "Still no.",
        "Never.",
    ];
    let wrong = complaints
        .iter()
        .fold(script(), |script, text| script.error(refusal(400, text)));
    let streaming = runner(wrong.clone()).request(|request| request.stream(true));
    let error = streaming.run(&mut asked("Go.")).await.unwrap_err();
    assert_eq!(
        (message(&error), wrong.requests().len()),
        (complaints[0], 3)
    );

    // Nothing that failed is remembered.
    streaming.run(&mut asked("Go.")).await.unwrap_err();
    assert_eq!(wrong.requests()[3], wrong.requests()[0]);
}

#[tokio::test]
async fn an_error_with_a_cause_of_its_own_is_not_met_with_less() {
    let spent =
        json!({ "error": { "code": "insufficient_quota", "message": "No strict credit." } })
            .to_string();
    let spent = TransportError::from_response(400, [("", ""); 0], spent.as_bytes());
    for error in [
        refusal(401, "Bad key."),
        refusal(404, "No such model."),
        spent,
    ] {
        let script = script().error(error).text("Done.");
        runner(script.clone())
            .run(&mut asked("Go."))
            .await
            .unwrap_err();
        assert_eq!(script.requests().len(), 1);
    }
}

#[tokio::test]
async fn what_the_application_set_is_never_left_out() {
    let no = || refusal(400, "Neither strict nor cache_control nor top_k.");
    let script = Script::new(Provider::Anthropic)
        .error(no())
        .error(no())
        .error(no());
    let runner = runner(script.clone()).request(|request| {
        let request = request.profile(|profile| profile.strict_tools = true);
        request.cache(true).extra("top_k", 5).stream(true)
    });
    runner.run(&mut asked("Go.")).await.unwrap_err();
    let [only] = &script.requests()[..] else {
        panic!("there was nothing to leave out");
    };
    assert_eq!(only["tools"][0]["strict"], true);
}

#[tokio::test]
async fn the_field_beside_a_message_names_an_addition() {
    let body = json!({ "error": { "message": "Unknown parameter.", "param": "stream_options" } })
        .to_string();
    let error = TransportError::from_response(400, [("", ""); 0], body.as_bytes());
    let runner =
        runner(script().error(error).text("Done.")).request(|request| request.stream(true));
    let report = runner.run(&mut asked("Go.")).await.unwrap();
    assert_eq!(report.ledger.attempts()[1].left_out, ["stream_usage"]);
}

#[tokio::test]
async fn an_extraction_goes_on_without_structured_output() {
    let script = script()
        .error(refusal(400, "Unknown field tool_choice."))
        .error(refusal(400, "No response_format."));
    let script = script.text(r#"{"value":[1,2]}"#);
    let numbers: Vec<u8> = runner(script.clone())
        .extract(&asked("Count."))
        .await
        .unwrap()
        .value;
    assert_eq!(numbers, [1, 2]);
    let last = script.requests().pop().unwrap();
    assert!(
        last.get("response_format").is_none() && last.to_string().contains("fits this schema"),
        "{last}"
    );
}

#[tokio::test]
async fn a_long_request_that_is_refused_in_unknown_words_is_shortened() {
    let script = building();
    let runner = limited(&script, 16_000, Err(refusal(400, "Das passt nicht.")));
    let mut conversation = asked("Go.");
    let report = runner.run(&mut conversation).await.unwrap();
    let retries: Vec<_> = report
        .ledger
        .attempts()
        .iter()
        .filter_map(|attempt| attempt.retry)
        .collect();
    assert_eq!(retries, [RetryReason::Refused, RetryReason::Overflow]);
    assert!(is_shortened(&conversation));
    assert_eq!(script.requests()[1]["tools"][0]["function"]["strict"], true);
}

#[tokio::test]
async fn an_overflow_is_one_whatever_its_status() {
    let errors = [
        refusal(413, "Failed to buffer the body."),
        refusal(500, "no user query found in messages"),
    ];
    for error in errors {
        assert!(is_shortened(
            &answered(&limited(&building(), 16_000, Err(error))).await
        ));
    }
}

#[tokio::test]
async fn a_reply_to_a_prompt_that_the_server_cut_is_no_answer() {
    let choice = json!({ "message": { "content": "You pasted a log." }, "finish_reason": "stop" });
    let body =
        json!({ "choices": [choice], "usage": { "prompt_tokens": 2050, "completion_tokens": 20 } });
    let runner = limited(&building(), 16_000, Ok(reply(Provider::OpenAiChat, &body)));
    assert!(is_shortened(&answered(&runner).await));

    let error = runner
        .run(&mut asked(&"word ".repeat(9000)))
        .await
        .unwrap_err();
    assert!(error.is_context_overflow(), "{error}");
}

#[tokio::test]
async fn shortening_that_did_not_help_is_not_kept() {
    let runner = limited(&building(), 200_000, overflow());
    let mut conversation = answered(&runner).await;
    conversation.user("paste ".repeat(50_000));
    let before = conversation.clone();
    let error = runner.run(&mut conversation).await.unwrap_err();
    assert!(error.is_context_overflow() && error.ledger().retries() > 1);
    assert_eq!(conversation, before);
}

#[tokio::test]
async fn arguments_are_shortened_last_and_stored_whole() {
    let texts = ["ab ", "cd "].map(|word| json!({ "text": word.repeat(900), "urgent": true }));
    let sending = script()
        .call("send", &texts[0].to_string())
        .call("send", &texts[1].to_string())
        .text("Done.");
    let mut conversation = restarted(&answered(&limited(&sending, 5000, overflow())).await);
    let oldest = &sent_arguments(&sending)[0];
    assert!(
        oldest["text"].as_str().unwrap().len() < 1000 && oldest["urgent"] == true,
        "{oldest}"
    );

    let again = script().text("Done.").text("Done.");
    for is_restored in [false, true] {
        conversation.user("More.");
        assert!(
            runner(again.clone())
                .run(&mut conversation)
                .await
                .unwrap()
                .answer()
                .is_some()
        );
        assert_eq!(sent_arguments(&again) == texts, is_restored);
        conversation.restore_results();
    }

    let mixed = script()
        .call("send", &texts[0].to_string())
        .call("build", r#"{"lines":200}"#)
        .text("Done.");
    assert!(is_shortened(
        &answered(&limited(&mixed, 8000, overflow())).await
    ));
    assert_eq!(sent_arguments(&mixed)[0], texts[0]);
}

#[tokio::test]
async fn huge_arguments_that_were_refused_are_not_sent_back() {
    let long = "x".repeat(5 << 20);
    let many_keys: Value = (0..400_000)
        .map(|key| (format!("k{key}"), 123_456))
        .collect();
    for arguments in [
        json!({ "text": long }),
        json!({ long.clone(): 1 }),
        json!({ "text": [long] }),
        many_keys,
    ] {
        let script = script().call("send", &arguments.to_string()).text("Done.");
        let conversation =
            answered(&limited(&script, 50_000, Err(refusal(401, "Unreachable.")))).await;
        assert!(serde_json::to_string(&conversation).unwrap().len() > 5 << 20);
    }
}

#[tokio::test]
async fn thousands_of_refused_calls_are_not_sent_back() {
    let call = |id| json!({ "id": format!("c{id}"), "function": { "name": "build", "arguments": r#"{"lines":1}"# } });
    let calls: Vec<_> = (0..3000).map(call).collect();
    let script = script()
        .reply(chat(&json!({ "tool_calls": calls }), "tool_calls"))
        .text("Done.");
    let conversation = answered(&limited(&script, 50_000, Err(refusal(401, "Unreachable.")))).await;
    assert_eq!(conversation.turns().nth(1).unwrap().parts().count(), 3000);
    assert_eq!(sent_arguments(&script).len(), 128 + 32);
    assert!(script.requests()[1].to_string().contains("2840 more calls"));
}

#[tokio::test]
async fn responses_is_asked_for_a_summary_only_if_somebody_wants_one() {
    let model = Script::new(Provider::OpenAiResponses)
        .text("A.")
        .text("B.")
        .text("C.");
    let runner = Runner::new(model.clone(), "gpt-5.6", Registry::new(tools![]).unwrap());
    let streaming = runner.clone().request(|request| request.stream(true));
    let asking =
        runner.request(|request| request.profile(|profile| profile.reasoning_summaries = true));
    drop(streaming.run(&mut asked("Go.")).await.unwrap());
    drop(
        streaming
            .run(&mut asked("Go."))
            .on_event(|_| {})
            .await
            .unwrap(),
    );
    drop(asking.run(&mut asked("Go.")).await.unwrap());
    let has_summary = |body: &Value| body["reasoning"]["summary"] == "auto";
    assert_eq!(
        model.requests().iter().map(has_summary).collect::<Vec<_>>(),
        [false, true, true]
    );
}

/// What the last request left out, when the first ones get these errors. `None` if the run fails.
async fn left_out_after(
    provider: Provider,
    model: &str,
    errors: &[(u16, &str)],
) -> (Option<Vec<String>>, Script) {
    let refusals = errors
        .iter()
        .map(|&(status, text)| refusal(status, text).with_retryable(false));
    let script = refusals
        .fold(Script::new(provider), Script::error)
        .text("Done.")
        .text("Done.");
    let runner = Runner::new(script.clone(), model, Registry::new(tools![send]).unwrap());
    let runner = runner.request(|request| request.stream(true));
    let report = runner.run(&mut asked("Go.")).await.ok();
    drop(runner.run(&mut asked("Again.")).await);
    (
        report.map(|report| report.ledger.attempts().last().unwrap().left_out.clone()),
        script,
    )
}

#[tokio::test]
async fn storage_is_not_allowed_over_a_word_that_means_something_else() {
    let unstored =
        "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false.";
    for error in [
        (404, "Vector store not found."),
        (400, "The model store has no decoder."),
        (404, unstored),
    ] {
        let (_, script) = left_out_after(Provider::OpenAiResponses, "gpt-5.6", &[error]).await;
        assert!(
            script.requests().iter().all(|body| body["store"] == false),
            "{error:?}"
        );
    }
}

#[tokio::test]
async fn all_that_one_error_names_is_left_out_whatever_its_status() {
    for status in [400, 402, 501] {
        let error = (
            status,
            "不支持strict, cache_control; expected one of `model`, `max_tokens`",
        );
        let (left_out, _) = left_out_after(Provider::Anthropic, "claude-sonnet-5", &[error]).await;
        assert_eq!(left_out.unwrap(), ["cache_marks", "strict_tools"]);
    }
}

#[tokio::test]
async fn our_own_limit_on_the_reply_gives_way_to_a_full_context_for_one_run() {
    let error = (
        400,
        "input length and `max_tokens` exceed context limit: 150000 + 64000 > 200000",
    );
    let (_, script) = left_out_after(Provider::Anthropic, "claude-sonnet-4-5", &[error]).await;
    let limits: Vec<_> = script
        .requests()
        .iter()
        .map(|body| body["max_tokens"].clone())
        .collect();
    assert_eq!(limits, [64_000, 4096, 64_000]);
}

#[test]
fn a_correction_may_read_the_profile() {
    let (conversation, registry) = (asked("Go."), Registry::new(tools![send]).unwrap());
    let request = Request::new(
        Provider::Anthropic,
        "claude-sonnet-5",
        &conversation,
        &registry,
    );
    let request = request.profile(|profile| profile.strict_tools = !profile.strict_tools);
    assert_eq!(json!(request.stream(true))["tools"][0].get("strict"), None);
}
