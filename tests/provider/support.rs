use std::fmt::Display;

use serde_json::Value;
use tool_core::provider::{ReplyError, ReplyStream};
use tool_core::{
    Call, Content, Conversation, Outcome, Provider, Registry, Reply, Request, tool, tools,
};

pub use crate::judges::save_body;
pub use crate::shapes::scripted;

/// A PNG of one pixel.
pub const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAQAAAAA3bvkkAAAACklEQVR42mNgAAAAAgAB5Sfe/AAAAABJRU5ErkJggg==";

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
    push(&mut conversation, reply);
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

/// Saves a request's body for the judges, and checks that both ways to write it give the same bytes.
pub fn save_for_judge(provider: Provider, name: &str, request: &Request<'_>) {
    let body = serde_json::to_string(request).unwrap();
    assert_eq!(str::from_utf8(&request.to_json().unwrap()), Ok(&*body));
    save_body(provider, name, &body);
}

pub fn hello() -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user("Hello");
    conversation
}

/// A request's body, which is also saved for the judges.
pub fn judged(name: &str, request: &Request<'_>) -> Value {
    let name = format!("{name}-{}", request.model().replace(['/', ':'], "-"));
    save_for_judge(request.provider(), &name, request);
    serde_json::to_value(request).unwrap()
}

/// Adds a reply, with `ok` for each of its calls.
pub fn push(conversation: &mut Conversation, reply: Reply) {
    let outcomes = reply
        .calls()
        .iter()
        .map(|call| answer(call, "ok"))
        .collect();
    conversation.push(reply, outcomes).unwrap();
}

/// Writes a request, as an application with its own client would, and adds the reply to it.
pub fn exchange(
    conversation: &mut Conversation,
    provider: Provider,
    model: &str,
    reply: &impl Display,
) {
    let request = Request::new(provider, model, conversation, &registry());
    let reply = request.read(reply.to_string().as_bytes()).unwrap();
    push(conversation, reply);
}

pub fn roles(body: &Value) -> Vec<&str> {
    history_of(body)
        .iter()
        .filter_map(|message| message["role"].as_str())
        .collect()
}
