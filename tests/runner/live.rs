//! Runs against a real model.

use std::env;
use std::process::{Command, Stdio};

use tool_core::runner::Budget;
use tool_core::transport::{Replay, Transport};
use tool_core::{Conversation, Event, Http, Provider, Registry, Runner, Tool, tool, tools};

/// The formats that llama.cpp serves.
const PROVIDERS: [Provider; 3] = [
    Provider::OpenAiChat,
    Provider::OpenAiResponses,
    Provider::Anthropic,
];

fn url() -> String {
    env::var("TOOL_CORE_LIVE_URL").expect("set TOOL_CORE_LIVE_URL, as in http://127.0.0.1:8080/v1")
}

fn model() -> String {
    env::var("TOOL_CORE_LIVE_MODEL").unwrap_or_else(|_| "local".to_owned())
}

#[test]
#[ignore = "needs a model server, such as llama.cpp, whose base URL is in TOOL_CORE_LIVE_URL"]
fn the_assistant_calls_reads_the_result_and_answers() {
    for provider in PROVIDERS {
        for stream in [None, Some("--stream")] {
            let output = Command::new(env!("CARGO"))
                .args(["run", "--quiet", "--features", "http"])
                .args(["--example", "assistant", "--"])
                .args(["--provider", provider.as_str()])
                .args(["--model", &model(), "--base-url", &url()])
                .args(["--temperature", "0", "--max-tokens", "200"])
                .args(stream)
                .arg("Use the get_order_status tool to look up order A17.")
                .stdin(Stdio::null())
                .output()
                .unwrap();
            let answer = String::from_utf8_lossy(&output.stdout);
            let progress = String::from_utf8_lossy(&output.stderr);
            println!("{provider} {stream:?}\n{progress}answer: {answer}");
            assert!(output.status.success());
            assert!(progress.contains("[call] get_order_status("));
            assert!(progress.contains(r#""status":"shipped""#));
            // Only the tool's result can have told the model this.
            assert!(answer.contains("shipped"));
        }
    }
}

#[tool(description = "Save a note about an order.")]
fn save_note(
    #[arg(pattern = r"\S")] order_id: &str,
    #[arg(length(max = 100_000))] note: &str,
) -> String {
    format!("Saved {} bytes for {order_id}.", note.len())
}

/// llama.cpp refuses a pattern that is not anchored, and drops its grammar over a large `maxLength`.
#[tokio::test]
#[ignore = "needs a model server, such as llama.cpp, whose base URL is in TOOL_CORE_LIVE_URL"]
async fn a_tool_with_an_unanchored_pattern_and_a_large_length_is_accepted() {
    for provider in PROVIDERS {
        for stream in [false, true] {
            let http = Http::builder(provider).base_url(url()).build().unwrap();
            let one_turn = Budget {
                max_turns: 1,
                ..Budget::default()
            };
            // A small model may write the call as text, which only a lenient registry runs.
            let registry = Registry::new(tools![save_note]).unwrap().lenient();
            let runner = Runner::new(http, model(), registry)
                .request(move |request| request.stream(stream).temperature(0.0).max_tokens(200))
                .budget(one_turn);

            let mut conversation = Conversation::new();
            conversation.user("Use the save_note tool to save the note \"fragile\" for order A17.");
            let mut results = Vec::new();
            let run = runner.run(&mut conversation).on_event(|event| {
                if let Event::Finished(outcome) = event {
                    results.push(outcome.content().to_owned());
                }
            });
            let report = run
                .await
                .unwrap_or_else(|error| panic!("{provider}: {error}"));
            println!(
                "{provider}, stream {stream}: {results:?}, {:?}",
                report.ending
            );
            // Every format must take the request. On Responses, a tiny model only repeats the definition.
            if provider != Provider::OpenAiResponses {
                assert!(results.iter().any(|result| result.starts_with("Saved ")));
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs a model server, such as llama.cpp, whose base URL is in TOOL_CORE_LIVE_URL"]
async fn a_typed_answer_is_recorded_and_replayed() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Place {
        city: String,
    }

    async fn ask(transport: impl Transport + 'static) -> Option<Place> {
        let registry =
            Registry::new([Tool::output::<Place>("report_city", "Reports a city.")]).unwrap();
        let runner = Runner::new(transport, model(), registry);
        let runner =
            runner.request(|request| request.stream(true).temperature(0.0).max_tokens(100));
        let mut conversation = Conversation::new();
        conversation.user("Use the report_city tool to report the city Paris.");
        let report = runner.run(&mut conversation).await.unwrap();
        println!("{}\n{}", report.ending, report.ledger);
        report.output()
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    let http = Http::builder(Provider::OpenAiChat)
        .base_url(url())
        .record(file.path());
    let live = ask(http.build().unwrap()).await;
    assert_eq!(
        live,
        Some(Place {
            city: "Paris".into()
        })
    );
    assert_eq!(ask(Replay::open(file.path()).unwrap()).await, live);
}
