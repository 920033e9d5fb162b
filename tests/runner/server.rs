//! An HTTP server on loopback that misbehaves to order.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tool_core::runner::RunError;
use tool_core::transport::HttpBuilder;
use tool_core::{Http, Provider};

use crate::support::{A17, Shop, asked, runner};

pub const KEY: &str = "sk-test-0123456789/abcdefghijklmnopqrstuvwxyz";

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Vec<String>,
    body: Vec<u8>,
    end: End,
}

/// What follows the body.
#[derive(Clone, Copy)]
pub enum End {
    Clean,
    Drop,
    Stall,
    /// The body again and again, with this pause.
    Repeat(Duration),
}

impl Response {
    pub fn new(status: u16, body: &(impl ToString + ?Sized)) -> Self {
        Self::bytes(status, body.to_string().into_bytes())
    }

    pub fn bytes(status: u16, body: Vec<u8>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body,
            end: End::Clean,
        }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, &json!({ "error": { "message": message } }))
    }

    pub fn text(text: &str) -> Self {
        Self::new(
            200,
            &json!({ "choices": [{ "message": { "content": text }, "finish_reason": "stop" }] }),
        )
    }

    /// A call to `ship`.
    pub fn call() -> Self {
        Self::new(
            200,
            &json!({ "choices": [{ "message": shipping(), "finish_reason": "tool_calls" }] }),
        )
    }

    /// The start of a stream.
    pub fn deltas(deltas: &[Value]) -> Self {
        let events = deltas
            .iter()
            .map(|delta| format!("data: {}\n\n", json!({ "choices": [{ "delta": delta }] })));
        Self::new(200, &events.collect::<Vec<_>>().concat())
    }

    pub fn and(mut self, more: &str) -> Self {
        self.body.extend(more.bytes());
        self
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push(format!("{name}: {value}\r\n"));
        self
    }

    pub fn then(self, end: End) -> Self {
        Self { end, ..self }
    }

    async fn write(self, socket: &mut TcpStream) -> std::io::Result<()> {
        let head = format!(
            "HTTP/1.1 {} X\r\n{}connection: close\r\ntransfer-encoding: chunked\r\n\r\n",
            self.status,
            self.headers.concat()
        );
        // An empty chunk would end the body.
        let mut chunk = Vec::new();
        if !self.body.is_empty() {
            let length = format!("{:x}\r\n", self.body.len());
            chunk = [length.as_bytes(), &self.body, b"\r\n"].concat();
        }
        socket
            .write_all(&[head.as_bytes(), &chunk].concat())
            .await?;
        match self.end {
            End::Clean => socket.write_all(b"0\r\n\r\n").await,
            End::Drop => Ok(()),
            End::Stall => std::future::pending().await,
            End::Repeat(pause) => loop {
                tokio::time::sleep(pause).await;
                socket.write_all(&chunk).await?;
            },
        }
    }
}

pub fn shipping() -> Value {
    json!({ "tool_calls": [{ "index": 0, "id": "call_0", "function": { "name": "ship", "arguments": A17 } }] })
}

#[derive(Clone, Debug, PartialEq)]
pub struct Received {
    /// The request line and the headers.
    pub head: String,
    pub body: String,
}

impl Received {
    /// The path and query.
    pub fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    /// The value of a header, which must not be repeated.
    pub fn header(&self, name: &str) -> Option<&str> {
        let prefix = format!("{name}: ");
        let lines = self.head.lines();
        let values: Vec<_> = lines
            .filter_map(|line| line.strip_prefix(&prefix))
            .collect();
        assert!(values.len() <= 1, "{name} is repeated in {}", self.head);
        values.first().copied()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

pub struct Server {
    pub port: u16,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    /// Gives the responses in order, and the last one from then on.
    pub async fn start(responses: impl Into<Vec<Response>>) -> Self {
        Self::start_with(|_| responses.into()).await
    }

    /// For responses that name the server's own port.
    pub async fn start_with(responses: impl FnOnce(u16) -> Vec<Response>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let responses = responses(listener.local_addr().unwrap().port());
        let last = responses.last().unwrap().clone();
        let mut responses = responses.into_iter();
        Self::serve(listener, move |_| {
            responses.next().unwrap_or_else(|| last.clone())
        })
    }

    /// For responses that depend on the request.
    pub async fn answering(respond: impl FnMut(&Received) -> Response + Send + 'static) -> Self {
        Self::serve(TcpListener::bind("127.0.0.1:0").await.unwrap(), respond)
    }

    fn serve(
        listener: TcpListener,
        mut respond: impl FnMut(&Received) -> Response + Send + 'static,
    ) -> Self {
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            received: Arc::default(),
        };
        let received = server.received.clone();
        tokio::spawn(async move {
            loop {
                let (mut socket, _) = listener.accept().await.unwrap();
                let request = read(&mut socket).await;
                let response = respond(&request);
                received.lock().unwrap().push(request);
                tokio::spawn(async move { response.write(&mut socket).await });
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn client(&self, provider: Provider) -> HttpBuilder {
        Http::builder(provider).base_url(self.url()).key(KEY)
    }

    /// The only request that has come.
    pub fn only_request(&self) -> Received {
        let mut received = self.received();
        assert_eq!(received.len(), 1, "{received:?}");
        received.remove(0)
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

async fn read(socket: &mut TcpStream) -> Received {
    let mut reader = BufReader::new(socket);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(
            reader.read_line(&mut head).await.unwrap(),
            0,
            "the request ended early"
        );
    }
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "))
        .map_or(0, |n| n.parse().unwrap());
    let mut body = String::new();
    reader.take(length).read_to_string(&mut body).await.unwrap();
    Received { head, body }
}

/// Runs a conversation through a transport that is expected to fail.
pub async fn fail(http: HttpBuilder) -> RunError {
    let runner = runner(&http.build().unwrap());
    let shop = Shop::default();
    let mut conversation = asked("Go.");
    runner.run_with(&shop, &mut conversation).await.unwrap_err()
}
