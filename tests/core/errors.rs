//! The error contract.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use tool_core::{Call, ErrorKind, Outcome, Registry, Tool, ToolError, tool, tools};

use crate::cases::registry;
use crate::support::{Journal, call, first_problem, kind, only, paths, send};

const SECRET: &str = "hunter2";

fn read(outcome: &Outcome) -> Value {
    serde_json::from_str::<Value>(outcome.content()).unwrap()["error"].take()
}

macro_rules! failing {
    ($type:ty: $error:expr) => {{
        #[tool(description = "Fails.")]
        fn fails() -> Result<u8, $type> {
            Err($error)
        }
        send(&only(fails::tool()), "{}")
    }};
}

#[track_caller]
fn assert_private(outcome: &Outcome) {
    assert_eq!(
        read(outcome),
        json!({ "kind": "internal", "message": "The tool failed with an internal error.", "retryable": false })
    );
    let error = outcome.error().unwrap();
    assert!(error.source().unwrap().to_string().contains(SECRET));
    assert!(!error.to_string().contains(SECRET));
}

#[test]
fn the_exact_text_of_an_error() {
    let sent = r#"{"items":[{"sku":"A1","quantity":5000}],"paymnt":{}}"#;
    let expected = concat!(
        r#"{"error":{"kind":"invalid_arguments","message":"Fix 3 problems and call create_order again.","retryable":true,"#,
        r#""problems":[{"path":"/items/0/quantity","message":"expected an integer from 1 to 100, got 5000"},"#,
        r#"{"path":"/paymnt","message":"unknown field; did you mean payment?"},"#,
        r#"{"path":"/payment","message":"missing field; expected an object with the field \"type\""}]}}"#,
    );
    assert_eq!(call(&registry(), "create_order", sent).content(), expected);
}

#[test]
fn an_unknown_tool_names_the_nearest() {
    let outcome = call(&registry(), "getWeather", "{}");
    assert_eq!(kind(&outcome), ErrorKind::UnknownTool);
    assert!(
        outcome
            .error()
            .unwrap()
            .message()
            .starts_with(r#"There is no tool named "getWeather". The nearest are: get_weather,"#)
    );
}

#[test]
fn broken_json_is_reported_whatever_else_is_wrong() {
    let many_problems = (0..100)
        .map(|n| format!(r#""k{n}":1"#))
        .collect::<Vec<_>>()
        .join(",");
    for (tail, expected) in [
        (",}", ErrorKind::InvalidJson),
        ("} x", ErrorKind::InvalidJson),
        (r#","z":NaN}"#, ErrorKind::InvalidJson),
        (r#","z":[1"#, ErrorKind::Truncated),
        (&format!(r#","z":{}"#, "[".repeat(70)), ErrorKind::TooLarge),
    ] {
        for head in [r#""x":1"#, &many_problems] {
            assert_eq!(
                kind(&call(&registry(), "ping", &format!("{{{head}{tail}"))),
                expected,
                "{tail}"
            );
        }
    }
}

#[test]
fn a_syntax_error_quotes_the_text_around_it() {
    let filler = "é".repeat(100);
    let sent = format!("{{\"note\":\"{filler}\",\n\"id\":1 \"ratio\":2,\"x\":\"{filler}\"}}");
    let outcome = call(&registry(), "update", &sent);
    let message = outcome.error().unwrap().message();
    assert!(
        message.contains(r#"é",\n"id":1 "ratio":2,"x":"é"#),
        "{message}"
    );
    assert!(message.len() < 200, "{message}");
}

#[test]
fn a_value_that_should_be_an_object_is_told_its_fields() {
    let outcome = call(&registry(), "create_order", r#"{"items":["A1"]}"#);
    assert_eq!(
        first_problem(&outcome),
        r#"expected an object with the fields sku, quantity, got "A1""#
    );
}

#[test]
fn every_cut_of_a_valid_call_is_truncated() {
    let whole = r#"{"id":12, "ratio":-1.5e2,"dry_run":true,"note":"a\n\u00e9\ud83c\udf27"}"#;
    for end in 1..whole.len() {
        assert_eq!(
            kind(&call(&registry().lenient(), "update", &whole[..end])),
            ErrorKind::Truncated,
            "{}",
            &whole[..end]
        );
    }
}

#[tokio::test]
async fn a_truncated_call_never_runs_even_if_it_parses() {
    for arguments in ["", "{}"] {
        assert_eq!(
            kind(
                &registry()
                    .dispatch(&Call::new("1", "ping", arguments).truncated())
                    .await
            ),
            ErrorKind::Truncated
        );
    }
}

#[test]
fn marked_errors_reach_the_model() {
    struct OutOfStock;
    impl From<OutOfStock> for ToolError {
        fn from(_: OutOfStock) -> Self {
            ToolError::failed("Out of stock.").with_source(SECRET)
        }
    }
    assert_eq!(
        read(&failing!(OutOfStock: OutOfStock)),
        json!({ "kind": "failed", "message": "Out of stock.", "retryable": false })
    );
    assert_eq!(
        read(
            &failing!(ToolError: ToolError::unavailable("Busy.").with_retry_after(Duration::from_secs(2)))
        ),
        json!({ "kind": "unavailable", "message": "Busy.", "retryable": true, "retry_after_ms": 2000 })
    );
    assert_eq!(
        read(&failing!(ToolError: ToolError::failed("No.").with_retryable(true)))["retryable"],
        true
    );
    assert_eq!(
        kind(&failing!(Box<dyn Error + Send + Sync>: ToolError::denied("No.").into())),
        ErrorKind::Denied
    );
}

#[test]
fn foreign_errors_never_do() {
    assert_private(&failing!(String: SECRET.into()));
    assert_private(&failing!(&'static str: SECRET));
    assert_private(&failing!(std::io::Error: std::io::Error::other(SECRET)));
    assert_private(&failing!(anyhow::Error: anyhow::anyhow!(SECRET)));
    assert_private(&failing!(Box<dyn Error>: SECRET.into()));
    assert_private(&failing!(Value: json!({ "token": SECRET })));
    assert_private(&failing!(ToolError: std::io::Error::other(SECRET).into()));
}

/// An error that shows its cause as `source`, or hides it as `#[error(transparent)]` does.
#[derive(Debug)]
enum Wrapper {
    Caused(ToolError),
    Transparent(ToolError),
}

impl fmt::Display for Wrapper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SECRET)
    }
}

impl Error for Wrapper {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Caused(cause) => Some(cause),
            Self::Transparent(inner) => Error::source(inner),
        }
    }
}

fn marked() -> ToolError {
    ToolError::denied("No.").with_source(SECRET)
}

#[test]
fn only_the_marked_error_of_a_chain_reaches_the_model() {
    let schema = json!({ "type": "object" });
    let at_run_time = Tool::dynamic("fails", "Fails.", schema, |_| async {
        Err::<String, _>(anyhow::Error::new(marked()))
    });
    for outcome in [
        failing!(anyhow::Error: marked().into()),
        failing!(anyhow::Error: anyhow::Error::new(marked()).context(SECRET).context(SECRET)),
        failing!(anyhow::Error: anyhow::anyhow!(SECRET).context(marked()).context(SECRET)),
        failing!(Box<dyn Error + Send + Sync>: anyhow::Error::new(marked()).into()),
        failing!(Box<dyn Error>: Wrapper::Caused(marked()).into()),
        failing!(Wrapper: Wrapper::Caused(marked())),
        failing!(Wrapper: Wrapper::Transparent(marked())),
        failing!(std::io::Error: std::io::Error::other(marked())),
        send(&only(at_run_time.unwrap()), "{}"),
    ] {
        assert_eq!(
            read(&outcome),
            json!({ "kind": "denied", "message": "No.", "retryable": false })
        );
        let cause = outcome.error().unwrap().source();
        let mut causes = std::iter::successors(cause, |&cause| cause.source());
        assert!(causes.any(|cause| cause.to_string() == SECRET));
    }
}

macro_rules! showing {
    ($type:ty: $error:expr) => {{
        #[tool(description = "Fails.", show_errors)]
        async fn fails() -> Result<u8, $type> {
            Err($error)
        }
        send(&only(fails::tool()), "{}")
    }};
}

#[test]
fn show_errors_marks_the_display_of_any_error() {
    struct Plain;
    impl fmt::Display for Plain {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("No.")
        }
    }
    for outcome in [
        showing!(String: "No.".into()),
        showing!(&'static str: "No."),
        showing!(Plain: Plain),
        showing!(std::io::Error: std::io::Error::other("No.")),
        showing!(Box<dyn Error>: "No.".into()),
        showing!(Box<dyn Error + Send + Sync>: "No.".into()),
        showing!(anyhow::Error: anyhow::anyhow!(SECRET).context("No.")),
    ] {
        assert_eq!(
            read(&outcome),
            json!({ "kind": "failed", "message": "No.", "retryable": false })
        );
    }
}

#[test]
fn show_errors_leaves_a_tool_error_as_it_was_marked() {
    assert_private(&showing!(ToolError: ToolError::internal(SECRET)));
    let hidden = showing!(anyhow::Error: ToolError::internal(SECRET).into());
    assert_eq!(kind(&hidden), ErrorKind::Internal);
    let wrapped = showing!(Wrapper: Wrapper::Caused(marked()));
    assert_eq!(read(&wrapped)["message"], "No.");
}

#[test]
fn a_panic_anywhere_is_internal() {
    #[derive(schemars::JsonSchema)]
    struct Bomb(#[allow(dead_code)] bool);
    impl<'de> Deserialize<'de> for Bomb {
        fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
            panic!("{SECRET}")
        }
    }
    impl Serialize for Bomb {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            panic!("{SECRET}")
        }
    }
    #[tool(description = "Panics.")]
    fn panics(reading: Option<Bomb>, running: bool) -> Bomb {
        assert!(!running, "{SECRET}");
        reading.unwrap_or(Bomb(true))
    }
    let registry = only(panics::tool());
    for arguments in [
        json!({ "reading": true, "running": false }),
        json!({ "running": true }),
        json!({ "running": false }),
    ] {
        assert_private(&send(&registry, arguments));
    }
}

#[test]
fn a_failure_in_a_users_deserialize_gets_its_path() {
    #[derive(Deserialize, schemars::JsonSchema)]
    #[serde(try_from = "u8")]
    struct Even(u8);
    impl TryFrom<u8> for Even {
        type Error = &'static str;
        fn try_from(n: u8) -> Result<Self, Self::Error> {
            if n.is_multiple_of(2) {
                Ok(Self(n))
            } else {
                Err("must be even")
            }
        }
    }
    #[derive(Deserialize, schemars::JsonSchema)]
    struct Row {
        cells: Vec<Even>,
    }
    #[tool(description = "Sums.")]
    fn sum(rows: Vec<Row>, extra: Even) -> u8 {
        rows.iter()
            .flat_map(|row| &row.cells)
            .map(|cell| cell.0)
            .sum::<u8>()
            + extra.0
    }
    let outcome = send(
        &only(sum::tool()),
        json!({ "rows": [{ "cells": [2] }, { "cells": [2, 3] }], "extra": 1 }),
    );
    assert_eq!(
        (paths(&outcome), first_problem(&outcome)),
        (vec!["/extra", "/rows/1/cells/1"], "must be even")
    );
}

#[tokio::test]
async fn validating_runs_nothing_until_asked() {
    #[tool(description = "Writes.")]
    fn write(#[context] journal: &Journal, entry: u8) {
        journal.write(entry);
    }
    let registry = Registry::with_context(tools![write]).unwrap();
    let journal = Journal::default();
    let validated = registry
        .validate(&Call::new("1", "write", r#"{"entry":2.0}"#))
        .unwrap();
    assert_eq!(validated.arguments(), json!({ "entry": 2 }));
    assert!(journal.entries().is_empty());
    assert!(validated.run_with(&journal).await.error().is_none());
    assert_eq!(journal.entries(), ["2"]);
}
