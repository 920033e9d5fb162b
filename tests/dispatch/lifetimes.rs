//! Deferred calls expire.

use std::time::{Duration, SystemTime};

use tool_core::{Decision, ErrorKind, Limits, Registry};

use crate::support::{bank, defer, kind};

fn with_lifetime(registry: Registry, deferred_lifetime: Duration) -> Registry {
    registry.limits(Limits {
        deferred_lifetime,
        ..Limits::default()
    })
}

#[tokio::test]
async fn an_expired_call_never_runs_and_stops_waiting() {
    let (bank, registry) = bank();
    let deferred = defer(&with_lifetime(registry.clone(), Duration::ZERO), 5).await;
    assert!(deferred.expires_at().unwrap() <= SystemTime::now());
    let outcome = registry.resume(&deferred, Decision::Allow).await;
    assert_eq!(kind(&outcome), ErrorKind::Denied);
    assert!(outcome.content().contains("expired"));
    assert!(!outcome.is_waiting());
    assert!(bank.done().is_empty());
}

#[tokio::test]
async fn the_longest_lifetime_is_stored_as_a_number_that_any_store_keeps() {
    let (_, registry) = bank();
    let registry = with_lifetime(registry, Duration::MAX);
    let deferred = defer(&registry, 5).await;
    assert!(
        serde_json::json!(deferred)["expires_at_ms"]
            .as_u64()
            .unwrap()
            < 1 << 53
    );
    assert_eq!(
        registry.resume(&deferred, Decision::Allow).await.content(),
        "refunded 5"
    );
}
