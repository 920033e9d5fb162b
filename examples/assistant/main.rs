//! A shop assistant on any provider. The answer goes to standard output, and all else to standard error.
//!
//! ```text
//! cargo run --features http --example assistant -- --provider anthropic --model NAME "Where is order A17?"
//! ```

mod options;
mod shop;

use std::error::Error;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use options::Options;
use tool_core::runner::Ledger;
use tool_core::{Conversation, Decision, Ending, Event, Http, Registry, Runner, Validated};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let options = match Options::parse(std::env::args_os().skip(1)) {
        Ok(options) => options,
        Err(problem) => {
            eprintln!("error: {problem}\n{}", options::USAGE);
            return ExitCode::from(2);
        }
    };
    match assist(options).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn assist(options: Options) -> Result<(), Box<dyn Error>> {
    let Options {
        provider,
        model,
        base_url,
        stream,
        temperature,
        max_tokens,
        prompt,
    } = options;
    let http = match base_url {
        Some(url) => Http::builder(provider).base_url(url).build()?,
        None => Http::new(provider)?,
    };
    let registry = Registry::new(shop::tools())?.approver_fn(|call, ()| ask_on_terminal(call));
    let runner = Runner::new(http, model, registry).request(move |mut request| {
        if let Some(temperature) = temperature {
            request = request.temperature(temperature);
        }
        if let Some(max_tokens) = max_tokens {
            request = request.max_tokens(max_tokens);
        }
        request.stream(stream)
    });

    let mut conversation = Conversation::new();
    let mut ledger = Ledger::new();
    conversation.user(prompt);
    let result = runner
        .run(&mut conversation)
        .on_event(show_progress(stream))
        .record(&mut ledger)
        .await;
    eprintln!("{ledger}");

    let report = result?;
    if let Some(diagnosis) = &report.diagnosis {
        eprintln!("No tool was called. {diagnosis}");
    }
    match &report.ending {
        Ending::Answer(text) => Ok(writeln!(io::stdout(), "{}", printable(text))?),
        Ending::Refused(text) | Ending::CutOff(text) => {
            Err(format!("{}: {text:?}", report.ending).into())
        }
        ending => Err(ending.to_string().into()),
    }
}

/// Streamed text is progress too: until a reply ends, nobody knows whether it is the answer.
fn show_progress(stream: bool) -> impl FnMut(Event<'_>) {
    let mut is_mid_line = false;
    move |event| match event {
        Event::Text(text) if stream => {
            is_mid_line = true;
            eprint!("{}", printable(text));
        }
        Event::Attempt(attempt) => {
            let line_end = if std::mem::take(&mut is_mid_line) {
                "\n"
            } else {
                ""
            };
            eprintln!("{line_end}[model] {attempt}");
        }
        Event::Started(call) => eprintln!(
            "[call] {}({})",
            one_line(call.name()),
            one_line(call.arguments())
        ),
        Event::Finished(outcome) => eprintln!("[result] {}", one_line(outcome.content())),
        _ => {}
    }
}

/// This blocks its thread, which has nothing else to do. A server would defer the call instead.
fn ask_on_terminal(call: &Validated<'_>) -> Decision {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Decision::deny("Nobody is at a terminal to approve this.");
    }
    eprint!(
        "Allow {}({})? [y/N] ",
        call.tool().name(),
        one_line(&call.arguments().to_string())
    );
    let answer = io::stdin()
        .lines()
        .next()
        .and_then(Result::ok)
        .unwrap_or_default();
    if matches!(&*answer.trim().to_lowercase(), "y" | "yes") {
        Decision::Allow
    } else {
        Decision::deny("The user said no.")
    }
}

/// A model's text must not be able to send commands to the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

fn one_line(text: &str) -> String {
    text.split('"')
        .map(|piece| piece.escape_debug().to_string())
        .collect::<Vec<_>>()
        .join("\"")
}
