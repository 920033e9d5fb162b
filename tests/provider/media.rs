//! Images and documents, from users and from tools.

use serde_json::{Value, json};
use tool_core::Provider::{self, Anthropic, Gemini, Mistral, OpenAiChat, OpenAiResponses};
use tool_core::{Content, Conversation, Document, Image, Outcome, Request};

use crate::shapes::checked_calls;
use crate::support::{PIXEL, body, hello, history_of, judged, parse, registry, roles, scripted};

const JPEG: &str = "/9j/4AAQSkZJRgABAQAAAQABAAD/2Q==";
const PDF: &str = "JVBERi0xLjQ=";

/// The header of a PNG that is 8 pixels wide.
fn png(height: u32) -> Image {
    let header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x08";
    Image::new(
        "image/png",
        [&header[..], &height.to_be_bytes(), b"\x01\0\0\0\0"].concat(),
    )
}

fn pixel() -> Image {
    Image::from_base64("image/png", PIXEL)
}

fn report() -> Document {
    Document::from_base64("application/pdf", PDF).with_name("report.pdf")
}

fn from_user(content: impl Into<Content>) -> Conversation {
    let mut conversation = Conversation::new();
    conversation.user(content);
    conversation
}

fn add_result(conversation: &mut Conversation, content: impl Into<Content>) {
    let reply = parse(
        OpenAiChat,
        &scripted(OpenAiChat, "", &[["a", "add", "{}"]], false),
    );
    let outcome = Outcome::new(&reply.calls()[0], Ok(content.into()));
    conversation.push(reply, vec![outcome]).unwrap();
}

fn from_tool(content: impl Into<Content>) -> Conversation {
    let mut conversation = hello();
    add_result(&mut conversation, content);
    conversation
}

fn text(provider: Provider, model: &str, conversation: &Conversation) -> String {
    body(provider, model, conversation).to_string()
}

#[test]
fn a_users_files_reach_every_provider() {
    let conversation = from_user(
        Content::text("Look.")
            .with_image(pixel())
            .with_document(report()),
    );
    let url = format!("data:application/pdf;base64,{PDF}");
    let source = json!({ "type": "base64", "media_type": "application/pdf", "data": PDF });
    let documents = [
        (
            OpenAiChat,
            json!({ "type": "file", "file": { "filename": "report.pdf", "file_data": url } }),
        ),
        (
            OpenAiResponses,
            json!({ "type": "input_file", "filename": "report.pdf", "file_data": url }),
        ),
        (
            Anthropic,
            json!({ "type": "document", "source": source, "title": "report.pdf" }),
        ),
        (
            Mistral,
            json!({ "type": "document_url", "document_url": url, "document_name": "report.pdf" }),
        ),
        (
            Gemini,
            json!({ "inlineData": { "mimeType": "application/pdf", "data": PDF } }),
        ),
    ];
    for (provider, expected) in documents {
        let body = body(provider, "m", &conversation);
        let message = &history_of(&body)[0];
        assert_eq!(
            message.get("content").unwrap_or(&message["parts"])[2],
            expected
        );
    }
    for &provider in Provider::ALL {
        let body = text(provider, "m", &conversation);
        assert!(body.contains(PIXEL) && body.contains(PDF), "{body}");

        // Mistral's validator knows no documents, which its API turns into text first.
        let judged_part = if provider == Mistral {
            from_user(pixel())
        } else {
            conversation.clone()
        };
        judged(
            "files",
            &Request::new(provider, "m", &judged_part, &registry()),
        );
    }
}

#[test]
fn a_model_that_takes_only_text_gets_a_note() {
    let conversation = from_user(Content::from(pixel()).with_document(report()));
    for provider in [OpenAiChat, OpenAiResponses] {
        let body = text(provider, "gpt-oss-120b", &conversation);
        assert_eq!(body.matches("attachment was left out").count(), 2, "{body}");
    }
}

#[test]
fn a_profile_without_images_holds_in_every_format() {
    let (conversation, registry) = (from_user(pixel()), registry());
    for &provider in Provider::ALL {
        let has_image = |images| {
            let request = Request::new(provider, "a-model", &conversation, &registry);
            let request = request.profile(move |profile| profile.images = images);
            serde_json::to_string(&request).unwrap().contains(PIXEL)
        };
        assert_eq!([true, false].map(has_image), [true, false], "{provider:?}");
    }
}

#[test]
fn a_text_document_is_text_and_an_odd_one_is_a_note() {
    let table = Document::new("text/csv", "a,b").with_name("t.csv");
    let archive = Document::new("application/zip", "PK");
    let content = Content::from(table).with_document(archive);
    for provider in [OpenAiChat, OpenAiResponses, Anthropic, Mistral, Gemini] {
        for conversation in [from_user(content.clone()), from_tool(content.clone())] {
            let body = text(provider, "m", &conversation);
            assert!(
                body.contains("t.csv") && body.contains("a,b") && body.contains("left out"),
                "{body}"
            );
        }
    }
}

#[test]
fn a_pdf_that_is_none_is_a_note() {
    let refused = [
        Document::new("application/pdf", "<html>Sign in</html>"),
        Document::new("application/pdf", ""),
        Document::from_base64("application/pdf", "JVBERi0x?"),
    ];
    for document in refused {
        for &provider in Provider::ALL {
            let body = text(provider, "m", &from_user(document.clone()));
            assert!(body.contains("left out") && !body.contains("pdf"), "{body}");
        }
    }
}

#[test]
fn a_results_document_goes_where_there_is_a_place_for_it() {
    let conversation = from_tool(report());
    for provider in [OpenAiResponses, Anthropic, Gemini] {
        let body = judged(
            "result-document",
            &Request::new(provider, "m", &conversation, &registry()),
        );
        assert!(body.to_string().contains(PDF));
    }
    assert!(text(OpenAiChat, "gpt-4o", &conversation).contains("1 document(s) left out"));
}

#[test]
fn the_media_type_comes_from_the_image() {
    let mislabelled = Image::from_base64("image/png", JPEG);
    let url = format!("data:image/png;base64,{JPEG}");
    let messages = json!([{ "role": "user", "content": [{ "type": "image_url", "image_url": { "url": url } }] }]);
    for conversation in [
        from_tool(mislabelled),
        Conversation::import(OpenAiChat, &messages).unwrap(),
    ] {
        let body = text(Anthropic, "m", &conversation);
        assert!(
            body.contains("image/jpeg") && !body.contains("image/png"),
            "{body}"
        );
    }
}

#[test]
fn an_image_that_would_be_refused_is_a_note() {
    let heavy = Image::from_base64("image/png", PIXEL[..88].to_owned() + &"A".repeat(6 << 20));
    let refused = [
        png(9000),
        heavy,
        Image::new("image/png", "<html>Not found</html>"),
        Image::new("image/png", ""),
        Image::from_base64("image/png", &PIXEL[..50]),
        Image::new("image/svg+xml", "<svg></svg>"),
    ];
    for image in refused {
        for conversation in [from_tool(image.clone()), from_user(image)] {
            let body = text(Anthropic, "m", &conversation);
            assert!(
                body.contains("left out") && !body.contains("base64"),
                "{body}"
            );
        }
    }
    assert!(text(Anthropic, "m", &from_tool(png(8000))).contains("base64"));
    assert!(text(OpenAiResponses, "m", &from_tool(png(9000))).contains("base64"));
}

#[test]
fn the_oldest_images_make_room_for_new_ones() {
    for (height, limit) in [(100, 100), (2400, 20)] {
        let mut conversation = hello();
        for _ in 0..limit {
            add_result(&mut conversation, png(height));
        }
        let images = |body: &Value| body.to_string().matches("base64").count();
        assert_eq!(images(&body(Anthropic, "m", &conversation)), limit);

        add_result(&mut conversation, png(height));
        let first = body(Anthropic, "m", &conversation);
        assert_eq!(images(&first), limit / 2 + 1);
        assert_eq!(images(history_of(&first).last().unwrap()), 1);

        add_result(&mut conversation, png(height));
        assert!(history_of(&body(Anthropic, "m", &conversation)).starts_with(history_of(&first)));
    }
}

#[test]
fn on_chat_completions_a_results_images_follow_in_a_users_message() {
    let conversation = from_tool(pixel());
    let body = judged(
        "result-image",
        &Request::new(OpenAiChat, "gpt-4o", &conversation, &registry()),
    );
    assert_eq!(roles(&body), ["user", "assistant", "tool", "user"]);
    assert!(body["messages"][3].to_string().contains(PIXEL));
    assert!(
        checked_calls(OpenAiChat, &body)[0]
            .result
            .contains("follow")
    );

    let body = judged(
        "result-image",
        &Request::new(Mistral, "pixtral-large-latest", &conversation, &registry()),
    );
    assert_eq!(
        roles(&body),
        ["user", "assistant", "tool", "assistant", "user"]
    );

    assert!(text(OpenAiChat, "house-model", &conversation).contains("1 image(s) left out"));
}
