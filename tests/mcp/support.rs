//! One end of an in-memory pipe that carries a JSON-RPC message on each line.

use std::fmt::Display;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::task::JoinHandle;
use tool_core::mcp::Server;

pub struct Line(BufReader<DuplexStream>);

impl Line {
    pub fn pair() -> (Self, DuplexStream) {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        (Self(BufReader::new(ours)), theirs)
    }

    pub async fn send(&mut self, message: impl Display) {
        self.send_bytes(format!("{message}\n").as_bytes()).await;
    }

    pub async fn send_bytes(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).await.unwrap();
    }

    pub async fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        if self.0.read_line(&mut line).await.unwrap() == 0 {
            return None;
        }
        Some(serde_json::from_str(&line).unwrap())
    }

    pub async fn ask(&mut self, message: impl Display) -> Value {
        self.send(message).await;
        self.receive().await.unwrap()
    }

    pub async fn list(&mut self) -> Value {
        self.ask(request(0, "tools/list", json!({}))).await["result"].take()
    }

    pub async fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask(call(0, name, &arguments)).await["result"].take()
    }
}

pub fn serve<C: Send + Sync + 'static>(
    server: Server<C>,
) -> (Line, JoinHandle<std::io::Result<()>>) {
    let (line, transport) = Line::pair();
    (line, tokio::spawn(server.serve(transport)))
}

/// A request of revision 2026-07-28, which needs no handshake.
pub fn request(id: u32, method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub fn call(id: u32, name: &str, arguments: &Value) -> Value {
    request(
        id,
        "tools/call",
        json!({ "name": name, "arguments": arguments }),
    )
}

pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

/// Our error object, from a result that must be marked as an error.
pub fn error(result: &Value) -> Value {
    assert_eq!(result["isError"], true, "{result}");
    serde_json::from_str::<Value>(text(result)).unwrap()["error"].take()
}
