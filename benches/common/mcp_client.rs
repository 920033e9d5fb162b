//! An MCP client that does as little as it can, so that its time is mostly the server's.

use std::time::Instant;

use serde_json::{Value, json};
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream,
};
use tokio::net::{TcpListener, TcpStream};

const VERSION: &str = "2026-07-28";

trait Connection: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Connection for T {}

pub struct Client {
    connection: BufReader<Box<dyn Connection>>,
    is_http: bool,
    response: String,
}

impl Client {
    pub fn over_pipe<F>(serve: impl FnOnce(DuplexStream) -> F) -> Self
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (near, far) = tokio::io::duplex(1 << 20);
        tokio::spawn(serve(far));
        Self::new(Box::new(near), false)
    }

    pub async fn over_http<F>(serve: impl FnOnce(TcpListener) -> F) -> Self
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener));
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        Self::new(Box::new(stream), true)
    }

    fn new(connection: Box<dyn Connection>, is_http: bool) -> Self {
        Self {
            connection: BufReader::new(connection),
            is_http,
            response: String::new(),
        }
    }

    /// The bytes of a call, as this client's transport carries them.
    pub fn request(&self, tool: &str, arguments: &Value) -> String {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": VERSION,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({ "name": tool, "arguments": arguments, "_meta": meta });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let body = body.to_string();
        if !self.is_http {
            return body + "\n";
        }
        let length = body.len();
        format!(
            "POST /mcp HTTP/1.1\r\n\
             Host: localhost\r\n\
             Accept: application/json, text/event-stream\r\n\
             Content-Type: application/json\r\n\
             Content-Length: {length}\r\n\
             MCP-Protocol-Version: {VERSION}\r\n\
             Mcp-Method: tools/call\r\n\
             Mcp-Name: {tool}\r\n\
             \r\n\
             {body}"
        )
    }

    /// The mean time of a call in microseconds.
    pub async fn time(&mut self, request: &str, runs: u32) -> f64 {
        let start = Instant::now();
        for _ in 0..runs {
            self.connection.write_all(request.as_bytes()).await.unwrap();
            if self.is_http {
                self.read_http_body().await;
            } else {
                self.read_line().await;
            }
        }
        start.elapsed().as_secs_f64() * 1e6 / f64::from(runs)
    }

    pub fn last_result(&self) -> Value {
        serde_json::from_str::<Value>(&self.response).unwrap()["result"].take()
    }

    async fn read_line(&mut self) -> &str {
        self.response.clear();
        self.connection.read_line(&mut self.response).await.unwrap();
        self.response.trim_end()
    }

    async fn read_http_body(&mut self) {
        let mut length = 0;
        loop {
            let header = self.read_line().await;
            if header.is_empty() {
                break;
            }
            if let Some(value) = header.strip_prefix("content-length: ") {
                length = value.parse().unwrap();
            }
        }
        self.response.clear();
        let mut body = (&mut self.connection).take(length);
        body.read_to_string(&mut self.response).await.unwrap();
    }
}
