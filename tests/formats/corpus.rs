//! Recorded replies of Bedrock and Gemini Interactions, which are kept outside the repository.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use tool_core::provider::{ReplyError, Stop};
use tool_core::{Conversation, Provider, Reply};

use crate::support::{answered, heard, judged, request, streamed};

struct Row {
    source: String,
    provider: Provider,
    is_streamed: bool,
    body: Vec<u8>,
    expected: Value,
}

fn rows() -> Vec<Row> {
    let folder =
        std::env::var("TOOL_CORE_CORPUS").expect("TOOL_CORE_CORPUS names the corpus folder");
    let text =
        std::fs::read_to_string(format!("{folder}/replies-bedrock-interactions.jsonl")).unwrap();
    let rows: Vec<_> = text.lines().map(Row::new).collect();
    assert!(!rows.is_empty());
    rows
}

impl Row {
    fn new(line: &str) -> Self {
        let mut row: Value = serde_json::from_str(line).unwrap();
        // The recordings' expected texts count Nova's leading block as part of the answer.
        if let Some(text) = row["expect"]["text"].as_str()
            && let Some((_, answer)) = text.split_once("</thinking>")
        {
            row["expect"]["text"] = json!(answer.trim_start());
        }
        let body = match row["body_base64"].as_str() {
            Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap(),
            None => row["body"].as_str().unwrap().into(),
        };
        Self {
            source: row["source"].to_string(),
            provider: row["provider"].as_str().unwrap().parse().unwrap(),
            is_streamed: row["stream"] == true,
            body,
            expected: row["expect"].take(),
        }
    }

    /// A whole body is also fed to a stream, as it is when a server does not stream after all.
    fn read(&self) -> Result<Reply, ReplyError> {
        let result = streamed(self.provider, &self.body);
        if !self.is_streamed {
            assert_eq!(
                result,
                Reply::parse(self.provider, &self.body),
                "{}",
                self.source
            );
        }
        result
    }
}

#[test]
#[ignore = "needs TOOL_CORE_CORPUS"]
fn every_row_reads_as_expected_in_chunks_of_any_size() {
    for row in rows() {
        let Ok(reply) = row.read() else {
            assert_eq!(row.expected, json!({ "error": true }), "{}", row.source);
            continue;
        };
        let mut calls = Vec::new();
        for call in reply.calls() {
            let arguments = serde_json::from_str::<Value>(call.arguments()).ok();
            let arguments = arguments.filter(|_| !call.is_truncated());
            calls.push(json!({ "name": call.name(), "arguments": arguments }));
        }
        let reading =
            json!({ "calls": calls, "text": reply.text(), "cut": reply.stop() == Stop::Length });
        assert_eq!(reading, row.expected, "{}", row.source);
        assert!(reply.usage().input_tokens.is_some(), "{}", row.source);
        assert_eq!(
            heard(row.provider, &row.body).text,
            reply.text(),
            "{}",
            row.source
        );
    }
}

#[test]
#[ignore = "needs TOOL_CORE_CORPUS"]
fn every_whole_turn_goes_back_unchanged() {
    for row in rows().iter().filter(|row| !row.is_streamed) {
        let Some(reply) = row.read().ok().filter(|reply| reply.stop() != Stop::Empty) else {
            continue;
        };
        let mut written: Value = serde_json::from_slice(&row.body).unwrap();
        let expected = match written.pointer_mut("/output/message") {
            Some(message) => json!([without_defaults(message.take())]),
            None => written["steps"].take(),
        };
        assert_eq!(Value::from(reply.messages()), expected, "{}", row.source);
    }
}

/// Bedrock's message without what is not sent back: blank text, reasoning at the end, and the type of an ordinary call.
fn without_defaults(mut message: Value) -> Value {
    let blocks = message["content"].as_array_mut().unwrap();
    blocks.retain(|block| {
        block["text"]
            .as_str()
            .is_none_or(|text| !text.trim().is_empty())
    });
    blocks.pop_if(|last| last.get("reasoningContent").is_some());
    for call in blocks
        .iter_mut()
        .filter_map(|block| block.get_mut("toolUse"))
    {
        if call["type"] == "tool_use" {
            call.as_object_mut().unwrap().remove("type");
        }
    }
    message
}

#[test]
#[ignore = "needs TOOL_CORE_CORPUS"]
fn every_turn_is_stored_and_crosses_to_every_format() {
    for row in rows() {
        let Ok(reply) = row.read() else {
            continue;
        };
        let calls = reply.calls().len();
        let conversation = answered(reply);
        let stored = serde_json::to_string(&conversation).unwrap();
        assert_eq!(
            serde_json::from_str::<Conversation>(&stored).unwrap(),
            conversation
        );
        for &provider in Provider::ALL {
            let body = judged(&request(provider, "m", &conversation)).to_string();
            assert!(
                body.matches(r#""ok""#).count() >= calls,
                "{}: {body}",
                row.source
            );
        }
    }
}
