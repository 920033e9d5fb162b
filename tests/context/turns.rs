//! Reading a conversation, and what an application can put in it.

use serde_json::{Value, json};
use tool_core::conversation::{Part, Role, Turn};
use tool_core::{Content, Conversation, Document, Image, Provider};

use crate::support::{asked, body, push_result, reopened, reply, results};

/// A PNG of one pixel.
pub const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

fn invoice() -> Document {
    Document::new("application/pdf", b"%PDF-1.4").with_name("invoice.pdf")
}

#[test]
fn turns_and_parts_come_in_order() {
    let mut conversation = asked("Read it.");
    push_result(&mut conversation, "call_1", "The text.");
    conversation.assistant("Done.");

    let roles: Vec<_> = conversation.turns().rev().map(Turn::role).collect();
    assert_eq!(roles, [Role::Model, Role::Model, Role::User]);
    let parts: Vec<_> = conversation.turns().flat_map(Turn::parts).collect();
    let [
        Part::Text("Read it."),
        Part::Call(call, result),
        Part::Text("Done."),
    ] = parts[..]
    else {
        panic!("{parts:?}");
    };
    assert_eq!(
        (call.name(), result.text(), result.is_error()),
        ("read_file", "The text.", false)
    );
}

#[test]
fn a_reply_keeps_its_author_its_reasoning_and_its_sources() {
    let source = json!({ "type": "web_search_result_location", "url": "https://example.com", "title": "Depot", "cited_text": "near" });
    let content = json!([
        { "type": "thinking", "thinking": "Look it up.", "signature": "c2ln" },
        { "type": "redacted_thinking", "data": "c2VjcmV0" },
        { "type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {} },
        { "type": "text", "text": "It is near.", "citations": [source] },
    ]);
    let message = json!({ "id": "msg_1", "model": "claude-sonnet-5", "content": content, "stop_reason": "end_turn" });
    let mut conversation = asked("Where is it?");
    conversation
        .push(reply(Provider::Anthropic, &message), Vec::new())
        .unwrap();

    let conversation = reopened(&conversation);
    let turn = conversation.turns().next_back().unwrap();
    assert_eq!(turn.provider(), Some(Provider::Anthropic));
    assert_eq!(turn.model(), Some("claude-sonnet-5"));
    assert_eq!(turn.response_id(), Some("msg_1"));
    assert_eq!(turn.text(), "It is near.");
    let parts: Vec<_> = turn.parts().collect();
    let [
        Part::Reasoning("Look it up."),
        Part::Native(search),
        Part::Text(_),
        Part::Citation(citation),
    ] = parts[..]
    else {
        panic!("{parts:?}");
    };
    assert!(search.contains("web_search"));
    assert_eq!(citation.url.as_deref(), Some("https://example.com"));
    assert_eq!(citation.quote.as_deref(), Some("near"));
}

#[test]
fn a_users_attachments_are_kept_and_sent() {
    let image = Image::from_base64("image/png", PNG);
    let mut conversation = Conversation::new();
    conversation.user(
        Content::text("Fix this.")
            .with_image(image)
            .with_document(invoice()),
    );

    let conversation = reopened(&conversation);
    let parts: Vec<_> = conversation.turns().flat_map(Turn::parts).collect();
    let [
        Part::Text("Fix this."),
        Part::Image(image),
        Part::Document(document),
    ] = parts[..]
    else {
        panic!("{parts:?}");
    };
    assert_eq!(
        (image.media_type(), image.base64()),
        (Some("image/png"), Some(PNG))
    );
    assert_eq!(document.name(), Some("invoice.pdf"));
    for &provider in Provider::ALL {
        let body = body(provider, &conversation);
        assert!(body.contains(PNG), "{provider}");
        assert!(body.contains(invoice().base64()), "{provider}");
    }
}

#[test]
fn imported_documents_reach_other_providers() {
    let url = format!("data:application/pdf;base64,{}", invoice().base64());
    let chat = json!({ "type": "file", "file": { "filename": "invoice.pdf", "file_data": url } });
    let mistral =
        json!({ "type": "document_url", "document_url": url, "document_name": "invoice.pdf" });
    for (provider, part) in [(Provider::OpenAiChat, chat), (Provider::Mistral, mistral)] {
        let messages = json!([{ "role": "user", "content": [part] }]);
        let conversation = Conversation::import(provider, &messages).unwrap();
        let sent: Value = serde_json::from_str(&body(provider, &conversation)).unwrap();
        assert_eq!(sent["messages"], messages);
        assert!(body(Provider::Anthropic, &conversation).contains(invoice().base64()));
    }
}

#[test]
fn an_imported_text_part_without_its_text_is_not_sent() {
    let content = json!([{ "type": "text", "text": null }, { "type": "text", "text": "Hello" }]);
    let conversation = Conversation::import(
        Provider::OpenAiChat,
        &json!([{ "role": "user", "content": content }]),
    )
    .unwrap();
    assert!(!body(Provider::OpenAiChat, &conversation).contains(r#""text":null"#));
}

#[test]
fn an_applications_data_is_stored_and_never_sent() {
    let mut conversation = Conversation::new();
    conversation.user(Content::text("Read it.").with_data(json!({ "private": 1 })));
    let result = Content::text("The text.").with_document(invoice());
    push_result(
        &mut conversation,
        "call_1",
        result.with_data(json!({ "private": 2 })),
    );
    conversation
        .turns_mut()
        .next_back()
        .unwrap()
        .set_data(json!({ "private": u64::MAX }));
    conversation.assistant("Done.");

    let conversation = reopened(&conversation);
    let data: Vec<_> = conversation.turns().map(Turn::data).collect();
    assert_eq!(
        data,
        [
            Some(json!({ "private": 1 })),
            Some(json!({ "private": u64::MAX })),
            None
        ]
    );
    assert_eq!(
        results(&conversation)[0].data(),
        Some(json!({ "private": 2 }))
    );
    assert_eq!(results(&conversation)[0].documents(), [invoice()]);
    for &provider in Provider::ALL {
        assert!(!body(provider, &conversation).contains("private"));
    }
}

#[test]
fn deep_data_does_not_keep_a_conversation_from_opening() {
    let deep = (0..126).fold(json!(0), |inner, _| json!([inner]));
    let mut conversation = asked("Hello");
    conversation
        .turns_mut()
        .next()
        .unwrap()
        .set_data(deep.clone());
    assert_eq!(
        reopened(&conversation).turns().next().unwrap().data(),
        Some(deep)
    );
}
