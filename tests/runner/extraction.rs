//! Typed extraction.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::{Ending, RetryReason, RunErrorKind, Runner, ToolChoice};

use crate::support::{asked, registry, runner, script};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Contact {
    name: String,
    #[schemars(range(max = 130))]
    age: Option<u8>,
}

const ADA: &str = r#"{"name":"Ada","age":36}"#;
const TOO_OLD: &str = r#"{"name":"Ada","age":200}"#;

fn ada() -> Contact {
    Contact {
        name: "Ada".into(),
        age: Some(36),
    }
}

#[tokio::test]
async fn problems_go_back_until_the_data_is_valid() {
    let script = script()
        .call("submit", TOO_OLD)
        .calls(&[("submit", ADA), ("submit", ADA)])
        .call("submit", ADA);
    let runner = runner(&script);
    let task = tokio::spawn(async move { runner.extract::<Contact>(&asked("Ada is 36.")).await });
    let extracted = task.await.unwrap().unwrap();
    assert_eq!(extracted.value, ada());
    assert_eq!(extracted.ledger.successes(), 1);
    let retries: Vec<_> = extracted
        .ledger
        .attempts()
        .iter()
        .map(|attempt| attempt.retry)
        .collect();
    assert_eq!(
        retries,
        [
            None,
            Some(RetryReason::Correction),
            Some(RetryReason::Correction)
        ]
    );

    let last = script.requests().pop().unwrap();
    assert_eq!(last["tool_choice"]["function"]["name"], "submit");
    let [tool] = &last["tools"].as_array().unwrap()[..] else {
        panic!("{last}")
    };
    assert_eq!(tool["function"]["strict"], true);
    assert!(
        last["messages"][2]["content"]
            .as_str()
            .unwrap()
            .contains(r#""path":"/age""#)
    );
}

#[tokio::test]
async fn corrections_are_bounded() {
    let script = (0..9).fold(script(), |script, _| script.call("submit", TOO_OLD));
    let error = runner(&script)
        .extract::<Contact>(&asked("Go."))
        .await
        .unwrap_err();
    assert!(
        matches!(error.kind(), RunErrorKind::Invalid(error) if error.problems()[0].path() == "/age")
    );
    assert_eq!(error.ledger().attempts().len(), 3);
    assert_eq!(error.ledger().successes(), 0);
}

#[tokio::test]
async fn a_text_reply_is_handed_over() {
    let error = runner(&script().text("There is nobody."))
        .extract::<Contact>(&asked("Go."))
        .await
        .unwrap_err();
    assert!(
        matches!(error.kind(), RunErrorKind::NoCall(Ending::Answer(text)) if text == "There is nobody.")
    );
}

#[tokio::test]
async fn any_type_can_be_extracted() {
    #[derive(Deserialize, JsonSchema)]
    struct Loose {
        anything: Value,
    }
    let runner = runner(
        &script()
            .call("submit", &format!(r#"{{"value":[{ADA}]}}"#))
            .call("submit", r#"{"anything":[1]}"#),
    );
    assert_eq!(
        runner
            .extract::<Vec<Contact>>(&asked("Go."))
            .await
            .unwrap()
            .value,
        [ada()]
    );
    assert_eq!(
        runner
            .extract::<Loose>(&asked("Go."))
            .await
            .unwrap()
            .value
            .anything,
        json!([1])
    );
}

#[tokio::test]
async fn the_runners_leniency_and_an_unforced_choice_are_kept() {
    let script = script().call("submit", r#"{"name":"Ada","age":"36"}"#);
    let runner = Runner::new(script.clone(), "m", registry().lenient());
    let runner = runner.request(|request| request.tool_choice(ToolChoice::Auto).unwrap());
    assert_eq!(
        runner
            .extract::<Contact>(&asked("Go."))
            .await
            .unwrap()
            .value,
        ada()
    );
    assert_eq!(script.requests()[0]["tool_choice"], "auto");
}
