//! A coding agent in the terminal.
//!
//! ```text
//! cargo run --features http,sqlite --example coding_agent -- PROVIDER MODEL PROJECT STATE [BASE_URL]
//! ```
//!
//! The model works in the folder `PROJECT`. The conversation is kept in the folder `STATE`, so the next start goes on
//! from it. You can type while the model works, and Ctrl-C stops its work or, at the prompt, the program.

mod agent;
mod project;

use std::io::{self, Write};
use std::path::Path;

use agent::{Agent, Input};
use project::Project;
use tokio::sync::mpsc;
use tool_core::{BoxError, Http};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [provider, model, project, state, base_url @ ..] = &arguments[..] else {
        return Err("usage: coding_agent PROVIDER MODEL PROJECT STATE [BASE_URL]".into());
    };
    let mut http = Http::builder(provider.parse()?);
    if let [url] = base_url {
        http = http.base_url(url);
    }
    let project = Project::open(Path::new(project))?;
    let agent = Agent::new(http.build()?, model, project, Path::new(state))?;
    agent.chat(&mut keyboard(), &print).await
}

fn keyboard() -> mpsc::UnboundedReceiver<Input> {
    let (lines, inputs) = mpsc::unbounded_channel();
    let interrupts = lines.downgrade();
    std::thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let _ = lines.send(Input::Line(line));
        }
    });
    tokio::spawn(async move {
        while tokio::signal::ctrl_c().await.is_ok() {
            match interrupts.upgrade() {
                Some(sender) => _ = sender.send(Input::Interrupt),
                None => std::process::exit(130),
            }
        }
    });
    inputs
}

/// A model's text must not be able to send commands to the terminal.
fn print(text: &str) {
    let is_command = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let _ = io::stdout().write_all(text.replace(is_command, "\u{fffd}").as_bytes());
    let _ = io::stdout().flush();
}
