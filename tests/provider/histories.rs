//! Ids, pairing and replay.

use std::collections::HashSet;

use serde_json::{Value, json};
use tool_core::{Call, Content, Conversation, Image, Outcome, Provider, Reply, Request, ToolError};

use crate::support::{
    answer, answered, body, history, history_of, parse, registry, save_for_judge, scripted,
};

/// A call in a request, with the text of its result.
#[derive(Debug, PartialEq)]
pub struct Paired {
    pub id: String,
    pub result: String,
}

/// The calls of a request body, after checking every rule on ids, names, arguments and pairing.
pub fn checked_calls(provider: Provider, body: &Value) -> Vec<Paired> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut calls = Vec::<Paired>::new();
    let mut answered = 0;
    for message in history_of(body) {
        let lists = ["tool_calls", "content", "parts"]
            .iter()
            .filter_map(|key| message[key].as_array());
        let items: Vec<_> = lists.flatten().chain([message]).collect();
        let is_result = |item: &Value| {
            item["role"] == "tool"
                || matches!(
                    item["type"].as_str(),
                    Some("tool_result" | "function_call_output")
                )
                || item["functionResponse"].is_object()
        };
        if message["role"].is_string() && !items.iter().any(|item| is_result(item)) {
            let continues_turn =
                provider == Provider::OpenAiResponses && message["role"] == "assistant";
            assert!(
                answered == calls.len() || continues_turn,
                "a message comes before a result in {body}"
            );
            assert!(
                items.len() > 1 || !text(&message["content"]).trim().is_empty(),
                "an empty message in {body}"
            );
        }
        for item in items {
            let first = |paths: &[&str]| {
                paths
                    .iter()
                    .find_map(|path| item.pointer(path))
                    .unwrap_or(&Value::Null)
            };
            if is_result(item) {
                let id = first(&[
                    "/tool_call_id",
                    "/tool_use_id",
                    "/call_id",
                    "/functionResponse/id",
                ]);
                assert_eq!(text(id), calls[answered].id, "in {body}");
                let paths = [
                    "/content",
                    "/output",
                    "/functionResponse/response/output",
                    "/functionResponse/response/error",
                ];
                calls[answered].result = text(first(&paths));
                answered += 1;
            } else if matches!(
                item["type"].as_str(),
                Some("function" | "tool_use" | "function_call")
            ) || item["functionCall"].is_object()
            {
                let name = text(first(&["/function/name", "/functionCall/name", "/name"]));
                let marks = if provider == Provider::Gemini {
                    "_-.:"
                } else {
                    "_-"
                };
                assert!(
                    !name.is_empty()
                        && name
                            .chars()
                            .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
                );
                assert!(
                    name.len()
                        <= if provider == Provider::Gemini {
                            128
                        } else {
                            64
                        }
                );
                let arguments = match provider {
                    Provider::Anthropic | Provider::Gemini => {
                        first(&["/input", "/functionCall/args"]).clone()
                    }
                    _ => serde_json::from_str(&text(first(&["/function/arguments", "/arguments"])))
                        .unwrap(),
                };
                assert!(arguments.is_object(), "in {body}");
                calls.push(Paired {
                    id: text(first(&["/call_id", "/functionCall/id", "/id"])),
                    result: String::new(),
                });
            }
        }
    }
    assert_eq!(answered, calls.len(), "in {body}");
    let mut seen = HashSet::new();
    for Paired { id, .. } in calls
        .iter()
        .filter(|call| !(provider == Provider::Gemini && call.id.is_empty()))
    {
        let is_legal = match provider {
            Provider::Mistral => id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric()),
            Provider::Anthropic => id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)),
            Provider::OpenAiChat => id.len() <= 40,
            _ => id.len() <= 64,
        };
        assert!(
            is_legal && !id.is_empty() && seen.insert(id),
            "the id {id:?} in {body}"
        );
    }
    calls
}

fn random_reply(random: &mut fastrand::Rng) -> Reply {
    let (long, deep) = (
        "x".repeat(200),
        format!(r#"{{"a":{}{}}}"#, "[".repeat(300), "]".repeat(300)),
    );
    let ids = [
        "",
        "null",
        "call_0",
        "call_98660886",
        "call_98660887",
        "abcDEF123",
        "noid00000",
        "f.g:0",
        "é\n",
        &long,
    ];
    let names = ["add", "", "a b", "9lives", "functions.add", "天気", &long];
    let json = [
        "{}",
        r#"{"n":1}"#,
        "null",
        "[1]",
        r#"{"n":1e999}"#,
        r#"{"a":1,"a":2}"#,
        r#"{"s":"\ud83d"}"#,
        &deep,
    ];
    let provider = *random.choice(Provider::ALL).unwrap();
    let broken = if matches!(provider, Provider::Anthropic | Provider::Gemini) {
        &[][..]
    } else {
        &["", r#"{"n":"#, "{}{}"]
    };
    let arguments = [&json[..], broken].concat();
    let calls: Vec<_> = (0..random.usize(..4))
        .map(|_| [&ids[..], &names, &arguments].map(|choices| *random.choice(choices).unwrap()))
        .collect();
    let text = random.choice(["", " \n", "Hello."]).unwrap();
    parse(
        provider,
        &scripted(provider, text, &calls, random.u8(..5) == 0),
    )
}

#[test]
fn random_histories_are_legal_for_every_provider() {
    let registry = registry();
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut conversation = Conversation::new();
        conversation.user("Go.");
        let mut expected = Vec::new();
        let mut earlier: Vec<Vec<Paired>> = Provider::ALL.iter().map(|_| Vec::new()).collect();
        for _ in 0..6 {
            if random.bool() {
                conversation.user(random.choice(["More.", ""]).unwrap());
            }
            let reply = random_reply(&mut random);
            // Outcomes of calls that are equal in everything can be told apart only by their order.
            let key = |call: &Call| {
                (
                    call.id().to_owned(),
                    call.name().to_owned(),
                    call.arguments().to_owned(),
                )
            };
            let distinct =
                reply.calls().iter().map(key).collect::<HashSet<_>>().len() == reply.calls().len();
            let mut outcomes = Vec::new();
            for call in reply.calls() {
                let result =
                    (!distinct || random.u8(..4) > 0).then(|| format!("result {}", expected.len()));
                outcomes.extend(result.iter().map(|text| answer(call, text)));
                expected.push(result);
            }
            if distinct {
                random.shuffle(&mut outcomes);
            }
            conversation.push(reply, outcomes).unwrap();

            for (&provider, earlier) in Provider::ALL.iter().zip(&mut earlier) {
                let calls = checked_calls(provider, &body(provider, "m", &conversation));
                assert!(
                    calls.starts_with(earlier),
                    "seed {seed}: an id changed as the history grew"
                );
                assert_eq!(calls.len(), expected.len());
                for (call, expected) in calls.iter().zip(&expected) {
                    let fits = expected
                        .as_ref()
                        .map_or(call.result.contains("\"interrupted\""), |text| {
                            *text == call.result
                        });
                    assert!(fits, "seed {seed}: {call:?} is not {expected:?}");
                }
                *earlier = calls;
            }
        }
        let restored: Conversation =
            serde_json::from_value(serde_json::to_value(&conversation).unwrap()).unwrap();
        assert_eq!(restored, conversation, "seed {seed}");
        checked_calls(
            Provider::Mistral,
            &body(Provider::OpenAiChat, "mistralai/devstral", &conversation),
        );
        for &provider in Provider::ALL {
            save_for_judge(
                provider,
                &format!("random-{seed}"),
                &Request::new(provider, "m", &conversation, &registry),
            );
        }
    }
}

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
    assert_eq!(id("gpt-6-astra", None), "call_98660886");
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
fn a_hosts_own_history_pairs_calls_without_ids() {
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
    let content = Content::text("Chart.").with_image(Image::from_base64("image/png", "AAAA"));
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
        { "type": "input_text", "text": "Chart." }, { "type": "input_image", "image_url": "data:image/png;base64,AAAA" },
    ]);
    assert_eq!(
        results(Provider::OpenAiResponses)[0],
        json!({ "type": "function_call_output", "call_id": id, "output": output })
    );
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAAA" } });
    let blocks = json!([
        { "type": "tool_result", "tool_use_id": id, "content": [{ "type": "text", "text": "Chart." }, image] },
        { "type": "tool_result", "tool_use_id": "b", "content": error, "is_error": true },
    ]);
    assert_eq!(
        results(Provider::Anthropic),
        json!([{ "role": "user", "content": blocks }])
    );
    let inline = json!([{ "inlineData": { "mimeType": "image/png", "data": "AAAA" } }]);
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
fn text_for_claude_to_continue_ends_in_no_white_space() {
    let mut conversation = answered(parse(
        Provider::Anthropic,
        &scripted(Provider::Anthropic, "Steps:\n", &[], true),
    ));
    let text = |conversation: &Conversation| {
        history(Provider::Anthropic, conversation)[1]["content"][0]["text"].clone()
    };
    assert_eq!(text(&conversation), "Steps:");
    let mut continued = conversation.clone();
    continued
        .push(
            parse(
                Provider::Anthropic,
                &scripted(Provider::Anthropic, "\nOne.", &[], false),
            ),
            vec![],
        )
        .unwrap();
    assert_eq!(text(&continued), "Steps:");
    conversation.user("Go on.");
    assert_eq!(text(&conversation), "Steps:\n");
}
