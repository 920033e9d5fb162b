//! Typed extraction.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tool_core::provider::{Host, ToolChoice};
use tool_core::runner::{RetryReason, RunErrorKind};
use tool_core::transport::TransportError;
use tool_core::{Content, Ending, Outcome, Provider, Runner, Script};

use crate::support::{Shop, asked, chat, registry, reply, runner, script};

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
    let script = (0..3).fold(script(), |script, _| script.text("There is nobody."));
    let error = runner(&script)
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

const UNFORCEABLE: &str = "claude-opus-5-5";

fn claude(script: &Script, model: &str) -> Runner<Shop> {
    Runner::new(script.clone(), model, registry())
}

#[tokio::test]
async fn claude_on_vertex_gives_structured_output_only_if_asked() {
    let script = Script::new(Provider::Anthropic)
        .call("submit", ADA)
        .text(ADA);
    let on_vertex = || {
        claude(&script, UNFORCEABLE).request(|request| request.host(Host::vertex("shop", "global")))
    };
    let allowed =
        on_vertex().request(|request| request.profile(|profile| profile.structured_output = true));
    for runner in [on_vertex(), allowed] {
        let extracted = runner.extract::<Contact>(&asked("Go.")).await.unwrap();
        assert_eq!(extracted.value, ada());
    }
    let requests = script.requests();
    assert!(requests[0]["output_config"].is_null());
    assert!(requests[1]["output_config"]["format"].is_object());
}

#[tokio::test]
async fn a_model_that_cannot_be_forced_gives_structured_output_which_is_validated() {
    let script = Script::new(Provider::Anthropic)
        .text("Here you are!")
        .text(TOO_OLD)
        .text(&format!("\r\n{ADA}\n"));
    let runner = claude(&script, UNFORCEABLE);
    let extracted = runner.extract::<Contact>(&asked("Go.")).await.unwrap();
    assert_eq!(extracted.value, ada());
    assert_eq!(extracted.ledger.retries(), 2);

    for body in script.requests() {
        let schema = &body["output_config"]["format"]["schema"];
        assert!(schema["properties"]["name"].is_object(), "{body}");
        assert!(body["tool_choice"].is_null() && body["tools"].is_null());
    }
    let correction = script.requests()[2]["messages"][4].to_string();
    assert!(correction.contains("/age") && !correction.contains("submit"));
}

#[tokio::test]
async fn structured_output_takes_any_type_and_no_cut_reply() {
    let text = json!({ "type": "text", "text": ADA });
    let cut = json!({ "content": [text], "stop_reason": "max_tokens" });
    let script = Script::new(Provider::Anthropic)
        .text(&format!(r#"{{"value":[{ADA}]}}"#))
        .reply(reply(Provider::Anthropic, &cut));
    let runner = claude(&script, UNFORCEABLE);

    let list = runner.extract::<Vec<Contact>>(&asked("Go.")).await.unwrap();
    assert_eq!(list.value, [ada()]);
    let error = runner.extract::<Contact>(&asked("Go.")).await.unwrap_err();
    assert!(matches!(
        error.kind(),
        RunErrorKind::NoCall(Ending::CutOff(_))
    ));
}

#[tokio::test]
async fn the_tools_do_not_change_under_signed_thinking() {
    let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk" });
    let text = json!({ "type": "text", "text": "Ada is 36." });
    let body = json!({ "content": [thinking, text], "stop_reason": "end_turn" });
    // The second model can be forced, so only its thinking calls for structured output.
    for model in [UNFORCEABLE, "claude-haiku-5-5"] {
        let script = Script::new(Provider::Anthropic)
            .reply(reply(Provider::Anthropic, &body))
            .text(ADA);
        let runner = claude(&script, model);
        let mut conversation = asked("Who is it?");
        let shop = Shop::default();
        let _ = runner.run_with(&shop, &mut conversation).await.unwrap();
        let extracted = runner.extract::<Contact>(&conversation).await.unwrap();
        assert_eq!(extracted.value, ada());

        let [first, second] = script.requests().try_into().unwrap();
        assert_eq!(second["tools"], first["tools"]);
        assert_eq!(second["tool_choice"]["type"], "none");
        assert_eq!(second["messages"][1]["content"][0], thinking);
        assert_eq!(second["messages"][2]["role"], "user");
    }
}

#[tokio::test]
async fn a_refusal_to_be_forced_falls_back_on_structured_output() {
    let refusal = TransportError::new("This model does not support tool_choice.").with_status(400);
    let script = script().error(refusal).text(ADA);
    let extracted = runner(&script).extract::<Contact>(&asked("Go.")).await;
    assert_eq!(extracted.unwrap().value, ada());
    assert_eq!(
        script.requests()[1]["response_format"]["type"],
        "json_schema"
    );
}

#[tokio::test]
async fn an_overflow_shortens_the_results_of_a_copy() {
    let call = json!({ "id": "call_1", "function": { "name": "track", "arguments": "{}" } });
    let calling = chat(&json!({ "tool_calls": [call] }), "tool_calls");
    let outcome = Outcome::new(&calling.calls()[0], Ok(Content::text("x".repeat(40_000))));
    let mut conversation = asked("Whose order is it?");
    conversation.push(calling, vec![outcome]).unwrap();
    let before = conversation.clone();

    let overflow = TransportError::new("prompt is too long").with_context_overflow(true);
    let script = script().error(overflow).call("submit", ADA);
    let runner = runner(&script);
    let extracted = runner.extract::<Contact>(&conversation).await.unwrap();
    assert_eq!(extracted.value, ada());
    let retry = extracted.ledger.attempts()[1].retry;
    assert_eq!(retry, Some(RetryReason::Overflow));
    assert!(script.requests()[1].to_string().len() < 25_000);
    assert_eq!(conversation, before);
}

#[tokio::test]
async fn data_in_text_is_taken_from_a_server_that_ignores_the_forced_call() {
    let script = script().text("Here it is.").text(ADA);
    let refusing = registry().policy_fn(|_, _| tool_core::Decision::deny("No."));
    let runner = Runner::new(script, "m", refusing);
    let (mut ledger, mut events) = (tool_core::runner::Ledger::new(), 0);
    let conversation = asked("Ada is 36.");
    let extraction = runner.extract::<Contact>(&conversation).record(&mut ledger);
    let extracted = extraction.on_event(|_| events += 1).await.unwrap();
    assert_eq!(extracted.value, ada());
    assert_eq!((ledger.attempts().len(), ledger.successes()), (2, 1));
    // Two attempts, and the start and the end of the call.
    assert_eq!(events, 4);
}
