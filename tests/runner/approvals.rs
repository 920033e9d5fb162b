//! Runs that wait for a person, and go on from stored data alone.

use serde_json::json;
use tool_core::provider::ToolChoice;
use tool_core::runner::RunErrorKind;
use tool_core::{Conversation, Decision, Deferred, Ending, Runner, Script};

use crate::support::{
    A17, B42, Shop, asked, chat, gists, registry, restarted, results, runner, script,
};

/// Runs until calls wait, and gives what a restarted process would read back.
async fn waiting(script: &Script, shop: &Shop) -> (Conversation, Vec<Deferred>) {
    let mut conversation = asked("Refund them.");
    let report = runner(script)
        .ask_user()
        .unwrap()
        .run_with(shop, &mut conversation)
        .await
        .unwrap();
    let conversation = restarted(&conversation);
    let calls: Vec<_> = conversation.waiting().cloned().collect();
    assert_eq!(report.ending, Ending::Approval(calls.clone()));
    results(&conversation);
    (conversation, calls)
}

#[tokio::test]
async fn several_calls_are_decided_one_restart_at_a_time() {
    let spaced = "{ \"order_id\" : \"A17\" }";
    let script = script()
        .calls(&[("refund", spaced), ("track", A17), ("refund", B42)])
        .text("One was refunded.");
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&script, &shop).await;

    let report = runner(&script)
        .run_with(&shop, &mut conversation)
        .await
        .unwrap();
    assert_eq!(report.ending, Ending::Approval(calls.clone()));
    let report = runner(&script)
        .run_with(&shop, &mut conversation)
        .decide(&calls[0], Decision::Allow)
        .await
        .unwrap();
    assert_eq!(report.ending, Ending::Approval(calls[1..].to_vec()));
    assert_eq!(script.requests().len(), 1);

    let mut conversation = restarted(&conversation);
    let runner = runner(&script);
    let run = runner
        .run_with(&shop, &mut conversation)
        .tool_choice(ToolChoice::Required);
    assert_eq!(
        run.decide(&calls[1], Decision::deny("No."))
            .await
            .unwrap()
            .answer(),
        Some("One was refunded.")
    );
    assert_eq!(
        gists(&conversation),
        ["refunded A17", "tracked A17", "denied"]
    );
    assert_eq!(shop.done(), ["tracked A17", "refunded A17"]);
    assert!(script.requests()[1]["tool_choice"].is_null());
}

#[tokio::test]
async fn an_application_can_resume_a_waiting_call_itself() {
    let script = script().call("refund", "{ \"order_id\": \"A17\" }");
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&script, &shop).await;
    conversation
        .resolve(
            &registry()
                .resume_with(&shop, &calls[0], Decision::Allow)
                .await,
        )
        .unwrap();
    assert_eq!(results(&conversation), shop.done());
    assert_eq!(conversation.waiting().count(), 0);
}

#[tokio::test]
async fn an_application_can_resolve_equal_calls_that_share_an_id() {
    let call = json!({ "id": "call_0", "function": { "name": "refund", "arguments": A17 } });
    let script = script().reply(chat(&json!({ "tool_calls": [call, call] }), "stop"));
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&script, &shop).await;
    for (call, decision) in calls.iter().zip([Decision::deny("No."), Decision::Allow]) {
        conversation
            .resolve(&registry().resume_with(&shop, call, decision).await)
            .unwrap();
    }
    assert_eq!(gists(&conversation), ["denied", "refunded A17"]);
    assert_eq!(conversation.waiting().count(), 0);
}

#[tokio::test]
async fn decisions_apply_in_the_order_of_the_calls() {
    let script = script()
        .calls(&[("refund", A17), ("refund", B42)])
        .text("Done.");
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&script, &shop).await;
    let runner = runner(&script);
    let run = runner.run_with(&shop, &mut conversation);
    let _ = run
        .decide(&calls[1], Decision::Allow)
        .decide(&calls[0], Decision::Allow)
        .await
        .unwrap();
    assert_eq!(shop.done(), ["refunded A17", "refunded B42"]);
}

#[tokio::test]
async fn nothing_starts_behind_an_approved_call_that_timed_out() {
    let script = script().calls(&[("refund", r#"{"order_id":"stuck"}"#), ("refund", B42)]);
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&script, &shop).await;
    let runner = runner(&script);
    let run = runner.run_with(&shop, &mut conversation);
    let report = run
        .decide(&calls[0], Decision::Allow)
        .decide(&calls[1], Decision::Allow)
        .await
        .unwrap();
    assert_eq!(report.ending, Ending::Approval(calls[1..].to_vec()));
    assert_eq!(shop.done().len(), 0);
}

#[tokio::test]
async fn an_approval_is_spent_once_even_on_an_old_copy() {
    let script = script().call("refund", A17).text("Done.").text("Done.");
    let shop = Shop::default();
    let (stored, calls) = waiting(&script, &shop).await;
    let runner = runner(&script);
    for mut conversation in [restarted(&stored), restarted(&stored)] {
        let _ = runner
            .run_with(&shop, &mut conversation)
            .decide(&calls[0], Decision::Allow)
            .await
            .unwrap();
        assert_eq!(results(&conversation), ["refunded A17"]);
    }
    assert_eq!(shop.done(), ["refunded A17"]);
}

#[tokio::test]
async fn a_decision_fits_only_the_call_that_was_shown() {
    let script = script().call("refund", A17);
    let shop = Shop::default();
    let (own, calls) = waiting(&script, &shop).await;
    let (another_users, _) = waiting(&crate::support::script().call("refund", A17), &shop).await;
    let altered =
        serde_json::from_str(&serde_json::to_string(&own).unwrap().replace("A17", "B42")).unwrap();
    let runner = runner(&script);
    for (mut conversation, decisions) in [(another_users, 1), (altered, 1), (own, 2)] {
        let run = runner.run_with(&shop, &mut conversation);
        let error = (0..decisions)
            .fold(run, |run, _| run.decide(&calls[0], Decision::Allow))
            .await
            .unwrap_err();
        assert!(matches!(error.kind(), RunErrorKind::Setup(_)), "{error}");
    }
    assert!(shop.done().is_empty());
}

#[tokio::test]
async fn a_waiting_call_lapses_when_the_user_writes_again() {
    let script = script().call("refund", A17).text("Fine.");
    let shop = Shop::default();
    let (mut conversation, _) = waiting(&script, &shop).await;
    conversation.user("Never mind.");
    let report = runner(&script)
        .run_with(&shop, &mut conversation)
        .await
        .unwrap();
    assert_eq!(report.answer(), Some("Fine."));
    assert!(results(&conversation)[0].contains("the user wrote again") && shop.done().is_empty());
}

#[tokio::test]
async fn a_question_is_answered_by_the_users_next_message() {
    let ask = |question: &str| format!(r#"{{"question":"{question}"}}"#);
    let script = script()
        .call("ask_user", &ask(" "))
        .call("ask_user", &ask("Which?"))
        .call("track", A17)
        .text("Done.");
    let shop = Shop::default();
    let mut conversation = asked("Where is my order?");
    let runner = runner(&script).ask_user().unwrap();
    for _ in 0..2 {
        let report = runner.run_with(&shop, &mut conversation).await.unwrap();
        assert_eq!(report.ending, Ending::Question("Which?".into()));
        assert_eq!(script.requests().len(), 2);
        conversation = restarted(&conversation);
    }
    conversation.user("A17.");
    let report = runner.run_with(&shop, &mut conversation).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(results(&conversation).len(), 3);
    assert!(
        runner
            .ask_user()
            .unwrap_err()
            .to_string()
            .contains("two tools have this name")
    );
}

#[tokio::test]
async fn a_question_beside_a_waiting_call_is_not_lost() {
    let script = script().calls(&[("ask_user", r#"{"question":"Why?"}"#), ("refund", A17)]);
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&script, &shop).await;
    let runner = Runner::new(script, "m", registry()).ask_user().unwrap();
    let report = runner
        .run_with(&shop, &mut conversation)
        .decide(&calls[0], Decision::Allow)
        .await
        .unwrap();
    assert_eq!(report.ending, Ending::Question("Why?".into()));
}
