//! What was approved is what runs, in its order, and once.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tool_core::{Call, Decision, Deferred, ErrorKind, MemoryStore, Registry, tool, tools};

use crate::support::{OwnStore, bank, bank_with_own_store, call, cause, defer, hasty, kind};

async fn defer_all(registry: &Registry, cents: &[u64]) -> Vec<Deferred> {
    let calls: Vec<_> = cents.iter().map(|&cents| call("refund", cents)).collect();
    let outcomes = registry.dispatch_all(&calls).await;
    let waiting = outcomes.iter().map(|outcome| outcome.deferred().unwrap());
    waiting.cloned().collect()
}

#[tokio::test]
async fn a_store_in_memory_refuses_a_call_that_it_did_not_issue() {
    let (bank, registry) = bank();
    let deferred = defer(&registry, 5).await;
    registry.resume(&deferred, Decision::deny("No.")).await;
    let first_release =
        serde_json::from_str(include_str!("../core/data/deferred-v1.json")).unwrap();

    let restarted = registry.once_store(MemoryStore::default());
    for deferred in [deferred, first_release] {
        for decision in [Decision::Allow, Decision::deny("No.")] {
            let outcome = restarted.resume(&deferred, decision).await;
            assert_eq!(outcome.deferred(), Some(&deferred));
            assert!(cause(&outcome).contains("registry.once_store("));
        }
    }
    assert!(bank.done().is_empty());
}

#[tokio::test]
async fn a_call_that_was_denied_on_one_store_does_not_run_on_another() {
    let (bank, registry, _) = bank_with_own_store();
    let deferred = defer(&registry, 5).await;
    registry.resume(&deferred, Decision::deny("No.")).await;

    let moved = registry.once_store(OwnStore::default());
    for _ in 0..2 {
        let outcome = moved.resume(&deferred, Decision::Allow).await;
        assert!(outcome.is_waiting() && cause(&outcome).contains("no record"));
    }
    assert!(bank.done().is_empty());
}

#[tokio::test]
async fn a_call_that_cannot_be_put_on_record_is_not_deferred() {
    let (_, registry, store) = bank_with_own_store();
    store.is_down.store(true, SeqCst);
    let outcome = registry.dispatch(&call("refund", 5)).await;
    assert_eq!(
        (kind(&outcome), outcome.deferred()),
        (ErrorKind::Unavailable, None)
    );
}

#[tokio::test]
async fn a_policys_deferral_does_not_skip_the_approver() {
    let (bank, registry) = bank();
    let defer_all =
        |registry: Registry| registry.policy(|_, ()| Box::pin(async { Decision::Defer }));
    let denying = registry.approver(|_, ()| Box::pin(async { Decision::deny("No.") }));
    let without_approver = Registry::new(bank.clone().tools()).unwrap();
    for registry in [denying, without_approver] {
        let outcome = defer_all(registry).dispatch(&call("refund", 5)).await;
        assert_eq!(outcome.deferred(), None);
        assert_eq!(kind(&outcome), ErrorKind::Denied);
    }
}

#[tokio::test]
async fn the_approver_sees_a_call_that_the_first_release_deferred_past_it() {
    let (bank, registry, _) = bank_with_own_store();
    let registry = registry.approver(|_, ()| Box::pin(async { Decision::deny("No.") }));
    let deferred = serde_json::from_str(include_str!("../core/data/deferred-v1.json")).unwrap();
    let outcome = registry.resume(&deferred, Decision::Allow).await;
    assert_eq!(kind(&outcome), ErrorKind::Denied);
    assert!(bank.done().is_empty());
}

#[tokio::test]
async fn a_registry_holds_an_approved_call_behind_an_undecided_one() {
    let (bank, registry) = bank();
    let waiting = defer_all(&registry, &[1, 2, 3]).await;
    let denied = registry.resume(&waiting[1], Decision::deny("No.")).await;
    assert_eq!(denied.deferred(), None);

    let held = registry.resume(&waiting[2], Decision::Allow).await;
    assert_eq!(held.deferred(), Some(&waiting[2]));
    assert!(cause(&held).contains("resume that one first"));

    registry.resume(&waiting[0], Decision::Allow).await;
    registry.resume(&waiting[2], Decision::Allow).await;
    assert_eq!(bank.done(), ["refunded 1", "refunded 3"]);
}

#[tokio::test]
async fn a_registry_holds_an_approved_call_behind_one_that_timed_out() {
    let (bank, registry) = bank();
    let hasty = hasty(&registry);
    let waiting = defer_all(&registry, &[1, 2]).await;
    bank.is_stuck.store(true, SeqCst);
    let first = hasty.resume(&waiting[0], Decision::Allow).await;
    assert_eq!(kind(&first), ErrorKind::Timeout);

    bank.is_stuck.store(false, SeqCst);
    let held = registry.resume(&waiting[1], Decision::Allow).await;
    assert!(held.is_waiting() && cause(&held).contains("deny this call"));
    let denied = registry.resume(&waiting[1], Decision::deny("No.")).await;
    assert!(!denied.is_waiting());
    assert_eq!(bank.done(), ["refunded 1"]);
}

#[tokio::test]
async fn a_call_that_came_to_nothing_holds_none_back() {
    let (bank, registry) = bank();
    let waiting = defer_all(&registry, &[1, 2]).await;
    bank.is_closed.store(true, SeqCst);
    let outcome = registry.resume(&waiting[0], Decision::Allow).await;
    assert_eq!(kind(&outcome), ErrorKind::Unavailable);

    bank.is_closed.store(false, SeqCst);
    registry.resume(&waiting[1], Decision::Allow).await;
    registry.resume(&waiting[0], Decision::Allow).await;
    assert_eq!(bank.done(), ["refunded 2", "refunded 1"]);
}

#[tokio::test]
async fn policies_and_whoever_approves_see_the_defaults() {
    #[tool(description = "Deletes.", confirm)]
    fn delete(path: &str, #[arg(default = true)] recursive: bool) -> String {
        format!("{path} {recursive}")
    }
    let seen = Arc::new(Mutex::new(Vec::new()));
    let see = |decision: Decision| {
        let seen = seen.clone();
        move |arguments: Value| {
            seen.lock().unwrap().push(arguments);
            Box::pin(std::future::ready(decision.clone()))
        }
    };
    let policy = see(Decision::Allow);
    let approver = see(Decision::Defer);
    let registry = Registry::new(tools![delete])
        .unwrap()
        .policy(move |call, ()| policy(call.arguments()))
        .approver(move |call, ()| approver(call.arguments()));

    let outcome = registry
        .dispatch(&Call::new("1", "delete", r#"{"path":"d"}"#))
        .await;
    let deferred = outcome.deferred().unwrap();
    let whole = json!({ "path": "d", "recursive": true });
    assert_eq!(deferred.arguments().parse::<Value>().unwrap(), whole);
    assert_eq!(*seen.lock().unwrap(), [whole.clone(), whole]);
    assert_eq!(
        registry.resume(deferred, Decision::Allow).await.content(),
        "d true"
    );
}

#[tokio::test]
async fn a_spent_approval_is_not_kept_for_good() {
    let (_, registry, store) = bank_with_own_store();
    let deferred = defer(&registry, 5).await;
    registry.resume(&deferred, Decision::Allow).await;
    let days = store.keeps.lock().unwrap()[0].map(|keep| keep.as_secs() / (24 * 60 * 60));
    assert_eq!(days, Some(7));
}

#[cfg(feature = "full")]
mod in_a_conversation {
    use tool_core::{Conversation, Ending};

    use super::*;
    use crate::chat::{asked, last_result, reopened, results, runner};

    async fn waiting_refunds(registry: &Registry, cents: &[u64]) -> (Conversation, Vec<Deferred>) {
        let calls: Vec<_> = cents.iter().map(|&cents| ("refund", cents)).collect();
        let mut conversation = asked("Refund me.");
        let _ = runner(registry, &calls)
            .run(&mut conversation)
            .await
            .unwrap();
        let waiting = conversation.waiting().cloned().collect();
        (reopened(&conversation), waiting)
    }

    #[tokio::test]
    async fn a_run_says_what_to_set_and_the_call_waits_until_that_is_done() {
        let (bank, lasting, _) = bank_with_own_store();
        let (mut conversation, waiting) = waiting_refunds(&lasting, &[5]).await;

        let restarted = runner(&lasting.clone().once_store(MemoryStore::default()), &[]);
        let run = restarted
            .run(&mut conversation)
            .decide(&waiting[0], Decision::Allow);
        assert!(
            run.await
                .unwrap_err()
                .to_string()
                .contains("registry.once_store(")
        );
        assert_eq!(conversation.waiting().count(), 1);
        assert!(bank.done().is_empty());

        let mended = runner(&lasting, &[]);
        let _ = mended
            .run(&mut conversation)
            .decide(&waiting[0], Decision::Allow)
            .await
            .unwrap();
        assert_eq!(bank.done(), ["refunded 5"]);
    }

    #[tokio::test]
    async fn a_call_that_cannot_be_resumed_still_lapses_when_the_user_writes() {
        let (_, registry) = bank();
        let (mut conversation, _) = waiting_refunds(&registry, &[5]).await;
        conversation.user("Never mind.");
        let restarted = runner(&registry.once_store(MemoryStore::default()), &[]);
        let report = restarted.run(&mut conversation).await.unwrap();
        assert_eq!(report.answer(), Some("Done."));
        // It may have been approved before the restart.
        let result = last_result(&conversation);
        assert!(
            result.contains("unknown") && !result.contains("did not run"),
            "{result}"
        );
    }

    #[tokio::test]
    async fn a_run_holds_an_approved_call_behind_an_undecided_one() {
        let (bank, registry) = bank();
        let (mut conversation, waiting) = waiting_refunds(&registry, &[1, 2]).await;
        let runner = runner(&registry, &[]);
        let run = runner
            .run(&mut conversation)
            .decide(&waiting[1], Decision::Allow);
        assert_eq!(run.await.unwrap().ending, Ending::Approval(waiting.clone()));
        assert!(bank.done().is_empty());

        let run = runner
            .run(&mut conversation)
            .decide(&waiting[1], Decision::Allow);
        let _ = run.decide(&waiting[0], Decision::Allow).await.unwrap();
        assert_eq!(results(&conversation), ["refunded 1", "refunded 2"]);
    }

    #[tokio::test]
    async fn while_the_store_is_down_a_decided_call_keeps_waiting() {
        let (bank, registry, store) = bank_with_own_store();
        let (mut conversation, waiting) = waiting_refunds(&registry, &[5]).await;
        let runner = runner(&registry, &[]);
        store.is_down.store(true, SeqCst);
        for decision in [Decision::deny("No."), Decision::Allow] {
            let outcome = registry.resume(&waiting[0], decision.clone()).await;
            assert_eq!(outcome.deferred(), Some(&waiting[0]));
            assert!(!outcome.error().unwrap().retryable());
            assert_eq!(cause(&outcome), "the store is down");

            let run = runner.run(&mut conversation).decide(&waiting[0], decision);
            assert_eq!(run.await.unwrap().ending, Ending::Approval(waiting.clone()));
        }

        store.is_down.store(false, SeqCst);
        let run = runner
            .run(&mut conversation)
            .decide(&waiting[0], Decision::deny("No."));
        assert_eq!(run.await.unwrap().answer(), Some("Done."));
        assert!(last_result(&conversation).contains(r#""message":"No.","retryable":false"#));
        assert!(bank.done().is_empty());
    }
}
