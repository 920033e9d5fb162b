//! An application's own rmcp handler, beside the registry's tools.

use std::sync::Arc;

use serde_json::{Value, json};
use tool_core::mcp::Server;
use tool_core::mcp::rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ResourceContents, ServerCapabilities, ServerConfig,
};
use tool_core::mcp::rmcp::service::RequestContext;
use tool_core::mcp::rmcp::{ErrorData, RoleServer, ServerHandler};
use tool_core::{Registry, ToolError, tool, tools};

use crate::http::{listen, post};
use crate::support::{call, error, request, serve, text};

struct User(&'static str);

struct Notes;

impl ServerHandler for Notes {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder();
        ServerConfig::new(capabilities.enable_prompts().enable_resources().build())
            .with_server_info(Implementation::new("notes", "2"))
            .with_instructions("Read first.")
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if params.uri == "note:slow" {
            context.ct.cancelled().await;
        }
        let user = context.extensions.get::<Arc<User>>().unwrap();
        Ok(ReadResourceResult::new(vec![ResourceContents::text(user.0, params.uri)]).into())
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        tokio::task::yield_now().await;
        Ok(GetPromptResult::new(Vec::new())
            .with_description(params.name)
            .into())
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        tokio::task::yield_now().await;
        panic!("only the registry's tools are called")
    }
}

#[tool(description = "Repeat a text.", read_only)]
async fn say(text: String) -> String {
    text
}

fn registry() -> Registry<User> {
    Registry::with_context(tools![say]).unwrap()
}

fn server() -> Server<User> {
    Server::with_context(registry(), User("Ada")).with_handler(Notes)
}

fn read(id: u32, uri: &str) -> Value {
    request(id, "resources/read", json!({ "uri": uri }))
}

#[tokio::test]
async fn resources_and_prompts_are_served_beside_the_tools() {
    let (mut client, _) = serve(server());
    let note = client.ask(read(1, "note:1")).await;
    assert_eq!(note["result"]["contents"][0]["text"], "Ada");
    let prompt = request(2, "prompts/get", json!({ "name": "greet" }));
    assert_eq!(client.ask(prompt).await["result"]["description"], "greet");
    assert_eq!(text(&client.call("say", json!({ "text": "a" })).await), "a");
}

#[tokio::test]
async fn the_handshake_tells_of_both() {
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "old", "version": "1" } });
    let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello });
    let named = Server::with_context(registry(), User("Ada")).named("shop", "1");
    for (server, name) in [(server(), "notes"), (named.with_handler(Notes), "shop")] {
        let info = serve(server).0.ask(&hello).await["result"].take();
        assert_eq!(info["protocolVersion"], "2025-06-18");
        assert_eq!(info["serverInfo"]["name"], name);
        assert_eq!(info["instructions"], "Read first.");
        assert_eq!(
            info["capabilities"],
            json!({ "prompts": {}, "resources": {}, "tools": {} })
        );
    }
}

#[tokio::test]
async fn origins_and_repeated_keys_are_still_refused() {
    let address = listen(server()).await;
    let from_a_page = ["Host: localhost", "Origin: http://localhost:1"];
    assert_eq!(post(address, "say", &from_a_page).await, Err(403));

    let twice = call(1, "say", &json!({ "text": "a" })).to_string();
    let twice = twice.replace(r#""text":"a""#, r#""text":"a","text":"b""#);
    let refused = serve(server()).0.ask(twice).await;
    assert_eq!(error(&refused["result"])["kind"], "invalid_arguments");
}

#[tokio::test]
async fn a_caller_who_is_refused_the_tools_reads_no_resource() {
    let server = Server::per_request(registry(), |_| async { Err(ToolError::denied("Sign in.")) });
    let (mut client, _) = serve(server.with_handler(Notes));
    assert_eq!(
        client.ask(read(1, "note:1")).await["error"]["message"],
        "Sign in."
    );
}

#[tokio::test]
async fn slow_resources_do_not_stall_the_tools() {
    let (mut client, _) = serve(server());
    for id in 1..100 {
        client.send(read(id, "note:slow")).await;
    }
    assert_eq!(text(&client.call("say", json!({ "text": "a" })).await), "a");
}
