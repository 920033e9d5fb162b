//! Which reasoning goes back to which model.

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::provider::Host;
use tool_core::{Conversation, Registry, Request};

use crate::support::{answer, answered, body, exchange, hello, judged, parse, push, registry};

const BINDING_CLAUDE: &str = "claude-opus-5-5";

fn thinking(signature: &str) -> Value {
    let thinking = json!({ "type": "thinking", "thinking": "PLAN", "signature": signature });
    let call = json!({ "type": "tool_use", "id": "toolu_1", "name": "add", "input": { "n": 1 } });
    json!({ "content": [thinking, call], "stop_reason": "tool_use" })
}

fn chat(message: &Value) -> Value {
    json!({ "choices": [{ "message": message, "finish_reason": "stop" }] })
}

/// How many turns' reasoning a request has.
fn plans(request: &Request<'_>) -> usize {
    serde_json::to_string(request)
        .unwrap()
        .matches("PLAN")
        .count()
}

fn plans_for(provider: Provider, model: &str, conversation: &Conversation) -> usize {
    plans(&Request::new(provider, model, conversation, &registry()))
}

fn two_turns(model: &str) -> Conversation {
    let mut conversation = hello();
    conversation.system("Be brief.");
    exchange(&mut conversation, Anthropic, model, &thinking("sig"));
    exchange(&mut conversation, Anthropic, model, &thinking("sig"));
    conversation
}

#[test]
fn bound_thinking_goes_back_while_the_history_only_grows() {
    let mut conversation = two_turns(BINDING_CLAUDE);
    conversation.user("More.");
    let stored = serde_json::to_string(&conversation).unwrap();
    let conversation: Conversation = serde_json::from_str(&stored).unwrap();
    assert_eq!(plans_for(Anthropic, BINDING_CLAUDE, &conversation), 2);
    assert_eq!(plans_for(Anthropic, "claude-sonnet-5-6", &conversation), 2);
}

#[test]
fn thinking_is_left_out_once_what_it_is_bound_to_has_changed() {
    let no_tools = Registry::new(Vec::new()).unwrap();
    let search = json!([{ "type": "web_search_20250305", "name": "web_search" }]);
    for (model, kept) in [
        (BINDING_CLAUDE, 0),
        ("house-model", 0),
        ("claude-opus-4-8", 2),
    ] {
        let mut conversation = two_turns(model);
        let request = Request::new(Anthropic, model, &conversation, &registry());
        assert_eq!(plans(&request.clone().extra("tools", search.clone())), kept);
        assert_eq!(plans(&request.extra("system", "Be kind.")), kept);
        assert_eq!(
            plans(&Request::new(Anthropic, model, &conversation, &no_tools)),
            kept
        );

        let mut summarized = conversation.clone();
        summarized.replace_start(1, "Summary.");
        assert_eq!(plans_for(Anthropic, model, &summarized), kept);
        conversation.system("Be kind.");
        assert_eq!(plans_for(Anthropic, model, &conversation), kept);
    }
}

#[test]
fn thinking_that_follows_a_change_goes_back() {
    let mut conversation = two_turns(BINDING_CLAUDE);
    conversation.system("Be kind.");
    exchange(
        &mut conversation,
        Anthropic,
        BINDING_CLAUDE,
        &thinking("new"),
    );
    let body = judged(
        "rebound",
        &Request::new(Anthropic, BINDING_CLAUDE, &conversation, &registry()),
    );
    assert_eq!(body["messages"][5]["content"][0]["signature"], "new");
    assert_eq!(plans_for(Anthropic, BINDING_CLAUDE, &conversation), 1);
}

#[test]
fn a_shortened_result_unbinds_only_what_follows_it() {
    let mut conversation = hello();
    body(Anthropic, BINDING_CLAUDE, &conversation);
    let reply = parse(Anthropic, &thinking("first"));
    let outcome = answer(&reply.calls()[0], &"long ".repeat(1000));
    conversation.push(reply, vec![outcome]).unwrap();
    exchange(
        &mut conversation,
        Anthropic,
        BINDING_CLAUDE,
        &thinking("second"),
    );

    assert!(conversation.shorten_results(1000));
    let body = body(Anthropic, BINDING_CLAUDE, &conversation).to_string();
    assert!(body.contains("first") && !body.contains("second"));
}

#[test]
fn thinking_that_answered_a_nudge_is_left_out() {
    let mut conversation = hello();
    let request =
        Request::new(Anthropic, BINDING_CLAUDE, &conversation, &registry()).nudge("Answer.");
    let reply = request
        .read(thinking("sig").to_string().as_bytes())
        .unwrap();
    push(&mut conversation, reply);
    assert_eq!(plans_for(Anthropic, BINDING_CLAUDE, &conversation), 0);
}

#[test]
fn thinking_of_unknown_origin_goes_back_until_an_edit() {
    let mut conversation = answered(parse(Anthropic, &thinking("sig")));
    assert_eq!(plans_for(Anthropic, BINDING_CLAUDE, &conversation), 1);
    conversation.system("Be kind.");
    assert_eq!(plans_for(Anthropic, BINDING_CLAUDE, &conversation), 0);
}

#[test]
fn block_binding_gets_its_header() {
    let conversation = hello();
    let request = Request::new(Anthropic, BINDING_CLAUDE, &conversation, &registry());
    assert_eq!(request.headers(), []);

    let binding = json!({ "prefix_mismatch_behavior": "drop_block" });
    let request = request.extra("thinking", json!({ "block_binding": binding }));
    let beta = "thinking-binding-controls-2026-08-01".to_owned();
    assert_eq!(request.headers(), [("anthropic-beta", beta)]);
    assert_eq!(
        judged("binding", &request)["thinking"],
        json!({ "type": "adaptive", "block_binding": binding })
    );
}

#[test]
fn claude_gets_no_unsigned_thinking() {
    let mut asked = hello();
    exchange(&mut asked, Anthropic, "glm-5", &thinking(""));
    let unknown = answered(parse(Anthropic, &thinking("")));
    for conversation in [asked, unknown] {
        assert_eq!(plans_for(Anthropic, "glm-5", &conversation), 1);
        assert_eq!(plans_for(Anthropic, "claude-opus-4-8", &conversation), 0);
        assert_eq!(plans_for(Anthropic, "house-model", &conversation), 0);
    }
}

#[test]
fn reasoning_goes_back_only_to_its_family() {
    let messages = [
        json!({ "content": "Hi.", "reasoning_content": "PLAN" }),
        json!({ "content": "Hi.", "reasoning": "PLAN" }),
        json!({ "content": "<think>PLAN</think>\n\nHi." }),
    ];
    for message in messages {
        let mut conversation = hello();
        exchange(
            &mut conversation,
            OpenAiChat,
            "deepseek-v4",
            &chat(&message),
        );
        assert_eq!(
            plans_for(OpenAiChat, "deepseek/deepseek-flash", &conversation),
            1
        );
        for other in ["gpt-oss-120b", "kimi-k2.5", "house-model"] {
            assert_eq!(plans_for(OpenAiChat, other, &conversation), 0, "{other}");
            assert_eq!(
                body(OpenAiChat, other, &conversation)["messages"][1]["content"],
                "Hi."
            );
        }
    }
}

#[test]
fn a_reply_can_name_the_family_behind_an_alias() {
    let mut reply = chat(&json!({ "content": "Hi.", "reasoning_content": "PLAN" }));
    reply["model"] = json!("Qwen3-8B.gguf");
    let mut conversation = hello();
    exchange(&mut conversation, OpenAiChat, "default", &reply);
    assert_eq!(plans_for(OpenAiChat, "default", &conversation), 1);
    assert_eq!(plans_for(OpenAiChat, "qwen3-32b", &conversation), 1);
    assert_eq!(plans_for(OpenAiChat, "glm-5", &conversation), 0);
}

#[test]
fn imported_reasoning_goes_to_a_model_that_takes_it() {
    let call = json!({ "id": "call_9f", "type": "function", "function": { "name": "add", "arguments": "{}" } });
    let messages = json!([
        { "role": "user", "content": "Hi." },
        { "role": "assistant", "content": "Hello.", "reasoning_content": "PLAN" },
        { "role": "user", "content": "Add." },
        { "role": "assistant", "content": null, "tool_calls": [call] },
        { "role": "tool", "tool_call_id": "call_9f", "content": "1" },
    ]);
    let conversation = Conversation::import(OpenAiChat, &messages).unwrap();
    for model in ["deepseek-v4", "kimi-k2.5"] {
        assert_eq!(plans_for(OpenAiChat, model, &conversation), 1);
        assert_eq!(
            body(OpenAiChat, model, &conversation)["messages"][3]["reasoning_content"],
            ""
        );
    }
    for model in ["gpt-4o", "gpt-oss-120b", "devstral"] {
        assert_eq!(plans_for(OpenAiChat, model, &conversation), 0);
    }
}

fn on_vertex(conversation: &Conversation) -> Request<'_> {
    Request::new(Gemini, "gemini-3-pro", conversation, &registry())
        .host(Host::vertex("p", "global"))
}

#[test]
fn vertex_and_the_gemini_api_do_not_get_each_others_signatures() {
    let part = json!({ "functionCall": { "name": "add", "args": {} }, "thoughtSignature": "PLAN" });
    let reply =
        json!({ "candidates": [{ "content": { "parts": [part] }, "finishReason": "STOP" }] });
    let mut conversation = hello();
    let reply = on_vertex(&conversation)
        .read(reply.to_string().as_bytes())
        .unwrap();
    push(&mut conversation, reply);
    assert_eq!(plans(&on_vertex(&conversation)), 1);
    assert_eq!(plans_for(Gemini, "gemini-3-pro", &conversation), 0);
}

#[test]
fn responses_are_not_stored_and_reasoning_is_replayed() {
    let call = json!({ "type": "function_call", "id": "fc_1", "call_id": "a", "name": "add", "arguments": "{}" });
    let hollow = json!({ "type": "reasoning", "id": "rs_1", "summary": [] });
    let mut sealed = hollow.clone();
    sealed["encrypted_content"] = json!("PLAN");
    let after = |reasoning| {
        answered(parse(
            OpenAiResponses,
            &json!({ "status": "completed", "output": [reasoning, call] }),
        ))
    };

    let body = judged(
        "sealed",
        &Request::new(OpenAiResponses, "gpt-5.6", &after(&sealed), &registry()),
    );
    assert_eq!(body["store"], false);
    assert_eq!(body["include"], json!(["reasoning.encrypted_content"]));
    assert_eq!([&body["input"][1], &body["input"][2]], [&sealed, &call]);

    // An item that only refers to stored reasoning may be gone, and the call's own id would ask for it.
    let conversation = after(&hollow);
    let request = Request::new(OpenAiResponses, "gpt-5.6", &conversation, &registry());
    let detached =
        json!({ "type": "function_call", "call_id": "a", "name": "add", "arguments": "{}" });
    assert_eq!(judged("hollow", &request)["input"][1], detached);
    assert_eq!(
        judged("stored", &request.extra("store", true))["input"][1],
        hollow
    );
}

#[test]
fn imported_reasoning_under_its_other_name_is_kept_from_hosts_that_refuse_it() {
    let messages = json!([
        { "role": "user", "content": "Hi." },
        { "role": "assistant", "content": "Hello.", "reasoning": "PLAN" },
        { "role": "user", "content": "More." },
    ]);
    let conversation = Conversation::import(OpenAiChat, &messages).unwrap();
    for (model, kept) in [
        ("llama-3.3-70b-versatile", 0),
        ("devstral", 0),
        ("openai/gpt-oss-120b", 1),
        ("qwen3-32b", 1),
    ] {
        assert_eq!(plans_for(OpenAiChat, model, &conversation), kept, "{model}");
    }
}
