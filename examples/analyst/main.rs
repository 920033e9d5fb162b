//! An analyst over SQLite, with a sub-agent, a fallback model and a typed finding.
//!
//! Set `ANTHROPIC_API_KEY` and `GEMINI_API_KEY`, and run
//! `cargo run --features http,sqlite --example analyst -- "Which region sells most?"`.

mod analyst;

use tool_core::{BoxError, Http, Provider};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let question = std::env::args().nth(1).ok_or("give a question")?;
    let claude = (Http::new(Provider::Anthropic)?, "claude-sonnet-5");
    let gemini = (Http::new(Provider::Gemini)?, "gemini-3-pro");

    let report = analyst::analyse(claude, gemini, &question).await?;
    let finding: analyst::Finding = report.output().ok_or_else(|| report.ending.to_string())?;
    println!(
        "{:?} ({} cents)\n{}",
        finding.summary, finding.cents, report.ledger
    );
    Ok(())
}
