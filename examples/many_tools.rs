//! Imports MCP servers, makes their tools searchable, and prints what the first request weighs with and without.
//!
//! Give each server's command line as one argument:
//!
//! ```sh
//! cargo run --features mcp --example many_tools -- \
//!     'npx -y @modelcontextprotocol/server-filesystem .' 'npx -y @modelcontextprotocol/server-everything'
//! ```

use tokio::process::Command;
use tool_core::mcp::Import;
use tool_core::{BoxError, Conversation, Provider, Registry, Request, serde_json};

const USAGE: &str = "usage: many_tools 'SERVER [ARGUMENT]...' 'SERVER [ARGUMENT]...'";

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let mut all = Registry::new([])?;
    for (number, command_line) in (1..).zip(std::env::args().skip(1)) {
        let imported = import(&command_line).await?;
        println!("{} tools from {command_line}", imported.tools().len());
        // Two servers may use one name.
        all = all.merge_prefixed(&format!("s{number}_"), &imported)?;
    }
    if all.tools().is_empty() {
        return Err(USAGE.into());
    }
    let searchable = all.searchable(|_| true);

    println!(
        "The first request with every tool: {} bytes",
        first_request_bytes(&all)?
    );
    println!(
        "The first request with search:     {} bytes",
        first_request_bytes(&searchable)?
    );
    Ok(())
}

async fn import(command_line: &str) -> Result<Registry, BoxError> {
    let mut words = command_line.split_whitespace();
    let mut command = Command::new(words.next().ok_or(USAGE)?);
    command.args(words);
    let imported = Import::new().spawn(&mut command).await?;
    for reason in &imported.skipped {
        eprintln!("left out: {reason}");
    }
    Ok(Registry::new(imported.tools)?)
}

fn first_request_bytes(registry: &Registry) -> Result<usize, BoxError> {
    let mut conversation = Conversation::new();
    conversation.user("What is in my notes?");
    let request = Request::new(
        Provider::OpenAiResponses,
        "gpt-5.6",
        &conversation,
        registry,
    );
    Ok(serde_json::to_vec(&request)?.len())
}
