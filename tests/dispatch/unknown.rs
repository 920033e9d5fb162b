//! A `once` call whose outcome is unknown carries into later requests.

use std::sync::atomic::Ordering::SeqCst;

use tool_core::{Conversation, Decision, MemoryStore, Provider, Registry, Reply};

use crate::chat::{asked, last_result, reopened, runner};
use crate::support::{Bank, bank, bank_with_own_store, drop_when_it_waits, fresh_scope, hasty};

/// Adds a message, lets the model charge 5 cents, and gives the result.
async fn charge_after(
    registry: &Registry,
    conversation: &mut Conversation,
    message: &str,
) -> String {
    conversation.user(message);
    let _ = runner(registry, &[("charge", 5)])
        .run(conversation)
        .await
        .unwrap();
    last_result(conversation)
}

fn drop_in_mid_charge(bank: &Bank, registry: &Registry, conversation: &mut Conversation) {
    bank.is_stuck.store(true, SeqCst);
    drop_when_it_waits(runner(registry, &[("charge", 5)]).run(conversation));
    bank.is_stuck.store(false, SeqCst);
}

/// The model is told to check, the charge then runs under its first key, and the next one is a new charge.
async fn assert_carried(
    bank: &Bank,
    mut conversation: Conversation,
    registry: impl Fn() -> Registry,
) {
    let result = charge_after(&registry(), &mut conversation, "Go on.").await;
    assert!(
        result.contains("unknown") && result.contains("check"),
        "{result}"
    );
    assert_eq!(bank.done().len(), 1);

    for message in ["It did not go through. Try again.", "And once more."] {
        conversation = reopened(&conversation);
        assert_eq!(
            charge_after(&registry(), &mut conversation, message).await,
            "charged 5"
        );
    }
    let keys = bank.keys();
    assert_eq!(keys[1], keys[0]);
    assert_ne!(keys[2], keys[0]);
}

#[tokio::test]
async fn after_a_drop() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    drop_in_mid_charge(&bank, &registry, &mut conversation);
    assert_carried(&bank, conversation, || registry.clone()).await;
}

#[tokio::test]
async fn after_a_drop_and_restarts_that_empty_the_store() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    drop_in_mid_charge(&bank, &registry, &mut conversation);
    let restarted = || registry.clone().once_store(MemoryStore::default());
    assert_carried(&bank, reopened(&conversation), restarted).await;
}

#[tokio::test]
async fn after_a_drop_when_the_application_names_a_scope_for_each_message() {
    let (bank, registry) = bank();
    let scoped = || registry.scoped(fresh_scope());
    let mut conversation = asked("Pay.");
    drop_in_mid_charge(&bank, &scoped(), &mut conversation);
    assert_carried(&bank, conversation, scoped).await;
}

#[tokio::test]
async fn after_a_crash_that_left_only_the_conversation_from_before_the_run() {
    let (bank, registry, _) = bank_with_own_store();
    let stored = asked("Pay.");
    drop_in_mid_charge(&bank, &registry, &mut stored.clone());
    assert_carried(&bank, reopened(&stored), || registry.clone()).await;
}

#[tokio::test]
async fn after_a_timeout_and_messages_about_other_things() {
    let (bank, registry) = bank();
    let registry = hasty(&registry);
    let mut conversation = Conversation::new();
    bank.is_stuck.store(true, SeqCst);
    assert!(
        charge_after(&registry, &mut conversation, "Pay.")
            .await
            .contains("timeout")
    );
    bank.is_stuck.store(false, SeqCst);
    for _ in 0..6 {
        conversation.user("How is the weather?");
        let _ = runner(&registry, &[]).run(&mut conversation).await.unwrap();
    }
    assert_carried(&bank, conversation, || registry.clone()).await;
}

#[tokio::test]
async fn after_an_approved_call_was_dropped() {
    let (bank, registry) = bank();
    let deferring = registry
        .clone()
        .policy(|_, ()| Box::pin(async { Decision::Defer }));
    let mut conversation = Conversation::new();
    charge_after(&deferring, &mut conversation, "Pay.").await;
    let waiting = conversation.waiting().next().unwrap().clone();
    bank.is_stuck.store(true, SeqCst);
    let runner = runner(&deferring, &[]);
    drop_when_it_waits(
        runner
            .run(&mut conversation)
            .decide(&waiting, Decision::Allow),
    );
    bank.is_stuck.store(false, SeqCst);
    assert_carried(&bank, conversation, || registry.clone()).await;
}

#[tokio::test]
async fn insisting_within_one_message_does_not_run_it() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    drop_in_mid_charge(&bank, &registry, &mut conversation);
    conversation.user("Go on.");
    for _ in 0..3 {
        let _ = runner(&registry, &[("charge", 5)])
            .run(&mut conversation)
            .await
            .unwrap();
    }
    assert_eq!(bank.done(), ["charged 5"]);
    let _ = runner(&registry, &[("charge", 6)])
        .run(&mut conversation)
        .await
        .unwrap();
    assert_eq!(bank.done(), ["charged 5", "charged 6"]);
}

#[tokio::test]
async fn it_keeps_its_key_through_a_second_drop_and_a_closed_bank() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    drop_in_mid_charge(&bank, &registry, &mut conversation);
    charge_after(&registry, &mut conversation, "Go on.").await;
    conversation.user("Try again.");
    drop_in_mid_charge(&bank, &registry, &mut conversation);
    assert!(
        charge_after(&registry, &mut conversation, "Go on.")
            .await
            .contains("unknown")
    );

    bank.is_closed.store(true, SeqCst);
    assert!(
        charge_after(&registry, &mut conversation, "Try again.")
            .await
            .contains("closed")
    );
    bank.is_closed.store(false, SeqCst);
    charge_after(&registry, &mut conversation, "And now?").await;
    assert_eq!(bank.keys(), vec![bank.keys()[0].clone(); 3]);
}

#[tokio::test]
async fn a_result_that_was_lost_on_its_way_is_recovered_from_the_store() {
    let (bank, registry, store) = bank_with_own_store();
    store.latency_ms.store(20, SeqCst);
    let mut conversation = asked("Pay.");
    let runner = runner(&registry, &[("charge", 5)]);
    let charged = async {
        while bank.done().is_empty() {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        biased;
        _ = runner.run(&mut conversation).into_future() => unreachable!(),
        () = charged => {}
    }
    let result = charge_after(&registry, &mut conversation, "Go on.").await;
    assert!(
        result.starts_with("charged 5\n[This is the result"),
        "{result}"
    );
    assert_eq!(
        charge_after(&registry, &mut conversation, "Again.").await,
        "charged 5"
    );
    assert_eq!(bank.done().len(), 2);
}

/// The model gets the result that the conversation lacks, and the message after that is a new charge.
async fn assert_recovered(bank: &Bank, registry: &Registry, conversation: &mut Conversation) {
    let result = charge_after(registry, conversation, "Go on.").await;
    assert!(result.starts_with("charged 5\n[This is"), "{result}");
    assert_eq!(bank.done().len(), 1);
    let result = charge_after(registry, conversation, "Again.").await;
    assert_eq!(result, "charged 5");
}

#[tokio::test]
async fn a_result_that_was_lost_in_a_crash_is_recovered() {
    let (bank, registry, _) = bank_with_own_store();
    let stored = asked("Pay.");
    let runner = runner(&registry, &[("charge", 5)]);
    let _ = runner.run(&mut reopened(&stored)).await.unwrap();
    assert_recovered(&bank, &registry, &mut reopened(&stored)).await;
}

#[tokio::test]
async fn a_result_that_an_edit_removed_is_recovered() {
    let (bank, registry) = bank();
    let mut conversation = Conversation::new();
    charge_after(&registry, &mut conversation, "Pay.").await;
    conversation.truncate(1);
    assert_recovered(&bank, &registry, &mut conversation).await;
}

#[tokio::test]
async fn a_result_that_came_after_the_model_was_told_to_check_is_recovered() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    let mut elsewhere = conversation.clone();
    let slow_runner = runner(&registry, &[("charge", 5)]);
    let mut slow_run = slow_runner.run(&mut elsewhere).into_future();
    bank.is_stuck.store(true, SeqCst);
    drop_when_it_waits(&mut slow_run);
    let result = charge_after(&registry, &mut conversation, "Well?").await;
    assert!(result.contains("unknown"), "{result}");

    bank.is_stuck.store(false, SeqCst);
    let _ = slow_run.await.unwrap();
    assert_recovered(&bank, &registry, &mut conversation).await;
}

/// A conversation whose charge was dropped, and in which the model has been told to check first.
async fn reported(bank: &Bank, registry: &Registry) -> Conversation {
    let mut conversation = asked("Pay.");
    drop_in_mid_charge(bank, registry, &mut conversation);
    charge_after(registry, &mut conversation, "Go on.").await;
    conversation
}

#[tokio::test]
async fn a_crash_in_the_repeat_makes_the_outcome_unknown_again() {
    let (bank, registry) = bank();
    let mut stored = reported(&bank, &registry).await;
    stored.user("Try again.");
    drop_in_mid_charge(&bank, &registry, &mut stored.clone());
    let result = charge_after(&registry, &mut stored, "Go on.").await;
    assert!(result.contains("unknown"), "{result}");
    charge_after(&registry, &mut stored, "Try again.").await;
    assert_eq!(bank.keys(), vec![bank.keys()[0].clone(); 3]);
}

#[tokio::test]
async fn removing_the_message_that_allowed_a_repeat_forbids_it_again() {
    let (bank, registry) = bank();
    let mut conversation = reported(&bank, &registry).await;
    conversation.user("Try again.");
    conversation.truncate(3);
    let runner = runner(&registry, &[("charge", 5)]);
    let _ = runner.run(&mut conversation).await.unwrap();
    assert!(last_result(&conversation).contains("unknown"));
    assert_eq!(bank.done().len(), 1);
}

#[tokio::test]
async fn after_a_crash_when_the_application_takes_back_the_unanswered_message() {
    for earlier_messages in 0..2 {
        let (bank, registry) = bank();
        let mut stored = Conversation::new();
        for _ in 0..earlier_messages {
            stored.user("Hello.");
            let _ = runner(&registry, &[]).run(&mut stored).await.unwrap();
        }
        let len = stored.turns().len();
        stored.user("Pay.");
        drop_in_mid_charge(&bank, &registry, &mut stored.clone());
        stored.truncate(len);
        assert_carried(&bank, reopened(&stored), || registry.clone()).await;
    }
}

#[tokio::test]
async fn a_result_is_recovered_when_a_failed_run_is_rolled_back() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    let runner = runner(&registry, &[("charge", 5)]);
    let report = runner.run(&mut conversation).step().await.unwrap();
    assert!(report.is_none());
    conversation.truncate(0);
    assert_recovered(&bank, &registry, &mut conversation).await;
}

#[tokio::test]
async fn after_a_crash_that_followed_a_paused_reply() {
    let (bank, registry) = bank();
    let mut stored = asked("Pay.");
    let body = br#"{"content":[{"type":"text","text":"Searching."}],"stop_reason":"pause_turn"}"#;
    let paused = Reply::parse(Provider::Anthropic, body).unwrap();
    stored.push(paused, Vec::new()).unwrap();
    drop_in_mid_charge(&bank, &registry, &mut stored.clone());
    assert_carried(&bank, reopened(&stored), || registry.clone()).await;
}

#[tokio::test]
async fn after_a_crash_and_many_unanswered_messages() {
    let (bank, registry) = bank();
    let mut stored = asked("Pay.");
    drop_in_mid_charge(&bank, &registry, &mut reopened(&stored));
    for _ in 0..20 {
        stored.user("Hello?");
        stored = reopened(&stored);
    }
    assert_carried(&bank, stored, || registry.clone()).await;
}
