//! The HTTP transport against servers that fail. In each test the model first ships an order, which must happen once.

mod additions;
mod hosts;
#[cfg(feature = "with-sigv4")]
mod sigv4;

use std::error::Error;
use std::time::Duration;

use serde_json::json;
use tool_core::runner::{Budget, Limit, Report, RunError, RunErrorKind};
use tool_core::transport::{HttpBuilder, Transport, TransportError};
use tool_core::{Ending, Event, Http, Provider, Request};

use crate::server::{End, Response, Server, shipping};
use crate::support::{Shop, asked, registry, results, runner};

const DONE: &str = "data: [DONE]\n\n";
const SHORT: Duration = Duration::from_millis(700);

struct Tried {
    result: Result<Report, RunError>,
    /// The requests after the one that got the call.
    requests: usize,
    text: String,
}

impl Tried {
    fn answer(&self) -> (&str, usize) {
        (
            self.result.as_ref().unwrap().answer().unwrap(),
            self.requests,
        )
    }

    fn error(&self) -> (&TransportError, usize) {
        let RunErrorKind::Transport(error) = self.result.as_ref().unwrap_err().kind() else {
            panic!("{:?}", self.result)
        };
        (error, self.requests)
    }

    fn assert_fails(&self, message: &str, requests: usize) {
        assert!(
            self.error().0.to_string().contains(message),
            "{}",
            self.error().0
        );
        assert_eq!(self.requests, requests);
    }
}

async fn after_a_call(
    stream: bool,
    set_up: fn(HttpBuilder) -> HttpBuilder,
    responses: &[Response],
) -> Tried {
    let call = if stream {
        Response::deltas(&[shipping()]).and(DONE)
    } else {
        Response::call()
    };
    let server = Server::start([&[call], responses].concat()).await;
    let runner = runner(&set_up(server.client(Provider::OpenAiChat)).build().unwrap());
    let runner = runner.request(move |request| request.stream(stream));
    let shop = Shop::default();
    let mut conversation = asked("Ship A17.");
    let mut text = String::new();
    let hear = |event: Event<'_>| {
        if let Event::Text(more) = event {
            text.push_str(more);
        }
    };
    let result = runner
        .run_with(&shop, &mut conversation)
        .on_event(hear)
        .await;
    assert_eq!(shop.done(), ["shipped A17"]);
    assert_eq!(results(&conversation), ["shipped A17"]);
    Tried {
        result,
        requests: server.received().len() - 1,
        text,
    }
}

async fn whole(responses: &[Response]) -> Tried {
    after_a_call(false, |client| client, responses).await
}

async fn streamed(responses: &[Response]) -> Tried {
    after_a_call(true, |client| client, responses).await
}

fn words() -> Response {
    Response::deltas(&[
        json!({ "content": "It has" }),
        json!({ "content": " shipped." }),
    ])
}

#[tokio::test]
async fn a_429_is_retried_when_the_server_says() {
    let limited = Response::error(429, "Slow down.").header("retry-after", "0.02");
    let tried = whole(&[limited, Response::text("Done.")]).await;
    assert_eq!(tried.answer(), ("Done.", 2));
    let failed = tried.result.unwrap().ledger.attempts()[1]
        .result
        .clone()
        .unwrap_err();
    assert_eq!(
        (failed.status(), failed.retry_after()),
        (Some(429), Some(Duration::from_millis(20)))
    );
}

#[tokio::test]
async fn a_wait_of_over_two_minutes_is_left_to_the_caller() {
    let hints = [
        ("retry-after", "121"),
        ("retry-after", "1e99"),
        ("retry-after-ms", "121000"),
        ("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
    ];
    for (name, value) in hints {
        let tried = whole(&[Response::error(429, "Slow down.").header(name, value)]).await;
        tried.assert_fails("HTTP 429: Slow down.", 1);
        assert!(tried.error().0.retry_after().unwrap() > Duration::from_secs(120));
    }
}

#[tokio::test]
async fn a_500_is_retried_and_an_unreadable_hint_is_ignored() {
    let failed = |hint| Response::error(500, "Oops.").header("retry-after", hint);
    assert_eq!(
        whole(&[failed("NaN"), failed("-1"), Response::text("Done.")])
            .await
            .answer(),
        ("Done.", 3)
    );
}

#[tokio::test]
async fn a_401_is_not_retried_and_the_server_may_overrule_a_status() {
    whole(&[Response::error(401, "Bad key.")])
        .await
        .assert_fails("HTTP 401: Bad key.", 1);
    whole(&[Response::error(503, "Gone.").header("x-should-retry", "false")])
        .await
        .assert_fails("HTTP 503: Gone.", 1);
    let passing = Response::error(400, "Not yet.")
        .header("x-should-retry", "true")
        .header("retry-after-ms", "1");
    whole(&[passing])
        .await
        .assert_fails("HTTP 400: Not yet.", 3);
}

#[tokio::test]
async fn an_error_inside_a_200_is_an_error() {
    let inside = |code: u16| json!({ "error": { "code": code, "message": "Upstream failed." } });
    whole(&[Response::new(200, &inside(402))])
        .await
        .assert_fails("HTTP 200: Upstream failed. (402)", 1);
    assert_eq!(
        whole(&[Response::new(200, &inside(502)), Response::text("Done.")])
            .await
            .answer(),
        ("Done.", 2)
    );
    streamed(&[words().and(&format!("data: {}\n\n", inside(502)))])
        .await
        .assert_fails("Upstream failed.", 1);
}

#[tokio::test]
async fn an_html_page_is_named_briefly() {
    let page = format!(
        "<html>\r\n<title>Bad gateway</title>\x1b[2J{}</html>",
        "<p>filler</p>".repeat(1000)
    );
    let tried = whole(&[Response::new(502, &page).header("retry-after-ms", "1")]).await;
    tried.assert_fails(r"HTTP 502: <html> <title>Bad gateway</title>\u{1b}", 3);
    assert!(tried.error().0.to_string().len() < 400);
    whole(&[Response::new(200, &page)])
        .await
        .assert_fails("expected a JSON reply", 1);
    whole(&[Response::new(404, "")])
        .await
        .assert_fails("base URL ends before /chat/completions", 1);
}

#[tokio::test]
async fn a_stream_is_heard_as_it_comes_and_may_end_untidily() {
    for end in [End::Clean, End::Drop, End::Stall] {
        let tried = streamed(&[words().and(DONE).then(end)]).await;
        assert_eq!(
            (tried.answer(), &*tried.text),
            (("It has shipped.", 1), "It has shipped.")
        );
    }
}

#[tokio::test]
async fn a_dropped_stream_runs_no_call_and_repeats_no_text() {
    let begun = Response::deltas(&[json!({ "content": "Again." }), shipping()]);
    for (end, message) in [
        (End::Drop, "the connection broke off"),
        (End::Clean, "ended before the reply did"),
    ] {
        let tried = streamed(&[begun.clone().then(end)]).await;
        tried.assert_fails(message, 1);
        assert_eq!(
            (tried.error().0.retryable(), &*tried.text),
            (true, "Again.")
        );
    }
    let unheard = Response::deltas(&[json!({ "role": "assistant" })]).then(End::Drop);
    assert_eq!(
        streamed(&[unheard, words().and(DONE)]).await.answer(),
        ("It has shipped.", 2)
    );
    assert_eq!(
        whole(&[Response::call().then(End::Drop), Response::text("Done.")])
            .await
            .answer(),
        ("Done.", 2)
    );
}

#[tokio::test]
async fn a_stalled_stream_times_out() {
    after_a_call(
        true,
        |client| client.silence_timeout(SHORT),
        &[words().then(End::Stall)],
    )
    .await
    .assert_fails("timed out", 1);
}

#[tokio::test]
async fn a_stream_that_only_trickles_times_out() {
    let trickle = words().then(End::Repeat(Duration::from_millis(20)));
    after_a_call(true, |client| client.total_timeout(SHORT), &[trickle])
        .await
        .assert_fails("timed out", 1);
}

#[tokio::test]
async fn an_endless_body_is_cut_off() {
    let endless = |status| {
        Response::new(status, &": keep-alive\n\n".repeat(4000)).then(End::Repeat(Duration::ZERO))
    };
    for stream in [false, true] {
        let tried = after_a_call(
            stream,
            |client| client.max_body_bytes(1 << 20),
            &[endless(200)],
        )
        .await;
        tried.assert_fails("larger than 1048576 bytes", 1);
    }
    whole(&[endless(401)])
        .await
        .assert_fails("HTTP 401: : keep-alive", 1);
}

#[tokio::test]
async fn a_redirect_is_followed_within_its_origin_for_a_while() {
    let moved = Response::new(307, "").header("location", "/v2/chat/completions");
    assert_eq!(
        whole(&[moved.clone(), Response::text("Done.")])
            .await
            .answer(),
        ("Done.", 2)
    );
    whole(&[moved]).await.assert_fails("was not followed", 6);
}

#[tokio::test]
async fn a_model_that_is_always_empty_is_asked_twice() {
    let tried = whole(&[Response::text("")]).await;
    assert_eq!(
        (tried.result.unwrap().ending, tried.requests),
        (Ending::Empty, 2)
    );
}

#[tokio::test]
async fn a_model_that_never_stops_calling_is_stopped() {
    let server = Server::start([Response::call()]).await;
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    let runner = runner(&server.client(Provider::OpenAiChat).build().unwrap());
    assert_eq!(
        runner
            .run_with(&shop, &mut conversation)
            .await
            .unwrap()
            .ending,
        Ending::Limit(Limit::RepeatedTurn)
    );
    assert_eq!(
        [
            server.received().len(),
            shop.done().len(),
            results(&conversation).len()
        ],
        [5; 3]
    );
}

async fn fail_with_retries(http: HttpBuilder, max_error_retries: u32) -> RunError {
    let budget = Budget {
        max_error_retries,
        ..Budget::default()
    };
    let runner = runner(&http.build().unwrap()).budget(budget);
    let shop = Shop::default();
    runner.run_with(&shop, &mut asked("Go.")).await.unwrap_err()
}

#[tokio::test]
async fn a_refused_connection_names_only_the_origin() {
    // Bound and not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let http = Http::builder(Provider::Mistral)
        .base_url(format!("http://ada:hunter2@{address}/t0ken?key=s3cret"))
        .key("");
    let error = fail_with_retries(http, 1).await;
    assert!(
        error
            .to_string()
            .starts_with(&format!("could not connect to http://{address}: ")),
        "{error}"
    );
    assert!(
        !["hunter2", "t0ken", "s3cret"]
            .iter()
            .any(|secret| format!("{:?}", error.ledger()).contains(secret))
    );
    assert_eq!(error.ledger().attempts().len(), 2);
}

#[tokio::test]
async fn a_handshake_that_is_never_answered_times_out() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", silent.local_addr().unwrap());
    let http = Http::builder(Provider::Mistral).base_url(&url).key("");
    let http = http.connect_timeout(SHORT / 7).total_timeout(SHORT * 4);
    let error = fail_with_retries(http, 0).await;
    assert!(
        error
            .to_string()
            .starts_with(&format!("could not connect to {url}: ")),
        "{error}"
    );
    assert!(matches!(error.kind(), RunErrorKind::Transport(error) if error.retryable()));
}

#[tokio::test]
async fn a_call_that_the_server_refuses_is_asked_for_again() {
    let refusal =
        json!({ "error": { "message": "/city: expected string", "code": "tool_use_failed" } });
    let responses = [Response::new(400, &refusal), Response::text("Done.")];
    assert_eq!(whole(&responses).await.answer(), ("Done.", 2));
}

#[tokio::test]
async fn an_exhausted_quota_is_not_retried() {
    let refusal = json!({ "error": { "message": "No credit.", "code": "insufficient_quota" } });
    let tried = whole(&[Response::new(429, &refusal)]).await;
    tried.assert_fails("HTTP 429: No credit. (insufficient_quota)", 1);
    assert_eq!(tried.error().0.code(), Some("insufficient_quota"));
}

/// Makes one attempt, without a runner.
async fn send(http: &Http, provider: Provider) -> TransportError {
    let conversation = asked("Go.");
    let request = Request::new(provider, "m", &conversation, &registry()).stream(true);
    let mut listener = |_: tool_core::provider::Progress<'_>| {};
    http.send(&request, &mut listener).await.unwrap_err()
}

#[tokio::test]
async fn a_stream_that_breaks_keeps_the_usage_that_it_reported() {
    let start = json!({ "type": "message_start", "message": { "usage": { "input_tokens": 900 } } });
    let begun = Response::new(200, &format!("data: {start}\n\n"));
    let overloaded = "event: error\ndata: {\"error\":{\"type\":\"overloaded_error\"}}\n\n";
    let endless = begun.clone().then(End::Repeat(Duration::ZERO));
    let dropped = begun.clone().then(End::Drop);
    for response in [begun.clone(), dropped, begun.and(overloaded), endless] {
        let server = Server::start([response]).await;
        let http = server.client(Provider::Anthropic).max_body_bytes(1000);
        let error = send(&http.build().unwrap(), Provider::Anthropic).await;
        assert_eq!(error.usage().input_tokens, Some(900), "{error}");
    }
}

#[tokio::test]
async fn a_failed_connection_is_the_source_of_its_error() {
    let server = Server::start([words().then(End::Drop)]).await;
    let http = server.client(Provider::OpenAiChat).build().unwrap();
    let error = send(&http, Provider::OpenAiChat).await;
    assert!(error.source().unwrap().is::<tool_core::reqwest::Error>());
}

#[tokio::test]
async fn a_request_in_another_format_is_not_sent() {
    let server = Server::start([Response::text("Done.")]).await;
    let http = server.client(Provider::OpenAiChat).build().unwrap();
    assert_eq!(
        send(&http, Provider::Anthropic).await.to_string(),
        "the request is written for anthropic, but this transport sends to openai-chat"
    );
    assert_eq!(server.received(), []);
}
