//! Ids, pairing and replay.

use serde_json::{Value, json};
use tool_core::{Call, Content, Conversation, Image, Outcome, Provider, Request, ToolError};

use crate::shapes::checked_calls;
use crate::support::{
    PIXEL, answer, answered, body, exchange, hello, history, history_of, judged, parse, push,
    registry, roles, scripted,
};

fn with_ids(ids: &[&str]) -> Conversation {
    let calls: Vec<_> = ids.iter().map(|id| [*id, "add", "{}"]).collect();
    answered(parse(
        Provider::OpenAiChat,
        &scripted(Provider::OpenAiChat, "", &calls, false),
    ))
}

fn ids(provider: Provider, body: &Value) -> Vec<String> {
    checked_calls(provider, body)
        .into_iter()
        .map(|call| call.id)
        .collect()
}

#[test]
fn mapped_ids_never_change() {
    let conversation = with_ids(&["call_98660886", "call_98660887", "abcDEF123", "abcDEF123"]);
    let mapped = ids(
        Provider::Mistral,
        &body(Provider::Mistral, "m", &conversation),
    );
    assert_eq!(mapped, ["oFuxci2FM", "N2N016Vb3", "abcDEF123", "CAkgz11li"]);
}

#[test]
fn mistral_behind_a_relay_gets_its_ids() {
    let (conversation, registry) = (with_ids(&["call_98660886"]), registry());
    let id = |model: &str, option: Option<bool>| {
        let request = Request::new(Provider::OpenAiChat, model, &conversation, &registry);
        let request = if let Some(on) = option {
            request.mistral_ids(on)
        } else {
            request
        };
        ids(
            Provider::OpenAiChat,
            &serde_json::to_value(request).unwrap(),
        )
        .remove(0)
    };
    for model in [
        "mistralai/Mistral-Small-3.2",
        "devstral:24b",
        "open-mixtral-8x7b",
        "Codestral-2501",
    ] {
        assert_eq!(id(model, None), "oFuxci2FM");
        assert_eq!(id(model, Some(false)), "call_98660886");
    }
    assert_eq!(id("gpt-4o", None), "call_98660886");
    assert_eq!(id("house-model", Some(true)), "oFuxci2FM");
}

#[test]
fn a_stray_outcome_hands_everything_back() {
    let reply = parse(
        Provider::Mistral,
        &scripted(Provider::Mistral, "", &[["a", "add", r#"{"n":1}"#]], false),
    );
    let good = answer(&reply.calls()[0], "1");
    // The last is the outcome of an earlier turn, from a server that reuses its ids.
    for stray in [
        answer(&Call::new("b", "add", r#"{"n":1}"#), "2"),
        good.clone(),
        answer(&Call::new("a", "add", "{}"), "2"),
    ] {
        let mut conversation = Conversation::new();
        let error = conversation
            .push(reply.clone(), vec![good.clone(), stray.clone()])
            .unwrap_err();
        assert_eq!(error.outcome().call(), stray.call());
        let (returned, outcomes) = error.into_parts();
        assert_eq!(
            (returned, outcomes.len(), conversation),
            (reply.clone(), 2, Conversation::new())
        );
    }
}

#[test]
fn a_waiting_call_is_resolved_in_place() {
    let reply = parse(
        Provider::Mistral,
        &scripted(Provider::Mistral, "", &[["a", "pay", "{}"]; 2], false),
    );
    let call = reply.calls()[0].clone();
    let waiting = Outcome::new(&call, Err(ToolError::denied("It waits for approval.")));
    let mut conversation = Conversation::new();
    conversation
        .push(reply, vec![waiting.clone(), waiting])
        .unwrap();
    conversation.user("Yes.");
    conversation.resolve(&answer(&call, "first")).unwrap();
    conversation.resolve(&answer(&call, "second")).unwrap();
    assert!(
        conversation
            .resolve(&answer(&Call::new("b", "pay", "{}"), "third"))
            .is_err()
    );
    let calls = checked_calls(
        Provider::Mistral,
        &body(Provider::Mistral, "m", &conversation),
    );
    assert_eq!([&calls[0].result, &calls[1].result], ["first", "second"]);
}

#[test]
fn arguments_keep_their_digits_for_every_provider() {
    let digits = "[1.10,12345678901234567890123,1e2]";
    for &source in Provider::ALL {
        let arguments = format!("{{\n \"n\": {digits}}}");
        let conversation = answered(parse(
            source,
            &scripted(source, "", &[["a", "add", &arguments]], false),
        ));
        for &target in Provider::ALL {
            let text =
                serde_json::to_string(&Request::new(target, "m", &conversation, &registry()))
                    .unwrap();
            assert!(text.contains(digits) && !text.contains('\n'), "{text}");
        }
    }
}

#[test]
fn broken_calls_are_replayed_in_a_legal_form() {
    let calls = [["a", "get weather!", r#"{"city":"Par"#]];
    let conversation = answered(parse(
        Provider::OpenAiChat,
        &scripted(Provider::OpenAiChat, "", &calls, true),
    ));
    let input = json!({ "unparsed_arguments": r#"{"city":"Par"# });
    let expected =
        json!([{ "type": "tool_use", "id": "a", "name": "get_weather_", "input": input }]);
    assert_eq!(
        history(Provider::Anthropic, &conversation)[1]["content"],
        expected
    );
}

#[test]
fn turns_with_only_reasoning_are_not_replayed() {
    let bodies = [
        (
            Provider::Anthropic,
            json!({ "content": [{ "type": "thinking", "thinking": "Hm" }], "stop_reason": "max_tokens" }),
        ),
        (
            Provider::OpenAiResponses,
            json!({ "output": [{ "type": "reasoning", "id": "rs_1" }], "status": "incomplete" }),
        ),
        (
            Provider::OpenAiChat,
            json!({ "choices": [{ "message": { "content": "\n", "reasoning": "Hm" } }] }),
        ),
        (
            Provider::Gemini,
            json!({ "candidates": [{ "content": { "parts": [{ "text": "Hm", "thought": true }] } }] }),
        ),
    ];
    for (source, body) in bodies {
        let reply = parse(source, &body);
        assert!(reply.messages().is_empty());
        for &target in Provider::ALL {
            assert_eq!(history(target, &answered(reply.clone())).len(), 1);
        }
    }
}

#[test]
fn server_tools_go_back_only_if_they_can_go_on() {
    let search = json!({ "type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": { "query": "x" } });
    let turn = |reason| {
        parse(
            Provider::Anthropic,
            &json!({ "content": [search], "stop_reason": reason }),
        )
        .messages()
    };
    assert_eq!(
        turn("pause_turn"),
        [json!({ "role": "assistant", "content": [search] })]
    );
    assert!(turn("max_tokens").is_empty());
}

#[test]
fn reasoning_that_was_not_stored_is_not_referred_to() {
    let call = json!({ "type": "function_call", "call_id": "a", "name": "add", "arguments": "{}" });
    let reasoning = json!({ "type": "reasoning", "id": "rs_1", "summary": [] });
    let turn = |store| {
        let body = json!({ "output": [reasoning, call, reasoning], "status": "completed", "store": store });
        parse(Provider::OpenAiResponses, &body).messages()
    };
    assert_eq!(turn(true), [reasoning.clone(), call.clone()]);
    assert_eq!(turn(false), [call]);
}

#[test]
fn gemini_gets_a_signature_for_a_call_that_it_did_not_sign() {
    let signatures = |source, model| {
        let reply = parse(
            source,
            &scripted(source, "", &[["a", "add", "{}"], ["b", "add", "{}"]], false),
        );
        let body = body(Provider::Gemini, model, &answered(reply));
        [0, 1].map(|at| body["contents"][1]["parts"][at]["thoughtSignature"].clone())
    };
    let first_only = [
        json!("c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="),
        Value::Null,
    ];
    assert_eq!(signatures(Provider::Anthropic, "m"), first_only);
    assert_eq!(signatures(Provider::Gemini, "gemini-3-pro"), first_only);
    assert_eq!(
        signatures(Provider::Gemini, "gemini-2.5-flash"),
        [Value::Null, Value::Null]
    );
}

#[test]
fn an_applications_own_history_pairs_calls_without_ids() {
    for &provider in Provider::ALL {
        let reply = parse(
            provider,
            &scripted(provider, "", &[["", "add", "{}"]; 2], false),
        );
        let outcomes = [
            answer(&reply.calls()[0], "1"),
            answer(&reply.calls()[1], "2"),
        ];
        let messages = [reply.messages(), provider.results(&outcomes)].concat();
        let calls = checked_calls(provider, &json!({ "messages": messages }));
        assert_eq!([&calls[0].result, &calls[1].result], ["1", "2"]);
        assert_eq!(calls[0].id.is_empty(), provider == Provider::Gemini);
    }
}

#[test]
fn results_have_each_providers_form() {
    let content = Content::text("Chart.").with_image(Image::from_base64("image/png", PIXEL));
    let outcomes = [
        Outcome::new(&Call::new("call_98660886", "plot", "{}"), Ok(content)),
        Outcome::new(&Call::new("b", "plot", "{}"), Err(ToolError::failed("No."))),
    ];
    let (id, error) = ("call_98660886", outcomes[1].content());
    let noted = "Chart.\n[1 image(s) left out: they cannot be sent to this model.]";
    let results = |provider: Provider| Value::from(provider.results(&outcomes));

    assert_eq!(
        results(Provider::OpenAiChat)[0],
        json!({ "role": "tool", "tool_call_id": id, "content": noted })
    );
    assert_eq!(
        results(Provider::Mistral)[1],
        json!({ "role": "tool", "tool_call_id": "b", "name": "plot", "content": error })
    );
    let output = json!([
        { "type": "input_text", "text": "Chart." }, { "type": "input_image", "image_url": format!("data:image/png;base64,{PIXEL}") },
    ]);
    assert_eq!(
        results(Provider::OpenAiResponses)[0],
        json!({ "type": "function_call_output", "call_id": id, "output": output })
    );
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": PIXEL } });
    let blocks = json!([
        { "type": "tool_result", "tool_use_id": id, "content": [{ "type": "text", "text": "Chart." }, image] },
        { "type": "tool_result", "tool_use_id": "b", "content": error, "is_error": true },
    ]);
    assert_eq!(
        results(Provider::Anthropic),
        json!([{ "role": "user", "content": blocks }])
    );
    let inline = json!([{ "inlineData": { "mimeType": "image/png", "data": PIXEL } }]);
    let parts = json!([
        { "functionResponse": { "name": "plot", "id": id, "response": { "output": "Chart." }, "parts": inline } },
        { "functionResponse": { "name": "plot", "id": "b", "response": { "error": error } } },
    ]);
    assert_eq!(
        results(Provider::Gemini),
        json!([{ "role": "user", "parts": parts }])
    );
    assert!(
        Provider::ALL
            .iter()
            .all(|provider| provider.results(&[]).is_empty())
    );
}

#[test]
fn gemini_behind_chat_completions_gets_a_signature_too() {
    let signature = |call: &Value| call["extra_content"]["google"]["thought_signature"].clone();
    let sent = |model, conversation: &Conversation| {
        let body = body(Provider::OpenAiChat, model, conversation);
        [0, 1].map(|at| signature(&body["messages"][1]["tool_calls"][at]))
    };
    let unsigned = with_ids(&["a", "b"]);
    assert_eq!(
        sent("gemini-3-pro", &unsigned),
        [json!("skip_thought_signature_validator"), Value::Null]
    );
    assert_eq!(
        sent("gemini-2.5-flash", &unsigned),
        [Value::Null, Value::Null]
    );

    let call = json!({ "function": { "name": "add" }, "extra_content": { "google": { "thought_signature": "own" } } });
    let signed = answered(parse(
        Provider::OpenAiChat,
        &json!({ "choices": [{ "message": { "tool_calls": [call] } }] }),
    ));
    assert_eq!(sent("gemini-3-pro", &signed)[0], "own");
}

#[test]
fn a_paused_turn_that_the_user_broke_into_has_no_open_server_call() {
    let search =
        json!({ "type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {} });
    let text = json!({ "type": "text", "text": "Searching." });
    let [go, stop] = ["Go.", "Stop."].map(|text| json!({ "role": "user", "content": text }));
    let cases = [
        (
            json!([text, search]),
            json!([go, { "role": "assistant", "content": [text] }, stop]),
        ),
        (json!([search]), json!([go, stop])),
    ];
    for (content, expected) in cases {
        let paused = parse(
            Provider::Anthropic,
            &json!({ "content": content, "stop_reason": "pause_turn" }),
        );
        let mut conversation = answered(paused);
        assert_eq!(
            history(Provider::Anthropic, &conversation)[1]["content"],
            content
        );
        let mut continued = conversation.clone();
        let result =
            json!({ "type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [] });
        continued
            .push(
                parse(Provider::Anthropic, &json!({ "content": [result, text] })),
                vec![],
            )
            .unwrap();
        assert_eq!(
            history(Provider::Anthropic, &continued)[1]["content"],
            content
        );
        conversation.user("Stop.");
        assert_eq!(
            Value::from(history(Provider::Anthropic, &conversation)),
            expected
        );
    }
}

#[test]
fn paused_text_ends_in_no_white_space() {
    let reply = |text, reason| {
        parse(
            Provider::Anthropic,
            &json!({ "content": [{ "type": "text", "text": text }], "stop_reason": reason }),
        )
    };
    let text = |conversation: &Conversation| {
        history(Provider::Anthropic, conversation)[1]["content"][0]["text"].clone()
    };
    let mut conversation = answered(reply("Steps:\n", "pause_turn"));
    assert_eq!(history(Provider::Anthropic, &conversation).len(), 2);
    assert_eq!(text(&conversation), "Steps:");

    let mut continued = conversation.clone();
    continued.push(reply("\nOne.", "end_turn"), vec![]).unwrap();
    assert_eq!(text(&continued), "Steps:");
    conversation.user("Go on.");
    assert_eq!(text(&conversation), "Steps:\n");
}

#[test]
fn a_server_tools_result_is_not_sent_without_its_call() {
    let search =
        json!({ "type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {} });
    let result =
        json!({ "type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [] });
    let text = json!({ "type": "text", "text": "Found." });
    let mut conversation = answered(parse(
        Provider::Anthropic,
        &json!({ "content": [search], "stop_reason": "pause_turn" }),
    ));
    push(
        &mut conversation,
        parse(Provider::Anthropic, &json!({ "content": [result, text] })),
    );
    assert_eq!(
        history(Provider::Anthropic, &conversation)[2]["content"],
        json!([result, text])
    );

    conversation.replace_start(2, "Summary.");
    assert_eq!(
        history(Provider::Anthropic, &conversation)[1]["content"],
        json!([text])
    );
}

#[test]
fn no_history_ends_with_the_models_text() {
    for &provider in Provider::ALL {
        let mut conversation = answered(parse(provider, &scripted(provider, "Done.", &[], false)));
        let mut expected = conversation.clone();
        expected.user("Continue.");
        let expected = history(provider, &expected);
        assert_eq!(history(provider, &conversation), expected);

        conversation.user(" \n");
        assert_eq!(history(provider, &conversation), expected);

        // The next request still has the message that this turn answered.
        push(
            &mut conversation,
            parse(provider, &scripted(provider, "More.", &[], false)),
        );
        assert!(history(provider, &conversation).starts_with(&expected));

        conversation.truncate(0);
        assert_eq!(history(provider, &conversation), expected[2..]);
    }
}

#[test]
fn an_empty_result_is_a_note() {
    for &provider in Provider::ALL {
        for blank in ["", " \n"] {
            let reply = parse(
                provider,
                &scripted(provider, "", &[["a", "add", "{}"]], false),
            );
            let outcome = answer(&reply.calls()[0], blank);
            let mut conversation = hello();
            conversation.push(reply, vec![outcome]).unwrap();
            let calls = checked_calls(provider, &body(provider, "m", &conversation));
            assert_eq!(calls[0].result, "[The tool gave no output.]");
        }
    }
}

#[test]
fn kimi_gets_ids_of_its_own_form() {
    let own = "functions.list_open_pull_requests_by_author:0";
    let mut conversation = hello();
    let reply = scripted(
        Provider::OpenAiChat,
        "",
        &[[own, "list_open_pull_requests_by_author", "{}"]],
        false,
    );
    exchange(
        &mut conversation,
        Provider::OpenAiChat,
        "moonshotai/Kimi-K2.7",
        &reply,
    );
    let reply = scripted(
        Provider::OpenAiChat,
        "",
        &[["call_9f", "add", "{}"]; 2],
        false,
    );
    exchange(&mut conversation, Provider::OpenAiChat, "glm-5", &reply);

    let body = body(Provider::OpenAiChat, "moonshotai/Kimi-K2.7", &conversation);
    let results = history_of(&body)
        .iter()
        .filter_map(|message| message["tool_call_id"].as_str());
    assert_eq!(
        results.collect::<Vec<_>>(),
        [own, "functions.add:1", "functions.add:2"]
    );
    assert_eq!(
        body["messages"][3]["tool_calls"][1]["id"],
        "functions.add:2"
    );
}

#[test]
fn a_responses_call_that_is_not_run_gets_an_output() {
    let reasoning =
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x" });
    let input = |name, call: &Value| {
        let reply = json!({ "status": "completed", "output": [reasoning, call] });
        let conversation = answered(parse(Provider::OpenAiResponses, &reply));
        let request = Request::new(
            Provider::OpenAiResponses,
            "gpt-5.6",
            &conversation,
            &registry(),
        );
        history_of(&judged(name, &request)).to_vec()
    };
    let operation = json!({ "type": "delete_file", "path": "a" });
    let calls = [
        (
            "custom_tool_call_output",
            json!({ "type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "SELECT 1" }),
        ),
        (
            "apply_patch_call_output",
            json!({ "type": "apply_patch_call", "call_id": "c", "status": "completed", "operation": operation }),
        ),
        (
            "shell_call_output",
            json!({ "type": "shell_call", "call_id": "c", "action": { "commands": ["ls"] } }),
        ),
        (
            "tool_search_output",
            json!({ "type": "tool_search_call", "call_id": "c", "execution": "client", "arguments": {} }),
        ),
    ];
    for (output, call) in calls {
        let input = input(output, &call);
        assert_eq!(input[1..3], [reasoning.clone(), call]);
        assert_eq!([&input[3]["type"], &input[3]["call_id"]], [output, "c"]);
    }
    // Its only output is a screenshot, so it goes, and the reasoning that led to it.
    let computer = json!({ "type": "computer_call", "id": "cu_1", "call_id": "c" });
    assert!(
        input("computer", &computer)
            .iter()
            .all(|item| item["role"] == "user")
    );
}

#[test]
fn gemini_is_continued_with_its_token() {
    let chunk = |part: Value, reason| {
        let candidate = json!({ "content": { "parts": [part] }, "finishReason": reason, "continuationToken": "dG9r" });
        parse(Provider::Gemini, &json!({ "candidates": [candidate] }))
    };
    let mut conversation = hello();
    let mut expected = body(Provider::Gemini, "m", &conversation);
    expected["continuationToken"] = json!("dG9r");
    for part in [
        json!({ "text": "Hm", "thought": true }),
        json!({ "text": "One, " }),
    ] {
        push(&mut conversation, chunk(part, "CONTINUATION"));
        assert_eq!(body(Provider::Gemini, "m", &conversation), expected);
    }

    let mut interrupted = conversation.clone();
    interrupted.user("");
    assert_eq!(
        roles(&body(Provider::Gemini, "m", &interrupted)),
        ["user", "model", "user"]
    );

    push(
        &mut conversation,
        chunk(
            json!({ "functionCall": { "name": "add", "args": {} } }),
            "STOP",
        ),
    );
    let body = body(Provider::Gemini, "m", &conversation);
    assert_eq!(body.get("continuationToken"), None);
    assert_eq!(roles(&body), ["user", "model", "user"]);
    assert_eq!(body["contents"][1]["parts"][0]["text"], "One, ");
}
