use genai::chat::StopReason::{ContentFilter, MaxTokens, Other};
use genai::chat::{ChatRequest, Tool, ToolResponse};
use genai::{Client, ModelSpec};
use tool_core::{BoxError, Call, Registry};

pub async fn ask(
    client: &Client,
    model: ModelSpec,
    registry: &Registry,
    mut request: ChatRequest,
) -> Result<String, BoxError> {
    for tool in registry.tools() {
        let described = Tool::new(tool.name()).with_description(tool.description());
        request = request.append_tool(described.with_schema(tool.schema()));
    }
    for _ in 0..8 {
        let reply = client
            .exec_chat(model.clone(), request.clone(), None)
            .await?;
        if let Some(MaxTokens(_) | ContentFilter(_) | Other(_)) = reply.stop_reason {
            return Err("the reply is incomplete".into());
        }
        let calls = reply.tool_calls().into_iter();
        let calls: Vec<_> = calls
            .map(|call| Call::new(&call.call_id, &call.fn_name, call.fn_arguments.to_string()))
            .collect();
        if calls.is_empty() {
            return Ok(reply.texts().concat());
        }
        let outcomes = registry.dispatch_all(&calls).await;
        let results = reply.tool_calls().into_iter().zip(outcomes);
        let results: Vec<_> = results
            .map(|(call, outcome)| ToolResponse::from_tool_call(call, outcome.content()))
            .collect();
        request = request.append_messages(reply.into_assistant_message_for_tool_use());
        request = request.append_message(results);
    }
    Err("too many turns".into())
}
