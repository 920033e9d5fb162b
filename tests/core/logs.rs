//! What is logged, and what is not.

use std::cell::RefCell;
use std::io;
use std::sync::Once;

use serde_json::json;
use tool_core::{Registry, tool, tools};
use tracing_subscriber::fmt::format::FmtSpan;

use crate::support::call;

const SECRET: &str = "hunter2";

thread_local! {
    static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

struct ThreadLog;

impl io::Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tool(description = "Signs in.")]
fn sign_in(#[arg(length(max = 10))] password: &str, how: &str) -> anyhow::Result<String> {
    tracing::info!("inside the handler");
    assert!(how != "panic", "rejected {password}");
    anyhow::ensure!(how != "fail", "rejected {password}");
    Ok(format!("token-{password}"))
}

/// What the model reads, and the log. The subscriber is global, since tracing caches interest across threads.
fn logged(registry: &Registry, tool: &str, arguments: &serde_json::Value) -> (String, String) {
    static SUBSCRIBE: Once = Once::new();
    SUBSCRIBE.call_once(|| {
        tracing_subscriber::fmt()
            .with_max_level(tracing::Level::TRACE)
            .with_span_events(FmtSpan::CLOSE)
            .with_writer(|| ThreadLog)
            .init();
    });
    let outcome = call(registry, tool, &arguments.to_string());
    (
        outcome.into_content(),
        String::from_utf8(LOG.take()).unwrap(),
    )
}

fn registry() -> Registry {
    Registry::new(tools![sign_in]).unwrap()
}

#[test]
fn a_span_says_what_happened() {
    let (_, log) = logged(
        &registry(),
        "sign_in",
        &json!({ "password": 1, "extra": 1, "how": "" }),
    );
    for field in [
        r#"gen_ai.operation.name="execute_tool""#,
        r#"gen_ai.tool.call.id="call_1""#,
        r#"gen_ai.tool.name="sign_in""#,
        r#"tool_core.status="error""#,
        r#"error.type="invalid_arguments""#,
        "/password",
        "/extra",
        "tool_core.latency_ms=",
    ] {
        assert!(log.contains(field), "no {field} in {log}");
    }
    let (_, log) = logged(
        &registry(),
        "sign_in",
        &json!({ "password": "", "how": "" }),
    );
    assert!(
        log.lines()
            .any(|line| line.contains("execute_tool{") && line.contains("inside the handler")),
        "{log}"
    );
}

#[test]
fn a_secret_reaches_neither_the_model_nor_the_log_unless_the_application_asks() {
    for how in ["fail", "panic"] {
        let sent = json!({ "password": SECRET, "how": how });
        let (read, log) = logged(&registry(), "sign_in", &sent);
        assert!(!read.contains(SECRET) && !log.contains(SECRET), "{log}");
        assert!(
            log.contains("WARN") && log.contains("log_content()"),
            "{log}"
        );
        assert!(
            logged(&registry().log_content(), "sign_in", &sent)
                .1
                .contains("rejected hunter2")
        );
    }
    for sent in [
        json!({ "password": SECRET, "how": "" }),
        json!({ "password": SECRET.repeat(2), "how": [SECRET] }),
    ] {
        assert!(!logged(&registry(), "sign_in", &sent).1.contains(SECRET));
    }
}

#[test]
fn made_up_names_are_short_and_cannot_forge_a_line() {
    let forged = format!("x\nFORGED\u{1b}[2J{}", "x".repeat(100_000));
    for (tool, sent) in [(&*forged, json!({})), ("sign_in", json!({ &forged: 1 }))] {
        let (_, log) = logged(&registry(), tool, &sent);
        assert!(
            log.contains("FORGED")
                && !log.contains("\nFORGED")
                && !log.contains('\u{1b}')
                && log.len() < 2000,
            "{log}"
        );
    }
}

#[test]
fn a_waiting_call_is_not_logged_as_denied() {
    let registry = registry().policy_fn(|_, ()| tool_core::Decision::Defer);
    let (_, log) = logged(
        &registry,
        "sign_in",
        &json!({ "password": "a", "how": "b" }),
    );
    assert!(log.contains(r#"tool_core.status="waiting""#), "{log}");
    assert!(!log.contains("denied"), "{log}");
}
