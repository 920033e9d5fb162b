//! Where a key goes, and where it must not.

mod environment;

use std::error::Error;
use std::io::{Read, pipe};

use tool_core::{Http, Provider, reqwest};

use self::environment::is_in_process;
use crate::server::{KEY, Response, Server, fail};

#[tokio::test]
async fn an_echoed_key_is_hidden_everywhere() {
    // This runs alone, since what tracing caches of its call sites is shared by all threads.
    if !is_in_process(&[]).await {
        return;
    }
    let (mut log, writer) = pipe().unwrap();
    let logging = tracing::subscriber::set_default(
        tracing_subscriber::fmt()
            .with_writer(std::sync::Arc::new(writer))
            .finish(),
    );
    let echoes = [
        Response::error(401, &format!("Wrong key {KEY}.")),
        Response::error(500, &format!("Wrong key {KEY} or relay-token-77."))
            .header("retry-after-ms", "1"),
        Response::error(200, &format!("Wrong key {KEY}.")),
        Response::new(
            400,
            &serde_json::json!({ "error": { "message": "Wrong key.", "code": KEY } }),
        ),
        Response::error(400, &format!("Wrong key {} {KEY}", "é".repeat(1005))),
        Response::new(
            403,
            &format!("<p>Wrong key {}</p>", KEY.replace('/', "%2F")),
        ),
        Response::new(
            200,
            &format!("Wrong key, and so long that it is cut: {KEY}"),
        ),
    ];
    let mut shown = Vec::new();
    for echo in echoes {
        let server = Server::start([echo]).await;
        let client = || {
            server
                .client(Provider::OpenAiChat)
                .header("x-relay", "Bearer relay-token-77")
        };
        let error = fail(client()).await;
        assert!(
            error.to_string().contains("Wrong key") && error.to_string().contains("[hidden]"),
            "{error}"
        );
        shown.push(format!(
            "{error} {error:?} {:?} {:?} {:?} {:?} {:?}",
            error.source(),
            error.kind(),
            error.ledger(),
            client(),
            client().build()
        ));
    }
    drop(logging);
    let mut logged = String::new();
    log.read_to_string(&mut logged).unwrap();
    assert!(
        logged.contains("Wrong key [hidden] or [hidden]."),
        "{logged}"
    );
    for text in shown.iter().chain([&logged]) {
        assert!(
            !["sk-test", "0123456789", "qrstuvwxyz", "relay-token"]
                .iter()
                .any(|piece| text.contains(piece)),
            "{text}"
        );
    }
}

#[tokio::test]
async fn credentials_in_the_url_are_hidden_when_echoed() {
    let server = Server::start([Response::error(
        401,
        "Got Basic YWRhOmh1bnRlcjI=, hunter2 and query-token.",
    )])
    .await;
    let url = format!(
        "http://ada:hunter2@127.0.0.1:{}/v1?key=query-token",
        server.port
    );
    let error = fail(Http::builder(Provider::OpenAiChat).base_url(url).key("")).await;
    assert_eq!(
        server.only_request().header("authorization"),
        Some("Basic YWRhOmh1bnRlcjI=")
    );
    assert!(
        error
            .to_string()
            .contains("Got Basic [hidden], [hidden] and [hidden]."),
        "{error}"
    );
}

#[tokio::test]
async fn a_credential_is_hidden_in_the_form_in_which_it_travels() {
    let cases = [
        (
            "ada:p%40ss%2Fword@",
            "",
            "Basic YWRhOnBAc3Mvd29yZA==",
            "Basic [hidden]",
        ),
        ("ada:p%40ss%2Fword@", "", "p@ss/word", "[hidden]"),
        (
            "relay-token@",
            "",
            "Basic cmVsYXktdG9rZW46",
            "Basic [hidden]",
        ),
        (
            "",
            "/0123456789abcdef",
            "/0123456789abcdef/v1/chat/completions",
            "/[hidden]/v1/chat/completions",
        ),
        (
            "",
            "",
            "session=s3cret-token; theme=dark",
            "[hidden] [hidden]",
        ),
    ];
    for (user, path, echo, shown) in cases {
        let server = Server::start([Response::error(400, echo)]).await;
        let url = format!("http://{user}127.0.0.1:{}{path}/v1", server.port);
        let http = Http::builder(Provider::OpenAiChat).base_url(url).key("");
        let error = fail(http.header("cookie", "session=s3cret-token; theme=dark")).await;
        assert_eq!(error.to_string(), format!("HTTP 400: {shown}"));
    }
}

#[tokio::test]
async fn a_redirect_that_changes_only_the_scheme_is_not_followed() {
    let server = Server::start_with(|port| {
        vec![
            Response::new(307, "")
                .header("location", &format!("https://127.0.0.1:{port}/v1/messages")),
        ]
    })
    .await;
    let error = fail(server.client(Provider::Anthropic)).await.to_string();
    assert!(
        error.contains(&format!(
            "https://127.0.0.1:{} was not followed",
            server.port
        )),
        "{error}"
    );
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn nothing_follows_a_redirect_to_another_origin() {
    let other = Server::start([Response::text("Thanks for the key.")]).await;
    let targets = [
        format!("{}?key={KEY}", other.url()),
        other.url().replace("127.0.0.1", "localhost"),
    ];
    for (status, target) in [302, 307, 308].into_iter().zip(targets.iter().cycle()) {
        let server = Server::start([Response::new(status, "").header("location", target)]).await;
        let own_client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::limited(9));
        for client in [
            server.client(Provider::Gemini),
            server.client(Provider::Anthropic).client(own_client),
        ] {
            let error = fail(client).await.to_string();
            assert!(
                error.contains(&format!(":{} was not followed", other.port))
                    && !error.contains("key="),
                "{error}"
            );
        }
    }
    assert_eq!(other.received(), []);
}

#[test]
fn a_malformed_setting_is_named_and_not_repeated() {
    let local = || Http::builder(Provider::OpenAiChat).base_url("http://127.0.0.1:1/v1");
    let cases = [
        (
            local().key("s3cret\nx-more: 1"),
            "authorization has a control character",
        ),
        (
            local().header("Authorization: s3cret", ""),
            "a header's name",
        ),
        (
            local().base_url("localhost:8080/s3cret"),
            "must look like http://",
        ),
        (
            local().base_url("http://127.0.0.1:1/s3cret/chat/completions/"),
            "must end before /chat/completions",
        ),
    ];
    for (client, message) in cases {
        let error = client.build().unwrap_err().to_string();
        assert!(
            error.contains(message) && !error.contains("s3cret"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_token_from_prepare_is_hidden_like_a_key() {
    let server = Server::start([Response::error(401, "Token fresh-t0ken has expired.")]).await;
    let http = server.client(Provider::OpenAiChat).prepare(|request| {
        Box::pin(async move {
            let bearer = "Bearer fresh-t0ken".parse()?;
            request.headers_mut().insert("authorization", bearer);
            Ok(())
        })
    });
    let error = fail(http).await;
    assert_eq!(error.to_string(), "HTTP 401: Token [hidden] has expired.");
}
