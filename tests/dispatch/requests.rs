//! Equal `once` calls of one request run once, and an outcome is known only when it has reached the conversation.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;
use tool_core::{
    Call, Conversation, Decision, Limits, MemoryStore, Outcome, Provider, Registry, Reply, Runner,
    Script, Tool, ToolError, tool, tools,
};

use crate::chat::{asked, last_result, reopened, results, runner};
use crate::support::{Bank, bank, bank_with_own_store, fresh_scope, hasty};

const CHARGE: (&str, u64) = ("charge", 5);

/// Lets the model make these calls and then answer.
async fn answer(registry: &Registry, conversation: &mut Conversation, calls: &[(&str, u64)]) {
    let _ = runner(registry, calls).run(conversation).await.unwrap();
}

/// Lets the model charge, and stops before its answer.
async fn step(registry: &Registry, conversation: &mut Conversation) {
    let runner = runner(registry, &[CHARGE]);
    runner.run(conversation).step().await.unwrap();
}

#[track_caller]
fn assert_repeat(conversation: &Conversation) {
    let result = last_result(conversation);
    assert!(result.starts_with("charged 5\n[This is"), "{result}");
}

/// A `charge` that counts its runs, and then fails in this way.
fn failing(bank: &Arc<Bank>, fail: fn() -> ToolError) -> (Registry, Arc<AtomicU64>) {
    let runs = Arc::new(AtomicU64::new(0));
    let counter = runs.clone();
    let handler = move |_| {
        counter.fetch_add(1, SeqCst);
        std::future::ready(Err::<String, _>(fail()))
    };
    let mut tools = bank.tools();
    let charge = Tool::dynamic("charge", "Charges.", tools[0].schema(), handler);
    tools[0] = charge.unwrap().once();
    let registry = Registry::new(tools).unwrap();
    (registry.identity(|()| "ada".to_owned()), runs)
}

#[tokio::test]
async fn an_error_that_does_not_say_what_happened_holds_back_its_reply_and_its_repeat() {
    let failures: [fn() -> ToolError; 3] = [
        || io::Error::from(io::ErrorKind::TimedOut).into(),
        || ToolError::interrupted("The bank did not answer."),
        || panic!("after the charge"),
    ];
    for fail in failures {
        let bank = Arc::new(Bank::default());
        let (registry, runs) = failing(&bank, fail);
        let mut conversation = Conversation::new();
        for message in ["Pay, and send it.", "Go on."] {
            conversation.user(message);
            answer(&registry, &mut conversation, &[CHARGE, ("send", 1)]).await;
            assert!(last_result(&conversation).contains("did not start"));
        }
        assert!(results(&conversation)[2].contains("First check"));
        assert_eq!((runs.load(SeqCst), bank.done().len()), (1, 0));
    }
}

#[tokio::test]
async fn a_failure_is_known_so_the_next_request_may_try_again() {
    let bank = Arc::new(Bank::default());
    let (registry, runs) = failing(&bank, || ToolError::failed("Declined."));
    let mut conversation = Conversation::new();
    for message in ["Pay.", "Try again."] {
        conversation.user(message);
        answer(&registry, &mut conversation, &[CHARGE, CHARGE, ("send", 1)]).await;
    }
    assert_eq!((runs.load(SeqCst), bank.done().len()), (2, 2));
}

#[tokio::test]
async fn a_result_that_middleware_replaced_with_an_error_is_recovered() {
    let errors: [fn() -> ToolError; 3] = [
        || ToolError::failed("The audit failed."),
        || ToolError::unavailable("The audit is down."),
        || panic!("in the audit"),
    ];
    for error in errors {
        let (bank, registry) = bank();
        let failing = registry.clone().wrap(move |call, (), next| {
            Box::pin(async move {
                let outcome = next.run(call).await;
                match call.name() {
                    "charge" => Outcome::new(call, Err(error())),
                    _ => outcome,
                }
            })
        });
        let mut conversation = asked("Pay.");
        answer(&failing, &mut conversation, &[CHARGE, ("send", 1)]).await;
        conversation.user("Go on.");
        answer(&registry, &mut conversation, &[CHARGE]).await;
        assert_repeat(&conversation);
        assert_eq!(bank.done(), ["charged 5"]);
    }
}

#[tokio::test]
async fn a_message_between_two_steps_belongs_to_the_request() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    step(&registry, &mut conversation).await;
    conversation.user("Hurry up.");
    answer(&registry, &mut conversation, &[CHARGE]).await;
    assert_repeat(&conversation);

    for charges in [2, 3] {
        conversation.user("Once more.");
        answer(&registry, &mut conversation, &[CHARGE]).await;
        assert_eq!(bank.done().len(), charges);
    }
    let keys = bank.keys();
    assert!(keys[0] != keys[1] && keys[1] != keys[2] && keys[0] != keys[2]);
}

#[tokio::test]
async fn a_message_beside_an_approval_belongs_to_the_request() {
    let (bank, registry) = bank();
    let deferring = registry.clone().policy_fn(|_, ()| Decision::Defer);
    let mut conversation = asked("Pay.");
    answer(&deferring, &mut conversation, &[CHARGE]).await;
    let waiting = conversation.waiting().next().unwrap().clone();
    conversation.user("Yes, do it.");
    let runner = runner(&registry, &[CHARGE]);
    let run = runner.run(&mut conversation);
    let _ = run.decide(&waiting, Decision::Allow).await.unwrap();
    assert_repeat(&conversation);
    assert_eq!(bank.done().len(), 1);
}

#[tokio::test]
async fn an_approval_that_is_resumed_outside_the_conversation_has_its_requests_key() {
    let (bank, registry) = bank();
    let registry = registry.policy_fn(|_, ()| Decision::Defer);
    let mut conversation = Conversation::new();
    for charges in 1..=3 {
        conversation.user("Pay.");
        answer(&registry, &mut conversation, &[CHARGE]).await;
        conversation = reopened(&conversation);
        let waiting = conversation.waiting().next().unwrap().clone();
        let outcome = registry.resume(&waiting, Decision::Allow).await;
        conversation.resolve(&outcome).unwrap();
        answer(&registry, &mut conversation, &[]).await;
        assert_eq!(bank.done().len(), charges);
    }
}

#[tokio::test]
async fn so_does_a_repeat_that_is_permitted() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    bank.is_stuck.store(true, SeqCst);
    answer(&hasty(&registry), &mut conversation, &[CHARGE, CHARGE]).await;
    bank.is_stuck.store(false, SeqCst);
    conversation.user("Go on.");
    answer(&registry, &mut conversation, &[CHARGE]).await;

    conversation.user("It did not go through.");
    let registry = registry.policy_fn(|_, ()| Decision::Defer);
    answer(&registry, &mut conversation, &[CHARGE]).await;
    let waiting = conversation.waiting().next().unwrap();
    let outcome = registry.resume(waiting, Decision::Allow).await;
    assert_eq!(outcome.content(), "charged 5");
    assert_eq!(bank.keys(), vec![bank.keys()[0].clone(); 2]);
}

#[tokio::test]
async fn a_result_that_was_resolved_twice_still_counts_after_an_edit() {
    let (bank, registry) = bank();
    let deferring = registry.clone().policy_fn(|_, ()| Decision::Defer);
    let mut conversation = asked("Pay.");
    answer(&deferring, &mut conversation, &[CHARGE]).await;
    let waiting = conversation.waiting().next().unwrap().clone();
    for _ in 0..2 {
        let outcome = registry.resume(&waiting, Decision::Allow).await;
        conversation.resolve(&outcome).unwrap();
    }
    answer(&registry, &mut conversation, &[]).await;
    conversation.user("Thanks.");
    conversation.truncate(1);
    answer(&registry, &mut conversation, &[CHARGE]).await;
    assert_eq!(bank.done().len(), 1);
}

#[tokio::test]
async fn a_tool_that_is_not_once_has_a_new_key_in_each_request() {
    let (bank, registry) = bank();
    let mut conversation = Conversation::new();
    for _ in 0..2 {
        conversation.user("Send it.");
        conversation = reopened(&conversation);
        answer(&registry, &mut conversation, &[("send", 1), ("send", 1)]).await;
    }
    let keys = bank.keys();
    assert!(keys[0] == keys[1] && keys[1] != keys[2] && keys[2] == keys[3]);
}

#[tokio::test]
async fn what_the_conversation_knows_holds_when_the_store_has_lost_it() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    step(&registry, &mut conversation).await;
    let mut conversation = reopened(&conversation);
    let restarted = registry.once_store(MemoryStore::default());
    answer(&restarted, &mut conversation, &[CHARGE]).await;
    assert_repeat(&conversation);
    assert_eq!(bank.done().len(), 1);
}

#[tokio::test]
async fn a_call_that_a_crash_lost_is_found_after_other_requests_and_its_retention() {
    let (bank, registry) = bank();
    let registry = registry.limits(Limits {
        once_retention: Duration::ZERO,
        ..Limits::default()
    });
    let stored = asked("Pay.");
    answer(&registry, &mut reopened(&stored), &[CHARGE]).await;

    let mut conversation = reopened(&stored);
    for _ in 0..3 {
        answer(&registry, &mut conversation, &[]).await;
        conversation.user("Did you pay?");
    }
    answer(&registry, &mut conversation, &[CHARGE]).await;
    assert_repeat(&conversation);
    assert_eq!(bank.done().len(), 1);
}

#[tokio::test]
async fn a_call_costs_one_claim_however_many_messages_had_no_answer() {
    let (_, registry, store) = bank_with_own_store();
    let mut conversation = Conversation::new();
    for _ in 0..2000 {
        conversation.user("Hello?");
        // A copy could have run calls, so each of these messages may follow a crash.
        drop(conversation.clone());
    }
    answer(&registry, &mut reopened(&conversation), &[CHARGE]).await;
    assert_eq!(store.claims.load(SeqCst), 1);
}

#[tokio::test]
async fn truncating_a_conversation_of_version_1_does_not_repeat_its_call() {
    let user = json!({ "role": "user", "parts": [{ "type": "text", "text": "Pay." }] });
    let result = json!({ "text": "charged 5" });
    let call = json!({ "type": "call", "id": "1", "name": "charge", "arguments": r#"{"cents":5}"#, "result": result });
    let reply = |part| json!({ "role": "model", "provider": "openai-chat", "parts": [part] });
    let done = reply(json!({ "type": "text", "text": "Done." }));
    let turns = json!([user, reply(call), done, user, done]);
    let stored = json!({ "version": 1, "turn_id": "7".repeat(64), "turns": turns });

    for len in [1, 2] {
        let (bank, registry) = bank();
        let mut conversation = reopened(&serde_json::from_value(stored.clone()).unwrap());
        conversation.truncate(len);
        answer(&registry, &mut conversation, &[CHARGE, ("charge", 6)]).await;
        assert!(results(&conversation)[len - 1].contains("not carried out again"));
        assert!(!bank.done().contains(&"charged 5".to_owned()));
    }
}

#[tokio::test]
async fn a_reply_that_was_cut_off_does_not_end_the_request() {
    let (bank, registry) = bank();
    let mut conversation = asked("Pay.");
    step(&registry, &mut conversation).await;
    let body = br#"{"content":[{"type":"text","text":"I ha"}],"stop_reason":"max_tokens"}"#;
    let cut_off = Reply::parse(Provider::Anthropic, body).unwrap();
    conversation.push(cut_off, Vec::new()).unwrap();
    conversation.user("Go on.");
    answer(&registry, &mut conversation, &[CHARGE]).await;
    assert_eq!(bank.done().len(), 1);
}

#[tokio::test]
async fn a_question_to_the_user_ends_the_request() {
    let (bank, registry) = bank();
    let mut conversation = Conversation::new();
    for charges in 1..=2 {
        conversation.user("One more coffee.");
        let script = Script::new(Provider::OpenAiChat).call("charge", r#"{"cents":5}"#);
        let script = script.call("ask_user", r#"{"question":"Anything else?"}"#);
        let runner = Runner::new(script, "a-model", registry.clone());
        let _ = runner
            .ask_user()
            .unwrap()
            .run(&mut conversation)
            .await
            .unwrap();
        conversation = reopened(&conversation);
        assert_eq!(bank.done().len(), charges);
    }
}

#[tokio::test]
async fn users_with_scopes_of_their_own_share_no_result_in_one_conversation() {
    let bank = Arc::new(Bank::default());
    let registry = Registry::new(bank.tools()).unwrap();
    let mut conversation = asked("Pay.");
    step(&registry.scoped(fresh_scope()), &mut conversation).await;
    let mut edited = conversation.clone();
    conversation.user("Mine too.");
    step(&registry.scoped(fresh_scope()), &mut conversation).await;
    assert_eq!(last_result(&conversation), "charged 5");

    edited.truncate(1);
    step(&registry.scoped(fresh_scope()), &mut edited).await;
    assert!(!last_result(&edited).contains("charged"));
    assert_eq!(bank.done().len(), 2);
}

#[tokio::test]
async fn a_new_request_runs_after_an_edit_has_removed_several_equal_calls() {
    let (bank, registry) = bank();
    let mut conversation = Conversation::new();
    for _ in 0..2 {
        conversation.user("Pay.");
        answer(&registry, &mut conversation, &[CHARGE]).await;
    }
    conversation.truncate(1);
    answer(&registry, &mut conversation, &[CHARGE]).await;
    conversation.user("Once more.");
    answer(&registry, &mut conversation, &[CHARGE]).await;
    assert_eq!(bank.done().len(), 3);
}

#[tokio::test]
async fn an_edited_call_is_not_repeated_in_either_spelling() {
    let (bank, registry) = bank();
    let capping = registry
        .clone()
        .policy_fn(|_, ()| Decision::edit(json!({ "cents": 4 })));
    let mut conversation = asked("Pay.");
    step(&capping, &mut conversation).await;
    answer(&registry, &mut conversation, &[CHARGE, ("charge", 4)]).await;
    assert_eq!(bank.done(), ["charged 4"]);
}

#[tokio::test]
async fn an_unknown_call_holds_back_a_later_one_that_is_approved_in_another_run() {
    let bank = Arc::new(Bank::default());
    let (registry, _) = failing(&bank, || ToolError::internal("a timeout"));
    let registry = registry.policy_fn(|_, ()| Decision::Defer);
    let mut conversation = asked("Pay, and send it.");
    answer(&registry, &mut conversation, &[CHARGE, ("send", 1)]).await;
    for waiting in conversation.waiting().cloned().collect::<Vec<_>>() {
        let runner = runner(&registry, &[]);
        let run = runner.run(&mut conversation);
        let _ = run.decide(&waiting, Decision::Allow).await.unwrap();
    }
    assert!(last_result(&conversation).contains("did not start"));
    assert!(bank.done().is_empty());
}

static CLOCK: AtomicU64 = AtomicU64::new(0);

#[tool(description = "Books.", once, confirm)]
fn book(cents: u64, #[arg(default = CLOCK.fetch_add(1, SeqCst))] at: u64) -> String {
    format!("{cents} at {at}")
}

fn two_bookings() -> [Call; 2] {
    ["1", "2"].map(|id| Call::new(id, "book", r#"{"cents":5}"#))
}

#[tokio::test]
async fn equal_deferred_calls_have_one_key_although_a_default_is_the_time() {
    let registry = Registry::new(tools![book]).unwrap().scoped(fresh_scope());
    let registry = registry.approver_fn(|_, ()| Decision::Defer);
    let mut repeats = Vec::new();
    for waiting in registry.dispatch_all(&two_bookings()).await {
        let deferred = serde_json::from_value(json!(waiting.deferred())).unwrap();
        let outcome = registry.resume(&deferred, Decision::Allow).await;
        repeats.push(outcome.status());
    }
    assert_eq!(repeats, ["ok", "repeat"]);
}

#[tokio::test]
async fn so_do_equal_calls_that_a_hook_edits() {
    let registry = Registry::new(tools![book]).unwrap().scoped(fresh_scope());
    let registry = registry.approver_fn(|call, ()| {
        let mut arguments = call.arguments();
        arguments["cents"] = json!(4);
        Decision::edit(arguments)
    });
    let outcomes = registry.dispatch_all(&two_bookings()).await;
    assert_eq!(
        [outcomes[0].status(), outcomes[1].status()],
        ["ok", "repeat"]
    );
}

#[tokio::test]
async fn guarded_arguments_are_built_once() {
    static CHECKS: AtomicU64 = AtomicU64::new(0);
    fn only_the_first_time(_: &str) -> Result<(), &'static str> {
        match CHECKS.fetch_add(1, SeqCst) {
            0 => Ok(()),
            _ => Err("it was checked before"),
        }
    }
    #[tool(description = "Orders.", once, confirm)]
    fn order(
        #[arg(validate = only_the_first_time)] sku: String,
        #[arg(default = 1)] count: u8,
    ) -> String {
        sku + &count.to_string()
    }
    let registry = Registry::new(tools![order]).unwrap().scoped(fresh_scope());
    let registry = registry.approver_fn(|call, ()| {
        assert_eq!(call.arguments(), json!({ "sku": "A", "count": 1 }));
        Decision::Allow
    });
    let call = Call::new("1", "order", r#"{"sku":"A"}"#);
    assert_eq!(registry.dispatch(&call).await.content(), "A1");
}
