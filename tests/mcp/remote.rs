//! Importing from a URL, against servers on loopback.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tool_core::mcp::{Import, Server};
use tool_core::{CallInfo, ErrorKind, Outcome, Registry, tool, tools};

use crate::http::listen;
use crate::import::{call, entry, kind};

const TOKEN: &str = "hunter2-hunter2";

/// A server of revision 2025-06-18, with sessions. Its tool `pay` runs, `slow` waits for the gate, and `drop` hangs up.
#[derive(Default)]
struct Remote {
    state: Mutex<State>,
    gate: Notify,
}

#[derive(Default)]
struct State {
    /// The number of the one session that it knows.
    session: usize,
    handshakes: usize,
    /// The status with which it refuses any other session.
    stale: u16,
    /// The token that it insists on.
    token: Option<&'static str>,
    /// The response to every call, in place of running it.
    refusal: Option<String>,
    /// The status of its results, if it is not 200.
    result_status: Option<u16>,
    runs: usize,
    requests: usize,
}

fn response(status: u16, headers: &str, body: &Value) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status} X\r\n{headers}Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn rpc_error(code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": null, "error": { "code": code, "message": message } })
}

impl Remote {
    async fn start() -> (Arc<Self>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let remote = Arc::new(Self::default());
        let shared = remote.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(shared.clone().serve(BufReader::new(stream)));
            }
        });
        (remote, url)
    }

    fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        change(&mut self.state.lock().unwrap())
    }

    fn end_session(&self, status: u16) {
        self.with(|state| (state.session, state.stale) = (state.session + 1, status));
    }

    async fn serve(self: Arc<Self>, mut stream: BufReader<TcpStream>) {
        let mut headers = HashMap::new();
        let mut line = String::new();
        while stream.read_line(&mut line).await.unwrap() > 2 {
            if let Some((name, value)) = line.trim().split_once(": ") {
                headers.insert(name.to_owned(), value.to_owned());
            }
            line.clear();
        }
        let length = headers.get("content-length");
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).await.unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap_or_default();
        let response = self.with(|state| state.answer(&headers, &message));
        match message["params"]["name"].as_str() {
            Some("drop") => return,
            Some("slow") => self.gate.notified().await,
            _ => {}
        }
        let _ = stream.write_all(response.as_bytes()).await;
    }
}

impl State {
    fn answer(&mut self, headers: &HashMap<String, String>, message: &Value) -> String {
        self.requests += 1;
        let bearer = self.token.map(|token| format!("Bearer {token}"));
        if bearer.is_some() && headers.get("authorization") != bearer.as_ref() {
            return response(401, "", &json!({}));
        }
        let session = self.session.to_string();
        let result = match (message["method"].as_str(), &self.refusal) {
            (Some("server/discover"), _) => return response(400, "", &json!("Who are you?")),
            (Some("initialize"), _) => {
                self.handshakes += 1;
                json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": { "name": "old", "version": "1" } })
            }
            _ if headers.get("mcp-session-id") != Some(&session) => {
                return response(self.stale, "", &rpc_error(-32000, "No valid session."));
            }
            (Some("tools/list"), _) if self.handshakes > 1 => json!({ "tools": [entry("new")] }),
            (Some("tools/list"), _) => json!({ "tools": (["pay", "slow", "drop"].map(entry)) }),
            (Some("tools/call"), Some(refusal)) => return refusal.clone(),
            (Some("tools/call"), None) => {
                self.runs += 1;
                json!({ "content": [{ "type": "text", "text": "done" }] })
            }
            _ => return response(202, "", &Value::Null),
        };
        let body = json!({ "jsonrpc": "2.0", "id": message["id"], "result": result });
        let status = self.result_status.unwrap_or(200);
        response(status, &format!("Mcp-Session-Id: {session}\r\n"), &body)
    }
}

async fn connect(import: Import, url: &str) -> Registry {
    let importing = tokio::spawn(import.connect_url(url.to_owned()));
    Registry::new(importing.await.unwrap().unwrap().tools).unwrap()
}

#[tokio::test]
async fn our_own_server_gets_the_token_and_the_header_and_reports_progress() {
    #[tool(description = "Say what was sent.")]
    async fn sent(#[context] headers: &[String; 2], #[call] call: &CallInfo) -> String {
        call.progress("reading");
        headers.join(", ")
    }
    let registry = Registry::with_context(tools![sent]).unwrap();
    let server = Server::per_request(registry, |caller| async move {
        let headers = ["authorization", "x-team"].map(|name| caller.header(name).unwrap());
        Ok(headers.map(str::to_owned))
    });
    let url = format!("http://{}/mcp", listen(server).await);
    let import = Import::new().bearer(TOKEN).header("X-Team", "blue");
    let heard = Arc::new(Mutex::new(String::new()));
    let log = heard.clone();
    let registry = connect(import, &url).await;
    let registry = registry.on_progress(move |_, message| log.lock().unwrap().push_str(message));
    let outcome = call(&registry, "sent").await;
    assert_eq!(outcome.content(), format!("Bearer {TOKEN}, blue"));
    assert_eq!(*heard.lock().unwrap(), "reading");
}

#[tokio::test]
async fn calls_that_are_refused_for_an_old_session_run_once_in_one_new_session() {
    for status in [400, 404] {
        let (remote, url) = Remote::start().await;
        let registry = connect(Import::new(), &url).await;
        remote.end_session(status);
        let pay = || call(&registry, "pay");
        let outcomes: [_; 3] = tokio::join!(pay(), pay(), pay()).into();
        assert_eq!(outcomes.each_ref().map(Outcome::content), ["done"; 3]);
        assert_eq!(remote.with(|state| (state.handshakes, state.runs)), (2, 3));
    }
}

#[tokio::test]
async fn a_call_that_is_under_way_is_neither_cut_off_nor_repeated() {
    let (remote, url) = Remote::start().await;
    let registry = connect(Import::new(), &url).await;
    let (slow, ()) = tokio::join!(call(&registry, "slow"), async {
        while remote.with(|state| state.runs) == 0 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        remote.end_session(404);
        assert_eq!(call(&registry, "pay").await.content(), "done");
        remote.gate.notify_one();
    });
    assert_eq!(slow.content(), "done");
    let lost = call(&registry, "drop").await;
    assert_eq!(kind(&lost), Some(ErrorKind::Interrupted));
    assert_eq!(remote.with(|state| state.runs), 3);
}

#[tokio::test]
async fn a_status_says_whether_the_call_may_have_run() {
    let (remote, url) = Remote::start().await;
    let registry = connect(Import::new(), &url).await;
    for body in [json!("No."), rpc_error(-32000, "No.")] {
        for (status, kind, is_retryable) in [
            (401, ErrorKind::Unavailable, false),
            (403, ErrorKind::Denied, false),
            (429, ErrorKind::Unavailable, true),
            (503, ErrorKind::Interrupted, false),
        ] {
            let refusal = response(status, "Retry-After: 7\r\n", &body);
            remote.with(|state| state.refusal = Some(refusal));
            let outcome = call(&registry, "pay").await;
            let error = outcome.error().unwrap();
            assert_eq!((error.kind(), error.retryable()), (kind, is_retryable));
            assert_eq!(error.retry_after(), Some(Duration::from_secs(7)));
        }
    }
    let dated = "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT\r\n";
    remote.with(|state| state.refusal = Some(response(429, dated, &Value::Null)));
    let outcome = call(&registry, "pay").await;
    assert!(outcome.error().unwrap().retry_after().is_some());
}

#[tokio::test]
async fn a_400_that_is_not_about_the_session_ends_the_call() {
    let (remote, url) = Remote::start().await;
    let registry = connect(Import::new(), &url).await;
    for (code, expected, handshakes) in [
        (-32602, ErrorKind::InvalidArguments, 1),
        (-32603, ErrorKind::Internal, 1),
        (-32000, ErrorKind::Unavailable, 2),
    ] {
        remote.with(|state| state.refusal = Some(response(400, "", &rpc_error(code, "No."))));
        assert_eq!(kind(&call(&registry, "pay").await), Some(expected));
        assert_eq!(remote.with(|state| state.handshakes), handshakes);
    }
}

#[tokio::test]
async fn a_result_is_the_answer_whatever_its_status() {
    let (remote, url) = Remote::start().await;
    let registry = connect(Import::new(), &url).await;
    remote.with(|state| state.result_status = Some(400));
    assert_eq!(call(&registry, "pay").await.content(), "done");
    assert_eq!(remote.with(|state| (state.handshakes, state.runs)), (1, 1));
}

#[tokio::test]
async fn a_renewal_that_hangs_or_fails_means_that_nothing_ran() {
    for delay in [Duration::from_millis(200), Duration::MAX] {
        let (remote, url) = Remote::start().await;
        let renewals = Arc::new(AtomicUsize::new(0));
        let count = renewals.clone();
        let import = Import::new().bearer(TOKEN).renew_bearer(move || {
            count.fetch_add(1, Ordering::SeqCst);
            async move {
                tokio::time::sleep(delay).await;
                Err("no token".into())
            }
        });
        let registry = connect(import.timeout(Duration::from_secs(4)), &url).await;
        remote.with(|state| state.token = Some("another"));
        let pay = || call(&registry, "pay");
        let outcomes: [_; 3] = tokio::join!(pay(), pay(), pay()).into();
        assert_eq!(
            outcomes.each_ref().map(kind),
            [Some(ErrorKind::Unavailable); 3]
        );
        if delay < Duration::MAX {
            assert_eq!(renewals.load(Ordering::SeqCst), 1);
        }
    }
}

#[tokio::test]
async fn an_expired_token_is_renewed_once_for_all_calls() {
    let (remote, url) = Remote::start().await;
    let renewals = Arc::new(AtomicUsize::new(0));
    let count = renewals.clone();
    let import = Import::new().renew_bearer(move || {
        let token = ["first", "second"].get(count.fetch_add(1, Ordering::SeqCst));
        async move { Ok((*token.ok_or(TOKEN)?).to_owned()) }
    });
    remote.with(|state| state.token = Some("first"));
    let registry = connect(import, &url).await;

    remote.with(|state| state.token = Some("second"));
    let (one, other) = tokio::join!(call(&registry, "pay"), call(&registry, "pay"));
    assert_eq!([one.content(), other.content()], ["done"; 2]);
    assert_eq!(renewals.load(Ordering::SeqCst), 2);

    remote.with(|state| state.token = Some("third"));
    let refused = call(&registry, "pay").await;
    assert_eq!(kind(&refused), Some(ErrorKind::Unavailable));
    assert!(!refused.content().contains(TOKEN));
    assert_eq!(remote.with(|state| state.runs), 2);
}

#[tokio::test]
async fn a_failed_import_says_why_and_shows_no_secret() {
    let (remote, url) = Remote::start().await;
    remote.with(|state| state.token = Some("another"));
    let import = Import::new().bearer(TOKEN);
    for (import, url, reason) in [
        (import.clone(), format!("{url}?key={TOKEN}"), "HTTP 401"),
        (import.clone(), format!("no scheme {TOKEN}"), "malformed"),
        (import.header("x-key", format!("a\n{TOKEN}")), url, "x-key"),
    ] {
        let shown = format!("{import:?}");
        let error = import.connect_url::<()>(url).await.unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        assert!(error.source().is_some());
        assert!(!format!("{shown} {error} {error:?}").contains(TOKEN));
    }
}

#[tokio::test]
async fn an_error_that_repeats_a_credential_does_not_show_it() {
    let (remote, url) = Remote::start().await;
    let import = Import::new()
        .bearer(TOKEN)
        .header("x-tenant", "acmecorp")
        .header("x-key", "acmecorp-SECRET")
        .header("cookie", "sid=cookie-SECRET;");
    let query = "key=query-SECRET%3D&bare-SECRET";
    let registry = connect(import, &format!("{url}?{query}")).await;
    for code in [-32602, -32603] {
        let echo = format!("{TOKEN} acmecorp-SECRET cookie-SECRET query-SECRET= {query}");
        remote.with(|state| state.refusal = Some(response(500, "", &rpc_error(code, &echo))));
        let shown = format!("{:?}", call(&registry, "pay").await.error());
        let hidden = "[hidden] [hidden] [hidden] [hidden] key=[hidden]&[hidden]";
        assert!(shown.contains(hidden), "{shown}");
    }
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let (remote, url) = Remote::start().await;
    let (other, other_url) = Remote::start().await;
    let registry = connect(Import::new().bearer(TOKEN), &url).await;
    let redirect = response(307, &format!("Location: {other_url}\r\n"), &Value::Null);
    remote.with(|state| state.refusal = Some(redirect));
    assert!(call(&registry, "pay").await.error().is_some());
    assert_eq!(other.with(|state| state.requests), 0);
}

#[tokio::test]
async fn a_response_that_is_too_large_or_ends_early_fails_before_the_deadline() {
    let (remote, url) = Remote::start().await;
    let registry = connect(Import::new(), &url).await;
    let stream = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n";
    for refusal in [
        response(200, "", &rpc_error(1, &"a".repeat(17 << 20))),
        format!("{stream}data: {}", "a".repeat(17 << 20)),
        format!("{stream}id: 1\nretry: 10\ndata:\n\n"),
    ] {
        remote.with(|state| state.refusal = Some(refusal));
        let outcome = call(&registry, "pay").await;
        assert_eq!(kind(&outcome), Some(ErrorKind::Interrupted));
    }
}
