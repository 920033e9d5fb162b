use async_openai::types::chat::CreateChatCompletionRequest;
use async_openai::{Client, config::OpenAIConfig};
use tool_core::serde_json::{from_value, to_vec};
use tool_core::{BoxError, Provider::OpenAiChat, Registry, Reply, provider::Stop};

pub async fn ask(
    client: &Client<OpenAIConfig>,
    registry: &Registry,
    mut request: CreateChatCompletionRequest,
) -> Result<String, BoxError> {
    request.tools = from_value(registry.definitions(OpenAiChat).into())?;
    for _ in 0..8 {
        let response = client.chat().create(request.clone()).await?;
        let reply = Reply::parse(OpenAiChat, &to_vec(&response)?)?;
        if reply.stop() == Stop::Answer {
            return Ok(reply.text().to_owned());
        } else if reply.calls().is_empty() {
            return Err("no answer and no call".into());
        }
        let results = OpenAiChat.results(&registry.dispatch_all(reply.calls()).await);
        for message in reply.messages().into_iter().chain(results) {
            request.messages.push(from_value(message)?);
        }
    }
    Err("too many turns".into())
}
