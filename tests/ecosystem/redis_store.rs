//! The Redis store, against the server that `TOOL_CORE_REDIS_URL` names.

#[path = "../../examples/redis_once.rs"]
#[expect(dead_code, reason = "its `main`")]
mod example;

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, process};

use example::RedisStore;
use redis::AsyncTypedCommands;
use tokio::task::JoinSet;
use tool_core::{Call, Claim, OnceStore, Registry, tool, tools};

/// Set for the two copies of this test that race.
const RACE: &str = "TOOL_CORE_REDIS_RACE";
const ORDERS: u32 = 20;

async fn connect() -> RedisStore {
    RedisStore::connect(&env::var("TOOL_CORE_REDIS_URL").expect("TOOL_CORE_REDIS_URL"))
        .await
        .unwrap()
}

fn fresh_name() -> String {
    format!("tool-core-test-{:x}", fastrand::u128(..))
}

#[tool(description = "Pay for an order.", once)]
async fn pay(#[context] store: &RedisStore, race: &str, order: u32) -> redis::RedisResult<String> {
    store.0.clone().incr(format!("{race}:payments"), 1).await?;
    tokio::time::sleep(Duration::from_millis(10)).await;
    Ok(format!("receipt {order} of process {}", process::id()))
}

/// Makes five equal calls for each order, at the same time as the other process, and prints the receipts.
async fn run_replica(race: &str) {
    let mut store = connect().await;
    let registry = Registry::with_context(tools![pay])
        .unwrap()
        .once_store(store.clone())
        .scoped(race);
    for order in 0..ORDERS {
        let gate = format!("{race}:gate:{order}");
        store.0.incr(&gate, 1).await.unwrap();
        while store.0.get_int(&gate).await.unwrap() != Some(2) {}
        let call = Call::new(
            "call_1",
            "pay",
            format!(r#"{{"race":"{race}","order":{order}}}"#),
        );
        let calls = (0..5).map(|_| {
            let (registry, store, call) = (registry.clone(), store.clone(), call.clone());
            async move { registry.dispatch_with(&store, &call).await }
        });
        for outcome in calls.collect::<JoinSet<_>>().join_all().await {
            eprintln!("{}", outcome.content().lines().next().unwrap());
        }
    }
}

#[tokio::test]
#[ignore = "needs a Redis server at TOOL_CORE_REDIS_URL"]
async fn two_racing_processes_run_a_call_once() {
    if let Ok(race) = env::var(RACE) {
        // A replica whose rival has died must not wait at the gate for good.
        return tokio::time::timeout(Duration::from_secs(120), run_replica(&race))
            .await
            .unwrap();
    }
    let (mut store, race) = (connect().await, fresh_name());
    let replicas = [(); 2].map(|()| {
        let mut replica = Command::new(env::current_exe().unwrap());
        replica
            .args(["--ignored", "--nocapture", "two_racing_processes"])
            .env(RACE, &race);
        replica
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    });
    let [first, second] = replicas
        .map(|replica| String::from_utf8(replica.wait_with_output().unwrap().stderr).unwrap());
    assert_eq!(
        store.0.get(format!("{race}:payments")).await.unwrap(),
        Some(ORDERS.to_string())
    );
    assert_eq!(
        first
            .lines()
            .filter(|line| line.starts_with("receipt "))
            .count(),
        5 * ORDERS as usize,
        "{first}"
    );
    assert_eq!(first, second);
}

#[tokio::test]
#[ignore = "needs a Redis server at TOOL_CORE_REDIS_URL"]
async fn only_a_finished_key_expires() {
    let (store, key) = (connect().await, fresh_name());
    let seconds_left = async || {
        store
            .0
            .clone()
            .ttl(format!("tool-core:once:{key}"))
            .await
            .unwrap()
            .raw()
    };
    assert_eq!(
        [
            store.claim(&key).await.unwrap(),
            store.claim(&key).await.unwrap()
        ],
        [Claim::Won, Claim::Pending]
    );
    assert_eq!(seconds_left().await, -1);
    store.release(&key).await.unwrap();
    assert_eq!(store.claim(&key).await.unwrap(), Claim::Won);

    for keep in [None, Some(Duration::MAX)] {
        store.finish(&key, "", keep).await.unwrap();
        assert_eq!(
            (store.claim(&key).await.unwrap(), seconds_left().await),
            (Claim::Finished(String::new()), -1)
        );
    }
    store
        .finish(&key, "paid", Some(Duration::from_secs(3600)))
        .await
        .unwrap();
    assert_eq!(
        store.claim(&key).await.unwrap(),
        Claim::Finished("paid".into())
    );
    assert!((1..=3601).contains(&seconds_left().await));
}
