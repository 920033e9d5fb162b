//! `assistant`, `truncate` and `replace_start`, and what they must not disturb.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tool_core::conversation::{Part, Turn};
use tool_core::{
    Conversation, Decision, Ending, Provider, Registry, Request, Runner, Script, Tool,
};

use crate::support::{answer, asked, office, plain, reopened, reply, results};

fn texts<'a>(turns: impl IntoIterator<Item = &'a Turn>) -> Vec<String> {
    turns.into_iter().map(Turn::text).collect()
}

/// A runner whose model calls `charge` and then answers, again and again, and the number of charges made.
fn charging() -> (Runner, Arc<AtomicUsize>) {
    let charges = Arc::new(AtomicUsize::new(0));
    let counter = charges.clone();
    let handler = move |_: Value| {
        counter.fetch_add(1, Ordering::SeqCst);
        std::future::ready("Charged.")
    };
    let charge = Tool::dynamic("charge", "Charges.", json!({ "type": "object" }), handler).unwrap();
    let mut script = Script::new(Provider::OpenAiChat);
    for _ in 0..4 {
        script = script.call("charge", "{}").text("Done.");
    }
    let registry = Registry::new([charge.once()]).unwrap();
    let registry = registry.identity(|()| "ada".to_owned());
    (Runner::new(script, "m", registry), charges)
}

/// A conversation in which a refund waits, and the runner that goes on with it.
async fn waiting() -> (Runner, Conversation) {
    let registry = Registry::new([plain("refund", "Refunds.").confirm()]).unwrap();
    let script = Script::new(Provider::OpenAiChat)
        .call("refund", "{}")
        .text("Done.");
    let runner = Runner::new(script, "m", registry.approver_fn(|_, ()| Decision::Defer));
    let mut conversation = asked("Refund it.");
    let report = runner.run(&mut conversation).await.unwrap();
    assert!(matches!(report.ending, Ending::Approval(_)));
    (runner, conversation)
}

#[test]
fn edits_return_what_they_remove_and_take_any_number() {
    let mut conversation = asked("a");
    conversation.assistant("b");
    conversation.user("c");
    conversation.assistant("d");

    assert!(conversation.truncate(usize::MAX).is_empty());
    assert_eq!(texts(&conversation.truncate(3)), ["d"]);
    assert_eq!(texts(&conversation.replace_start(2, "ab")), ["a", "b"]);
    assert!(conversation.replace_start(0, "first").is_empty());
    assert_eq!(texts(conversation.turns()), ["first", "ab", "c"]);
    assert_eq!(conversation.replace_start(usize::MAX, "all").len(), 3);
    assert_eq!(texts(&conversation.truncate(0)), ["all"]);
    assert_eq!(conversation, Conversation::new());
}

#[tokio::test]
async fn a_summary_does_not_let_a_once_call_run_again() {
    let (runner, charges) = charging();
    let mut conversation = asked("Charge it.");
    answer(runner.run(&mut conversation)).await;
    conversation.replace_start(3, "Summary: the user wants a charge.");
    answer(runner.run(&mut reopened(&conversation))).await;
    assert_eq!(charges.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn answering_an_earlier_message_again_does_not_repeat_its_once_call() {
    let (runner, charges) = charging();
    let mut conversation = asked("Charge it.");
    answer(runner.run(&mut conversation)).await;
    conversation.user("Thanks.");
    conversation.user("Goodbye.");

    let mut conversation = reopened(&conversation);
    for _ in 0..2 {
        conversation.truncate(1);
        answer(runner.run(&mut conversation)).await;
        assert_eq!(charges.load(Ordering::SeqCst), 1);
    }
    conversation.user("Charge it again.");
    answer(runner.run(&mut conversation)).await;
    assert_eq!(charges.load(Ordering::SeqCst), 2);
}

#[tokio::test]
async fn a_call_goes_on_waiting_through_edits_around_it() {
    let (runner, mut conversation) = waiting().await;
    conversation.assistant("A colleague will look at this.");
    conversation.replace_start(1, "Summary: the user wants a refund.");

    let mut conversation = reopened(&conversation);
    let call = conversation.waiting().next().unwrap().clone();
    answer(runner.run(&mut conversation).decide(&call, Decision::Allow)).await;
    assert_eq!(results(&conversation)[0].text(), "ran refund");
}

#[tokio::test]
async fn a_call_lapses_once_the_user_has_written_even_if_the_application_wrote_after() {
    let (runner, mut conversation) = waiting().await;
    conversation.user("Never mind.");
    conversation.assistant("Noted.");
    answer(runner.run(&mut conversation)).await;
    assert!(results(&conversation)[0].text().contains("did not run"));
}

#[tokio::test]
async fn a_waiting_call_that_is_removed_is_handed_back_and_cannot_be_decided() {
    let (runner, mut conversation) = waiting().await;
    let call = conversation.waiting().next().unwrap().clone();
    let removed = conversation.truncate(1);
    let Some(Part::Call(_, result)) = removed[0].parts().next() else {
        panic!("{removed:?}");
    };
    assert_eq!(result.waiting(), Some(&call));

    let error = runner
        .run(&mut conversation)
        .decide(&call, Decision::Allow)
        .await
        .unwrap_err();
    assert!(error.to_string().contains("is not waiting"), "{error}");
}

#[test]
fn bound_reasoning_is_left_out_after_what_came_before_it_changed() {
    let content = json!([{ "type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk" }, { "type": "text", "text": "Yes." }]);
    let message =
        json!({ "model": "claude-opus-5-5", "content": content, "stop_reason": "end_turn" });
    let is_replayed_after = |edit: fn(&mut Conversation)| {
        let mut conversation = asked("Is it?");
        conversation
            .push(reply(Provider::Anthropic, &message), Vec::new())
            .unwrap();
        conversation.user("Sure?");
        edit(&mut conversation);
        let conversation = reopened(&conversation);

        let request = Request::new(
            Provider::Anthropic,
            "claude-opus-5-5",
            &conversation,
            &office(),
        );
        serde_json::to_string(&request)
            .unwrap()
            .contains("c2lnbmVk")
    };
    assert!(is_replayed_after(|conversation| conversation.system("")));
    assert!(is_replayed_after(|conversation| drop(
        conversation.truncate(2)
    )));
    assert!(!is_replayed_after(
        |conversation| conversation.system("Be brief.")
    ));
    assert!(!is_replayed_after(|conversation| drop(
        conversation.replace_start(1, "Summary.")
    )));
}
