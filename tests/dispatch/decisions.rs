//! Edits, answers and external tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};
use tool_core::{Decision, ErrorKind, Registry, Tool, Validated};

use crate::support::{bank, call, cause, defer, kind};

fn edit(cents: u64) -> Decision {
    Decision::edit(json!({ "cents": cents }))
}

fn cents(call: &Validated<'_>) -> u64 {
    call.arguments()["cents"].as_u64().unwrap()
}

fn deny_over(limit: u64, otherwise: Decision) -> impl Fn(&Validated<'_>, &()) -> Decision {
    move |call, ()| {
        if cents(call) > limit {
            Decision::deny("Too much.")
        } else {
            otherwise.clone()
        }
    }
}

#[tokio::test]
async fn policies_and_the_approver_can_deny_an_edit() {
    let (bank, registry) = bank();
    let by_policy = registry.clone().policy_fn(deny_over(100, Decision::Allow));
    let by_approver = registry.approver_fn(deny_over(100, Decision::Defer));
    for registry in [&by_policy, &by_approver] {
        let outcome = registry.resume(&defer(registry, 5).await, edit(500)).await;
        assert_eq!(kind(&outcome), ErrorKind::Denied);
        assert!(
            outcome
                .error()
                .unwrap()
                .message()
                .contains(r#"{"cents":500}"#)
        );
    }
    let at_once = by_policy.approver_fn(|_, ()| edit(500));
    assert_eq!(
        kind(&at_once.dispatch(&call("refund", 5)).await),
        ErrorKind::Denied
    );
    assert!(bank.done().is_empty());
}

#[tokio::test]
async fn a_hook_can_edit_and_the_person_is_shown_the_edit() {
    let (bank, registry) = bank();
    let halving = registry
        .clone()
        .approver_fn(|call, ()| edit(cents(call) / 2));
    let outcome = halving.dispatch(&call("refund", 50)).await;
    assert_eq!(outcome.call(), &call("refund", 50));
    assert!(outcome.content().contains(r#"{"cents":25}"#));

    let capping = registry.policy_fn(|call, ()| edit(cents(call).min(100)));
    let deferred = defer(&capping, 900).await;
    assert_eq!(deferred.arguments(), r#"{"cents":100}"#);
    let outcome = capping.resume(&deferred, Decision::Allow).await;
    assert!(outcome.content().contains(r#"{"cents":100}"#));
    assert_eq!(bank.done(), ["refunded 25", "refunded 100"]);
}

#[tokio::test]
async fn hooks_cannot_edit_an_approved_call_or_edit_without_end() {
    let (bank, registry) = bank();
    let deferred = defer(&registry, 5).await;
    let editing = registry.policy_fn(|_, ()| edit(6));
    assert_eq!(
        kind(&editing.resume(&deferred, Decision::Allow).await),
        ErrorKind::Denied
    );

    let quarrelling = editing.policy_fn(|_, ()| edit(7));
    assert_eq!(
        kind(&quarrelling.dispatch(&call("send", 5)).await),
        ErrorKind::Internal
    );
    assert!(bank.done().is_empty());
}

#[tokio::test]
async fn an_answer_runs_nothing_and_a_denial_beats_it() {
    let (bank, registry) = bank();
    let deferred = defer(&registry, 5).await;
    for decision in [Decision::answer("Refunded by hand."), Decision::Allow] {
        assert_eq!(
            registry.resume(&deferred, decision).await.content(),
            "Refunded by hand."
        );
    }
    let answering = registry.policy_fn(|_, ()| Decision::answer("A dry run."));
    assert_eq!(
        answering.dispatch(&call("refund", 5)).await.content(),
        "A dry run."
    );
    let denying = answering.policy_fn(|_, ()| Decision::deny("No."));
    assert_eq!(
        kind(&denying.dispatch(&call("send", 5)).await),
        ErrorKind::Denied
    );
    assert!(bank.done().is_empty());
}

fn pay_in_browser() -> Tool {
    let properties = json!({ "cents": { "type": "integer" } });
    let schema = json!({ "type": "object", "properties": properties, "required": ["cents"] });
    Tool::external("pay", "Pays in the browser.", schema).unwrap()
}

#[tokio::test]
async fn an_external_tool_that_needs_an_approval_waits_for_that_first() {
    let registry = Registry::new([pay_in_browser().confirm()]).unwrap();
    let registry = registry.approver_fn(|_, ()| Decision::Defer);
    let first = registry.dispatch(&call("pay", 5)).await;
    assert!(!first.deferred().unwrap().is_external());
    let second = registry.resume(first.deferred().unwrap(), edit(4)).await;
    let external = second.deferred().unwrap();
    assert!(external.is_external());
    assert_eq!(external.arguments(), r#"{"cents":4}"#);
    for late in [Decision::Allow, Decision::deny("No.")] {
        let again = registry.resume(first.deferred().unwrap(), late).await;
        assert!(again.is_repeat() && !again.is_waiting());
    }
    let answered = registry.resume(external, Decision::answer("Paid.")).await;
    assert!(
        answered
            .content()
            .starts_with("Paid.\n[The arguments were changed")
    );

    let error = Registry::new([pay_in_browser().once()]).unwrap_err();
    assert!(error.to_string().contains("external"));
}

#[tokio::test]
async fn a_handler_that_passes_on_the_error_of_its_own_call_has_spent_the_approval() {
    let (_, inner) = bank();
    for bad_call in [call("fly", 1), call("refund", 99_999)] {
        for decision in [Decision::Allow, edit(4)] {
            let error = inner.validate(&bad_call).unwrap_err();
            let debits = Arc::new(AtomicUsize::new(0));
            let counter = debits.clone();
            let handler = move |_: Value| {
                counter.fetch_add(1, SeqCst);
                std::future::ready(Err::<String, _>(error.clone()))
            };
            let schema = pay_in_browser().schema();
            let tool = Tool::dynamic("refund", "Refunds.", schema, handler).unwrap();
            let registry = Registry::new([tool.confirm()]).unwrap();
            let registry = registry.approver_fn(|_, ()| Decision::Defer);

            let deferred = defer(&registry, 5).await;
            let first = registry.resume(&deferred, decision.clone()).await;
            assert!(!first.is_waiting());
            assert!(registry.resume(&deferred, decision).await.is_repeat());
            assert_eq!(debits.load(SeqCst), 1);
        }
    }
}

#[tokio::test]
async fn an_external_call_is_not_handed_out_behind_one_that_waits_for_approval() {
    let (_, registry) = bank();
    let browser = Registry::new([pay_in_browser()]).unwrap();
    let registry = registry.merge(&browser).unwrap();
    let outcomes = registry
        .dispatch_all(&[call("refund", 1), call("pay", 2)])
        .await;
    assert!(!outcomes[1].is_waiting());
    assert!(outcomes[1].content().contains("did not start"));
}

#[tokio::test]
async fn a_later_call_waits_for_the_answer_of_an_approved_external_call() {
    let (bank, registry) = bank();
    let browser = Registry::new([pay_in_browser().confirm()]).unwrap();
    let registry = registry.merge(&browser).unwrap();
    let outcomes = registry
        .dispatch_all(&[call("pay", 1), call("refund", 2)])
        .await;
    let payment = outcomes[0].deferred().unwrap();
    let refund = outcomes[1].deferred().unwrap();

    let handed_out = registry.resume(payment, Decision::Allow).await;
    let held = registry.resume(refund, Decision::Allow).await;
    assert!(held.is_waiting() && cause(&held).contains("answer it first"));
    assert!(bank.done().is_empty());

    let payment = handed_out.deferred().unwrap();
    registry.resume(payment, Decision::answer("Paid.")).await;
    registry.resume(refund, Decision::Allow).await;
    assert_eq!(bank.done(), ["refunded 2"]);
}

#[cfg(feature = "full")]
mod in_a_conversation {
    use tool_core::{Call, Content, Ending, Outcome};

    use super::*;
    use crate::chat::{asked, last_result, reopened, runner};

    #[tokio::test]
    async fn an_edit_runs_once_and_the_history_says_what_ran() {
        let (bank, registry) = bank();
        let mut conversation = asked("Refund me.");
        let runner = runner(&registry, &[("refund", 9000)]);
        let _ = runner.run(&mut conversation).await.unwrap();
        let waiting = conversation.waiting().next().unwrap().clone();
        let _ = runner
            .run(&mut conversation)
            .decide(&waiting, edit(5000))
            .await
            .unwrap();
        let result = last_result(&reopened(&conversation));
        assert_eq!(
            result,
            "refunded 5000\n[The arguments were changed on approval, to {\"cents\":5000}]"
        );

        let again = registry.resume(&waiting, Decision::Allow).await;
        assert_eq!(again.call(), &waiting.call());
        assert_eq!(again.content(), result);
        assert_eq!(bank.done(), ["refunded 5000"]);
    }

    #[tokio::test]
    async fn after_an_invalid_edit_the_call_still_waits() {
        let (bank, registry) = bank();
        let mut conversation = asked("Refund me.");
        let runner = runner(&registry, &[("refund", 5)]);
        let _ = runner.run(&mut conversation).await.unwrap();
        let waiting = conversation.waiting().next().unwrap().clone();
        for decision in [
            edit(10_001),
            Decision::edit(json!([])),
            Decision::edit(json!(null)),
        ] {
            let outcome = registry.resume(&waiting, decision.clone()).await;
            assert_eq!(kind(&outcome), ErrorKind::InvalidArguments);
            assert_eq!(outcome.deferred(), Some(&waiting));
            let error = runner
                .run(&mut conversation)
                .decide(&waiting, decision)
                .await
                .unwrap_err();
            assert!(
                error.to_string().contains("the edit is not valid"),
                "{error}"
            );
        }
        let _ = runner
            .run(&mut conversation)
            .decide(&waiting, edit(6))
            .await
            .unwrap();
        assert_eq!(bank.done(), ["refunded 6"]);
    }

    #[tokio::test]
    async fn an_external_call_is_validated_and_then_waits_for_its_answer() {
        let registry = Registry::new([pay_in_browser()]).unwrap();
        let invalid = registry.dispatch(&Call::new("1", "pay", "{}")).await;
        assert_eq!(kind(&invalid), ErrorKind::InvalidArguments);

        let mut conversation = asked("Pay.");
        let runner = runner(&registry, &[("pay", 1), ("pay", 2)]);
        let Ending::Approval(waiting) = runner.run(&mut conversation).await.unwrap().ending else {
            panic!("nothing waits");
        };
        assert!(waiting.iter().all(tool_core::Deferred::is_external));
        let allowed = registry.resume(&waiting[0], Decision::Allow).await;
        assert!(allowed.is_waiting() && cause(&allowed).contains("Decision::answer"));

        let answer = Content::text("Paid.").with_data(json!({ "card": "visa" }));
        let answered = registry.resume(&waiting[1], Decision::answer(answer)).await;
        assert_eq!(answered.data(), Some(&json!({ "card": "visa" })));
        conversation.resolve(&answered).unwrap();
        let run = runner
            .run(&mut conversation)
            .decide(&waiting[0], Decision::answer("Declined."));
        assert_eq!(run.await.unwrap().answer(), Some("Done."));
        assert_eq!(crate::chat::results(&conversation), ["Declined.", "Paid."]);
    }

    #[tokio::test]
    async fn an_application_can_resolve_a_call_in_the_models_own_spelling() {
        let (_, registry) = bank();
        let mut conversation = asked("Refund me.");
        let _ = runner(&registry, &[("refund", 5)])
            .run(&mut conversation)
            .await
            .unwrap();
        let call = conversation.waiting().next().unwrap().call();
        assert_eq!(call.arguments(), r#"{ "cents": 5 }"#);
        conversation
            .resolve(&Outcome::new(&call, Ok("By hand.".into())))
            .unwrap();
        assert_eq!(last_result(&conversation), "By hand.");
    }

    #[tokio::test]
    async fn an_external_call_that_gets_no_answer_may_have_been_carried_out() {
        let registry = Registry::new([pay_in_browser()]).unwrap();
        let runner = runner(&registry, &[("pay", 1)]);
        let mut conversation = asked("Pay.");
        let _ = runner.run(&mut conversation).await.unwrap();
        conversation.user("The window closed.");
        let _ = runner.run(&mut conversation).await.unwrap();
        let result = last_result(&conversation);
        assert!(result.contains("unknown"), "{result}");
        assert!(!result.contains("did not run"), "{result}");
    }
}
