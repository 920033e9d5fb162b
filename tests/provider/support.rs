use std::fmt::Display;

use serde_json::{Value, json};
use tool_core::{
    Call, Content, Conversation, Outcome, Provider, Registry, Reply, ReplyError, ReplyStream,
    Request, tool, tools,
};

#[tool(description = "Adds one to a number.", read_only)]
fn add(n: u8) -> u16 {
    u16::from(n) + 1
}

pub fn registry() -> Registry {
    Registry::new(tools![add]).unwrap()
}

pub fn parse(provider: Provider, body: &impl Display) -> Reply {
    Reply::parse(provider, body.to_string().as_bytes()).unwrap()
}

pub fn sse<T: Display>(events: impl IntoIterator<Item = T>) -> String {
    events
        .into_iter()
        .flat_map(|event| ["data: ".to_owned(), event.to_string(), "\n\n".to_owned()])
        .collect()
}

pub fn in_chunks(provider: Provider, body: &[u8], size: usize) -> Result<Reply, ReplyError> {
    let mut stream = ReplyStream::new(provider);
    for chunk in body.chunks(size) {
        stream.push(chunk)?;
    }
    stream.finish()
}

/// Reads a stream, and checks that the size of its chunks makes no difference.
pub fn streamed(provider: Provider, body: &str) -> Result<Reply, ReplyError> {
    let whole = in_chunks(provider, body.as_bytes(), usize::MAX);
    for size in [1, 2, 7, 1000] {
        assert_eq!(
            in_chunks(provider, body.as_bytes(), size),
            whole,
            "in chunks of {size}"
        );
    }
    whole
}

pub fn answer(call: &Call, text: &str) -> Outcome {
    Outcome::new(call, Ok(Content::text(text)))
}

/// A question, the reply, and `ok` for each of its calls.
pub fn answered(reply: Reply) -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user("Go.");
    let outcomes = reply
        .calls()
        .iter()
        .map(|call| answer(call, "ok"))
        .collect();
    conversation.push(reply, outcomes).unwrap();
    conversation
}

pub fn body(provider: Provider, model: &str, conversation: &Conversation) -> Value {
    serde_json::to_value(Request::new(provider, model, conversation, &registry())).unwrap()
}

pub fn history_of(body: &Value) -> &[Value] {
    ["messages", "input", "contents"]
        .iter()
        .find_map(|key| body[key].as_array())
        .unwrap()
}

pub fn history(provider: Provider, conversation: &Conversation) -> Vec<Value> {
    history_of(&body(provider, "m", conversation)).to_vec()
}

pub fn summary(reply: &Reply) -> Vec<(&str, &str)> {
    reply
        .calls()
        .iter()
        .map(|call| (call.name(), call.arguments()))
        .collect()
}

/// The body of a reply with text and calls, each an id, a name and the text of its arguments.
pub fn scripted(provider: Provider, text: &str, calls: &[[&str; 3]], cut: bool) -> String {
    let list = |first: Option<Value>, call: &dyn Fn(Value, Value, &str) -> String| {
        let calls = calls
            .iter()
            .map(|[id, name, arguments]| call(json!(id), json!(name), arguments));
        first
            .iter()
            .map(Value::to_string)
            .chain(calls)
            .collect::<Vec<_>>()
            .join(",")
    };
    let reason = |cut_reason, reason| if cut { cut_reason } else { reason };
    match provider {
        Provider::Anthropic => {
            let content = list(
                Some(json!({ "type": "text", "text": text })),
                &|id, name, input| {
                    format!(r#"{{"type":"tool_use","id":{id},"name":{name},"input":{input}}}"#)
                },
            );
            format!(
                r#"{{"content":[{content}],"stop_reason":"{}"}}"#,
                reason("max_tokens", "end_turn")
            )
        }
        Provider::Gemini => {
            let parts = list(Some(json!({ "text": text })), &|id, name, args| {
                format!(r#"{{"functionCall":{{"id":{id},"name":{name},"args":{args}}}}}"#)
            });
            let reason = reason("MAX_TOKENS", "STOP");
            format!(
                r#"{{"candidates":[{{"content":{{"parts":[{parts}]}},"finishReason":"{reason}"}}]}}"#
            )
        }
        Provider::OpenAiResponses => {
            let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
            let message = json!({ "type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content });
            let output = list(
                (!text.is_empty()).then_some(message),
                &|id, name, arguments| {
                    json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments }).to_string()
                },
            );
            format!(
                r#"{{"output":[{output}],"status":"{}"}}"#,
                reason("incomplete", "completed")
            )
        }
        _ => {
            let calls = list(None, &|id, name, arguments| {
                json!({ "id": id, "function": { "name": name, "arguments": arguments } })
                    .to_string()
            });
            let (text, reason) = (json!(text), reason("length", "stop"));
            format!(
                r#"{{"choices":[{{"message":{{"content":{text},"tool_calls":[{calls}]}},"finish_reason":"{reason}"}}]}}"#
            )
        }
    }
}

/// Saves a request body for the providers' SDKs to judge, if `TOOL_CORE_JUDGE_OUT` names a folder.
pub fn save_for_judge(provider: Provider, name: &str, request: &Request<'_>) {
    if let Some(folder) = std::env::var_os("TOOL_CORE_JUDGE_OUT") {
        let folder = std::path::Path::new(&folder).join(provider.as_str());
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(
            folder.join(format!("{name}.json")),
            serde_json::to_vec(request).unwrap(),
        )
        .unwrap();
    }
}
