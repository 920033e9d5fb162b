//! Two users never share a receipt, a key or an approval.

use tool_core::{CallInfo, Decision, MemoryStore, Registry, tool, tools};

use crate::support::{call, cause};

struct User(&'static str);

const ADA: User = User("ada");
const BOB: User = User("bob");

#[tool(description = "Charges.", once)]
fn charge(#[context] user: &User, #[call] call: &CallInfo, cents: u64) -> String {
    format!("{} {cents} {}", user.0, call.idempotency_key().unwrap())
}

fn anonymous() -> Registry<User> {
    let registry = Registry::with_context(tools![charge]).unwrap();
    registry.once_store(MemoryStore::default())
}

fn registry() -> Registry<User> {
    anonymous().identity(|user: &User| user.0.to_string())
}

#[tokio::test]
async fn an_identity_tells_users_apart_with_or_without_a_scope() {
    for registry in [registry(), registry().scoped("today")] {
        let mut repeats = Vec::new();
        for user in [ADA, BOB, ADA] {
            let outcome = registry.dispatch_with(&user, &call("charge", 5)).await;
            assert!(outcome.content().starts_with(user.0));
            repeats.push(outcome.is_repeat());
        }
        assert_eq!(repeats, [false, false, true]);
    }
}

#[tokio::test]
async fn a_deferred_call_is_resumed_only_for_its_own_user() {
    let registry = registry().policy_fn(|_, _| Decision::Defer);
    let waiting = registry.dispatch_with(&ADA, &call("charge", 5)).await;
    let deferred = waiting.deferred().unwrap();
    for _ in 0..2 {
        let bobs = registry.resume_with(&BOB, deferred, Decision::Allow).await;
        assert!(bobs.is_waiting() && cause(&bobs).contains("another user's"));
        let adas = registry.resume_with(&ADA, deferred, Decision::Allow).await;
        assert!(adas.content().starts_with("ada 5"));
    }
}

#[cfg(feature = "full")]
mod in_a_conversation {
    use std::sync::Arc;
    use std::sync::atomic::Ordering::SeqCst;

    use serde_json::json;
    use tool_core::{Conversation, ErrorKind};

    use super::*;
    use crate::chat::{asked, last_result, reopened, runner};
    use crate::support::{OwnStore, bank, drop_when_it_waits, kind};

    #[tokio::test]
    async fn a_cloned_conversation_charges_each_user_once() {
        let registry = registry();
        let template = asked("Pay.");
        let mut results = Vec::new();
        for user in [ADA, BOB, ADA] {
            let mut conversation = template.clone();
            let runner = runner(&registry, &[("charge", 5)]);
            let _ = runner.run_with(&user, &mut conversation).await.unwrap();
            results.push(last_result(&conversation));
        }
        let adas_key = results[0].strip_prefix("ada 5 ").unwrap();
        let bobs_key = results[1].strip_prefix("bob 5 ").unwrap();
        assert_ne!(adas_key, bobs_key);
        assert!(
            results[2].starts_with(&results[0]) && results[2].contains("not carried out again")
        );
    }

    #[tokio::test]
    async fn without_an_identity_the_application_is_told_what_to_set() {
        let view = anonymous().for_conversation(&mut asked("Pay."));
        let outcome = view.dispatch_with(&ADA, &call("charge", 5)).await;
        assert!(cause(&outcome).contains("registry.identity("));

        let broken = anonymous().identity(|_| panic!("nobody"));
        let outcome = broken.dispatch_with(&ADA, &call("charge", 5)).await;
        assert_eq!(kind(&outcome), ErrorKind::Internal);
    }

    #[tokio::test]
    async fn adding_an_identity_does_not_repeat_a_charge_of_the_first_release() {
        // That release scoped the call by the conversation's id alone.
        let turn_id = "7".repeat(64);
        let store = Arc::new(OwnStore::default());
        let before = anonymous().once_store(store.clone()).scoped(&turn_id);
        before.dispatch_with(&ADA, &call("charge", 5)).await;

        let turns = json!([{ "role": "user", "parts": [{ "type": "text", "text": "Pay." }] }]);
        let stored = json!({ "version": 1, "turn_id": turn_id, "turns": turns });
        let mut conversation: Conversation = serde_json::from_value(stored).unwrap();
        let runner = runner(&registry().once_store(store), &[("charge", 5)]);
        let _ = runner.run_with(&ADA, &mut conversation).await.unwrap();
        assert!(last_result(&conversation).contains("not carried out again"));
    }

    #[tokio::test]
    async fn an_applications_own_loop_carries_an_unknown_call_through_edits_and_copies_share_nothing()
     {
        let (bank, registry) = bank();
        let mut conversation = asked("Pay.");
        let copy = conversation.clone();
        bank.is_stuck.store(true, SeqCst);
        drop_when_it_waits(
            registry
                .for_conversation(&mut conversation)
                .dispatch(&call("charge", 5)),
        );
        assert!(!json!(copy).to_string().contains("records"));
        assert!(json!(conversation).to_string().contains("records"));

        conversation.replace_start(1, "Summary: the user wants to pay.");
        conversation.user("Go on.");
        let restarted = registry.once_store(MemoryStore::default());
        let view = restarted.for_conversation(&mut reopened(&conversation));
        assert!(view.dispatch(&call("charge", 5)).await.is_repeat());
        assert_eq!(bank.done().len(), 1);
    }
}
