use serde_json::Value;
use tool_core::provider::{Progress, ReplyError, ReplyStream};
use tool_core::{Content, Conversation, Outcome, Provider, Registry, Reply, Request, tool, tools};

use crate::judges::save_body;

#[tool(description = "Adds one to a number.", read_only)]
fn add(n: u8) -> u16 {
    u16::from(n) + 1
}

pub fn registry() -> Registry {
    Registry::new(tools![add]).unwrap()
}

pub fn parse(provider: Provider, body: &Value) -> Reply {
    Reply::parse(provider, body.to_string().as_bytes()).unwrap()
}

/// Reads a stream, and checks that the size of its chunks makes no difference.
pub fn streamed(provider: Provider, body: &[u8]) -> Result<Reply, ReplyError> {
    let in_chunks = |size| {
        let mut stream = ReplyStream::new(provider);
        body.chunks(size).try_for_each(|chunk| stream.push(chunk))?;
        stream.finish()
    };
    let whole = in_chunks(usize::MAX);
    for size in [1, 2, 3, 7, 13, 64, 1000] {
        assert_eq!(in_chunks(size), whole, "in chunks of {size}");
    }
    whole
}

/// All that a listener hears of a stream, joined by its kind.
#[derive(Debug, Default)]
pub struct Heard {
    pub reasoning: String,
    pub text: String,
    pub arguments: String,
    pub provider_tools: Vec<String>,
}

pub fn heard(provider: Provider, body: &[u8]) -> Heard {
    let mut heard = Heard::default();
    let mut listener = |progress: Progress<'_>| match progress {
        Progress::Reasoning(more) => heard.reasoning.push_str(more),
        Progress::Text(more) => heard.text.push_str(more),
        Progress::Arguments { fragment, .. } => heard.arguments.push_str(fragment),
        Progress::ProviderTool { name, .. } => heard.provider_tools.push(name.to_owned()),
        _ => {}
    };
    let mut stream = ReplyStream::new(provider);
    stream.push_with(body, &mut listener).unwrap();
    stream.finish_with(&mut listener).unwrap();
    heard
}

pub fn asked() -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user("Go.");
    conversation
}

/// Adds a reply, with the same result for each of its calls.
pub fn push(conversation: &mut Conversation, reply: Reply, result: &Content) {
    let answer = |call| Outcome::new(call, Ok(result.clone()));
    let outcomes = reply.calls().iter().map(answer).collect();
    conversation.push(reply, outcomes).unwrap();
}

/// A question, the reply, and `ok` for each of its calls.
pub fn answered(reply: Reply) -> Conversation {
    let mut conversation = asked();
    push(&mut conversation, reply, &Content::text("ok"));
    conversation
}

pub fn request<'a>(provider: Provider, model: &str, conversation: &'a Conversation) -> Request<'a> {
    Request::new(provider, model, conversation, &registry())
}

/// A request's body. It is also saved for the provider's SDK to judge, if `TOOL_CORE_JUDGE_OUT` names a folder.
pub fn judged(request: &Request<'_>) -> Value {
    let text = serde_json::to_string(request).unwrap();
    assert_eq!(str::from_utf8(&request.to_json().unwrap()), Ok(&*text));
    let name = format!("formats-{:08x}", crc32fast::hash(text.as_bytes()));
    save_body(request.provider(), &name, &text);
    serde_json::from_str(&text).unwrap()
}

/// An image of one pixel, in base64.
pub const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAQAAAAA3bvkkAAAACklEQVR42mNgAAAAAgAB5Sfe/AAAAABJRU5ErkJggg==";
