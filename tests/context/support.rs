use serde_json::{Value, json};
use tool_core::conversation::{Part, ToolResult, Turn};
use tool_core::runner::{Ledger, Run};
use tool_core::{
    Call, Content, Conversation, Ending, Outcome, Provider, Registry, Reply, Request, Tool,
};

/// A tool without parameters that answers with its own name.
pub fn plain(name: &str, description: &str) -> Tool {
    with_properties(name, description, &json!({}))
}

pub fn with_properties(name: &str, description: &str, properties: &Value) -> Tool {
    let schema = json!({ "type": "object", "properties": properties });
    let answer = format!("ran {name}");
    let handler = move |_: Value| std::future::ready(answer.clone());
    Tool::dynamic(name, description, schema, handler).unwrap()
}

pub fn office() -> Registry {
    let tools = [
        plain("read_file", "Reads a file from disk."),
        plain("create_event", "Adds an event to the calendar."),
        plain("delete_event", "Removes an event from the calendar."),
        plain("send_email", "Sends an email."),
        plain("pay_salary", "Pays an employee."),
    ];
    Registry::new(tools).unwrap()
}

/// What `search_tools` answers.
pub async fn search_tools(registry: &Registry, query: &str) -> String {
    let call = Call::new(
        "call_1",
        "search_tools",
        json!({ "query": query }).to_string(),
    );
    registry.dispatch(&call).await.into_content()
}

pub fn asked(prompt: &str) -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user(prompt);
    conversation
}

/// The conversation after it was stored and opened again, which must lose nothing.
pub fn reopened(conversation: &Conversation) -> Conversation {
    let stored = serde_json::to_string(conversation).unwrap();
    let reopened: Conversation = serde_json::from_str(&stored).unwrap();
    assert_eq!(&reopened, conversation);
    assert_eq!(serde_json::to_string(&reopened).unwrap(), stored);
    reopened
}

/// Every result of the conversation, in order.
pub fn results(conversation: &Conversation) -> Vec<&ToolResult> {
    let parts = conversation.turns().flat_map(Turn::parts);
    parts
        .filter_map(|part| match part {
            Part::Call(_, result) => Some(result),
            _ => None,
        })
        .collect()
}

pub fn reply(provider: Provider, body: &Value) -> Reply {
    Reply::parse(provider, body.to_string().as_bytes()).unwrap()
}

/// A reply with one call, whose id the test chooses.
pub fn calling(id: &str, name: &str, arguments: &Value) -> Reply {
    let call =
        json!({ "id": id, "function": { "name": name, "arguments": arguments.to_string() } });
    reply(
        Provider::OpenAiChat,
        &json!({ "choices": [{ "message": { "tool_calls": [call] } }] }),
    )
}

/// Adds a turn in which one call has this result.
pub fn push_result(conversation: &mut Conversation, id: &str, content: impl Into<Content>) {
    let reply = calling(id, "read_file", &json!({}));
    let outcome = Outcome::new(&reply.calls()[0], Ok(content.into()));
    conversation.push(reply, vec![outcome]).unwrap();
}

/// The text of a request's body.
pub fn body(provider: Provider, conversation: &Conversation) -> String {
    serde_json::to_string(&Request::new(provider, "m", conversation, &office())).unwrap()
}

/// Takes a run to its end, and checks that this is an answer. Gives its ledger.
pub async fn answer(run: Run<'_>) -> Ledger {
    let report = run.await.unwrap();
    assert!(
        matches!(report.ending, Ending::Answer(_)),
        "{:?}",
        report.ending
    );
    report.ledger
}

/// Every string in a JSON value, in order.
pub fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(members) => members.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}
