//! What a lasting store does between processes. The other processes are copies of this program.

use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use tokio::process::{Child, Command};
use tokio::time::timeout;
use tool_core::{Call, Decision, Deferred, Registry, tool, tools};

use crate::support::{FOREVER, Place, assert_unknown, call, eventually, receipt};

const RACERS: usize = 3;
const ORDERS: u32 = 10;
/// Longer than a store waits for a sign of life.
const SLOW_MILLIS: u64 = 7000;

fn spawn(place: &Place, role: &str) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--ignored", "--nocapture", "--exact", "processes::child"])
        .env("TOOL_CORE_TEST_ROLE", role)
        .env("TOOL_CORE_TEST_STORE", &place.kind)
        .env("TOOL_CORE_TEST_FOLDER", &place.folder)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

#[tokio::test]
#[ignore = "the other tests run this as a process of its own"]
async fn child() {
    let Ok(role) = env::var("TOOL_CORE_TEST_ROLE") else {
        return;
    };
    let kind = env::var("TOOL_CORE_TEST_STORE").unwrap();
    let place = &Place::new(&kind, env::var("TOOL_CORE_TEST_FOLDER").unwrap().as_ref());
    let registry = place.registry().await;
    match &*role {
        "race" => race(place, &registry).await,
        "slow" => drop(
            registry
                .dispatch_with(place, &call("pay", 1, SLOW_MILLIS))
                .await,
        ),
        _ => {
            let call = call("pay", 1, FOREVER);
            let deferred = &read_deferred(place)[0];
            tokio::join!(
                registry.dispatch_with(place, &call),
                registry.resume_with(place, deferred, Decision::Allow)
            );
        }
    }
}

/// Makes every call at the same time as the other racers, and prints the receipts.
async fn race(place: &Place, registry: &Registry<Place>) {
    let gate = place.folder.join("gate");
    fs::write(gate.join(std::process::id().to_string()), "").unwrap();
    eventually(|| fs::read_dir(&gate).unwrap().count() == RACERS).await;
    for (order, deferred) in (0..ORDERS).zip(read_deferred(place)) {
        let paid = registry.dispatch_with(place, &call("pay", order, 5)).await;
        let refunded = registry
            .resume_with(place, &deferred, Decision::Allow)
            .await;
        eprintln!("{}\n{}", receipt(&paid), receipt(&refunded));
    }
}

async fn write_deferred(place: &Place, calls: impl IntoIterator<Item = Call>) {
    let registry = place.registry().await;
    let mut waiting = Vec::new();
    for call in calls {
        let outcome = registry.dispatch_with(place, &call).await;
        waiting.push(outcome.deferred().unwrap().clone());
    }
    let json = serde_json::to_string(&waiting).unwrap();
    fs::write(place.folder.join("deferred"), json).unwrap();
}

fn read_deferred(place: &Place) -> Vec<Deferred> {
    serde_json::from_slice(&fs::read(place.folder.join("deferred")).unwrap()).unwrap()
}

pub async fn racing_processes_run_each_call_and_each_approval_once(place: &Place) {
    write_deferred(
        place,
        (ORDERS..2 * ORDERS).map(|order| call("refund", order, 5)),
    )
    .await;
    fs::create_dir(place.folder.join("gate")).unwrap();
    let racers: Vec<_> = (0..RACERS).map(|_| spawn(place, "race")).collect();
    let mut printed = Vec::new();
    for racer in racers {
        let output = racer.wait_with_output().await.unwrap();
        printed.push(String::from_utf8(output.stderr).unwrap());
    }

    let mut payments = place.payments();
    payments.sort_unstable();
    assert_eq!(payments, (0..2 * ORDERS).collect::<Vec<_>>(), "{printed:?}");
    assert_eq!(
        printed[0].matches("receipt ").count(),
        payments.len(),
        "{printed:?}"
    );
    assert!(
        printed.iter().all(|receipts| *receipts == printed[0]),
        "{printed:?}"
    );
}

pub async fn a_call_whose_process_was_killed_is_unknown(place: &Place) {
    write_deferred(place, [call("refund", 2, FOREVER)]).await;
    let mut victim = spawn(place, "stuck");
    place.wait_for_payments(2).await;
    victim.kill().await.unwrap();

    let registry = place.registry().await;
    let repeats = async {
        assert_unknown(
            &registry
                .dispatch_with(place, &call("pay", 1, FOREVER))
                .await,
        );
        let deferred = &read_deferred(place)[0];
        assert_unknown(&registry.resume_with(place, deferred, Decision::Allow).await);
    };
    // A store that did not notice the death would keep each repeat waiting for a minute.
    timeout(Duration::from_secs(50), repeats).await.unwrap();
    assert_eq!(place.payments().len(), 2);
}

pub async fn a_slow_call_in_a_living_process_is_waited_for(place: &Place) {
    let mut other = spawn(place, "slow");
    place.wait_for_payments(1).await;
    let registry = place.registry().await;
    let repeat = registry
        .dispatch_with(place, &call("pay", 1, SLOW_MILLIS))
        .await;
    assert_eq!(
        receipt(&repeat),
        format!("receipt 1 of process {}", other.id().unwrap())
    );
    other.wait().await.unwrap();
}

pub async fn what_the_first_release_stored_still_holds(place: &Place) {
    #[tool(description = "Refunds.", confirm)]
    fn refund(cents: u64) -> String {
        format!("Refunded {cents}.")
    }
    // The id is made unique, since all tests share one Redis server.
    let mut stored: serde_json::Value =
        serde_json::from_str(include_str!("../core/data/deferred-v1.json")).unwrap();
    stored["id"] = place.name().into();
    let deferred: Deferred = serde_json::from_value(stored).unwrap();
    for is_repeat in [false, true] {
        let registry = Registry::new(tools![refund]).unwrap();
        let registry = registry.once_store(place.open().await);
        let outcome = registry.resume(&deferred, Decision::Allow).await;
        assert_eq!(outcome.content(), "Refunded 250.");
        assert_eq!(outcome.is_repeat(), is_repeat);
    }
}
