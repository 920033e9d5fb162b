//! The `assistant` example against a real model.

use std::process::{Command, Stdio};

#[test]
#[ignore = "needs a model server, such as llama.cpp, whose base URL is in TOOL_CORE_LIVE_URL"]
fn the_assistant_calls_reads_the_result_and_answers() {
    let url = std::env::var("TOOL_CORE_LIVE_URL")
        .expect("set TOOL_CORE_LIVE_URL, as in http://127.0.0.1:8080/v1");
    let model = std::env::var("TOOL_CORE_LIVE_MODEL").unwrap_or_else(|_| "local".to_owned());
    for provider in ["openai-chat", "openai-responses", "anthropic"] {
        for stream in [None, Some("--stream")] {
            let output = Command::new(env!("CARGO"))
                .args([
                    "run",
                    "--quiet",
                    "--features",
                    "http",
                    "--example",
                    "assistant",
                    "--",
                ])
                .args([
                    "--provider",
                    provider,
                    "--model",
                    &model,
                    "--base-url",
                    &url,
                ])
                .args(["--temperature", "0", "--max-tokens", "200"])
                .args(stream)
                .arg("Use the get_order_status tool to look up order A17.")
                .stdin(Stdio::null())
                .output()
                .unwrap();
            let [answer, progress] =
                [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            println!(
                "--provider {provider} {}\n{progress}answer: {answer}",
                stream.unwrap_or_default()
            );
            assert!(output.status.success());
            assert!(
                progress.contains("[call] get_order_status(")
                    && progress.contains(r#""status":"shipped""#)
            );
            // Only the tool's result can have told the model this.
            assert!(answer.contains("shipped"));
        }
    }
}
