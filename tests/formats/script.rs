//! The scripted model.

use serde_json::json;
use tool_core::provider::Progress;
use tool_core::transport::{Transport, TransportError};
use tool_core::{Conversation, Provider, Registry, Reply, Request, Script};

/// One attempt, and the fragments that were heard during it.
struct Heard {
    result: Result<Reply, TransportError>,
    reasoning: Vec<String>,
    text: Vec<String>,
    names: Vec<String>,
    arguments: Vec<String>,
}

async fn send(transport: &impl Transport, stream: bool) -> Heard {
    let mut conversation = Conversation::new();
    conversation.user("Go.");
    let registry = Registry::new(Vec::new()).unwrap();
    let request = Request::new(transport.provider(), "m", &conversation, &registry).stream(stream);

    let [mut reasoning, mut text, mut names, mut arguments] = [const { Vec::new() }; 4];
    let mut listener = |progress: Progress<'_>| match progress {
        Progress::Reasoning(more) => reasoning.push(more.to_owned()),
        Progress::Text(more) => text.push(more.to_owned()),
        Progress::Call { name, .. } => names.push(name.to_owned()),
        Progress::Arguments { fragment, .. } => arguments.push(fragment.to_owned()),
        _ => {}
    };
    let result = transport.send(&request, &mut listener).await;
    Heard {
        result,
        reasoning,
        text,
        names,
        arguments,
    }
}

#[tokio::test]
async fn a_streamed_reply_is_heard_in_fragments_on_every_provider() {
    for &provider in Provider::ALL {
        let script = Script::new(provider)
            .reasoning("Look it up.")
            .calls(&[("find", r#"{"q":"é"}"#), ("ping", "{}")])
            .text("Grüße 🙂!");

        let heard = send(&script, true).await;
        assert_eq!(heard.reasoning, ["Look", " it ", "up."]);
        assert_eq!(heard.names, ["find", "ping"]);
        assert_eq!(heard.arguments, [r#"{"q""#, r#":"é""#, "}", "{}"]);
        assert_eq!(heard.result.unwrap().calls().len(), 2);

        let heard = send(&script, true).await;
        assert_eq!(heard.text, ["Grüß", "e 🙂!"]);
        assert!(heard.reasoning.is_empty());
        assert_eq!(script.requests().len(), 2);
    }
}

#[tokio::test]
async fn a_recorded_reply_streams_only_if_asked_and_is_not_changed() {
    let body =
        json!({ "content": [{ "type": "text", "text": "Hello." }], "stop_reason": "max_tokens" });
    let reply = Reply::parse(Provider::Anthropic, body.to_string().as_bytes()).unwrap();
    let script = Script::new(Provider::Anthropic)
        .reply(reply.clone())
        .reply(reply.clone());
    let boxed: Box<dyn Transport> = Box::new(script);
    for (stream, text) in [(true, "Hello."), (false, "")] {
        let heard = send(&boxed, stream).await;
        assert_eq!(heard.text.concat(), text);
        assert_eq!(heard.result.unwrap(), reply);
    }
}

#[tokio::test]
async fn failures_and_usage_can_be_scripted() {
    let script = Script::new(Provider::OpenAiChat)
        .overflow()
        .usage(100, 7)
        .cached(60, 30)
        .interrupted("It has")
        .text("Done.");

    let error = send(&script, true).await.result.unwrap_err();
    assert!(error.is_context_overflow() && !error.retryable());

    let heard = send(&script, true).await;
    assert_eq!(heard.text.concat(), "It has");
    let error = heard.result.unwrap_err();
    assert!(error.retryable());

    let usage = send(&script, false).await.result.unwrap().usage();
    assert_eq!(error.usage(), usage);
    assert_eq!(
        [usage.input_tokens, usage.output_tokens],
        [Some(100), Some(7)]
    );
    assert_eq!(
        [usage.cached_tokens, usage.cache_write_tokens],
        [Some(60), Some(30)]
    );

    let error = send(&script, false).await.result.unwrap_err();
    assert_eq!(error.message(), "the script has no reply for request 4");
}
