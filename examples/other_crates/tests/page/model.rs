//! A scripted model that speaks Chat Completions on loopback.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, routing::post};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub struct Model {
    pub url: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

/// A reply with these calls, each a name and its arguments.
pub fn calls(calls: &[(&str, &str)]) -> Value {
    let call = |(index, (name, arguments)): (usize, &(&str, &str))| {
        let function = json!({ "name": name, "arguments": arguments });
        json!({ "id": format!("{name}_{index}"), "type": "function", "function": function })
    };
    let calls: Vec<_> = calls.iter().enumerate().map(call).collect();
    let message = json!({ "role": "assistant", "tool_calls": calls });
    json!({ "index": 0, "message": message, "finish_reason": "tool_calls" })
}

impl Model {
    /// It gives these replies, and then answers "Done.".
    pub async fn start(replies: Vec<Value>) -> Self {
        let requests = Arc::<Mutex<Vec<Value>>>::default();
        let log = requests.clone();
        let complete = move |Json(request)| async move {
            let mut log = log.lock().unwrap();
            let message = json!({ "role": "assistant", "content": "Done." });
            let answer = json!({ "index": 0, "message": message, "finish_reason": "stop" });
            let choices = [replies.get(log.len()).unwrap_or(&answer)];
            log.push(request);
            Json(
                json!({ "id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": choices }),
            )
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().route("/chat/completions", post(complete));
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, requests }
    }

    pub fn last_request(&self) -> Value {
        self.requests.lock().unwrap().last().unwrap().clone()
    }

    /// Each result that the model has read, as `ID: TEXT`.
    pub fn results(&self) -> Vec<String> {
        let result = |message: &Value| {
            let id = message["tool_call_id"].as_str()?;
            Some(format!("{id}: {}", message["content"].as_str().unwrap()))
        };
        let request = self.last_request();
        let messages = request["messages"].as_array().unwrap();
        messages.iter().filter_map(result).collect()
    }
}
