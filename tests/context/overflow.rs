//! Shortening results, by the application and after a request overflowed.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tool_core::runner::{Budget, RetryReason};
use tool_core::transport::{Listener, Transport, TransportError};
use tool_core::{
    BoxFuture, Content, Conversation, Ending, Image, Provider, Reply, Request, Runner, Script,
};

use crate::support::{answer, asked, body, office, push_result, reopened, reply, results};
use crate::turns::PNG;

/// A model that answers any request up to a size, and notes the size of each.
#[derive(Clone)]
struct SmallModel {
    provider: Provider,
    max_bytes: usize,
    sizes: Arc<Mutex<Vec<usize>>>,
}

impl SmallModel {
    fn new(provider: Provider, max_bytes: usize) -> Self {
        Self {
            provider,
            max_bytes,
            sizes: Arc::default(),
        }
    }

    fn take_sizes(&self) -> Vec<usize> {
        std::mem::take(&mut self.sizes.lock().unwrap())
    }
}

impl Transport for SmallModel {
    fn provider(&self) -> Provider {
        self.provider
    }

    fn send<'a>(
        &'a self,
        request: &'a Request<'a>,
        _: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Reply, TransportError>> {
        let size = serde_json::to_vec(request).unwrap().len();
        self.sizes.lock().unwrap().push(size);
        let result = if size > self.max_bytes {
            Err(TransportError::new("prompt is too long").with_context_overflow(true))
        } else {
            Ok(reply(
                Provider::OpenAiChat,
                &json!({ "choices": [{ "message": { "content": "Done." } }] }),
            ))
        };
        Box::pin(std::future::ready(result))
    }
}

fn with_results(sizes: &[usize]) -> Conversation {
    let mut conversation = asked("Read them.");
    for (number, &size) in sizes.iter().enumerate() {
        push_result(
            &mut conversation,
            &format!("call_{number}"),
            format!("start {} end", "x".repeat(size - 10)),
        );
    }
    conversation
}

fn shortened(conversation: &Conversation) -> Vec<bool> {
    results(conversation)
        .iter()
        .map(|result| result.is_shortened())
        .collect()
}

#[test]
fn the_oldest_and_largest_results_lose_the_most() {
    let mut equal = with_results(&[20_000; 3]);
    assert!(!equal.shorten_results(60_000));
    assert!(equal.shorten_results(55_000));
    assert_eq!(shortened(&equal), [true, false, false]);
    assert!(!equal.shorten_results(55_000));

    let mut uneven = with_results(&[2_000, 100, 90_000]);
    uneven.shorten_results(40_000);
    assert_eq!(shortened(&uneven), [false, false, true]);
}

#[test]
fn shortening_is_stored_told_and_can_be_undone() {
    let whole = with_results(&[20_000; 3]);
    let overhead = body(Provider::OpenAiChat, &whole).len() - 60_000;
    let mut conversation = whole.clone();
    conversation.shorten_results(10_000);

    let mut conversation = reopened(&conversation);
    let sent = body(Provider::OpenAiChat, &conversation);
    assert!(
        (9_000..10_020).contains(&(sent.len() - overhead)),
        "{}",
        sent.len() - overhead
    );
    for clue in ["start ", "x end", "This result has 20000 bytes"] {
        assert_eq!(sent.matches(clue).count(), 3, "{clue}");
    }
    assert!(!sent.contains("read_result"));
    conversation.restore_results();
    assert_eq!(conversation, whole);
}

#[test]
fn a_shortened_result_is_sent_without_its_images() {
    let mut conversation = asked("Look.");
    push_result(
        &mut conversation,
        "call_1",
        Content::text("A shot.").with_image(Image::from_base64("image/png", PNG)),
    );
    assert!(body(Provider::Anthropic, &conversation).contains(PNG));
    conversation.shorten_results(0);
    let sent = body(Provider::Anthropic, &conversation);
    assert!(
        !sent.contains(PNG) && sent.contains(r"A shot.\n[1 attachment(s) left out"),
        "{sent}"
    );
    assert_eq!(results(&conversation)[0].images().len(), 1);
}

#[tokio::test]
async fn a_run_recovers_and_later_runs_start_from_there() {
    for &provider in Provider::ALL {
        let model = SmallModel::new(provider, 30_000);
        let runner = Runner::new(model.clone(), "m", office());
        let mut conversation = with_results(&[50_000; 4]);
        let ledger = answer(runner.run(&mut conversation)).await;
        let retries: Vec<_> = ledger
            .attempts()
            .iter()
            .map(|attempt| attempt.retry)
            .collect();
        assert_eq!(
            retries,
            [
                None,
                Some(RetryReason::Overflow),
                Some(RetryReason::Overflow)
            ]
        );
        assert!(
            results(&conversation)
                .iter()
                .all(|result| result.text().len() == 50_000)
        );

        model.take_sizes();
        conversation.user("Go on.");
        answer(runner.run(&mut reopened(&conversation))).await;
        assert_eq!(model.take_sizes().len(), 1);
    }
}

#[tokio::test]
async fn paged_results_are_shortened_from_what_was_shown() {
    let model = SmallModel::new(Provider::OpenAiChat, 25_000);
    let runner = Runner::new(model.clone(), "m", office()).page_results(8_000);
    answer(runner.run(&mut with_results(&[100_000; 4]))).await;
    assert_eq!(model.take_sizes().len(), 2);
}

#[tokio::test]
async fn retries_are_bounded_and_never_repeat_a_request() {
    let model = SmallModel::new(Provider::OpenAiChat, 0);
    for (max_overflow_retries, size, requests) in [
        (0, 200_000, 1),
        (2, 200_000, 3),
        (u32::MAX, 900, 2),
        (4, 100, 1),
    ] {
        let budget = Budget {
            max_overflow_retries,
            ..Budget::default()
        };
        let runner = Runner::new(model.clone(), "m", office()).budget(budget);
        let error = runner.run(&mut with_results(&[size])).await.unwrap_err();
        assert!(error.is_context_overflow());
        let sizes = model.take_sizes();
        assert_eq!(sizes.len(), requests);
        assert!(sizes.is_sorted_by(|earlier, later| earlier > later));
    }
}

#[tokio::test]
async fn a_reply_that_ran_out_of_context_is_asked_for_again_if_room_can_be_made() {
    let usage = json!({ "input_tokens": 70, "output_tokens": 5 });
    let cut = json!({ "content": [{ "type": "text", "text": "The" }], "stop_reason": "model_context_window_exceeded", "usage": usage });
    let runner = || {
        let script = Script::new(Provider::Anthropic)
            .reply(reply(Provider::Anthropic, &cut))
            .text("The answer.");
        Runner::new(script, "m", office())
    };
    let mut conversation = with_results(&[20_000]);
    let ledger = answer(runner().run(&mut conversation)).await;
    assert_eq!(ledger.attempts()[0].usage.input_tokens, Some(70));
    assert_eq!(conversation.turns().len(), 3);

    let report = runner().run(&mut asked("Hello")).await.unwrap();
    assert!(
        matches!(report.ending, Ending::CutOff(_)),
        "{:?}",
        report.ending
    );
}
