//! Dropping a run at each point where it waits.

use tool_core::runner::Ledger;
use tool_core::transport::{Listener, Transport, TransportError};
use tool_core::{BoxFuture, Decision, Ending, Provider, Reply, Request, Script};

use crate::support::{
    A17, B42, Shop, asked, gists, overloaded, poll_times, restarted, runner, script,
};

/// Waits once before each reply.
#[derive(Clone)]
struct Slow(Script);

impl Transport for Slow {
    fn provider(&self) -> Provider {
        self.0.provider()
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async {
            tokio::task::yield_now().await;
            self.0.send(request, listener).await
        })
    }
}

#[tokio::test]
async fn a_dropped_run_keeps_every_finished_result_and_can_go_on() {
    let mut seen = Vec::new();
    for polls in 1.. {
        let first = [
            ("track", A17),
            ("track", B42),
            ("charge", A17),
            ("ship", A17),
        ];
        let backoff = overloaded().with_retry_after(std::time::Duration::from_millis(5));
        let script = script()
            .calls(&first)
            .error(backoff)
            .text("")
            .calls(&[("charge", A17), ("ship", B42)])
            .text("Done.");
        let runner = runner(&Slow(script.clone()));
        let shop = Shop::default();
        let mut ledger = Ledger::new();
        let mut conversation = asked("Go.");
        let finished = poll_times(
            polls,
            runner
                .run_with(&shop, &mut conversation)
                .record(&mut ledger),
        )
        .await;

        let kept = gists(&conversation);
        assert!(
            shop.done().iter().all(|receipt| kept.contains(receipt)),
            "after {polls} polls: {kept:?}"
        );
        seen.push(kept.join(", "));
        let cancelled = ledger
            .attempts()
            .iter()
            .filter(|attempt| attempt.to_string().contains("cancelled"))
            .count();
        assert_eq!(ledger.runs(), 1);
        assert_eq!(ledger.attempts().len(), script.requests().len() + cancelled);
        assert!(polls > 1 || cancelled == 1);
        if finished.is_some() {
            break;
        }

        let report = runner
            .run_with(&shop, &mut restarted(&conversation))
            .await
            .unwrap();
        assert_eq!(report.answer(), Some("Done."));
        assert!(
            shop.done()
                .iter()
                .filter(|receipt| *receipt == "charged A17")
                .count()
                <= 1,
            "after {polls} polls"
        );
    }
    let stages = [
        "",
        "interrupted, interrupted, interrupted, interrupted",
        "tracked A17, tracked B42, interrupted, interrupted",
        "tracked A17, tracked B42, charged A17, interrupted",
        "tracked A17, tracked B42, charged A17, shipped A17",
    ];
    assert!(
        stages
            .iter()
            .all(|stage| seen.iter().any(|kept| kept == stage)),
        "{seen:#?}"
    );
}

#[tokio::test]
async fn a_dropped_run_loses_no_waiting_call() {
    let runner = runner(&script().calls(&[("refund", A17), ("track", A17)]));
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    assert!(
        poll_times(1, runner.run_with(&shop, &mut conversation))
            .await
            .is_none()
    );
    let report = runner
        .run_with(&shop, &mut restarted(&conversation))
        .await
        .unwrap();
    assert!(matches!(report.ending, Ending::Approval(calls) if calls.len() == 1));
}

#[tokio::test]
async fn a_run_dropped_among_approved_calls_says_which_may_have_run() {
    let mut seen = Vec::new();
    for polls in 1.. {
        let runner = runner(&Slow(script().calls(&[("refund", A17), ("refund", B42)])));
        let shop = Shop::default();
        let mut conversation = asked("Go.");
        let Ending::Approval(calls) = runner
            .run_with(&shop, &mut conversation)
            .await
            .unwrap()
            .ending
        else {
            panic!()
        };
        let run = runner.run_with(&shop, &mut conversation);
        let run = run
            .decide(&calls[0], Decision::Allow)
            .decide(&calls[1], Decision::Allow);
        if poll_times(polls, run).await.is_some() {
            break;
        }
        seen.push(format!(
            "{}; {} waiting",
            gists(&conversation).join(", "),
            conversation.waiting().count()
        ));
    }
    seen.dedup();
    let stages = [
        "interrupted, denied; 1 waiting",
        "refunded A17, interrupted; 0 waiting",
        "refunded A17, refunded B42; 0 waiting",
    ];
    assert_eq!(seen, stages);
}
