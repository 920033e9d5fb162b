//! Acting between the steps of a run.

use serde_json::Value;
use tool_core::provider::ToolChoice;
use tool_core::runner::{Budget, Ledger, Limit};
use tool_core::transport::TransportError;
use tool_core::{Decision, Ending};

use crate::support::{A17, B42, Shop, asked, gists, registry, restarted, runner, script};

fn tool_names(request: &Value) -> Vec<&str> {
    let tools = request["tools"].as_array().unwrap().iter();
    tools
        .map(|tool| tool["function"]["name"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn a_step_is_one_request_and_its_calls() {
    let script = script().call("track", A17).call("ship", A17).text("Done.");
    let runner = runner(&script);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut run = runner.run_with(&shop, &mut conversation);

    assert!(run.step().await.unwrap().is_none());
    assert_eq!(script.requests().len(), 1);
    assert_eq!(gists(&restarted(run.conversation())), ["tracked A17"]);

    run.conversation_mut().user("Typed meanwhile.");
    assert!(run.step().await.unwrap().is_none());
    let messages = &script.requests()[1]["messages"];
    assert_eq!(messages[3]["content"], "Typed meanwhile.");

    let report = run.step().await.unwrap().unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(report.ledger.attempts().len(), 3);
    assert_eq!(report.ledger.runs(), 1);
}

#[tokio::test]
async fn one_budget_holds_over_all_steps_whatever_the_user_adds() {
    let mut script = script().usage(900, 100);
    for _ in 0..9 {
        script = script.call("track", A17).text("Done.");
    }
    let budget = Budget {
        max_tokens: Some(2500),
        ..Budget::default()
    };
    let runner = runner(&script).budget(budget);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut recorded = Ledger::new();
    let mut run = runner
        .run_with(&shop, &mut conversation)
        .record(&mut recorded);

    let mut endings = Vec::new();
    for _ in 0..5 {
        endings.push(run.step().await.unwrap().map(|report| report.ending));
        run.conversation_mut().user("More.");
    }
    let answer = Some(Ending::Answer("Done.".into()));
    let limit = Some(Ending::Limit(Limit::Tokens));
    assert_eq!(endings, [None, answer, None, limit.clone(), limit]);
    assert_eq!(run.ledger().input_tokens().exact(), Some(2700));
    drop(run);
    assert_eq!(recorded.attempts().len(), 3);
}

#[tokio::test]
async fn an_offer_changes_what_is_sent_and_what_runs() {
    let script = script().call("ship", A17).call("ship", B42).text("Done.");
    let runner = runner(&script).ask_user().unwrap();
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut run = runner
        .run_with(&shop, &mut conversation)
        .tool_choice(ToolChoice::Named("ship".into()));

    assert!(run.step().await.unwrap().is_none());
    run.offer(registry().only(["track"]).unwrap());
    assert_eq!(run.await.unwrap().answer(), Some("Done."));

    assert_eq!(tool_names(&script.requests()[1]), ["track", "ask_user"]);
    assert_eq!(gists(&conversation), ["shipped A17", "unknown_tool"]);
}

#[tokio::test]
async fn the_step_that_defers_a_call_says_so_and_the_run_can_go_on() {
    let runner = runner(&script().call("refund", A17).text("Done."));
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut run = runner.run_with(&shop, &mut conversation);

    let Ending::Approval(calls) = run.step().await.unwrap().unwrap().ending else {
        panic!("the call does not wait");
    };
    let report = run.decide(&calls[0], Decision::Allow).await.unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(report.ledger.attempts().len(), 2);
    assert_eq!(shop.done(), ["refunded A17"]);
}

#[tokio::test]
async fn a_failed_step_can_be_taken_again() {
    let script = script().error(TransportError::new("Down.")).text("Done.");
    let runner = runner(&script);
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let mut run = runner.run_with(&shop, &mut conversation);

    assert_eq!(run.step().await.unwrap_err().to_string(), "Down.");
    let report = run.step().await.unwrap().unwrap();
    assert_eq!(report.answer(), Some("Done."));
    assert_eq!(report.ledger.attempts().len(), 2);
}

#[tokio::test]
async fn a_stepped_run_can_be_spawned() {
    let runner = runner(&script().call("ship", A17).text("Done."));
    let task = tokio::spawn(async move {
        let shop = Shop::default();
        let mut conversation = asked("Go.");
        let mut run = runner.run_with(&shop, &mut conversation);
        while run.step().await.unwrap().is_none() {}
        shop.done()
    });
    assert_eq!(task.await.unwrap(), ["shipped A17"]);
}
