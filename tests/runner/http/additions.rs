//! A server of each format that refuses each of the library's own additions in turn.

use serde_json::{Value, json};
use tool_core::Provider::{
    Anthropic, Bedrock, Gemini, GeminiInteractions, Mistral, OpenAiChat, OpenAiResponses,
};
use tool_core::runner::{Ledger, RetryReason};
use tool_core::{Provider, Registry, Runner, tool, tools};

use crate::server::{Response, Server};
use crate::support::asked;

const CLAUDE: &str = "claude-sonnet-5";
const CLAUDE_ON_AWS: &str = "us.anthropic.claude-sonnet-5";

/// A model, text that a request has only with one addition, that addition's field, and its name in the profile.
#[rustfmt::skip]
const CASES: &[(Provider, &str, &str, &str, &str)] = &[
    (OpenAiChat, "gpt-5.6", r#""strict""#, "tools[0].function.strict", "strict_tools"),
    (OpenAiChat, "gpt-5.6", "include_usage", "stream_options", "stream_usage"),
    (OpenAiChat, "gpt-5.6", "reasoning_effort", "reasoning_effort", "no_reasoning_with_tools"),
    (OpenAiChat, "qwen3-8b", "SECRET", "messages[1].reasoning_content", "past_reasoning"),
    (Mistral, "mistral-large", r#""strict""#, "strict", "strict_tools"),
    (OpenAiResponses, "gpt-5.6", r#""strict":true"#, "strict", "strict_tools"),
    (OpenAiResponses, "gpt-5.6", r#""summary":"auto""#, "reasoning.summary", "reasoning_summaries"),
    (OpenAiResponses, "gpt-5.6", "encrypted_content", "include", "past_reasoning"),
    (OpenAiResponses, "gpt-5.6", "SECRET", "input[1].encrypted_content", "past_reasoning"),
    (OpenAiResponses, "gpt-5.6", "additional_tools", "additional_tools", "deferred_tools"),
    (Anthropic, CLAUDE, r#""strict""#, "tools.0.custom.strict", "strict_tools"),
    (Anthropic, CLAUDE, "cache_control", "cache_control", "cache_marks"),
    (Anthropic, CLAUDE, "eager_input", "eager_input_streaming", "stream_arguments"),
    (Anthropic, CLAUDE, "input_examples", "input_examples", "tool_examples"),
    (Anthropic, CLAUDE, "defer_loading", "tools.1.defer_loading", "deferred_tools"),
    (Anthropic, CLAUDE, "summarized", "thinking.display", "reasoning_summaries"),
    (Anthropic, CLAUDE, "SECRET", "content.0.signature", "past_reasoning"),
    (Anthropic, CLAUDE, "128000", "max_tokens", "long_replies"),
    (Gemini, "gemini-3-pro", "includeThoughts", "includeThoughts", "reasoning_summaries"),
    (Gemini, "gemini-3-pro", "SECRET", "thoughtSignature", "past_reasoning"),
    (GeminiInteractions, "gemini-3-pro", "thinking_summaries", "thinking_summaries", "reasoning_summaries"),
    (GeminiInteractions, "gemini-3-pro", "stream_function", "stream_function_call_arguments", "stream_arguments"),
    (GeminiInteractions, "gemini-3-pro", "SECRET", "signature", "past_reasoning"),
    (Bedrock, CLAUDE_ON_AWS, r#""strict""#, "toolSpec.strict", "strict_tools"),
    (Bedrock, CLAUDE_ON_AWS, "cachePoint", "cachePoint", "cache_marks"),
    (Bedrock, CLAUDE_ON_AWS, "SECRET", "reasoningContent", "past_reasoning"),
    (Bedrock, CLAUDE_ON_AWS, "maxTokens", "maxTokens", "long_replies"),
    (OpenAiChat, "anthropic/claude-sonnet-4.6", "cache_control", "cache_control", "cache_marks"),
];

#[tool(description = "Look up where an order is.", example = json!({ "order": "A17" }))]
fn track(order: &str) -> String {
    format!("{order} has shipped.")
}

#[tool(description = "Send an order out.")]
fn ship(order: &str) -> String {
    format!("{order} is on its way.")
}

/// A reply that reasons, and then searches for a tool.
fn search(provider: Provider) -> Value {
    let (name, input) = ("search_tools", json!({ "query": "ship" }));
    let function = json!({ "name": name, "arguments": input.to_string() });
    match provider {
        OpenAiResponses => json!({ "status": "completed", "output": [
            { "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SECRET" },
            { "type": "function_call", "call_id": "c1", "name": name, "arguments": input.to_string() },
        ] }),
        Anthropic => json!({ "stop_reason": "tool_use", "content": [
            { "type": "thinking", "thinking": "Hm.", "signature": "SECRET" },
            { "type": "tool_use", "id": "c1", "name": name, "input": input },
        ] }),
        Gemini => json!({ "candidates": [{ "finishReason": "STOP", "content": { "parts": [
            { "functionCall": { "name": name, "args": input }, "thoughtSignature": "SECRETAA" },
        ] } }] }),
        GeminiInteractions => json!({ "status": "requires_action", "steps": [
            { "type": "thought", "signature": "SECRETAA" },
            { "type": "function_call", "id": "c1", "name": name, "arguments": input },
        ] }),
        Bedrock => json!({ "stopReason": "tool_use", "output": { "message": { "content": [
            { "reasoningContent": { "reasoningText": { "text": "Hm.", "signature": "SECRET" } } },
            { "toolUse": { "toolUseId": "c1", "name": name, "input": input } },
        ] } } }),
        _ => json!({ "choices": [{ "finish_reason": "tool_calls", "message": {
            "reasoning_content": "SECRET",
            "tool_calls": [{ "id": "c1", "type": "function", "function": function }],
        } }] }),
    }
}

fn answer(provider: Provider) -> Value {
    let text = json!([{ "type": "text", "text": "Done." }]);
    let plain = json!([{ "text": "Done." }]);
    match provider {
        OpenAiResponses => json!({ "status": "completed", "output": [
            { "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Done." }] },
        ] }),
        Anthropic => json!({ "stop_reason": "end_turn", "content": text }),
        Gemini => {
            json!({ "candidates": [{ "finishReason": "STOP", "content": { "parts": plain } }] })
        }
        GeminiInteractions => {
            json!({ "status": "completed", "steps": [{ "type": "model_output", "content": text }] })
        }
        Bedrock => {
            json!({ "stopReason": "end_turn", "output": { "message": { "content": plain } } })
        }
        _ => json!({ "choices": [{ "finish_reason": "stop", "message": { "content": "Done." } }] }),
    }
}

/// A server that complains of any request with this text, and a runner for it.
async fn refusing(
    provider: Provider,
    model: &str,
    text: &'static str,
    complaint: String,
) -> (Server, Runner) {
    let mut first = search(provider);
    if text != "SECRET"
        && let Some(message) = first.pointer_mut("/choices/0/message")
    {
        // Only open models write this member.
        message.as_object_mut().unwrap().remove("reasoning_content");
    }
    let mut replies = [first, answer(provider)].into_iter().cycle();
    let server = Server::answering(move |request| {
        if request.body.contains(text) {
            return Response::error(400, &complaint);
        }
        Response::new(200, &replies.next().unwrap())
    });
    let server = server.await;
    let registry = Registry::new(tools![track, ship]).unwrap();
    let registry = registry.searchable(|tool| tool.name() == "ship");
    let runner = Runner::new(server.client(provider).build().unwrap(), model, registry);
    (server, runner.request(|request| request.stream(true)))
}

async fn run(runner: &Runner) -> Ledger {
    let mut conversation = asked("Ship A17.");
    let report = runner
        .run(&mut conversation)
        .on_event(|_| {})
        .await
        .unwrap();
    assert_eq!(report.answer(), Some("Done."));
    report.ledger
}

fn refusals(ledger: &Ledger) -> usize {
    ledger
        .attempts()
        .iter()
        .filter(|attempt| attempt.result.is_err())
        .count()
}

#[tokio::test]
async fn an_addition_that_an_error_names_is_left_out_for_good() {
    for &(provider, model, text, field, name) in CASES {
        println!("{provider} {name}");
        let (_server, runner) = refusing(
            provider,
            model,
            text,
            format!("We frown upon `{field}` here."),
        )
        .await;
        let first = run(&runner).await;
        assert_eq!(refusals(&first), 1);
        let retry = first
            .attempts()
            .iter()
            .find(|attempt| attempt.retry == Some(RetryReason::Refused));
        assert_eq!(retry.unwrap().left_out, [name]);
        assert_eq!(refusals(&run(&runner.clone()).await), 0);
    }
}

#[tokio::test]
async fn a_refusal_that_names_nothing_costs_each_run_one_request() {
    for &(provider, model, text, _, name) in CASES {
        println!("{provider} {name}");
        let (server, runner) =
            refusing(provider, model, text, "Computer says no.".to_owned()).await;
        for _ in 0..2 {
            assert_eq!(refusals(&run(&runner).await), 1);
        }
        save_for_the_judges(provider, name, &server.received().pop().unwrap().body);
    }
}

fn save_for_the_judges(provider: Provider, name: &str, body: &str) {
    if let Some(folder) = std::env::var_os("TOOL_CORE_JUDGE_OUT") {
        let folder = std::path::Path::new(&folder).join(provider.as_str());
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("plain-{name}.json")), body).unwrap();
    }
}

#[tokio::test]
async fn a_provider_is_allowed_to_store_only_if_it_names_that_field() {
    for (provider, model) in [
        (OpenAiResponses, "gpt-5.6"),
        (GeminiInteractions, "gemini-3-pro"),
    ] {
        let (_server, named) =
            refusing(provider, model, r#""store""#, "No `store`.".to_owned()).await;
        assert_eq!(
            [refusals(&run(&named).await), refusals(&run(&named).await)],
            [2, 0]
        );

        let (server, vague) = refusing(provider, model, r#""store""#, "No.".to_owned()).await;
        vague.run(&mut asked("Ship A17.")).await.unwrap_err();
        assert!(
            server
                .received()
                .iter()
                .all(|request| request.json()["store"] == false)
        );
    }
}

#[tokio::test]
async fn a_beta_that_the_server_lacks_gives_way_to_a_new_list_of_tools() {
    let mut replies = [search(Anthropic), answer(Anthropic)].into_iter();
    let server = Server::answering(move |request| match request.header("anthropic-beta") {
        Some(_) => Response::error(400, "Unexpected value for the `anthropic-beta` header."),
        None => Response::new(200, &replies.next().unwrap()),
    });
    let server = server.await;
    let http = server.client(Anthropic).build().unwrap();
    let runner = Runner::new(http, "claude-opus-5", Registry::new(tools![track]).unwrap());
    let mut conversation = asked("Ship A17.");
    let mut run = runner.run(&mut conversation);
    run.step().await.unwrap();
    run.offer(Registry::new(tools![track, ship]).unwrap());

    let report = run.await.unwrap();
    assert_eq!(report.ledger.attempts()[2].left_out, ["tool_changes"]);
    assert_eq!(server.received()[2].json()["tools"][1]["name"], "ship");
}
