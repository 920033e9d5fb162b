//! Replies with their expected readings: the project's own cases, and a corpus of recordings kept outside it.

use serde_json::{Value, json};
use tool_core::provider::{ReplyError, Stop};
use tool_core::{Conversation, Provider, Reply, Request};

use crate::live::listen;
use crate::shapes::checked_calls;
use crate::support::{answered, body, history_of, registry, save_for_judge, streamed};

struct Row {
    line: usize,
    provider: Provider,
    stream: bool,
    body: String,
    expect: Value,
}

fn rows(text: &str) -> Vec<Row> {
    let row = |(at, line): (usize, &str)| {
        let mut row: Value = serde_json::from_str(line).unwrap();
        // The recordings' expected texts count a leading think block as part of the answer.
        if let Some(text) = row["expect"]["text"].as_str()
            && let Some((_, answer)) = text.split_once("</think>")
        {
            row["expect"]["text"] = json!(answer.trim_start());
        }
        Row {
            line: at + 1,
            provider: row["provider"].as_str().unwrap().parse().unwrap(),
            stream: row["stream"] == true,
            body: row["body"].as_str().unwrap().to_owned(),
            expect: row["expect"].take(),
        }
    };
    let rows: Vec<_> = text.lines().enumerate().map(row).collect();
    assert!(!rows.is_empty());
    rows
}

fn corpus() -> Vec<Row> {
    let folder =
        std::env::var("TOOL_CORE_CORPUS").expect("TOOL_CORE_CORPUS names the corpus folder");
    rows(&std::fs::read_to_string(format!("{folder}/replies.jsonl")).unwrap())
}

impl Row {
    fn read(&self) -> Result<Reply, ReplyError> {
        if self.stream {
            streamed(self.provider, &self.body)
        } else {
            Reply::parse(self.provider, self.body.as_bytes())
        }
    }

    fn reading(&self) -> Value {
        let Ok(reply) = self.read() else {
            return json!({ "error": true });
        };
        let calls = reply.calls().iter().map(|call| {
            let arguments = serde_json::from_str::<Value>(call.arguments())
                .ok()
                .filter(|_| !call.is_truncated());
            json!({ "name": call.name(), "arguments": arguments })
        });
        json!({ "calls": calls.collect::<Vec<_>>(), "text": reply.text(), "cut": reply.stop() == Stop::Length })
    }
}

fn check_readings(rows: &[Row]) {
    let wrong = rows.iter().filter(|row| row.reading() != row.expect);
    let wrong: Vec<_> = wrong
        .map(|row| format!("line {}: {} is not {}", row.line, row.reading(), row.expect))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn cases_read_as_expected() {
    check_readings(&rows(include_str!("data/replies.jsonl")));
}

#[test]
#[ignore = "needs TOOL_CORE_CORPUS"]
fn corpus_reads_as_expected() {
    check_readings(&corpus());
}

#[test]
#[ignore = "needs TOOL_CORE_CORPUS"]
fn corpus_progress_adds_up_to_the_reply() {
    for row in corpus()
        .iter()
        .filter(|row| row.stream && row.expect["error"] != true)
    {
        let (heard, reply) = listen(row.provider, &row.body);
        let line = row.line;
        assert_eq!(heard.text, reply.text(), "line {line}");
        let reasoning = reply.reasoning().replace("\n\n", "");
        assert_eq!(
            heard.reasoning.replace("\n\n", ""),
            reasoning,
            "line {line}"
        );
        assert_eq!(heard.calls.len(), reply.calls().len(), "line {line}");
        for ([id, name, arguments], call) in heard.calls.iter().zip(reply.calls()) {
            assert_eq!([id, name], [call.id(), call.name()], "line {line}");
            let is_blank = arguments.is_empty() && call.arguments() == "{}";
            assert!(arguments == call.arguments() || is_blank, "line {line}");
        }
    }
}

/// What the provider wrote goes back to it, less what is documented as left out.
#[test]
#[ignore = "needs TOOL_CORE_CORPUS"]
fn corpus_turns_go_back_unchanged() {
    for row in corpus()
        .iter()
        .filter(|row| !row.stream && row.expect["cut"] == false)
    {
        let written: Value = serde_json::from_str(&row.body).unwrap();
        let reply = row.read().unwrap();
        let has_broken_call = row.expect["calls"]
            .as_array()
            .unwrap()
            .iter()
            .any(|call| call["arguments"].is_null());
        if reply.stop() == Stop::Empty || has_broken_call {
            continue;
        }
        // Some recorded reasoning is only a reference, which goes back only if responses are stored.
        let conversation = answered(reply);
        let request = Request::new(row.provider, "m", &conversation, &registry());
        let sent = serde_json::to_value(request.extra("store", true)).unwrap();
        let replayed = history_of(&sent);
        let list = |list: &Value, is_dropped: &dyn Fn(&Value) -> bool| {
            list.as_array()
                .unwrap()
                .iter()
                .filter(|item| !is_dropped(item))
                .cloned()
                .collect::<Value>()
        };
        let (sent, expected) = match row.provider {
            Provider::Anthropic => {
                let is_blank = |block: &Value| {
                    block["text"]
                        .as_str()
                        .is_some_and(|text| text.trim().is_empty())
                };
                // A reply that continues a paused turn has a result whose call is not in the recording.
                let blocks = written["content"].as_array().unwrap();
                let is_orphan = |block: &Value| {
                    let call_id = block.get("tool_use_id");
                    call_id.is_some_and(|id| blocks.iter().all(|call| call["id"] != *id))
                };
                (
                    replayed[1]["content"].clone(),
                    list(&written["content"], &|block| {
                        is_blank(block) || is_orphan(block)
                    }),
                )
            }
            Provider::Gemini => {
                let parts = &written["candidates"][0]["content"]["parts"];
                (
                    replayed[1]["parts"].clone(),
                    list(parts, &|part| *part == json!({ "text": "" })),
                )
            }
            Provider::OpenAiResponses => {
                let items = list(&replayed[1..].into(), &|item| {
                    item["type"] == "function_call_output" || item["role"] == "user"
                });
                (items, written["output"].clone())
            }
            _ => {
                let reasoning = |message: &Value| {
                    let members = ["reasoning", "reasoning_content", "reasoning_details"]
                        .map(|key| &message[key]);
                    members
                        .into_iter()
                        .filter(|value| !value.is_null() && *value != "")
                        .cloned()
                        .collect::<Value>()
                };
                (
                    reasoning(&replayed[1]),
                    reasoning(&written["choices"][0]["message"]),
                )
            }
        };
        assert_eq!(sent, expected, "line {}", row.line);
    }
}

#[test]
#[ignore = "needs TOOL_CORE_CORPUS"]
fn corpus_calls_render_for_every_provider() {
    let registry = registry();
    for row in corpus() {
        let Some(reply) = row.read().ok().filter(|reply| !reply.calls().is_empty()) else {
            continue;
        };
        let count = reply.calls().len();
        let conversation = answered(reply);
        let stored = serde_json::to_string(&conversation).unwrap();
        assert_eq!(
            serde_json::from_str::<Conversation>(&stored).unwrap(),
            conversation,
            "line {}",
            row.line
        );
        for &provider in Provider::ALL {
            assert_eq!(
                checked_calls(provider, &body(provider, "m", &conversation)).len(),
                count,
                "line {}",
                row.line
            );
            // A provider's own turn may hold members of a relay or a beta, which its SDK does not know.
            if provider != row.provider {
                save_for_judge(
                    provider,
                    &format!("corpus-{}", row.line),
                    &Request::new(provider, "m", &conversation, &registry),
                );
            }
        }
    }
}
