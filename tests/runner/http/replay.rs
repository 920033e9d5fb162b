//! Recording a server on loopback, and answering from the recording.

#[cfg(feature = "sqlite")]
#[path = "../../../examples/analyst/analyst.rs"]
mod analyst;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tool_core::runner::{Report, RunError};
use tool_core::transport::{Replay, Transport};
use tool_core::{Event, Provider, Runner};

use super::DONE;
use crate::server::{End, KEY, Response, Server, shipping};
use crate::support::{Shop, asked, registry, runner};

async fn recorded(responses: &[Response], file: &Path) -> impl Transport + Clone + use<> {
    let server = Server::start(responses).await;
    let client = server
        .client(Provider::OpenAiChat)
        .header("x-relay", "relay-secret");
    client.record(file).build().unwrap()
}

/// The result of a run, and the text that its observer heard, piece by piece.
async fn watch(runner: Runner<Shop>, prompt: &str) -> (Result<Report, RunError>, Vec<String>) {
    let mut pieces = Vec::new();
    let (shop, mut conversation) = (Shop::default(), asked(prompt));
    let run = runner.run_with(&shop, &mut conversation).on_event(|event| {
        if let Event::Text(text) = event {
            pieces.push(text.to_owned());
        }
    });
    (run.await, pieces)
}

fn streaming(transport: &(impl Transport + Clone + 'static)) -> Runner<Shop> {
    runner(transport).request(|request| request.stream(true))
}

#[tokio::test]
async fn a_replay_streams_and_fails_as_the_original_did() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = [
        json!({ "content": "It has " }),
        json!({ "content": "shipped." }),
    ];
    let responses = [
        Response::error(529, "Overloaded.").header("retry-after-ms", "1"),
        Response::deltas(&[shipping()]).and(DONE),
        Response::deltas(&text).and(DONE),
        Response::deltas(&text).then(End::Drop),
    ];
    let http = recorded(&responses, file.path()).await;
    let (whole, pieces) = watch(streaming(&http), "Ship A17.").await;
    let (broken, broken_pieces) = watch(streaming(&http), "Again.").await;
    assert_eq!(pieces, ["It has ", "shipped."]);

    let replay = Replay::open(file.path()).unwrap();
    let (again, heard) = watch(streaming(&replay), "Again.").await;
    assert_eq!(
        (again.unwrap_err().to_string(), heard),
        (broken.unwrap_err().to_string(), broken_pieces)
    );
    let (again, heard) = watch(streaming(&replay), "Ship A17.").await;
    let (again, whole) = (again.unwrap(), whole.unwrap());
    assert_eq!(
        (again.ending, again.ledger.retries(), heard),
        (whole.ending, 1, pieces)
    );
}

#[tokio::test]
async fn no_credential_is_recorded_wherever_it_turns_up() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let responses = [Response::error(
        401,
        &format!("{KEY} and relay-secret are wrong."),
    )];
    let http = recorded(&responses, file.path()).await;
    let prompt = format!("My key is {KEY}.");
    let original = watch(runner(&http), &prompt).await.0.unwrap_err();

    let recording = fs::read_to_string(file.path()).unwrap();
    for secret in [&KEY[3..20], "relay-secret", "127.0.0.1"] {
        assert!(!recording.contains(secret), "{recording}");
    }
    let replay: Replay = recording.parse().unwrap();
    let replayed = watch(runner(&replay), &prompt).await.0.unwrap_err();
    assert_eq!(replayed.to_string(), original.to_string());
}

#[tokio::test]
async fn a_request_that_was_not_recorded_says_where_it_differs() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let http = recorded(&[Response::text("Done.")], file.path()).await;
    for prompt in ["Hello.", "Ship A17."] {
        assert!(watch(runner(&http), prompt).await.0.is_ok());
    }
    let replay = Replay::open(file.path()).unwrap();
    let mut tools = registry().tools().to_vec();
    tools[1] = tools[1].clone().described("Send an order off, by its id.");
    let changed = Runner::new(
        replay,
        "m",
        tool_core::Registry::with_context(tools).unwrap(),
    );

    let error = watch(changed, "Ship A17.").await.0.unwrap_err().to_string();
    let expected = r#"at /body/tools/1/function/description it has "Send an order off, by its id.", and the nearest recorded one has "Send an order out, by its id.""#;
    assert!(error.ends_with(expected), "{error}");
}

#[tokio::test]
async fn a_placeholder_key_garbles_nothing_and_an_unused_fallback_hides_no_difference() {
    let [used, unused] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    let server = Server::start([Response::call(), Response::text("Done.")]).await;
    let client = server
        .client(Provider::OpenAiChat)
        .key("ship")
        .header("x-title", "assistant");
    let http = client.record(used.path()).build().unwrap();
    server
        .client(Provider::Gemini)
        .record(unused.path())
        .build()
        .unwrap();
    assert!(watch(runner(&http), "Ship A17.").await.0.is_ok());

    let [first, second] = [&used, &unused].map(|file| Replay::open(file).unwrap());
    let both = runner(&first).fallback(second, "spare");
    assert_eq!(
        watch(both.clone(), "Ship A17.").await.0.unwrap().answer(),
        Some("Done.")
    );
    let error = watch(both, "Ship B42.").await.0.unwrap_err().to_string();
    assert!(error.contains("/body/messages/0/content"), "{error}");
}

#[test]
fn a_recording_is_read_however_it_was_saved_or_refused_with_its_cause() {
    let line = json!({ "version": 1, "provider": "gemini" });
    let entry = json!({ "request": {}, "response": { "text": "" } });
    let saved = format!("\u{feff}{line:#}\r\n\r\n{entry}\r\n");
    assert_eq!(
        saved.parse::<Replay>().unwrap().provider(),
        Provider::Gemini
    );

    let with = |key: &str, value: Value| {
        let mut other = line.clone();
        other[key] = value;
        format!("{line}\n{other}")
    };
    let cases = [
        (String::new(), "empty"),
        (with("version", 2.into()), "entry 2: its format version"),
        (with("provider", "mistral".into()), "several providers"),
        (format!("{line}\n{{\"version\":1"), "entry 2: EOF"),
    ];
    for (text, cause) in cases {
        let error = text.parse::<Replay>().unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[cfg(feature = "sqlite")]
mod the_analyst {
    use super::analyst::{Finding, analyse};
    use super::*;

    const QUESTION: &str = "Which region sells most?";
    const SQL: &str = "SELECT region, SUM(cents) FROM orders GROUP BY region";

    /// A model that asks the researcher, queries, answers and submits, by what it was last told.
    fn reply(request: &Value) -> Response {
        let call = |name: &str, arguments: Value| {
            let function = json!({ "name": name, "arguments": arguments.to_string() });
            json!({ "tool_calls": [{ "id": "call_1", "type": "function", "function": function }] })
        };
        let last = request["messages"].as_array().unwrap().last().unwrap();
        let message = match last["content"].as_str().unwrap() {
            QUESTION => call("research", json!({ "question": "Sales by region?" })),
            "Sales by region?" => call("query", json!({ "sql": SQL })),
            r#"[["north",5500],["south",800]]"# => json!({ "content": "North: 5500." }),
            "North: 5500." => call("submit", json!({ "summary": "The north.", "cents": 5500 })),
            other => panic!("{other}"),
        };
        let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
        Response::new(
            200,
            &json!({ "choices": [{ "message": message }], "usage": usage }),
        )
    }

    fn check(report: &Report) {
        let finding = Finding {
            summary: "The north.".into(),
            cents: 5500,
        };
        assert_eq!(report.output(), Some(finding));
        let answered = report
            .ledger
            .attempts()
            .iter()
            .filter(|attempt| attempt.result.is_ok());
        let answered: Vec<_> = answered
            .map(|attempt| (&*attempt.model, attempt.is_nested))
            .collect();
        assert_eq!(
            answered,
            [
                ("spare", false),
                ("spare", true),
                ("spare", true),
                ("spare", false)
            ]
        );
    }

    async fn replayed(file: &Path) -> Report {
        let replay = Replay::open(file).unwrap();
        analyse((replay.clone(), "first"), (replay, "spare"), QUESTION)
            .await
            .unwrap()
    }

    #[tokio::test]
    async fn is_recorded_and_replayed() {
        let server = Server::answering(|request| match request.json() {
            body if body["model"] == "first" => Response::error(402, "No credit is left."),
            body => reply(&body),
        });
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("analyst.jsonl");
        let http = server
            .await
            .client(Provider::OpenAiChat)
            .record(&file)
            .build()
            .unwrap();
        check(
            &analyse((http.clone(), "first"), (http, "spare"), QUESTION)
                .await
                .unwrap(),
        );
        check(&replayed(&file).await);
    }

    /// When the requests change on purpose, copy the file that the test above has recorded.
    #[tokio::test]
    async fn is_replayed_from_a_stored_recording() {
        check(&replayed(Path::new("tests/runner/data/analyst.jsonl")).await);
    }
}
