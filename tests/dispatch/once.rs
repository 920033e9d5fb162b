//! Which calls are equal, and what a store in memory keeps of them.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::task::JoinSet;
use tool_core::{Claim, ErrorKind, MemoryStore, OnceStore, Outcome, Registry, tool, tools};

use crate::support::{Bank, bank_with_own_store, call, kind};

#[test]
fn a_default_that_the_schema_hides_is_not_guessed() {
    fn everyone() -> Vec<String> {
        vec!["everyone".to_owned()]
    }
    #[derive(Deserialize, serde::Serialize, JsonSchema)]
    struct Mail {
        #[serde(default = "everyone", skip_serializing_if = "is_everyone")]
        to: Vec<String>,
    }
    fn is_everyone(to: &[String]) -> bool {
        to == everyone()
    }
    #[tool(description = "Mails.", once)]
    fn mail(mail: Mail) -> String {
        mail.to.join(",")
    }
    let refused = Registry::new(tools![mail]).unwrap_err();
    assert!(refused.to_string().contains("at `mail.to`"));
}

#[tool(description = "Exports a report.", once)]
async fn export(cents: u64) -> String {
    tokio::task::yield_now().await;
    format!("{cents:>10000}")
}

/// Room for about six of `export`'s results, or for 256 keys.
fn small_store() -> Registry {
    let registry = Registry::new(tools![export]).unwrap();
    registry.once_store(MemoryStore::new(64 << 10))
}

fn has_result(outcome: &Outcome) -> bool {
    outcome.error().is_none()
}

#[tokio::test]
async fn large_results_are_shed_and_their_keys_kept() {
    let ada = small_store().scoped("ada");
    let bob = ada.scoped("bob");
    bob.dispatch(&call("export", 0)).await;
    for cents in 0..30 {
        assert!(has_result(&ada.dispatch(&call("export", cents)).await));
    }

    let oldest = ada.dispatch(&call("export", 0)).await;
    assert!(oldest.is_repeat());
    assert!(oldest.content().contains("no longer kept"));
    assert!(has_result(&ada.dispatch(&call("export", 29)).await));
    assert!(has_result(&bob.dispatch(&call("export", 0)).await));
    assert!(has_result(&bob.dispatch(&call("export", 1)).await));
}

#[tokio::test]
async fn one_scope_cannot_take_every_key_even_with_calls_under_way() {
    let bank = Arc::new(Bank::default());
    let ada = Registry::new(bank.tools())
        .unwrap()
        .once_store(MemoryStore::new(64 << 10))
        .scoped("ada");
    bank.is_stuck.store(true, SeqCst);
    let mut calls = JoinSet::new();
    for cents in 0..300 {
        let ada = ada.clone();
        calls.spawn(async move { ada.dispatch(&call("charge", cents)).await });
    }
    let refused = calls.join_next().await.unwrap().unwrap();
    assert_eq!(kind(&refused), ErrorKind::Unavailable);
    assert_eq!(bank.done().len(), 64);

    bank.is_stuck.store(false, SeqCst);
    assert!(has_result(
        &ada.scoped("bob").dispatch(&call("charge", 1)).await
    ));
}

#[tokio::test]
async fn calls_that_finish_together_do_not_overfill_the_store() {
    let store = MemoryStore::new(64 << 10);
    let keys: Vec<_> = (0..100).map(|key| key.to_string()).collect();
    for key in &keys {
        assert_eq!(store.claim(key).await.unwrap(), Claim::Won);
    }
    for key in &keys {
        store
            .finish(key, &"x".repeat(10_000), Some(Duration::from_secs(3600)))
            .await
            .unwrap();
    }
    let mut bytes = 0;
    for key in &keys {
        let Claim::Finished(receipt) = store.claim(key).await.unwrap() else {
            panic!("{key} was lost");
        };
        bytes += receipt.len();
    }
    assert!(bytes <= 64 << 10, "{bytes}");
}

#[tokio::test]
async fn a_key_and_a_receipt_of_the_first_release_still_hold() {
    let (bank, _, store) = bank_with_own_store();
    let registry = Registry::new(bank.tools())
        .unwrap()
        .once_store(store.clone());
    let key = "7597e3a8060dcb18c09b37ef405dbf26b983d7e8d11cb9cb1a02e1ff51c5c542";
    let receipt = r#"{"text":"charged earlier","images":[],"is_cut":false,"is_error":false}"#;
    store.finish(key, receipt, None).await.unwrap();
    let outcome = registry.scoped("ada/1").dispatch(&call("charge", 5)).await;
    assert!(outcome.content().starts_with("charged earlier"));
    assert!(bank.done().is_empty());
}

#[cfg(feature = "full")]
mod in_a_conversation {
    use tool_core::Tool;

    use super::*;
    use crate::chat::{asked, last_result, runner};
    use crate::support::{cause, fresh_scope, registry};

    #[tokio::test]
    async fn registries_built_for_each_request_share_the_default_store() {
        let bank = Arc::new(Bank::default());
        let scope = fresh_scope();
        let conversation = asked("Pay.");
        for _ in 0..2 {
            registry(&bank)
                .scoped(&scope)
                .dispatch(&call("charge", 1))
                .await;
            let runner = runner(&registry(&bank), &[("charge", 2)]);
            let _ = runner.run(&mut conversation.clone()).await.unwrap();
        }
        assert_eq!(bank.done(), ["charged 1", "charged 2"]);
    }

    #[tokio::test]
    async fn a_conversations_scope_is_not_enough_for_a_tool_that_takes_a_context() {
        #[tool(description = "Charges.", once)]
        fn charge(#[context] user: &String, cents: u64) -> String {
            format!("charged {user} {cents}")
        }
        let registry = Registry::with_context(tools![charge]).unwrap();
        let template = asked("Pay.");
        for user in ["ada", "bob"].map(String::from) {
            let mut conversation = template.clone();
            let unscoped = runner(&registry, &[("charge", 5)]);
            let _ = unscoped.run_with(&user, &mut conversation).await.unwrap();
            assert!(last_result(&conversation).contains("internal"));

            let mut conversation = template.clone();
            let scoped = runner(&registry.scoped(fresh_scope()), &[("charge", 5)]);
            let _ = scoped.run_with(&user, &mut conversation).await.unwrap();
            assert_eq!(last_result(&conversation), format!("charged {user} 5"));
        }
    }

    #[tokio::test]
    async fn nor_is_it_enough_for_a_method_or_a_closure_with_state() {
        let bank = Arc::new(Bank::default());
        let user = "ada".to_owned();
        let handler = move |_| std::future::ready(user.clone());
        let closure = Tool::dynamic(
            "charge",
            "Charges.",
            bank.tools::<()>()[0].schema(),
            handler,
        );
        for tools in [bank.tools(), vec![closure.unwrap().once()]] {
            let registry = Registry::new(tools).unwrap();
            let view = registry.for_conversation(&mut asked("Pay."));
            let outcome = view.dispatch(&call("charge", 5)).await;
            assert!(cause(&outcome).contains("registry.identity("));
        }

        let stateless = Registry::new(tools![export]).unwrap();
        let view = stateless.for_conversation(&mut asked("Export."));
        assert!(has_result(&view.dispatch(&call("export", 5)).await));
    }
}
