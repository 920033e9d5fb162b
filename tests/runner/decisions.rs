//! Edits, answers and external tools, and decisions that cannot be applied yet.

use serde_json::json;
use tool_core::runner::RunErrorKind;
use tool_core::transport::TransportError;
use tool_core::{
    Content, Conversation, Decision, Deferred, Ending, MemoryStore, Provider, Registry, Runner,
    Script, Tool,
};

use crate::support::{A17, B42, Shop, asked, gists, registry, restarted, results, runner, script};

async fn waiting(runner: &Runner<Shop>, shop: &Shop) -> (Conversation, Vec<Deferred>) {
    let mut conversation = asked("Go.");
    let report = runner.run_with(shop, &mut conversation).await.unwrap();
    let Ending::Approval(calls) = report.ending else {
        panic!("{}", report.ending);
    };
    (restarted(&conversation), calls)
}

#[tokio::test]
async fn an_edited_call_runs_as_edited_and_the_history_says_so() {
    let script = script().call("refund", A17).text("Done.");
    let runner = runner(&script);
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&runner, &shop).await;

    let invalid = Decision::edit(json!({ "order_id": 42 }));
    let run = runner.run_with(&shop, &mut conversation);
    let error = run.decide(&calls[0], invalid).await.unwrap_err();
    assert!(matches!(error.kind(), RunErrorKind::Setup(text) if text.contains("/order_id")));
    assert_eq!(conversation.waiting().count(), 1);

    let valid = Decision::edit(json!({ "order_id": "B42" }));
    let run = runner.run_with(&shop, &mut conversation);
    let report = run.decide(&calls[0], valid).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(shop.done(), ["refunded B42"]);
    assert!(results(&conversation)[0].contains(B42));
}

#[tokio::test]
async fn an_external_tool_is_validated_and_then_waits_for_its_answer() {
    let schema = json!({ "type": "object", "properties": { "kind": { "type": "string" } }, "required": ["kind"] });
    let tool = Tool::external("pick_file", "Lets the user pick a file.", schema).unwrap();
    let registry = Registry::with_context([tool.for_context()]).unwrap();
    let script = script()
        .call("pick_file", "{}")
        .call("pick_file", r#"{ "kind": "pdf" }"#)
        .text("Done.");
    let runner = Runner::new(script, "m", registry);
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&runner, &shop).await;
    assert!(calls[0].is_external());

    let answer = Decision::answer(Content::text("report.pdf"));
    let run = runner.run_with(&shop, &mut conversation);
    let report = run.decide(&calls[0], answer).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(gists(&conversation), ["invalid_arguments", "report.pdf"]);
}

#[tokio::test]
async fn a_later_call_does_not_overtake_one_that_still_waits() {
    let script = script().calls(&[("refund", A17), ("refund", B42)]);
    let runner = runner(&script);
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&runner, &shop).await;

    let run = runner.run_with(&shop, &mut conversation);
    let report = run.decide(&calls[1], Decision::Allow).await.unwrap();
    assert_eq!(report.ending, Ending::Approval(calls));
    assert!(shop.done().is_empty());
}

#[tokio::test]
async fn a_second_runner_goes_on_with_the_same_decisions() {
    let failing = script()
        .call("refund", A17)
        .call("track", A17)
        .error(TransportError::new("Down."));
    let first = runner(&failing);
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&first, &shop).await;
    let run = first.run_with(&shop, &mut conversation);
    run.decide(&calls[0], Decision::Allow).await.unwrap_err();

    let other_model = Script::new(Provider::Anthropic).text("Done.");
    let second = Runner::new(other_model, "another", registry());
    let run = second.run_with(&shop, &mut conversation);
    let report = run.decide(&calls[0], Decision::Allow).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(shop.done(), ["refunded A17", "tracked A17"]);
}

#[tokio::test]
async fn a_call_from_another_process_keeps_waiting_and_the_application_is_told_what_to_set() {
    let runner = runner(&script().call("refund", A17));
    let shop = Shop::default();
    let (mut conversation, calls) = waiting(&runner, &shop).await;

    let fresh_process = registry().once_store(MemoryStore::default());
    let runner = Runner::new(script(), "m", fresh_process);
    let run = runner.run_with(&shop, &mut conversation);
    let error = run.decide(&calls[0], Decision::Allow).await.unwrap_err();
    assert!(error.to_string().contains("once_store"), "{error}");
    assert_eq!(conversation.waiting().count(), 1);
    assert!(shop.done().is_empty());
}

#[tokio::test]
async fn equal_calls_that_a_person_approves_each_time_are_not_a_stuck_loop() {
    let mut script = script();
    for _ in 0..6 {
        script = script.call("refund", A17);
    }
    let runner = runner(&script.text("Done."));
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut run = runner.run_with(&shop, &mut conversation);
    let ending = loop {
        match run.step().await.unwrap().unwrap().ending {
            Ending::Approval(calls) => run = run.decide(&calls[0], Decision::Allow),
            ending => break ending,
        }
    };
    assert_eq!(ending, Ending::Answer("Done.".into()));
}
