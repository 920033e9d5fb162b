//! Mending a history that an application has kept.

use serde_json::{Value, json};
use tool_core::{Conversation, Provider, Request};

use crate::shapes::checked_calls;
use crate::support::{PIXEL, answered, body, history, parse, registry, save_for_judge, scripted};

fn call(id: &str, name: &str) -> Value {
    json!({ "id": id, "type": "function", "function": { "name": name, "arguments": "{}" } })
}

fn import(messages: &Value) -> Conversation {
    Conversation::import(Provider::OpenAiChat, messages).unwrap()
}

#[test]
fn a_sound_history_comes_back_as_it_was() {
    let image = json!({ "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{PIXEL}"), "detail": "low" } });
    let audio =
        json!({ "type": "input_audio", "input_audio": { "data": "AAAA", "format": "wav" } });
    let messages = json!([
        { "role": "system", "content": "Be brief." },
        { "role": "user", "name": "customer", "content": [{ "type": "text", "text": "What is this?" }, image, audio] },
        { "role": "assistant", "content": null, "tool_calls": [call("call_1", "look")] },
        { "role": "tool", "tool_call_id": "call_1", "content": "A cat." },
        { "role": "assistant", "content": "A cat." },
        { "role": "user", "content": "Thanks." },
    ]);
    let conversation = import(&messages);
    assert_eq!(
        Value::from(history(Provider::OpenAiChat, &conversation)),
        messages
    );
    assert_eq!(
        import(&json!({ "model": "m", "messages": messages })),
        conversation
    );
    for &provider in Provider::ALL {
        let sent = body(provider, "m", &conversation).to_string();
        assert!(
            sent.contains(PIXEL) && sent.contains("left out") == (provider != Provider::OpenAiChat),
            "{sent}"
        );
        save_for_judge(
            provider,
            "imported",
            &Request::new(provider, "m", &conversation, &registry()),
        );
    }
}

#[test]
fn results_are_moved_to_their_calls_and_missing_ones_filled() {
    let conversation = import(&json!([
        { "role": "developer", "content": "One." },
        { "role": "user", "content": "Go." },
        { "role": "assistant", "tool_calls": [call("call_0", "f"), call("call_1", "f"), call("call_2", "f")] },
        { "role": "tool", "tool_call_id": "call_2", "content": { "n": 2 } },
        { "role": "user", "content": "Hurry." },
        { "role": "system", "content": [{ "type": "text", "text": "Two." }] },
        { "role": "tool", "tool_call_id": "call_1", "content": [{ "type": "text", "text": "1" }] },
        { "role": "assistant", "content": "", "tool_calls": [] },
        { "role": "assistant", "tool_calls": [call("call_0", "f"), call("", "g"), call("", "h")] },
        { "role": "tool", "tool_call_id": "call_0", "content": "3" },
        { "role": "tool", "name": "h", "content": "5" },
        { "role": "tool", "tool_call_id": "", "content": "4" },
        { "role": "assistant", "function_call": { "name": "f", "arguments": "{" } },
        { "role": "function", "name": "f", "content": "6" },
    ]));
    assert_eq!(conversation.system_prompt(), Some("One.\n\nTwo."));
    let sent = body(Provider::OpenAiChat, "m", &conversation);
    assert_eq!(
        sent["messages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|message| message["role"] == "user")
            .count(),
        2
    );
    for &provider in Provider::ALL {
        let calls = checked_calls(provider, &body(provider, "m", &conversation));
        let results: Vec<_> = calls.iter().map(|call| &*call.result).collect();
        assert!(results[0].contains("\"interrupted\""));
        assert_eq!(results[1..], ["1", r#"{"n":2}"#, "3", "4", "5", "6"]);
        save_for_judge(
            provider,
            "mended",
            &Request::new(provider, "m", &conversation, &registry()),
        );
    }
}

#[test]
fn a_result_without_a_call_is_an_error() {
    for id in ["call_1", "call_2"] {
        let messages = json!([
            { "role": "assistant", "tool_calls": [call("call_1", "f")] },
            { "role": "tool", "tool_call_id": "call_1", "content": "1" },
            { "role": "tool", "tool_call_id": id, "content": "2" },
        ]);
        let error = Conversation::import(Provider::Mistral, &messages).unwrap_err();
        assert!(
            error.index() == Some(2) && error.to_string().contains(id),
            "{error}"
        );
    }
}

#[test]
fn another_protocol_is_refused() {
    for other in [
        Provider::OpenAiResponses,
        Provider::Anthropic,
        Provider::Gemini,
    ] {
        let conversation = answered(parse(
            other,
            &scripted(other, "", &[["a", "f", "{}"]], false),
        ));
        let body = body(other, "m", &conversation);
        let attempts = [
            (Provider::OpenAiChat, history(other, &conversation).into()),
            (Provider::Mistral, body),
            (other, json!([])),
        ];
        for (provider, messages) in attempts {
            assert!(
                Conversation::import(provider, &messages).is_err(),
                "{messages}"
            );
        }
    }
}

#[test]
fn a_block_without_a_type_is_refused_and_not_lost() {
    let cited = json!({ "citationsContent": { "content": [{ "text": "Paris" }] } });
    let image = json!({ "image": { "format": "png", "source": { "bytes": "AAAA" } } });
    for (role, block) in [("assistant", cited), ("user", image)] {
        let messages = json!([{ "role": role, "content": [block] }]);
        let error = Conversation::import(Provider::OpenAiChat, &messages).unwrap_err();
        assert_eq!(error.index(), Some(0));
    }
}
