//! What a listener hears while a reply streams, and what a host can read of the finished reply.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, Mistral, OpenAiChat, OpenAiResponses};
use tool_core::Reply;
use tool_core::conversation::Part;
use tool_core::provider::{Progress, ReplyStream, Stop};

use crate::support::{parse, sse};

/// All that a listener heard, with each kind of fragment joined.
#[derive(Debug, Default)]
pub struct Heard {
    pub text: String,
    pub reasoning: String,
    /// The id, the name and the arguments of each call.
    pub calls: Vec<[String; 3]>,
    /// The text by the call's id and the pointer.
    pub fields: BTreeMap<(String, String), String>,
    pub provider_tools: Vec<String>,
}

impl Heard {
    fn hear(&mut self, progress: Progress<'_>) {
        match progress {
            Progress::Text(more) => self.text += more,
            Progress::Reasoning(more) => self.reasoning += more,
            Progress::Call { id, name, .. } => self.calls.push([id, name, ""].map(String::from)),
            Progress::Arguments {
                index,
                id,
                fragment,
            } => {
                assert_eq!(self.calls[index][0], id);
                self.calls[index][2] += fragment;
            }
            Progress::Field {
                id, pointer, text, ..
            } => *self.fields.entry((id.into(), pointer.into())).or_default() += text,
            Progress::ProviderTool { id, name } => self.provider_tools.push(format!("{name} {id}")),
            other => panic!("{other:?}"),
        }
    }
}

pub fn listen(provider: Provider, body: impl AsRef<[u8]>) -> (Heard, Reply) {
    let mut heard = Heard::default();
    let mut stream = ReplyStream::new(provider);
    let pushed = stream.push_with(body.as_ref(), |progress| heard.hear(progress));
    pushed.unwrap();
    let reply = stream.finish_with(|progress| heard.hear(progress)).unwrap();
    (heard, reply)
}

/// A Chat Completions stream of these deltas.
pub fn chat_stream(deltas: impl IntoIterator<Item = Value>) -> String {
    let mut events = Vec::new();
    for delta in deltas {
        events.push(json!({ "choices": [{ "delta": delta }] }));
    }
    events.push(json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] }));
    sse(events)
}

pub fn pieces(text: &str, size: usize) -> Vec<String> {
    let chars: Vec<char> = text.chars().collect();
    chars.chunks(size).map(String::from_iter).collect()
}

fn citations(reply: &Reply) -> Vec<[Option<&str>; 3]> {
    let mut found = Vec::new();
    for part in reply.turn().parts() {
        if let Part::Citation(cited) = part {
            found.push([&cited.url, &cited.title, &cited.quote].map(Option::as_deref));
        }
    }
    found
}

#[test]
fn a_file_can_be_shown_while_the_model_writes_it() {
    let content = "fn main() {\n\tprintln!(\"é😀\\n\");\n}";
    let arguments = json!({ "path": "a.rs", "edits": [{ "new": content, "line": 12 }] });
    for size in 1..8 {
        let mut deltas = vec![json!({ "tool_calls": [{ "function": { "name": "write" } }] })];
        for piece in pieces(&arguments.to_string(), size) {
            deltas.push(json!({ "tool_calls": [{ "function": { "arguments": piece } }] }));
        }
        let (heard, reply) = listen(OpenAiChat, chat_stream(deltas));
        let field = |pointer: &str| &heard.fields[&(reply.calls()[0].id().into(), pointer.into())];
        assert_eq!(field("/edits/0/new"), content);
        assert_eq!(field("/edits/0/line"), "12");
        assert_eq!(field("/path"), "a.rs");
        assert_eq!(heard.fields.len(), 3);
    }
}

#[test]
fn chat_reasoning_is_heard_once_whichever_members_hold_it() {
    let members: [fn(&str) -> Value; 5] = [
        |text| json!({ "reasoning_content": text }),
        |text| json!({ "reasoning": text, "reasoning_content": text }),
        |text| json!({ "reasoning_details": [{ "type": "reasoning.text", "text": text }] }),
        |text| json!({ "reasoning": text, "reasoning_details": [{ "type": "reasoning.text", "text": text }] }),
        |text| json!({ "content": [{ "type": "thinking", "thinking": [{ "type": "text", "text": text }] }] }),
    ];
    for member in members {
        let body = chat_stream([
            member("Two "),
            member("\"and\" two."),
            json!({ "content": "4" }),
        ]);
        for provider in [OpenAiChat, Mistral] {
            let (heard, reply) = listen(provider, &body);
            assert_eq!(heard.reasoning, "Two \"and\" two.");
            assert_eq!(reply.reasoning(), heard.reasoning);
            assert_eq!(heard.text, "4");
        }
    }
}

#[test]
fn anthropic_shows_thinking_its_own_tools_and_citations() {
    let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta =
        |index, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let cited = json!({ "url": "https://example.com", "title": "Oslo", "cited_text": "Rain." });
    let body = sse([
        json!({ "type": "message_start", "message": { "id": "msg_1", "model": "claude-x" } }),
        start(0, json!({ "type": "thinking", "thinking": "" })),
        delta(0, json!({ "thinking": "Look\n" })),
        delta(0, json!({ "thinking": "it up." })),
        start(
            1,
            json!({ "type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {} }),
        ),
        start(2, json!({ "type": "text", "text": "" })),
        delta(2, json!({ "citation": cited })),
        delta(2, json!({ "text": "It rains." })),
        json!({ "type": "message_stop" }),
    ]);
    let (heard, reply) = listen(Anthropic, body);
    assert_eq!(heard.reasoning, "Look\nit up.");
    assert_eq!(reply.reasoning(), heard.reasoning);
    assert_eq!(heard.provider_tools, ["web_search srv_1"]);
    assert!(heard.calls.is_empty());
    assert_eq!(
        citations(&reply),
        [["https://example.com", "Oslo", "Rain."].map(Some)]
    );
    assert_eq!(reply.turn().model(), Some("claude-x"));
    assert_eq!(reply.turn().response_id(), Some("msg_1"));
}

#[test]
fn responses_shows_its_summary_in_paragraphs_and_its_own_tools() {
    let event = |kind: &str, index: u8, key: &str, value: Value| json!({ "type": format!("response.{kind}"), "output_index": index, key: value });
    let summary = json!([{ "text": "One." }, { "text": "Two." }]);
    let search = json!({ "type": "web_search_call", "id": "ws_1" });
    let cited = json!({ "type": "url_citation", "url": "https://example.com", "title": "Oslo" });
    let message =
        json!({ "type": "message", "content": [{ "text": "Rain.", "annotations": [cited] }] });
    let body = sse([
        json!({ "type": "response.created", "response": { "id": "resp_1", "model": "gpt-x" } }),
        event(
            "output_item.added",
            0,
            "item",
            json!({ "type": "reasoning" }),
        ),
        event("reasoning_summary_part.added", 0, "summary_index", json!(0)),
        event("reasoning_summary_text.delta", 0, "delta", json!("One.")),
        event("reasoning_summary_part.added", 0, "summary_index", json!(1)),
        event("reasoning_summary_text.delta", 0, "delta", json!("Two.")),
        event(
            "output_item.done",
            0,
            "item",
            json!({ "type": "reasoning", "summary": summary }),
        ),
        event("output_item.added", 1, "item", search.clone()),
        event("output_item.done", 1, "item", search),
        event("output_item.done", 2, "item", message),
        json!({ "type": "response.completed", "response": {} }),
    ]);
    let (heard, reply) = listen(OpenAiResponses, body);
    assert_eq!(heard.reasoning, "One.\n\nTwo.");
    assert_eq!(reply.reasoning(), heard.reasoning);
    assert_eq!(heard.provider_tools, ["web_search ws_1"]);
    assert_eq!(
        citations(&reply),
        [[Some("https://example.com"), Some("Oslo"), None]]
    );
    assert_eq!(reply.turn().response_id(), Some("resp_1"));
    assert_eq!(reply.unsupported_call(), None);
}

#[test]
fn gemini_shows_thoughts_code_and_grounding() {
    let parts = json!([
        { "text": "Hmm.", "thought": true },
        { "executableCode": { "code": "1" } },
        { "text": "Rain." },
    ]);
    let grounding = json!({ "groundingChunks": [{ "web": { "uri": "https://example.com" } }] });
    let candidate = json!({ "content": { "parts": parts }, "groundingMetadata": grounding, "finishReason": "STOP" });
    let chunk =
        json!({ "candidates": [candidate], "modelVersion": "gemini-x", "responseId": "r1" });
    let (heard, reply) = listen(Gemini, sse([chunk]));
    assert_eq!(heard.reasoning, "Hmm.");
    assert_eq!(heard.provider_tools, ["code_execution "]);
    assert_eq!(
        citations(&reply),
        [[Some("https://example.com"), None, None]]
    );
    assert_eq!(reply.turn().model(), Some("gemini-x"));
}

#[test]
fn a_continuation_pauses_only_if_it_can_be_continued() {
    let mut candidate =
        json!({ "content": { "parts": [{ "text": "A" }] }, "finishReason": "CONTINUATION" });
    assert_eq!(
        parse(Gemini, &json!({ "candidates": [candidate] })).stop(),
        Stop::Length
    );
    candidate["continuationToken"] = json!("dG9rZW4=");
    assert_eq!(
        parse(Gemini, &json!({ "candidates": [candidate] })).stop(),
        Stop::Paused
    );
}

#[test]
fn a_call_of_another_kind_is_named_unless_the_provider_ran_it() {
    let call = json!({ "type": "shell_call", "id": "sh_1", "call_id": "c1" });
    let output = json!({ "type": "shell_call_output", "call_id": "c1" });
    let open = parse(
        OpenAiResponses,
        &json!({ "output": [call], "status": "completed" }),
    );
    assert_eq!(open.unsupported_call(), Some("shell_call"));
    assert!(open.calls().is_empty());
    let hosted = parse(
        OpenAiResponses,
        &json!({ "output": [call, output], "status": "completed" }),
    );
    assert_eq!(hosted.unsupported_call(), None);
}
