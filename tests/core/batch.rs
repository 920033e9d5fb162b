//! The calls of one reply: order, overlap, and stopping midway.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tool_core::{Batch, Call, Decision, ErrorKind, Limits, Outcome, Registry, tool, tools};

use crate::support::Journal;

const SECOND: Duration = Duration::from_secs(1);

async fn work(journal: &Journal, id: u8) -> u8 {
    journal.write(format!("+{id}"));
    sleep(SECOND).await;
    journal.write(format!("-{id}"));
    id
}

#[tool(description = "Reads.", read_only)]
async fn read(#[context] journal: &Journal, id: u8) -> u8 {
    work(journal, id).await
}

#[tool(description = "Writes.")]
async fn write(#[context] journal: &Journal, id: u8) -> u8 {
    assert!(id < 100);
    work(journal, id).await
}

#[tool(description = "Never answers.", timeout = Duration::from_millis(5))]
async fn stuck(id: u8) -> u8 {
    std::future::pending::<()>().await;
    id
}

fn registry() -> Registry<Journal> {
    Registry::with_context(tools![
        read,
        write,
        stuck,
        ..[write::tool().renamed("ask").confirm()]
    ])
    .unwrap()
}

fn calls(tools: &[&str]) -> Vec<Call> {
    tools
        .iter()
        .enumerate()
        .map(|(id, tool)| Call::new(id.to_string(), tool, format!(r#"{{"id":{id}}}"#)))
        .collect()
}

fn errors(outcomes: &[Outcome]) -> Vec<Option<(ErrorKind, bool)>> {
    outcomes
        .iter()
        .map(|outcome| {
            outcome
                .error()
                .map(|error| (error.kind(), error.retryable()))
        })
        .collect()
}

#[tokio::test(start_paused = true)]
async fn reads_overlap_up_to_the_limit() {
    for (max_concurrency, seconds) in [(16, 1), (3, 3), (0, 8)] {
        let registry = registry().limits(Limits {
            max_concurrency,
            ..Limits::default()
        });
        let started = Instant::now();
        let outcomes = registry
            .dispatch_all_with(&Journal::default(), &calls(&["read"; 8]))
            .await;
        assert_eq!(started.elapsed(), SECOND * seconds);
        assert_eq!(
            outcomes.iter().map(Outcome::content).collect::<String>(),
            "01234567"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_keeps_its_place() {
    let journal = Journal::default();
    registry()
        .dispatch_all_with(
            &journal,
            &calls(&["read", "read", "write", "write", "read"]),
        )
        .await;
    assert_eq!(journal.entries().concat(), "+0+1-0-1+2-2+3-3+4-4");
}

#[tokio::test(start_paused = true)]
async fn one_failure_costs_no_other_call_its_result() {
    let mut calls = calls(&["nothing", "write", "write", "write", "read"]);
    calls[1] = Call::new("1", "write", r#"{"id":100}"#);
    calls[2] = Call::new("2", "write", "{");
    let outcomes = registry()
        .dispatch_all_with(&Journal::default(), &calls)
        .await;
    let failures = [
        (ErrorKind::UnknownTool, true),
        (ErrorKind::Internal, false),
        (ErrorKind::Truncated, true),
    ];
    assert_eq!(
        errors(&outcomes),
        [&failures.map(Some)[..], &[None, None]].concat()
    );
}

#[tokio::test(start_paused = true)]
async fn after_a_write_times_out_later_writes_do_not_start() {
    let journal = Journal::default();
    let outcomes = registry()
        .dispatch_all_with(&journal, &calls(&["stuck", "write", "read"]))
        .await;
    assert_eq!(
        errors(&outcomes),
        [
            Some((ErrorKind::Timeout, false)),
            Some((ErrorKind::Interrupted, true)),
            None
        ]
    );
    assert!(outcomes[1].content().contains("did not start"));
    assert_eq!(journal.entries(), ["+2", "-2"]);
}

#[tokio::test(start_paused = true)]
async fn a_write_never_overtakes_a_deferred_one() {
    let registry = registry().approver(|_, _| Box::pin(async { Decision::Defer }));
    let journal = Journal::default();
    let outcomes = registry
        .dispatch_all_with(&journal, &calls(&["ask", "write", "ask", "read"]))
        .await;
    assert_eq!(
        outcomes
            .iter()
            .map(|outcome| outcome.deferred().is_some())
            .collect::<Vec<_>>(),
        [true, false, true, false]
    );
    assert_eq!(errors(&outcomes)[1], Some((ErrorKind::Interrupted, true)));
    assert_eq!(journal.entries(), ["+3", "-3"]);
}

#[tokio::test(start_paused = true)]
async fn calls_past_the_cap_are_answered_but_not_run() {
    let journal = Journal::default();
    let outcomes = registry()
        .dispatch_all_with(&journal, &calls(&["read"; 130]))
        .await;
    assert_eq!(
        errors(&outcomes)[127..],
        [
            None,
            Some((ErrorKind::TooLarge, true)),
            Some((ErrorKind::TooLarge, true))
        ]
    );
    assert_eq!(journal.entries().len(), 2 * 128);
}

#[tokio::test(start_paused = true)]
async fn a_batch_that_is_dropped_midway_knows_how_far_it_got() {
    let registry = registry();
    let journal = Journal::default();
    let mut batch = Batch::new(&calls(&["write", "write", "write", "read"]));
    timeout(
        SECOND * 3 / 2,
        registry.dispatch_batch_with(&journal, &mut batch),
    )
    .await
    .unwrap_err();
    let may_have_run = Some((ErrorKind::Interrupted, false));
    let did_not_start = Some((ErrorKind::Interrupted, true));
    assert_eq!(
        errors(&batch.clone().into_outcomes()),
        [None, may_have_run, did_not_start, did_not_start]
    );

    registry.dispatch_batch_with(&journal, &mut batch).await;
    assert_eq!(
        errors(&batch.into_outcomes()),
        [None, may_have_run, did_not_start, None]
    );
    assert_eq!(journal.entries().concat(), "+0-0+1+3-3");
}
