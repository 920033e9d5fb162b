//! Each way in which a run ends, and what is sent on the way.

use serde_json::{Value, json};
use tool_core::provider::ToolChoice;
use tool_core::runner::{Budget, Limit, Report, RunErrorKind};
use tool_core::transport::TransportError;
use tool_core::{Conversation, Ending, Provider, Script};

use crate::support::{
    A17, B42, Shop, asked, chat, gists, overloaded, registry, reply, results, runner, script,
};

async fn run(script: &Script) -> (Report, Conversation, Vec<String>) {
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let report = runner(script)
        .run_with(&shop, &mut conversation)
        .await
        .unwrap();
    results(&conversation);
    (report, conversation, shop.done())
}

#[tokio::test]
async fn calls_are_answered_until_the_model_answers() {
    for &provider in Provider::ALL {
        let script = Script::new(provider)
            .calls(&[("track", A17), ("ship", B42)])
            .text("Done.");
        let (report, conversation, done) = run(&script).await;
        assert_eq!(report.answer(), Some("Done."));
        assert_eq!(done, ["tracked A17", "shipped B42"]);
        assert_eq!(results(&conversation), done);
        assert!(script.requests()[1].to_string().contains("shipped B42"));
        assert_eq!(report.diagnosis, None);
    }
}

#[tokio::test]
async fn a_run_can_be_spawned() {
    let runner = runner(&script().call("ship", A17).text("Done."));
    let task =
        tokio::spawn(async move { runner.run_with(&Shop::default(), &mut asked("Go.")).await });
    assert_eq!(task.await.unwrap().unwrap().answer(), Some("Done."));
}

#[tokio::test]
async fn text_is_final_even_where_a_call_was_required() {
    let script = script().text("Which order?").call("track", A17);
    let runner = runner(&script);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let report = runner
        .run_with(&shop, &mut conversation)
        .tool_choice(ToolChoice::Required)
        .await
        .unwrap();
    assert_eq!(report.answer(), Some("Which order?"));
    assert_eq!(script.requests().len(), 1);
}

#[tokio::test]
async fn a_forced_choice_holds_for_the_first_turn_only_and_tools_are_always_sent() {
    let script = script()
        .text("")
        .error(overloaded())
        .call("track", A17)
        .text("")
        .text("Done.")
        .text("Again.");
    let runner =
        runner(&script).request(|request| request.tool_choice(ToolChoice::Required).unwrap());
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let report = runner.run_with(&shop, &mut conversation).await.unwrap();
    assert!(report.answer().is_some());
    conversation.user("And now?");
    let _ = runner.run_with(&shop, &mut conversation).await.unwrap();
    let requests = script.requests();
    let forced: Vec<_> = requests
        .iter()
        .map(|body| body["tool_choice"] == "required")
        .collect();
    assert_eq!(forced, [true, true, true, false, false, true]);
    assert!(
        requests
            .iter()
            .all(|body| registry().definitions(Provider::OpenAiChat) == body["tools"])
    );
}

#[tokio::test]
async fn a_choice_of_none_holds_even_if_the_server_ignores_it() {
    let runner = runner(&script().call("ship", A17).text("No."));
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let _ = runner
        .run_with(&shop, &mut conversation)
        .tool_choice(ToolChoice::None)
        .await
        .unwrap();
    assert!(shop.done().is_empty());
    assert_eq!(gists(&conversation), vec!["unknown_tool".to_owned()]);
}

#[tokio::test]
async fn a_refused_or_impossible_choice_is_reported() {
    let refusal = TransportError::new("tool_choice: type \"any\" is not supported for this model.")
        .with_status(400);
    let script = script().error(refusal).text("Unforced.");
    let runner = runner(&script);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let error = runner
        .run_with(&shop, &mut conversation)
        .tool_choice(ToolChoice::Required)
        .await
        .unwrap_err();
    assert!(matches!(error.kind(), RunErrorKind::ChoiceRefused(_)));
    assert!(
        error.to_string().contains("ToolChoice::Auto")
            && error.to_string().contains("is not supported")
    );

    let error = runner
        .run_with(&shop, &mut conversation)
        .tool_choice(ToolChoice::Named("fly".into()))
        .await
        .unwrap_err();
    assert!(matches!(error.kind(), RunErrorKind::Setup(message) if message.contains("fly")));
    assert_eq!(script.requests().len(), 1);
}

#[tokio::test]
async fn an_empty_reply_is_retried_once_with_a_nudge_that_does_not_stay() {
    let recovers = script().text(" \n").call("track", A17).text("Done.");
    let (report, conversation, _) = run(&recovers).await;
    assert_eq!(report.answer(), Some("Done."));
    let nudged: Vec<_> = recovers
        .requests()
        .iter()
        .map(|body| body.to_string().contains("Reply again"))
        .collect();
    assert_eq!(nudged, [false, true, false]);
    assert!(
        !serde_json::to_string(&conversation)
            .unwrap()
            .contains("Reply again")
    );

    let never = script().text("").text("").text("Too late.");
    let (report, conversation, _) = run(&never).await;
    assert_eq!(report.ending, Ending::Empty);
    assert_eq!(never.requests().len(), 2);
    assert_eq!(conversation, asked("Go."));
}

#[tokio::test]
async fn no_two_retries_of_an_empty_reply_are_the_same_request() {
    let script = script().text("").text("").text("").text("");
    let runner = runner(&script).budget(Budget {
        max_empty_retries: 3,
        ..Budget::default()
    });
    let report = runner
        .run_with(&Shop::default(), &mut asked("Go."))
        .await
        .unwrap();
    assert_eq!(report.ending, Ending::Empty);
    let bodies: std::collections::HashSet<_> = script.requests().into_iter().collect();
    assert_eq!(bodies.len(), 4);
}

#[tokio::test]
async fn thinking_that_followed_a_nudge_is_not_replayed() {
    let thought = |signature: &str| {
        let call = json!({ "type": "tool_use", "id": signature, "name": "track", "input": { "order_id": "A17" } });
        let thinking = json!({ "type": "thinking", "thinking": "Hm.", "signature": signature });
        reply(
            Provider::Anthropic,
            &json!({ "content": [thinking, call], "stop_reason": "tool_use" }),
        )
    };
    let script = Script::new(Provider::Anthropic)
        .text("")
        .reply(thought("nudged"))
        .reply(thought("plain"))
        .text("Done.");
    let _ = run(&script).await;
    let last = script.requests()[3].to_string();
    assert!(
        last.contains(r#""signature":"plain""#) && !last.contains(r#""signature":"nudged""#),
        "{last}"
    );
}

#[tokio::test]
async fn a_discarded_reply_with_nothing_in_it_is_retried() {
    let malformed = reply(
        Provider::Gemini,
        &json!({ "candidates": [{ "finishReason": "MALFORMED_FUNCTION_CALL" }] }),
    );
    let (report, ..) = run(&script().reply(malformed).text("Done.")).await;
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(report.ledger.retries(), 1);
}

#[tokio::test]
async fn broken_arguments_are_answered_and_not_retried() {
    let (report, conversation, _) = run(&script()
        .call("track", "{order_id: A17}")
        .call("track", A17)
        .text("Done."))
    .await;
    assert_eq!(gists(&conversation), ["invalid_json", "tracked A17"]);
    assert_eq!(report.ledger.retries(), 0);
}

#[tokio::test]
async fn refusals_and_cut_replies_are_endings_of_their_own() {
    let call = |id: &str| json!({ "id": id, "function": { "name": "ship", "arguments": A17 } });
    let cases = [
        (
            json!({ "refusal": "I can't." }),
            "stop",
            Ending::Refused("I can't.".into()),
        ),
        (
            json!({ "tool_calls": [call("a")] }),
            "content_filter",
            Ending::Refused(String::new()),
        ),
        (
            json!({ "content": "It has" }),
            "length",
            Ending::CutOff("It has".into()),
        ),
        (
            json!({ "content": "" }),
            "length",
            Ending::CutOff(String::new()),
        ),
        (
            json!({ "content": "It has" }),
            "aborted",
            Ending::CutOff("It has".into()),
        ),
    ];
    for (message, reason, ending) in cases {
        let (report, _, done) = run(&script().reply(chat(&message, reason))).await;
        assert_eq!(report.ending, ending);
        assert_eq!(report.ledger.successes(), 0);
        assert_eq!(done.len(), 0);
    }

    let cut = chat(&json!({ "tool_calls": [call("a"), call("b")] }), "length");
    let (_, conversation, _) = run(&script().reply(cut).text("Done.")).await;
    assert_eq!(gists(&conversation), ["shipped A17", "truncated"]);
}

#[tokio::test]
async fn a_paused_turn_goes_on() {
    let part = |text: &str, reason: &str| {
        reply(
            Provider::Anthropic,
            &json!({ "content": [{ "type": "text", "text": text }], "stop_reason": reason }),
        )
    };
    let script = Script::new(Provider::Anthropic)
        .reply(part("It has", "pause_turn"))
        .reply(part(" shipped.", "end_turn"));
    assert_eq!(run(&script).await.0.answer(), Some("It has shipped."));
    assert_eq!(
        script.requests()[1]["messages"][1]["content"][0]["text"],
        "It has"
    );

    let endless = (0..20).fold(Script::new(Provider::Anthropic), |script, _| {
        script.reply(part("…", "pause_turn"))
    });
    assert_eq!(run(&endless).await.0.ending, Ending::Limit(Limit::Turns));
}

#[tokio::test]
async fn a_run_that_reached_its_turns_can_go_on() {
    let script = (0..17)
        .fold(script(), |script, n| {
            script.call("track", &format!(r#"{{"order_id":"A{n}"}}"#))
        })
        .text("Done.");
    let (report, mut conversation, done) = run(&script).await;
    assert_eq!(report.ending, Ending::Limit(Limit::Turns));
    assert_eq!(done.len(), 16);
    let report = runner(&script)
        .run_with(&Shop::default(), &mut conversation)
        .await
        .unwrap();
    assert_eq!(report.answer(), Some("Done."));
}

#[tokio::test]
async fn an_error_leaves_the_finished_turns_in_the_conversation() {
    let script = script()
        .call("ship", A17)
        .error(overloaded())
        .error(overloaded())
        .error(overloaded())
        .text("Done.");
    let runner = runner(&script);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let error = runner.run_with(&shop, &mut conversation).await.unwrap_err();
    assert_eq!(error.to_string(), "HTTP 529: Overloaded".to_owned());
    assert_eq!(error.ledger().attempts().len(), 4);
    let report = runner.run_with(&shop, &mut conversation).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(results(&conversation), vec!["shipped A17".to_owned()]);
    assert_eq!(shop.done().len(), 1);
}

#[tokio::test]
async fn adjustments_add_up() {
    let script = script().text("Done.");
    let runner = runner(&script)
        .request(|request| request.max_tokens(9))
        .request(|request| request.temperature(0.5));
    let _ = runner
        .run_with(&Shop::default(), &mut asked("Go."))
        .await
        .unwrap();
    let body = &script.requests()[0];
    assert_eq!(
        [&body["max_tokens"], &body["temperature"]],
        [&Value::from(9), &Value::from(0.5)]
    );
}
