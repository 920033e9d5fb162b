//! `once`: no double purchase.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tool_core::{
    BoxError, BoxFuture, Call, CallInfo, Claim, ErrorKind, Limits, MemoryStore, OnceStore, Outcome,
};
use tool_core::{Registry, ToolError, tool, tools};

use crate::support::{Journal, kind};

#[tool(description = "Buys.", once, timeout = Duration::from_secs(60))]
async fn buy(
    #[context] journal: &Journal,
    #[call] call: &CallInfo,
    item: &str,
    #[arg(default = 1)] count: u8,
    extras: Option<BTreeSet<String>>,
) -> Result<String, ToolError> {
    journal.write(format!("{count} {item} {extras:?}"));
    tokio::task::yield_now().await;
    match item {
        "busy" => Err(ToolError::unavailable("Busy.")),
        "broken" => Err(ToolError::failed("Declined.").with_retryable(true)),
        "stuck" => std::future::pending().await,
        _ => Ok(call.idempotency_key().unwrap().to_owned()),
    }
}

fn registry() -> Registry<Journal> {
    let registry = Registry::with_context(tools![buy]).unwrap();
    registry.once_store(MemoryStore::default()).scoped("ada/1")
}

async fn order(registry: &Registry<Journal>, journal: &Journal, item: &str) -> Outcome {
    registry
        .dispatch_with(
            journal,
            &Call::new("call_0", "buy", json!({ "item": item }).to_string()),
        )
        .await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_hundred_racing_calls_run_once_and_another_scope_runs_again() {
    let registry = registry();
    let journal = Arc::new(Journal::default());
    let barrier = Arc::new(tokio::sync::Barrier::new(100));
    let mut racers = tokio::task::JoinSet::new();
    for _ in 0..100 {
        let registry = registry.clone();
        let journal = journal.clone();
        let barrier = barrier.clone();
        racers.spawn(async move {
            barrier.wait().await;
            order(&registry, &journal, "tea").await
        });
    }
    let (repeats, firsts): (Vec<_>, Vec<_>) = racers
        .join_all()
        .await
        .into_iter()
        .partition(Outcome::is_repeat);
    assert_eq!((firsts.len(), journal.entries().len()), (1, 1));
    assert!(
        repeats
            .iter()
            .all(|repeat| repeat.content().starts_with(firsts[0].content())
                && repeat.content().contains("not carried out again"))
    );

    let other = order(&registry.scoped("bob/1"), &journal, "tea").await;
    assert!(!other.is_repeat() && other.content() != firsts[0].content());
    assert_eq!(journal.entries().len(), 2);
}

#[tokio::test]
async fn equal_means_equal_after_validation() {
    let registry = registry().lenient();
    let journal = Journal::default();
    let spellings = [
        r#"{"item":"tea","count":2,"extras":["a","b"]}"#,
        r#"{ "extras": ["b", "a"], "count": 2.0, "item": "t\u0065a" }"#,
        r#"{"item":"tea","count":"2","extras":["a","b"]}"#,
        r#"{"item":"tea"}"#,
        r#"{"item":"tea","count":1,"extras":null}"#,
    ];
    let calls: Vec<_> = spellings
        .iter()
        .enumerate()
        .map(|(id, sent)| Call::new(id.to_string(), "buy", sent))
        .collect();
    let outcomes = registry.dispatch_all_with(&journal, &calls).await;
    assert_eq!(
        outcomes.iter().map(Outcome::is_repeat).collect::<Vec<_>>(),
        [false, true, true, false, true]
    );
    assert_eq!((outcomes[4].call().id(), journal.entries().len()), ("4", 2));
}

/// Stores and payment APIs hold these keys, so they must never change.
#[tokio::test]
async fn the_idempotency_key_is_stable() {
    assert_eq!(
        order(&registry(), &Journal::default(), "tea")
            .await
            .content(),
        "0df444eb6ab8f4be2ce662c334ff26b5790cd121ed3cdcab9d0bb8b55280d49a"
    );
}

#[tokio::test]
async fn without_a_scope_it_does_not_run() {
    let journal = Journal::default();
    let outcome = order(
        &Registry::with_context(tools![buy]).unwrap(),
        &journal,
        "tea",
    )
    .await;
    assert!(
        outcome
            .error()
            .unwrap()
            .source()
            .unwrap()
            .to_string()
            .contains("registry.scoped(")
    );
    assert!(journal.entries().is_empty());
}

#[tokio::test]
async fn only_a_call_without_effect_frees_its_key() {
    let registry = registry();
    let journal = Journal::default();
    for item in ["busy", "busy", "broken"] {
        assert!(!order(&registry, &journal, item).await.is_repeat());
    }
    let repeat = order(&registry, &journal, "broken").await;
    assert_eq!(
        repeat.content(),
        r#"{"error":{"kind":"failed","message":"Declined.","retryable":false}}"#
    );
    assert_eq!(journal.entries().len(), 3);
}

#[tokio::test]
async fn after_a_timeout_or_a_drop_the_outcome_is_unknown() {
    let journal = Journal::default();
    let soon = Duration::from_millis(5);
    let timed_out = Registry::with_context([buy::tool().timeout(soon)])
        .unwrap()
        .scoped("s");
    assert_eq!(
        kind(&order(&timed_out, &journal, "stuck").await),
        ErrorKind::Timeout
    );
    let dropped = registry();
    tokio::time::timeout(soon, order(&dropped, &journal, "stuck"))
        .await
        .unwrap_err();
    for registry in [timed_out, dropped] {
        let repeat = order(&registry, &journal, "stuck").await;
        assert!(
            repeat.is_repeat()
                && repeat.content().contains("outcome is unknown")
                && !repeat.error().unwrap().retryable()
        );
    }
    assert_eq!(journal.entries().len(), 2);
}

#[tokio::test]
async fn a_full_store_refuses_and_evicts_nothing_until_it_expires() {
    let journal = Journal::default();
    let full = registry().once_store(MemoryStore::new(300));
    assert!(order(&full, &journal, "tea").await.error().is_none());
    assert_eq!(
        kind(&order(&full, &journal, "milk").await),
        ErrorKind::Unavailable
    );
    assert!(order(&full, &journal, "tea").await.is_repeat());

    let forgetful = registry().once_store(MemoryStore::new(300)).limits(Limits {
        once_retention: Duration::ZERO,
        ..Limits::default()
    });
    for item in ["tea", "milk"] {
        assert!(order(&forgetful, &journal, item).await.error().is_none());
    }
    assert_eq!(journal.entries().len(), 3);
}

#[tokio::test]
async fn if_the_store_fails_the_tool_does_not_run() {
    struct Down;
    impl OnceStore for Down {
        fn claim<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<Claim, BoxError>> {
            Box::pin(async { Err("redis://:hunter2@application is down".into()) })
        }
        fn finish<'a>(
            &'a self,
            _: &'a str,
            _: &'a str,
            _: Option<Duration>,
        ) -> BoxFuture<'a, Result<(), BoxError>> {
            unreachable!()
        }
        fn release<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<(), BoxError>> {
            unreachable!()
        }
    }
    let journal = Journal::default();
    let outcome = order(&registry().once_store(Down), &journal, "tea").await;
    assert_eq!(kind(&outcome), ErrorKind::Unavailable);
    assert!(journal.entries().is_empty() && !outcome.content().contains("hunter2"));
}
