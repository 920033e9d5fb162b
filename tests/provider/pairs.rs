//! One scripted turn for each provider, both streamed and not.

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, Mistral, OpenAiChat, OpenAiResponses};

/// One turn with signed reasoning, text and a call: as a body, as events, and as it must be replayed.
pub struct Pair {
    pub provider: Provider,
    pub body: Value,
    pub events: Vec<Value>,
    pub replay: Vec<Value>,
}

pub fn delta(delta: Value) -> Value {
    json!({ "choices": [Value::from_iter([("index", json!(0)), ("delta", delta)])] })
}

fn chat(provider: Provider, mut message: Value, deltas: Vec<Value>) -> Pair {
    message["role"] = json!("assistant");
    message["tool_calls"] = json!([{ "id": "abcDEF123", "type": "function", "function": { "name": "add", "arguments": r#"{"n":1}"# } }]);
    let calls = [
        json!({ "index": 0, "id": "abcDEF123", "function": { "name": "add", "arguments": r#"{"n""# } }),
        json!({ "index": 0, "id": "null", "function": { "name": "", "arguments": ":1}" } }),
    ];
    let usage = json!({ "prompt_tokens": 3, "completion_tokens": 5 });
    let mut events: Vec<_> = deltas
        .into_iter()
        .chain(calls.map(|call| json!({ "tool_calls": [call] })))
        .map(delta)
        .collect();
    events.push(
        json!({ "choices": [{ "delta": {}, "finish_reason": "tool_calls" }], "usage": usage }),
    );
    let body = json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }], "usage": usage });
    Pair {
        provider,
        body,
        events,
        replay: vec![message],
    }
}

pub fn open_router() -> Pair {
    let detail = |text, signature| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
    let sealed = json!({ "type": "reasoning.encrypted", "index": 0, "data": "SECRET" });
    let message = json!({ "content": "Héllo", "reasoning": "ab", "reasoning_details": [detail("ab", "SECRET"), sealed] });
    let deltas = vec![
        json!({ "content": "", "reasoning": "a", "reasoning_details": [detail("a", "")] }),
        json!({ "reasoning": "b", "reasoning_details": [detail("b", "")] }),
        json!({ "reasoning": null, "reasoning_details": [detail("", "SECRET"), sealed] }),
        json!({ "content": "Hé", "reasoning_details": [] }),
        json!({ "content": "llo" }),
    ];
    chat(OpenAiChat, message, deltas)
}

fn mistral() -> Pair {
    let text = |text| json!({ "type": "text", "text": text });
    let signed =
        |thought| json!({ "type": "thinking", "thinking": [text(thought)], "signature": "SECRET" });
    let deltas = vec![
        json!({ "content": [{ "type": "thinking", "thinking": [text("a")] }] }),
        json!({ "content": [signed("b"), text("Hé")] }),
        json!({ "content": "llo" }),
    ];
    chat(
        Mistral,
        json!({ "content": [signed("ab"), text("Héllo")] }),
        deltas,
    )
}

fn anthropic() -> Pair {
    let citation = json!({ "type": "web_search_result_location", "encrypted_index": "SECRET" });
    let search = |input| json!({ "type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": input });
    let call = |input| json!({ "type": "tool_use", "id": "toolu_1", "name": "add", "input": input, "caller": { "type": "direct" } });
    let redacted = json!({ "type": "redacted_thinking", "data": "SECRET" });
    let content = json!([
        { "type": "thinking", "thinking": "ab", "signature": "SECRET" }, redacted, search(json!({ "q": "x" })),
        { "type": "text", "text": "Héllo", "citations": [citation] }, call(json!({ "n": 1 })),
    ]);
    let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta = |index, kind: &str, key: &str, value: Value| json!({ "type": "content_block_delta", "index": index, "delta": Value::from_iter([("type", json!(kind)), (key, value)]) });
    let events = vec![
        json!({ "type": "message_start", "message": { "content": [], "usage": { "input_tokens": 3, "output_tokens": 1 } } }),
        start(0, json!({ "type": "thinking", "thinking": "" })),
        delta(0, "thinking_delta", "thinking", json!("a")),
        json!({ "type": "ping" }),
        delta(0, "thinking_delta", "thinking", json!("b")),
        delta(0, "signature_delta", "signature", json!("SECRET")),
        start(1, redacted),
        start(2, search(json!({}))),
        delta(
            2,
            "input_json_delta",
            "partial_json",
            json!(r#"{"q": "x"}"#),
        ),
        start(3, json!({ "type": "text", "text": "", "citations": [] })),
        delta(3, "citations_delta", "citation", citation),
        delta(3, "text_delta", "text", json!("Hé")),
        delta(3, "text_delta", "text", json!("llo")),
        start(4, call(json!({}))),
        delta(4, "input_json_delta", "partial_json", json!(r#"{"n""#)),
        delta(4, "input_json_delta", "partial_json", json!(":1}")),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "output_tokens": 5 } }),
        json!({ "type": "message_stop" }),
    ];
    let body = json!({ "content": content, "stop_reason": "tool_use", "usage": { "input_tokens": 3, "output_tokens": 5 } });
    Pair {
        provider: Anthropic,
        body,
        events,
        replay: vec![json!({ "role": "assistant", "content": content })],
    }
}

pub fn responses() -> Pair {
    let reasoning = |sealed| json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": sealed });
    let message = |content| json!({ "type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary", "content": content });
    let call = |text| json!({ "type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "add", "arguments": text });
    let output = vec![
        reasoning("SECRET"),
        message(json!([{ "type": "output_text", "text": "Héllo" }])),
        call(r#"{"n":1}"#),
    ];
    let added = |index, item| json!({ "type": "response.output_item.added", "output_index": index, "item": item });
    let done = |index: usize| json!({ "type": "response.output_item.done", "output_index": index, "item": output[index] });
    let delta = |index, kind, text| json!({ "type": format!("response.{kind}.delta"), "output_index": index, "delta": text });
    let body = json!({ "status": "completed", "output": output, "usage": { "input_tokens": 3, "output_tokens": 5 } });
    let events = vec![
        json!({ "type": "response.created", "response": { "status": "in_progress", "output": [] } }),
        added(0, reasoning("SEC")),
        done(0),
        json!({ "type": "keepalive" }),
        added(1, message(json!([]))),
        delta(1, "output_text", "Hé"),
        delta(1, "output_text", "llo"),
        done(1),
        added(2, call("")),
        delta(2, "function_call_arguments", r#"{"n""#),
        delta(2, "function_call_arguments", ":1}"),
        done(2),
        json!({ "type": "response.completed", "response": body }),
    ];
    Pair {
        provider: OpenAiResponses,
        body,
        events,
        replay: output,
    }
}

fn gemini() -> Pair {
    let call = json!({ "functionCall": { "name": "add", "args": { "n": 1 } }, "thoughtSignature": "SECRET" });
    let parts = json!([{ "text": "ab", "thought": true }, { "text": "Héllo", "thoughtSignature": "SECRET" }, call]);
    let chunk =
        |part| json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] });
    let last = |parts| {
        let usage = json!({ "promptTokenCount": 3, "candidatesTokenCount": 5 });
        json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": "STOP" }], "usageMetadata": usage })
    };
    let events = vec![
        chunk(json!({ "text": "a", "thought": true })),
        chunk(json!({ "text": "b", "thought": true })),
        chunk(json!({ "text": "Hé" })),
        chunk(json!({ "text": "llo" })),
        chunk(json!({ "text": "", "thoughtSignature": "SECRET" })),
        chunk(call),
        last(json!([{ "text": "" }])),
    ];
    Pair {
        provider: Gemini,
        body: last(parts.clone()),
        events,
        replay: vec![json!({ "role": "model", "parts": parts })],
    }
}

pub fn pairs() -> [Pair; 5] {
    [open_router(), mistral(), anthropic(), responses(), gemini()]
}
