//! What every store does within one process.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tool_core::{Claim, Content, Decision, Document, Image, Registry, Tool};

use crate::support::{FOREVER, Place, assert_unknown, call, receipt};

/// Less than the minute for which a repeat waits for a key that is left taken.
const PROMPTLY: Duration = Duration::from_secs(40);

pub async fn a_key_is_taken_finished_and_released(place: &Place) {
    let store = place.open().await;
    let key = place.name();
    assert_eq!(store.read(&key).await.unwrap(), None);
    assert_eq!(store.claim(&key).await.unwrap(), Claim::Won);
    assert_eq!(store.claim(&key).await.unwrap(), Claim::Pending);
    assert_eq!(store.read(&key).await.unwrap(), Some(Claim::Pending));
    store.release(&key).await.unwrap();
    assert_eq!(store.claim(&key).await.unwrap(), Claim::Won);
    for receipt in ["", "paid\0'; é\n", "pending:a:b"] {
        store.finish(&key, receipt, None).await.unwrap();
        assert_eq!(
            store.claim(&key).await.unwrap(),
            Claim::Finished(receipt.into())
        );
    }
}

pub async fn only_a_finished_key_expires(place: &Place) {
    let store = place.open().await;
    let paid = Claim::Finished("paid".into());
    let cases = [
        (Duration::ZERO, Claim::Won),
        (Duration::from_millis(1), Claim::Won),
        (Duration::from_secs(3600), paid.clone()),
        (Duration::MAX, paid),
    ];
    for (keep, expected) in cases {
        let key = format!("{} {keep:?}", place.name());
        store.claim(&key).await.unwrap();
        store.finish(&key, "paid", Some(keep)).await.unwrap();
        sleep(Duration::from_millis(20)).await;
        let is_kept = store.read(&key).await.unwrap().is_some();
        assert_eq!(is_kept, expected != Claim::Won, "{keep:?}");
        assert_eq!(store.claim(&key).await.unwrap(), expected, "{keep:?}");
    }
}

pub async fn racing_calls_run_once(place: &Place) {
    let registry = place.registry().await;
    let mut racers = JoinSet::new();
    for _ in 0..50 {
        let registry = registry.clone();
        let place = place.clone();
        racers.spawn(async move { registry.dispatch_with(&place, &call("pay", 1, 20)).await });
    }
    let outcomes = racers.join_all().await;
    assert_eq!(place.payments(), [1]);
    assert_eq!(
        outcomes
            .iter()
            .filter(|outcome| !outcome.is_repeat())
            .count(),
        1
    );
    assert!(
        outcomes
            .iter()
            .all(|outcome| receipt(outcome).starts_with("receipt 1"))
    );
}

pub async fn a_repeat_gets_the_whole_result(place: &Place) {
    let handler = |_| async {
        Content::text("Paid.")
            .with_image(Image::new("image/png", [1, 2]))
            .with_document(Document::new("application/pdf", [3]))
            .with_data(json!({ "cents": 250 }))
    };
    let tool = Tool::dynamic(
        "pay",
        "Pays.",
        json!({ "additionalProperties": true, "type": "object" }),
        handler,
    );
    let registry = Registry::new([tool.unwrap().once()]).unwrap();
    let registry = registry.once_store(place.open().await).scoped(place.name());
    let first = registry.dispatch(&call("pay", 1, 0)).await;
    let repeat = registry.dispatch(&call("pay", 1, 0)).await;
    assert!(repeat.is_repeat());
    assert_eq!(receipt(&repeat), "Paid.");
    assert_eq!(repeat.images(), first.images());
    assert_eq!(repeat.documents(), first.documents());
    assert_eq!(repeat.data(), Some(&json!({ "cents": 250 })));
}

pub async fn an_approval_is_spent_by_its_first_decision(place: &Place) {
    let registry = place.registry().await;
    for (order, first) in [(1, Decision::Allow), (2, Decision::deny("No."))] {
        let waiting = registry
            .dispatch_with(place, &call("refund", order, 0))
            .await;
        let deferred = waiting.deferred().unwrap();
        let decided = registry.resume_with(place, deferred, first).await;
        for later in [Decision::Allow, Decision::deny("Too late.")] {
            let repeat = registry.resume_with(place, deferred, later).await;
            assert!(repeat.is_repeat());
            assert_eq!(repeat.content(), decided.content());
        }
    }
    assert_eq!(place.payments(), [1]);
}

pub async fn a_dropped_call_is_unknown(place: &Place) {
    let registry = place.registry().await;
    let call = call("pay", 1, FOREVER);
    tokio::select! {
        _ = registry.dispatch_with(place, &call) => unreachable!(),
        () = place.wait_for_payments(1) => {}
    }
    let repeat = timeout(PROMPTLY, registry.dispatch_with(place, &call)).await;
    assert_unknown(&repeat.unwrap());
    assert_eq!(place.payments(), [1]);
}

pub async fn a_call_dropped_at_any_point_leaves_no_key_taken(place: &Place) {
    let registry = place.registry().await;
    for polls in 1..=5 {
        let call = call("pay", polls, 1);
        let mut dispatch = Box::pin(registry.dispatch_with(place, &call));
        let mut polls_left = polls;
        poll_fn(|context| {
            polls_left -= 1;
            if dispatch.as_mut().poll(context).is_ready() || polls_left == 0 {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
        drop(dispatch);
        let had_begun = place.payments().contains(&polls);

        let again = timeout(PROMPTLY, registry.dispatch_with(place, &call)).await;
        assert_eq!(again.unwrap().is_repeat(), had_begun, "after {polls} polls");
    }
    assert_eq!(place.payments(), [1, 2, 3, 4, 5]);
}
