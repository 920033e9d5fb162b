use serde_json::{Value, json};
use tool_core::{Call, Registry, Tool};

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
