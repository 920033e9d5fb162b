//! Policies, approvers and deferred calls.

use std::sync::Arc;

use serde_json::json;
use tool_core::{
    Call, CallInfo, Decision, Deferred, ErrorKind, MemoryStore, Outcome, Registry, tool, tools,
};

use crate::support::{Journal, kind};

#[tool(description = "Refunds.", confirm)]
fn refund(
    #[context] journal: &Journal,
    #[call] call: &CallInfo,
    #[arg(range(max = 1000))] cents: u64,
) -> String {
    journal.write(cents);
    format!(
        "{} {}",
        call.id(),
        call.idempotency_key().map_or(0, str::len)
    )
}

fn registry() -> Registry<Journal> {
    Registry::with_context(tools![refund]).unwrap()
}

fn deferring() -> Registry<Journal> {
    registry().approver(|_, _| Box::pin(async { Decision::Defer }))
}

async fn ask(registry: &Registry<Journal>, journal: &Journal, cents: u64) -> Outcome {
    registry
        .dispatch_with(
            journal,
            &Call::new("call_1", "refund", json!({ "cents": cents }).to_string()),
        )
        .await
}

async fn defer(journal: &Journal) -> Deferred {
    ask(&deferring(), journal, 5)
        .await
        .deferred()
        .unwrap()
        .clone()
}

#[tokio::test]
async fn without_an_approver_a_confirm_tool_is_denied_whatever_the_policy_says() {
    let journal = Journal::default();
    for registry in [
        registry(),
        registry().policy(|_, _| Box::pin(async { Decision::Allow })),
    ] {
        let outcome = ask(&registry, &journal, 5).await;
        assert_eq!(kind(&outcome), ErrorKind::Denied);
        assert!(
            outcome
                .error()
                .unwrap()
                .source()
                .unwrap()
                .to_string()
                .contains("registry.approver(")
        );
        let validated = registry.validate(outcome.call()).unwrap();
        assert_eq!(kind(&validated.run_with(&journal).await), ErrorKind::Denied);
    }
    assert!(journal.entries().is_empty());
}

#[tokio::test]
async fn hooks_see_only_valid_calls_with_their_names_resolved() {
    #[derive(serde::Deserialize)]
    struct Amount {
        cents: u64,
    }
    let registry = registry().lenient().approver(|call, journal| {
        Box::pin(async move {
            journal.write(format!("{} {}", call.tool().name(), call.arguments()));
            if call.parse::<Amount>().unwrap().cents < 100 {
                Decision::Allow
            } else {
                Decision::deny("Too much.")
            }
        })
    });
    let journal = Journal::default();
    let outcome = registry
        .dispatch_with(
            &journal,
            &Call::new("call_1", "functions.Refund", r#"{"cents":"5"}"#),
        )
        .await;
    assert_eq!(outcome.content(), "call_1 0");
    assert_eq!(
        ask(&registry, &journal, 500).await.content(),
        r#"{"error":{"kind":"denied","message":"Too much.","retryable":false}}"#
    );
    assert_eq!(
        kind(&ask(&registry, &journal, 5000).await),
        ErrorKind::InvalidArguments
    );
    assert_eq!(
        journal.entries(),
        [r#"refund {"cents":5}"#, "5", r#"refund {"cents":500}"#]
    );
}

#[tokio::test]
async fn a_denial_beats_a_deferral_and_a_panic_is_no_approval() {
    let journal = Journal::default();
    let both = deferring()
        .policy(|_, _| Box::pin(async { Decision::Defer }))
        .policy(|_, _| Box::pin(async { Decision::deny("No.") }));
    assert!(ask(&both, &journal, 5).await.deferred().is_none());
    assert_eq!(
        kind(&ask(&registry().approver(|_, _| panic!("broken")), &journal, 5).await),
        ErrorKind::Internal
    );
    assert!(journal.entries().is_empty());
}

#[tokio::test]
async fn a_deferred_call_survives_a_restart_and_runs_once() {
    let journal = Journal::default();
    let store = Arc::new(MemoryStore::default());
    let waiting = ask(&deferring().once_store(store.clone()), &journal, 5).await;
    let stored = serde_json::to_string_pretty(waiting.deferred().unwrap()).unwrap();
    assert!(journal.entries().is_empty());
    for (decision, is_repeat) in [
        (Decision::Allow, false),
        (Decision::Allow, true),
        (Decision::deny("Too late."), true),
    ] {
        let restarted = deferring().once_store(store.clone());
        let outcome = restarted
            .resume_with(&journal, &serde_json::from_str(&stored).unwrap(), decision)
            .await;
        assert_eq!(
            (outcome.content(), outcome.is_repeat()),
            ("call_1 64", is_repeat)
        );
    }
    assert_eq!(journal.entries(), ["5"]);
}

#[tokio::test]
async fn waiting_and_resumed_outcomes_answer_the_call_as_it_was_written() {
    let registry = deferring().lenient();
    let journal = Journal::default();
    let call = Call::new("call_1", "Refund", r#"{ "cents": "5" }"#);
    let waiting = registry.dispatch_with(&journal, &call).await;
    let deferred = waiting.deferred().unwrap();
    assert_eq!(
        (deferred.tool(), deferred.arguments()),
        ("refund", r#"{"cents":5}"#)
    );
    let resumed = deferring()
        .resume_with(&journal, deferred, Decision::Allow)
        .await;
    assert_eq!(
        (waiting.call(), resumed.call(), resumed.content()),
        (&call, &call, "call_1 64")
    );
}

#[tokio::test]
async fn equal_calls_have_separate_approvals_and_a_denial_spends_one() {
    let registry = deferring();
    let journal = Journal::default();
    let first = defer(&journal).await;
    let second = defer(&journal).await;
    assert_eq!(
        registry
            .resume_with(&journal, &first, Decision::Defer)
            .await
            .deferred(),
        Some(&first)
    );
    for decision in [Decision::deny("No."), Decision::Allow] {
        assert_eq!(
            registry
                .resume_with(&journal, &first, decision)
                .await
                .error()
                .unwrap()
                .message(),
            "No."
        );
    }
    assert!(
        registry
            .resume_with(&journal, &second, Decision::Allow)
            .await
            .error()
            .is_none()
    );
    assert_eq!(journal.entries(), ["5"]);
}

#[tokio::test]
async fn a_resumed_call_is_validated_again_and_a_policy_can_still_deny_it() {
    let journal = Journal::default();
    let deferred = defer(&journal).await;
    let mut edited = json!(deferred);
    edited["arguments"] = r#"{"cents":5000}"#.into();
    let outcome = registry()
        .resume_with(
            &journal,
            &serde_json::from_value(edited).unwrap(),
            Decision::Allow,
        )
        .await;
    assert_eq!(kind(&outcome), ErrorKind::InvalidArguments);
    let revoked = registry().policy(|_, _| Box::pin(async { Decision::deny("Account closed.") }));
    assert_eq!(
        kind(
            &revoked
                .resume_with(&journal, &deferred, Decision::Allow)
                .await
        ),
        ErrorKind::Denied
    );
    assert!(journal.entries().is_empty());
}

#[tokio::test]
async fn format_1_opens_and_an_unknown_version_is_named() {
    let stored = include_str!("data/deferred-v1.json");
    let deferred: Deferred = serde_json::from_str(stored).unwrap();
    assert_eq!(
        json!(deferred),
        serde_json::from_str::<serde_json::Value>(stored).unwrap()
    );
    assert_eq!(deferred.arguments(), r#"{"cents":250}"#);
    let error = serde_json::from_str::<Deferred>(r#"{"other":[],"version":4}"#).unwrap_err();
    assert!(error.to_string().contains("format version 4"), "{error}");
}

/// bincode and postcard write the fields of one struct after another's, with no names and nothing between them.
#[tokio::test]
async fn every_format_opens_without_field_names() {
    use serde::Deserialize as _;
    use serde::de::value::{SeqAccessDeserializer, SeqDeserializer};

    let names = [
        "version",
        "id",
        "call_id",
        "call_name",
        "call_arguments",
        "tool",
        "arguments",
        "scope",
        "expires_at_ms",
        "issuer",
        "owner",
        "after",
        "is_edited",
        "is_external",
        "keys",
        "added",
    ];
    let old: Deferred = serde_json::from_str(include_str!("data/deferred-v1.json")).unwrap();
    let new = defer(&Journal::default()).await;
    let mut second = json!(new);
    second["version"] = json!(2);
    let stored = [
        old.clone(),
        new,
        serde_json::from_value(second).unwrap(),
        old,
    ];
    let mut values = Vec::new();
    for deferred in &stored {
        let fields = json!(deferred);
        values.extend(names.iter().filter_map(|name| fields.get(name).cloned()));
    }
    assert_eq!(values.len(), 8 + 16 + 14 + 8);

    let mut stream = SeqDeserializer::<_, serde_json::Error>::new(values.into_iter());
    for deferred in stored {
        let opened = Deferred::deserialize(SeqAccessDeserializer::new(&mut stream));
        assert_eq!(opened.unwrap(), deferred);
    }
    stream.end().unwrap();
}

#[tokio::test]
async fn registries_built_for_each_request_spend_an_approval_once() {
    let journal = Journal::default();
    let deferred = defer(&journal).await;
    for is_repeat in [false, true] {
        assert_eq!(
            registry()
                .resume_with(&journal, &deferred, Decision::Allow)
                .await
                .is_repeat(),
            is_repeat
        );
    }
    assert_eq!(journal.entries(), ["5"]);
}

#[tokio::test]
async fn spent_approvals_give_up_their_results_before_the_store_refuses() {
    // It has room for five keys. A deferred call takes one, and its decision another.
    let registry = deferring().once_store(MemoryStore::new(1290));
    let journal = Journal::default();
    ask(&registry, &journal, 5).await;
    let first = ask(&registry, &journal, 5)
        .await
        .deferred()
        .unwrap()
        .clone();
    let second = ask(&registry, &journal, 5)
        .await
        .deferred()
        .unwrap()
        .clone();
    for deferred in [&first, &second] {
        assert!(
            registry
                .resume_with(&journal, deferred, Decision::Allow)
                .await
                .error()
                .is_none()
        );
    }
    assert_eq!(
        kind(
            &registry
                .resume_with(&journal, &first, Decision::Allow)
                .await
        ),
        ErrorKind::Interrupted
    );
    assert_eq!(journal.entries().len(), 2);
}
