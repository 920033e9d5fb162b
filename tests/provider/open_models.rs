//! Replies of servers for open models: `<think>` blocks in the text, and arguments that are sent again.

use serde_json::{Value, json};
use tool_core::Provider::{Anthropic, OpenAiChat};
use tool_core::provider::Stop;
use tool_core::runner::Event;
use tool_core::transport::{Listener, Transport, TransportError};
use tool_core::{BoxFuture, Image, Provider, Reply, Request, Runner};

use crate::live::{chat_stream, listen, pieces};
use crate::support::{
    PIXEL, answered, hello, history, judged, parse, registry, roles, scripted, streamed, summary,
};

#[test]
fn a_leading_think_block_is_reasoning_wherever_a_stream_cuts_it() {
    let cases = [
        ("<think>2 < 3, </so></think>\n\n4", "2 < 3, </so>", "4"),
        (
            "\r\n<think>\r\n é \r\n</think>\r\nA <think>b</think>",
            "é",
            "A <think>b</think>",
        ),
        ("<think>\n\n</think>\n\nHi", "", "Hi"),
        ("<thinking>A </think></thinking>\n4", "A </think>", "4"),
        (" <thinker> is a tag", "", " <thinker> is a tag"),
        ("Use <think>this</think>.", "", "Use <think>this</think>."),
        ("<thi", "", "<thi"),
    ];
    for (content, reasoning, text) in cases {
        let whole = parse(OpenAiChat, &scripted(OpenAiChat, content, &[], false));
        assert_eq!(whole.reasoning(), reasoning);
        assert_eq!(whole.text(), text);
        for size in 1..10 {
            let deltas = pieces(content, size).into_iter();
            let body = chat_stream(deltas.map(|piece| json!({ "content": piece })));
            let (heard, reply) = listen(OpenAiChat, body);
            assert_eq!(heard.reasoning, reasoning, "in pieces of {size}");
            assert_eq!(heard.text, text, "in pieces of {size}");
            assert_eq!(reply, whole);
        }
    }
}

#[test]
fn thinking_alone_is_an_empty_reply() {
    let reply = parse(
        OpenAiChat,
        &scripted(OpenAiChat, "<think>Hmm.</think>\n", &[], false),
    );
    assert_eq!(reply.stop(), Stop::Empty);
    assert!(reply.messages().is_empty());
}

#[test]
fn a_think_block_goes_back_unchanged_and_only_to_its_writer() {
    let content = "<think>\nSECRET\n</think>\n\n4";
    let conversation = answered(parse(
        OpenAiChat,
        &scripted(OpenAiChat, content, &[], false),
    ));
    assert_eq!(history(OpenAiChat, &conversation)[1]["content"], content);
    let elsewhere = Value::from(history(Anthropic, &conversation)).to_string();
    assert!(!elsewhere.contains("SECRET"), "{elsewhere}");
}

const OSLO: &str = r#"{"city":"Oslo"}"#;

/// The fragments of one call, with the members in `head` on the first and those in `later` on the others.
fn fragments(arguments: &[&str], head: &Value, later: &Value) -> String {
    let mut deltas = Vec::new();
    for (position, text) in arguments.iter().enumerate() {
        let mut fragment = if position == 0 { head } else { later }.clone();
        fragment["function"]["arguments"] = json!(text);
        deltas.push(json!({ "tool_calls": [fragment] }));
    }
    chat_stream(deltas)
}

fn head() -> Value {
    json!({ "index": 0, "id": "c", "function": { "name": "weather" } })
}

#[test]
fn arguments_that_are_sent_again_give_one_call() {
    let streams: [&[&str]; 8] = [
        &[r#"{"ci"#, r#"{"city":"Os"#, OSLO],
        &[
            "{",
            r#"{"city""#,
            r#"{"city":"#,
            r#"{"city":"Oslo""#,
            OSLO,
            OSLO,
        ],
        &[r#"{"city":"#, OSLO],
        &["", r#"{"city":"#, r#""Oslo"}"#, OSLO],
        &[r#"{"city":"#, r#""Oslo"}"#, r#"{ "city": "Oslo" }"#],
        &[OSLO, OSLO, OSLO],
        &["{}", r#"{"city":"#, r#""Oslo"}"#],
        &["{}", OSLO],
    ];
    let named = json!({ "index": 0, "function": { "name": "weather" } });
    let bare = json!({ "index": 0 });
    let servers = [
        (head(), &bare),
        (head(), &named),
        (head(), &head()),
        (named.clone(), &named),
    ];
    for arguments in streams {
        for (first, later) in &servers {
            let body = fragments(arguments, first, later);
            let reply = streamed(OpenAiChat, &body).unwrap();
            assert_eq!(summary(&reply), [("weather", OSLO)], "{body}");
            let (heard, _) = listen(OpenAiChat, &body);
            assert!(heard.fields.values().eq(["Oslo"]), "{body}");
        }
    }
}

#[test]
fn a_streamed_call_that_comes_again_whole_under_a_new_id_or_index_runs_once() {
    for (index, id) in [(0, "other"), (1, "c")] {
        let mut again = json!({ "index": index, "id": id });
        again["function"] = json!({ "name": "weather", "arguments": OSLO });
        let body = chat_stream([
            json!({ "tool_calls": [head()] }),
            json!({ "tool_calls": [{ "index": 0, "function": { "arguments": OSLO } }] }),
            json!({ "tool_calls": [again] }),
        ]);
        assert_eq!(
            summary(&streamed(OpenAiChat, &body).unwrap()),
            [("weather", OSLO)]
        );
    }
}

#[test]
fn fragments_that_only_look_like_repeats_are_joined() {
    let mut deep = vec![r#"{"a":"#; 12];
    deep.push("1}}}}}}}}}}}}");
    let streams: [&[&str]; 4] = [
        &[r#"{"a":"#, r#"{"a":1}"#, "}"],
        &[r#"{"a":["#, r#"{"a":["#, r#"{"a":[]}"#, "]}]}"],
        &deep,
        // Two different objects stay invalid JSON, since taking either would be a guess.
        &[OSLO, r#"{"city":"Rome"}"#],
    ];
    for arguments in streams {
        let (heard, reply) = listen(
            OpenAiChat,
            fragments(arguments, &head(), &json!({ "index": 0 })),
        );
        assert_eq!(summary(&reply), [("weather", &*arguments.concat())]);
        assert_eq!(heard.calls[0][2], arguments.concat());
    }
}

/// The reasoning and the text of a reply, which are the same if it is streamed.
fn reading(content: &str) -> (String, String) {
    let whole = parse(OpenAiChat, &scripted(OpenAiChat, content, &[], false));
    for size in 1..10 {
        let deltas = pieces(content, size).into_iter();
        let body = chat_stream(deltas.map(|piece| json!({ "content": piece })));
        let (heard, reply) = listen(OpenAiChat, body);
        assert_eq!(reply, whole);
        assert!(heard.text.ends_with(whole.text()), "{}", heard.text);
    }
    assert_eq!(whole.messages()[0]["content"], content);
    (whole.reasoning(), whole.text().to_owned())
}

#[test]
fn text_before_a_lone_closing_tag_is_reasoning() {
    let contents = [
        "A sum.\n</think>\n\n4",
        "A sum.</think>4",
        " A sum. </think> 4",
    ];
    for content in contents {
        assert_eq!(reading(content), ("A sum.".into(), "4".into()));
    }
    let before_call = scripted(OpenAiChat, "Hm.</think>\n", &[["a", "add", "{}"]], false);
    assert_eq!(parse(OpenAiChat, &before_call).text(), "");
}

#[test]
fn an_answer_that_mentions_the_closing_tag_is_whole() {
    let answers = [
        "Split at `</think>` and keep the rest.",
        "Like this.\n```xml\n</think>\n```\nThat is all.",
        "The tag </think> ends the block.",
        "Use text.split('</think>')[1] for it.",
        r#"{"pattern":"a</think>b"}"#,
        "It ends with:\n</think>\nThe answer follows.",
        "Write <think>a</think> first.",
        "Here it is.\n</think>",
        "结束标签是</think>，它表示思考结束。",
        "The closing tag is\n</think>\nand it ends reasoning.",
        "Write <b></think></b> to close.",
        "s/</think>//g removes it",
        "The answer is 42.</think></think>",
    ];
    for answer in answers {
        assert_eq!(reading(answer), (String::new(), answer.into()));
    }
}

#[test]
fn a_block_that_is_never_closed_is_the_answer_unless_the_reply_was_cut() {
    assert_eq!(
        reading("<think> It is 4."),
        (String::new(), "It is 4.".into())
    );
    let cut = parse(OpenAiChat, &scripted(OpenAiChat, "<think>It is", &[], true));
    assert_eq!((&*cut.reasoning(), cut.text()), ("It is", ""));
}

#[tokio::test]
async fn observers_lose_the_text_that_turns_out_to_be_reasoning() {
    /// Streams one text, as a server without a reasoning parser does.
    struct Streaming(&'static str);

    impl Transport for Streaming {
        fn provider(&self) -> Provider {
            OpenAiChat
        }

        fn send<'a>(
            &'a self,
            request: &'a Request<'a>,
            listener: &'a mut dyn Listener,
        ) -> BoxFuture<'a, Result<Reply, TransportError>> {
            Box::pin(async move {
                let deltas = pieces(self.0, 3).into_iter();
                let body = chat_stream(deltas.map(|piece| json!({ "content": piece })));
                let mut stream = request.read_stream();
                stream.push_with(body.as_bytes(), &mut *listener)?;
                Ok(stream.finish_with(listener)?)
            })
        }
    }

    let cases = [
        ("A sum.</think>4", "4", 1),
        ("Use `</think>`.", "Use `</think>`.", 0),
        ("<think>4", "4", 0),
    ];
    for (content, answer, expected_retractions) in cases {
        let runner = Runner::new(Streaming(content), "m", registry());
        let (mut screen, mut retractions) = (String::new(), 0);
        let mut conversation = hello();
        let run = runner.run(&mut conversation).on_event(|event| match event {
            Event::Text(text) => screen.push_str(text),
            Event::Retracted => {
                screen.clear();
                retractions += 1;
            }
            _ => {}
        });
        assert_eq!(run.await.unwrap().answer(), Some(answer));
        assert_eq!((&*screen, retractions), (answer, expected_retractions));
    }
}

#[test]
fn neighbouring_messages_of_the_user_are_one_where_a_template_needs_that() {
    let mut conversation = hello();
    conversation.user("Where is A17?");
    let sent = |provider, model| {
        let request = Request::new(provider, model, &conversation, &registry());
        judged("alternation", &request.nudge("Answer."))["messages"].take()
    };
    let joined = json!([{ "role": "user", "content": "Hello\n\nWhere is A17?\n\nAnswer." }]);
    assert_eq!(sent(OpenAiChat, "google/gemma-3-27b-it"), joined);
    assert_eq!(sent(OpenAiChat, "mistralai/Devstral-Small-2507"), joined);
    assert_eq!(sent(Provider::Mistral, "m"), joined);
    assert_eq!(sent(OpenAiChat, "gpt-5.2")[2]["content"], "Answer.");

    conversation.user(Image::from_base64("image/png", PIXEL));
    let request = Request::new(OpenAiChat, "gemma3:4b", &conversation, &registry());
    let body = judged("alternation-image", &request);
    assert_eq!(roles(&body), ["user"]);
    assert_eq!(body["messages"][0]["content"][1]["type"], "image_url");
}
