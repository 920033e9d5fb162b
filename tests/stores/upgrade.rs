//! Conversations of format version 2, each with what its store held. Release 0.2.0 wrote the files in `data/`.

use std::sync::Mutex;

use serde::Deserialize;
use serde_json::Value;
use tool_core::{
    CallInfo, Conversation, Decision, Provider, Registry, Runner, Script, tool, tools,
};

use crate::support::Place;

#[derive(Deserialize)]
struct Case {
    name: String,
    /// The idempotency key of each time that the handler began.
    charged: Vec<String>,
    rows: Vec<Value>,
    conversation: Conversation,
}

type Keys = Mutex<Vec<String>>;

#[tool(description = "Charges.", once)]
fn charge(#[context] keys: &Keys, #[call] call: &CallInfo, cents: u64) -> String {
    let key = call.idempotency_key().unwrap().to_owned();
    keys.lock().unwrap().push(key);
    format!("charged {cents}")
}

/// Reads the cases for this kind of store, and puts their rows into it.
#[allow(clippy::unused_async, reason = "only Redis waits")]
async fn restore(place: &Place) -> Vec<Case> {
    let lines = match &*place.kind {
        "sqlite" => include_str!("data/sqlite-v2.jsonl"),
        _ => include_str!("data/redis-v2.jsonl"),
    };
    let cases: Vec<Case> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for row in cases.iter().flat_map(|case| &case.rows) {
        #[cfg(feature = "sqlite")]
        if place.kind == "sqlite" {
            // The process that took a key has long been dead.
            let row = (
                row[0].as_str(),
                row[1].as_i64().map(|_| 0),
                row[2].as_i64(),
                row[3].as_str(),
            );
            let database = rusqlite::Connection::open(place.folder.join("once.db")).unwrap();
            let insert = "INSERT INTO tool_core_once VALUES (?1, ?2, ?3, ?4)";
            database.execute(insert, row).unwrap();
        }
        #[cfg(feature = "redis")]
        if place.kind == "redis" {
            let client = redis::Client::open(crate::support::redis_url()).unwrap();
            let mut connection = client.get_connection_manager().await.unwrap();
            let set = redis::Cmd::set(row[0].as_str().unwrap(), row[1].as_str().unwrap());
            set.exec_async(&mut connection).await.unwrap();
        }
    }
    cases
}

pub async fn what_the_second_release_left_half_done_goes_on(place: &Place) {
    let registry = Registry::with_context(tools![charge]).unwrap();
    let registry = registry
        .identity(|_| "ada".to_owned())
        .once_store(place.open().await);
    for case in restore(place).await {
        let mut conversation = case.conversation;
        let keys = Keys::default();
        // After each of three messages, how often the card has been charged since the upgrade.
        let mut charges = Vec::new();
        for _ in 0..3 {
            let waiting = conversation.waiting().next().cloned();
            conversation.user("Go on.");
            let mut script = Script::new(Provider::OpenAiChat);
            if case.name != "denied" || waiting.is_none() {
                script = script.call("charge", r#"{ "cents": 5 }"#);
            }
            let runner = Runner::new(script.text("Done."), "a-model", registry.clone());
            let mut run = runner.run_with(&keys, &mut conversation);
            if let Some(waiting) = &waiting {
                run = run.decide(waiting, Decision::Allow);
            }
            let _ = run.await.unwrap();
            charges.push(keys.lock().unwrap().len());
            conversation = serde_json::from_value(serde_json::json!(conversation)).unwrap();
        }

        let (expected, has_old_key) = match &*case.name {
            "crash" | "crash_then_messages" | "drop" => ([0, 1, 2], true),
            "warned" => ([1, 2, 3], true),
            "waiting" | "answered" => ([1, 2, 3], false),
            _ => ([0, 1, 2], false),
        };
        assert_eq!(charges, expected, "{}", case.name);
        let keys = keys.into_inner().unwrap();
        assert_eq!(
            case.charged.contains(&keys[0]),
            has_old_key,
            "{}",
            case.name
        );
        assert!(!case.charged.contains(&keys[1]) && keys[0] != keys[1]);
    }
}
