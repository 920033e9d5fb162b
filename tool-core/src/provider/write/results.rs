//! The messages that carry tools' results.

use std::borrow::Cow;

use serde_json::Value;

use super::{Json, ids, legal, object};
use crate::dispatch::{Image, Outcome};
use crate::provider::Provider;

/// One result, with the id and name that its call has in the same request.
pub(super) struct Answer<'a> {
    pub(super) id: Cow<'a, str>,
    pub(super) name: Cow<'a, str>,
    pub(super) text: &'a str,
    pub(super) images: &'a [Image],
    pub(super) is_error: bool,
}

impl Provider {
    /// The messages that answer one reply's calls, to append to a history that you keep yourself.
    ///
    /// Ids are unchanged. An image that the provider cannot take is replaced by a note to the model.
    ///
    /// ```
    /// use tool_core::{Call, Content, Outcome, Provider, serde_json::json};
    ///
    /// let outcome = Outcome::new(&Call::new("call_1", "get_weather", "{}"), Ok(Content::text("Sunny")));
    /// let expected = json!({ "role": "tool", "tool_call_id": "call_1", "content": "Sunny" });
    /// assert_eq!(Provider::OpenAiChat.results(&[outcome]), [expected]);
    /// ```
    pub fn results(self, outcomes: &[Outcome]) -> Vec<Value> {
        let answers = outcomes.iter().map(|outcome| Answer {
            id: ids::unchanged(self, outcome.call().id()).into(),
            name: legal::name(self, outcome.call().name()),
            text: outcome.content(),
            images: outcome.images(),
            is_error: outcome.error().is_some(),
        });
        let mut messages = Vec::new();
        write(self, image_types(self), answers.collect(), &mut messages);
        messages.iter().map(Json::to_value).collect()
    }
}

/// The media types that a provider takes in a result.
pub(super) fn image_types(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::OpenAiChat | Provider::Mistral => &[],
        Provider::OpenAiResponses | Provider::Anthropic => {
            &["image/png", "image/jpeg", "image/webp", "image/gif"]
        }
        Provider::Gemini => &["image/png", "image/jpeg", "image/webp"],
    }
}

pub(super) fn write<'a>(
    provider: Provider,
    image_types: &[&str],
    answers: Vec<Answer<'a>>,
    out: &mut Vec<Json<'a>>,
) {
    if answers.is_empty() {
        return;
    }
    let results = answers
        .into_iter()
        .map(|answer| result(provider, image_types, answer));
    match provider {
        Provider::OpenAiChat | Provider::Mistral | Provider::OpenAiResponses => out.extend(results),
        Provider::Anthropic => {
            out.push(object! { "role": "user", "content": results.collect::<Vec<_>>() }.into())
        }
        Provider::Gemini => {
            out.push(object! { "role": "user", "parts": results.collect::<Vec<_>>() }.into())
        }
    }
}

fn result<'a>(provider: Provider, image_types: &[&str], answer: Answer<'a>) -> Json<'a> {
    let Answer {
        id,
        name,
        text,
        images,
        is_error,
    } = answer;
    let sent: Vec<_> = images
        .iter()
        .filter(|image| image_types.contains(&image.media_type()))
        .collect();
    let text = with_notice(text, images.len() - sent.len());
    match provider {
        Provider::OpenAiChat => object! { "role": "tool", "tool_call_id": id, "content": text },
        Provider::Mistral => object! { "role": "tool", "tool_call_id": id, "name": name, "content": text },
        Provider::OpenAiResponses => {
            let output = blocks("input_text", text, &sent, |image| {
                let url = format!("data:{};base64,{}", image.media_type(), image.base64());
                object! { "type": "input_image", "image_url": url }.into()
            });
            object! { "type": "function_call_output", "call_id": id, "output": output }
        }
        Provider::Anthropic => {
            let content = blocks("text", text, &sent, |image| {
                let source = object! { "type": "base64", "media_type": image.media_type(), "data": image.base64() };
                object! { "type": "image", "source": source }.into()
            });
            object! { "type": "tool_result", "tool_use_id": id, "content": content }
                .with_some("is_error", is_error.then_some(true))
        }
        Provider::Gemini => {
            let inline = |image: &&'a Image| {
                object! { "inlineData": object! { "mimeType": image.media_type(), "data": image.base64() } }.into()
            };
            // JSON goes as text too: Gemini would read a `$ref` key in it as a reference, and round its numbers.
            let response = if is_error { object!("error": text) } else { object!("output": text) };
            let response = object! { "name": name, "response": response }
                .with_some("id", Some(id).filter(|id| !id.is_empty()))
                .with_some("parts", (!sent.is_empty()).then(|| sent.iter().map(inline).collect::<Vec<_>>()));
            object! { "functionResponse": response }
        }
    }
    .into()
}

fn with_notice(text: &str, left_out: usize) -> Cow<'_, str> {
    if left_out == 0 {
        return text.into();
    }
    let gap = if text.is_empty() { "" } else { "\n" };
    format!("{text}{gap}[{left_out} image(s) left out: they cannot be sent to this model.]").into()
}

/// Plain text, or a list of blocks if there are images.
fn blocks<'a>(
    kind: &'a str,
    text: Cow<'a, str>,
    images: &[&'a Image],
    block: fn(&'a Image) -> Json<'a>,
) -> Json<'a> {
    if images.is_empty() {
        return text.into();
    }
    let text = (!text.trim().is_empty()).then(|| object! { "type": kind, "text": text }.into());
    Json::Array(
        text.into_iter()
            .chain(images.iter().copied().map(block))
            .collect(),
    )
}
