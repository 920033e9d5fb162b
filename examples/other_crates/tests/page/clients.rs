//! Each crate's client, pointed at the scripted model.

use async_openai::config::OpenAIConfig;
use genai::adapter::AdapterKind;
use genai::chat::ChatRequest;
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use other_crates::{with_async_openai, with_genai, with_rig};
use rig_agent::{Agent, AgentBuilder};
use rig_core::providers::openai;
use rig_reqwest::ReqwestClient;
use serde_json::json;
use tool_core::{BoxError, Registry};

use crate::model::Model;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Client {
    Rig,
    Genai,
    AsyncOpenAi,
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Rig, Self::Genai, Self::AsyncOpenAi];

    pub async fn ask(self, model: &Model, registry: &Registry) -> Result<String, BoxError> {
        match self {
            Self::Rig => Ok(rig_agent(model, registry).prompt("Go.").await?.output()),
            Self::Genai => ask_genai(model, registry).await,
            Self::AsyncOpenAi => ask_async_openai(model, registry).await,
        }
    }
}

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

pub fn rig_agent(model: &Model, registry: &Registry) -> Agent {
    let config = openai::OpenAIConfig::new("unused").with_base_url(&model.url);
    let client = config.connect(ReqwestClient::from(http()));
    let agent = AgentBuilder::new(client.chat("scripted")).default_max_turns(8);
    with_rig::add_tools(agent, registry).unwrap().build()
}

async fn ask_genai(model: &Model, registry: &Registry) -> Result<String, BoxError> {
    let client = genai::Client::builder().with_reqwest(http()).build()?;
    let target = ServiceTarget {
        endpoint: Endpoint::from_owned(format!("{}/", model.url)),
        auth: AuthData::from_single("unused"),
        model: ModelIden::new(AdapterKind::OpenAI, "scripted"),
    };
    let request = ChatRequest::from_user("Go.");
    with_genai::ask(&client, target.into(), registry, request).await
}

async fn ask_async_openai(model: &Model, registry: &Registry) -> Result<String, BoxError> {
    let config = OpenAIConfig::new()
        .with_api_base(&model.url)
        .with_api_key("unused");
    let client = async_openai::Client::build(http(), config);
    let request =
        json!({ "model": "scripted", "messages": [{ "role": "user", "content": "Go." }] });
    with_async_openai::ask(&client, registry, serde_json::from_value(request)?).await
}
