//! A call that is dropped before its tool begins has had no effect, and leaves no key taken.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokio::time::timeout;
use tool_core::Decision;

use crate::support::{bank_with_own_store, call, defer};

/// Less than the minute for which a repeat waits for a key that is left taken.
const PROMPTLY: Duration = Duration::from_secs(20);
/// With a latency of 40 ms, these fall on the way to `claim` and back, and on the way to `finish` and back.
const DROP_AFTER_MS: [u64; 4] = [20, 60, 100, 140];

#[tokio::test]
async fn a_drop_during_a_request_to_the_store_strands_no_key() {
    let (bank, registry, store) = bank_with_own_store();
    let registry = registry.scoped("ada");
    store.latency_ms.store(40, SeqCst);
    for millis in DROP_AFTER_MS {
        let call = call("charge", millis);
        let _ = timeout(Duration::from_millis(millis), registry.dispatch(&call)).await;
        let again = timeout(PROMPTLY, registry.dispatch(&call)).await.unwrap();
        assert!(again.content().starts_with("charged"), "{again:?}");
    }
    assert_eq!(bank.done().len(), DROP_AFTER_MS.len());
}

#[tokio::test]
async fn a_drop_during_a_request_to_the_store_strands_no_approval() {
    let (bank, registry, store) = bank_with_own_store();
    store.latency_ms.store(40, SeqCst);
    for millis in DROP_AFTER_MS {
        let deferred = defer(&registry, millis).await;
        let resume = || registry.resume(&deferred, Decision::Allow);
        let _ = timeout(Duration::from_millis(millis), resume()).await;
        let again = timeout(PROMPTLY, resume()).await.unwrap();
        assert_eq!(again.content(), format!("refunded {millis}"));
    }
    assert_eq!(bank.done().len(), DROP_AFTER_MS.len());
}

#[tokio::test]
#[ignore = "waits out the minute that a store has to answer"]
async fn a_claim_that_is_answered_too_late_strands_no_key() {
    let (bank, registry, store) = bank_with_own_store();
    let registry = registry.scoped("cy");
    store.latency_ms.store(32_000, SeqCst);
    let late = registry.dispatch(&call("charge", 5)).await;
    assert!(late.content().contains("did not run"), "{late:?}");

    store.latency_ms.store(0, SeqCst);
    let again = timeout(PROMPTLY, registry.dispatch(&call("charge", 5))).await;
    assert_eq!(again.unwrap().content(), "charged 5");
    assert_eq!(bank.done(), ["charged 5"]);
}

#[cfg(feature = "full")]
mod in_a_conversation {
    use std::future::pending;

    use tool_core::Batch;

    use super::*;
    use crate::chat::{asked, last_result, runner};
    use crate::support::{bank, drop_when_it_waits};

    #[tokio::test]
    async fn a_call_that_is_dropped_while_the_approver_waits_did_not_start() {
        let (bank, registry) = bank();
        let thinking = registry.clone().approver(|_, ()| Box::pin(pending()));
        let mut batch = Batch::new(&[call("refund", 1), call("send", 2)]);
        drop_when_it_waits(thinking.dispatch_batch(&mut batch));
        for outcome in batch.clone().into_outcomes() {
            assert!(outcome.content().contains("did not start"));
            assert!(outcome.error().unwrap().retryable());
        }

        let mut conversation = asked("Refund me.");
        drop_when_it_waits(runner(&thinking, &[("refund", 1)]).run(&mut conversation));
        assert!(last_result(&conversation).contains("did not start"));

        let allowing = registry.approver(|_, ()| Box::pin(async { Decision::Allow }));
        allowing.dispatch_batch(&mut batch).await;
        assert_eq!(bank.done(), ["refunded 1", "sent 2"]);
    }

    #[tokio::test]
    async fn an_approval_that_is_dropped_while_a_policy_waits_is_not_spent() {
        let (bank, registry) = bank();
        let mut conversation = asked("Refund me.");
        let _ = runner(&registry, &[("refund", 5)])
            .run(&mut conversation)
            .await
            .unwrap();
        let waiting = conversation.waiting().next().unwrap().clone();

        let thinking = registry.clone().policy(|_, ()| Box::pin(pending()));
        let runner = runner(&thinking, &[]);
        drop_when_it_waits(
            runner
                .run(&mut conversation)
                .decide(&waiting, Decision::Allow),
        );
        assert_eq!(conversation.waiting().next(), Some(&waiting));
        assert!(!registry.resume(&waiting, Decision::Allow).await.is_repeat());
        assert_eq!(bank.done(), ["refunded 5"]);
    }
}
