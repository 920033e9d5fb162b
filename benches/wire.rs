//! Reading replies beside parsing the same JSON into `serde_json::Value`, and rendering long histories.
//!
//! Run with `cargo bench --bench wire`. If `TOOL_CORE_CORPUS` names a folder of recordings, those are timed too.
//! `preserve_order` is on, as it is by default. A stream comes to tool-core in pieces of 4 KiB, and to `Value` as events
//! that are ready cut.

#[path = "common/timing.rs"]
mod timing;

use std::hint::black_box;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use timing::best;
use tool_core::provider::{Progress, ReplyStream};
use tool_core::{Content, Conversation, Outcome, Provider, Registry, Reply, Request};

const FORMATS: [Provider; 4] = [
    Provider::OpenAiChat,
    Provider::OpenAiResponses,
    Provider::Anthropic,
    Provider::Gemini,
];

fn compare(label: &str, bytes: usize, ours: &dyn Fn(), theirs: &dyn Fn()) {
    let [ours, theirs] = best([ours, theirs]);
    println!(
        "{label:<58} {bytes:>9} B {ours:>10.2} µs {theirs:>10.2} µs {:>6.2}",
        ours / theirs
    );
}

fn bodies(label: &str, provider: Provider, bodies: &[impl AsRef<[u8]>]) {
    let ours = || {
        for body in bodies {
            black_box(Reply::parse(provider, body.as_ref()).unwrap());
        }
    };
    let theirs = || {
        for body in bodies {
            black_box(serde_json::from_slice::<Value>(body.as_ref()).unwrap());
        }
    };
    compare(
        &format!("{provider}: {label}"),
        bodies.iter().map(|body| body.as_ref().len()).sum(),
        &ours,
        &theirs,
    );
}

/// The JSON of each event in a stream.
fn payloads(provider: Provider, body: &[u8]) -> Vec<&[u8]> {
    if provider != Provider::Bedrock {
        let lines = body.split(|&byte| byte == b'\n');
        let data = lines.filter_map(|line| line.strip_prefix(b"data:"));
        return data.filter(|data| data.trim_ascii() != b"[DONE]").collect();
    }
    let mut payloads = Vec::new();
    let mut rest = body;
    while !rest.is_empty() {
        let length = |at: usize| u32::from_be_bytes(rest[at..at + 4].try_into().unwrap()) as usize;
        payloads.push(&rest[12 + length(4)..length(0) - 4]);
        rest = &rest[length(0)..];
    }
    payloads
}

/// `Value` is handed each event's data ready cut, while the stream has to find the events too.
fn streams(label: &str, provider: Provider, bodies: &[impl AsRef<[u8]>]) {
    let bodies: Vec<&[u8]> = bodies.iter().map(AsRef::as_ref).collect();
    let data = bodies.iter().flat_map(|body| payloads(provider, body));
    let data: Vec<_> = data.collect();
    let ours = || {
        for body in &bodies {
            let mut stream = ReplyStream::new(provider);
            for bytes in body.chunks(4096) {
                stream.push(bytes).unwrap();
            }
            black_box(stream.finish().unwrap());
        }
    };
    let theirs = || {
        for data in &data {
            black_box(serde_json::from_slice::<Value>(data).unwrap());
        }
    };
    compare(
        &format!("{provider}: {label}"),
        bodies.iter().map(|body| body.len()).sum(),
        &ours,
        &theirs,
    );
}

fn body(provider: Provider, calls: usize, arguments: &Value) -> Value {
    let each = |call: &dyn Fn(String) -> Value| {
        (0..calls)
            .map(|n| call(format!("call_{n:024}")))
            .collect::<Value>()
    };
    let text = arguments.to_string();
    match provider {
        Provider::OpenAiResponses => json!({
            "id": "resp_0123456789abcdef", "object": "response", "created_at": 1_798_000_000, "status": "completed",
            "error": null, "incomplete_details": null, "model": "model", "store": true, "tool_choice": "auto",
            "output": each(&|id| json!({
                "id": "fc_0123456789abcdef", "type": "function_call", "status": "completed", "arguments": text,
                "call_id": id, "name": "get_weather",
            })),
            "usage": { "input_tokens": 80, "input_tokens_details": { "cached_tokens": 0 }, "output_tokens": 20,
                "output_tokens_details": { "reasoning_tokens": 0 }, "total_tokens": 100 },
        }),
        Provider::Anthropic => json!({
            "model": "model", "id": "msg_0123456789abcdef", "type": "message", "role": "assistant",
            "content": each(&|id| json!({ "type": "tool_use", "id": id, "name": "get_weather", "input": arguments })),
            "stop_reason": "tool_use", "stop_sequence": null,
            "usage": { "input_tokens": 80, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0,
                "output_tokens": 20, "service_tier": "standard" },
        }),
        Provider::Gemini => json!({
            "candidates": [{
                "content": { "parts": each(&|_| json!({ "functionCall": { "name": "get_weather", "args": arguments } })), "role": "model" },
                "finishReason": "STOP", "index": 0,
            }],
            "usageMetadata": { "promptTokenCount": 80, "candidatesTokenCount": 20, "totalTokenCount": 100 },
            "modelVersion": "model", "responseId": "0123456789abcdef",
        }),
        _ => json!({
            "id": "chatcmpl-0123456789abcdef", "object": "chat.completion", "created": 1_798_000_000, "model": "model",
            "choices": [{
                "index": 0,
                "message": { "role": "assistant", "content": null, "refusal": null, "tool_calls": each(&|id| json!({
                    "id": id, "type": "function", "function": { "name": "get_weather", "arguments": text },
                })) },
                "logprobs": null, "finish_reason": "tool_calls",
            }],
            "usage": { "prompt_tokens": 80, "completion_tokens": 20, "total_tokens": 100,
                "prompt_tokens_details": { "cached_tokens": 0 }, "completion_tokens_details": { "reasoning_tokens": 0 } },
        }),
    }
}

/// A call whose arguments come four bytes at a time. Gemini sends calls whole, so there it is text.
fn stream(provider: Provider, arguments: &Value) -> String {
    let text = arguments.to_string();
    let whole = body(provider, 1, arguments);
    let pieces = text
        .as_bytes()
        .chunks(4)
        .map(|piece| str::from_utf8(piece).unwrap());
    let chat = |delta: Value, reason: Value| {
        json!({ "id": whole["id"], "object": "chat.completion.chunk", "created": whole["created"], "model": "model",
            "choices": [{ "index": 0, "delta": delta, "logprobs": null, "finish_reason": reason }] })
    };
    let mut events = Vec::new();
    match provider {
        Provider::OpenAiResponses => {
            let item = json!({ "id": "fc_0123456789abcdef", "type": "function_call", "call_id": "call_1", "name": "f" });
            events.push(
                json!({ "type": "response.output_item.added", "output_index": 0, "item": item }),
            );
            events.extend(pieces.map(|piece| {
                json!({ "type": "response.function_call_arguments.delta", "sequence_number": 1, "item_id": item["id"],
                    "output_index": 0, "delta": piece })
            }));
            events.push(json!({ "type": "response.output_item.done", "output_index": 0, "item": whole["output"][0] }));
            events.push(json!({ "type": "response.completed", "response": whole }));
        }
        Provider::Anthropic => {
            let block = json!({ "type": "tool_use", "id": "toolu_1", "name": "f", "input": {} });
            events
                .push(json!({ "type": "message_start", "message": body(provider, 0, arguments) }));
            events
                .push(json!({ "type": "content_block_start", "index": 0, "content_block": block }));
            events.extend(pieces.map(|piece| {
                json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "input_json_delta", "partial_json": piece } })
            }));
            events.push(json!({ "type": "message_stop" }));
        }
        Provider::Gemini => {
            events.extend(pieces.map(|piece| {
                json!({ "candidates": [{ "content": { "parts": [{ "text": piece }], "role": "model" }, "index": 0 }],
                    "usageMetadata": whole["usageMetadata"], "modelVersion": "model", "responseId": whole["responseId"] })
            }));
            events.push(whole);
        }
        _ => {
            let call = |call: Value| chat(json!({ "tool_calls": [call] }), Value::Null);
            events.push(call(json!({ "index": 0, "id": "call_1", "type": "function", "function": { "name": "f" } })));
            events.extend(
                pieces.map(|piece| call(json!({ "index": 0, "function": { "arguments": piece } }))),
            );
            events.push(chat(json!({}), json!("tool_calls")));
        }
    }
    events
        .iter()
        .flat_map(|event| ["data: ".to_owned(), event.to_string(), "\n\n".to_owned()])
        .collect()
}

fn recordings(folder: &str) {
    let mut rows: Vec<Value> = Vec::new();
    for file in ["replies.jsonl", "replies-bedrock-interactions.jsonl"] {
        let text = std::fs::read_to_string(format!("{folder}/{file}")).unwrap();
        rows.extend(
            text.lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect::<Vec<_>>(),
        );
    }
    rows.retain(|row| row["expect"]["error"] != true);
    let bytes = |row: &Value| match row["body_base64"].as_str() {
        Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap(),
        None => row["body"].as_str().unwrap().into(),
    };
    for &provider in Provider::ALL {
        let select = |is_streamed: bool| -> Vec<Vec<u8>> {
            let is_wanted =
                |row: &&Value| row["provider"] == provider.as_str() && row["stream"] == is_streamed;
            rows.iter().filter(is_wanted).map(bytes).collect()
        };
        bodies("recorded replies", provider, &select(false));
        streams("recorded streams", provider, &select(true));
    }
}

/// Times a stream of arguments with and without a listener that keeps the decoded text, at two sizes.
fn live_events(provider: Provider, bodies: &[String; 2]) {
    let read = |body: &String, is_live: bool| {
        let mut stream = ReplyStream::new(provider);
        let mut shown = String::new();
        for bytes in body.as_bytes().chunks(4096) {
            if is_live {
                let listener = |progress: Progress<'_>| {
                    if let Progress::Field { text, .. } = progress {
                        shown.push_str(text);
                    }
                };
                stream.push_with(bytes, listener).unwrap();
            } else {
                stream.push(bytes).unwrap();
            }
        }
        black_box((stream.finish().unwrap(), shown));
    };
    let [tenth, whole] = bodies;
    let small = || read(tenth, true);
    let large = || read(whole, true);
    let silent = || read(whole, false);
    let [small, large, silent] = best([&small, &large, &silent]);
    println!(
        "{provider:<24} {large:>9.0} µs {:>12.2} {:>12.2}",
        large / small,
        large / silent
    );
}

/// A question and a call with this result, over and over.
fn history(turns: usize, result: &str) -> Conversation {
    let reply = body(Provider::OpenAiChat, 1, &json!({ "city": "Paris" })).to_string();
    let reply = Reply::parse(Provider::OpenAiChat, reply.as_bytes()).unwrap();
    let outcome = Outcome::new(&reply.calls()[0], Ok(Content::text(result)));
    let mut conversation = Conversation::new();
    for _ in 0..turns / 2 {
        conversation.user("What is the weather in Paris?");
        conversation
            .push(reply.clone(), vec![outcome.clone()])
            .unwrap();
    }
    conversation
}

/// Times a history that fills a context of about 200,000 tokens, mostly with source code.
fn full_context(line: &str) {
    let conversation = history(400, &line.repeat((4 << 10) / line.len()));
    let registry = Registry::new(Vec::new()).unwrap();
    println!(
        "\n{:<24} {:>12} {:>12}",
        "request, 4 KiB results", "size", "time"
    );
    for &provider in Provider::ALL {
        let request = || Request::new(provider, "m", &conversation, &registry);
        let size = request().to_json().unwrap().len();
        let write = || drop(black_box(request().to_json()));
        let [time] = best([&write]);
        println!("{provider:<24} {size:>10} B {time:>9.0} µs");
    }
}

fn histories() {
    let conversations = [100, 1_000, 10_000].map(|turns| history(turns, "Sunny, 21 degrees."));
    let registry = Registry::new(Vec::new()).unwrap();
    println!(
        "\n{:<24} {:>12} {:>12} {:>12}",
        "request, one id reused", "100 turns", "1,000", "10,000"
    );
    for &provider in Provider::ALL {
        let request = |at: usize| Request::new(provider, "m", &conversations[at], &registry);
        let write = |at: usize| drop(black_box(request(at).to_json()));
        let [short, long, longest] = best([&|| write(0), &|| write(1), &|| write(2)]);
        println!("{provider:<24} {short:>9.0} µs {long:>9.0} µs {longest:>9.0} µs");
    }
}

fn main() {
    let small = json!({ "city": "Paris", "unit": "celsius" });
    let line = "    let total = items.iter().map(|item| item.price).sum(); // \"net\"\n";
    let source =
        |bytes: usize| json!({ "path": "src/main.rs", "text": line.repeat(bytes / line.len()) });
    let chinese =
        json!({ "text": "今天巴黎的天气晴朗，气温二十一度，适合外出散步。\n".repeat(500) });
    println!(
        "{:<58} {:>11} {:>13} {:>13} {:>6}",
        "reading", "size", "tool-core", "Value", "ratio"
    );
    for provider in FORMATS {
        bodies(
            "one small call",
            provider,
            &[body(provider, 1, &small).to_string()],
        );
        bodies(
            "100 small calls",
            provider,
            &[body(provider, 100, &small).to_string()],
        );
        bodies(
            "one call with a 256 KiB file",
            provider,
            &[body(provider, 1, &source(256 << 10)).to_string()],
        );
        bodies(
            "one call with 36 KiB of Chinese",
            provider,
            &[body(provider, 1, &chinese).to_string()],
        );
        streams(
            "stream, one small call",
            provider,
            &[stream(provider, &small)],
        );
        for (size, bytes) in [("4 KiB", 4 << 10), ("40 KiB", 40 << 10)] {
            let body = [stream(provider, &source(bytes))];
            streams(
                &format!("stream, {size} in 4-byte fragments"),
                provider,
                &body,
            );
        }
    }
    if let Ok(folder) = std::env::var("TOOL_CORE_CORPUS") {
        recordings(&folder);
    }
    println!(
        "\n{:<24} {:>12} {:>12} {:>12}",
        "live events", "256 KiB", "over a tenth", "over none"
    );
    for provider in &FORMATS[..3] {
        let bodies = [(256 << 10) / 10, 256 << 10].map(|bytes| stream(*provider, &source(bytes)));
        live_events(*provider, &bodies);
    }
    histories();
    full_context(line);
}
