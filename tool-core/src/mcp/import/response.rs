//! Reading a response that rmcp would drop, which would leave its call to wait for the deadline, or be exhausted by.

use rmcp::ErrorData;
use rmcp::model::{ContentBlock, ServerJsonRpcMessage, ServerResult};

use crate::json::escapes::{LoneSurrogate, mend_surrogates};
use crate::json::{Scanner, SyntaxError};

/// Structured content can take a hundred times its size once it is parsed, so any more than this stays text.
const MAX_STRUCTURED_BYTES: usize = 2 << 20;

/// The message on a line.
pub(super) fn parse(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    let Some((rest, structured)) = split_large_content(line) else {
        return parse_or_mend(line);
    };
    let mut message = parse_or_mend(rest.as_bytes())?;
    if let ServerJsonRpcMessage::Response(response) = &mut message
        && let ServerResult::CallToolResult(result) = &mut response.result
    {
        result.structured_content = None;
        // A text that is about as long repeats it, as MCP says that it should.
        if rest.len() < structured.len() / 2 {
            result.content.push(ContentBlock::text(structured));
        }
    }
    Some(message)
}

/// The line with null for its structured content, and that content, if it is too large to parse.
fn split_large_content(line: &[u8]) -> Option<(String, &str)> {
    if line.len() <= MAX_STRUCTURED_BYTES {
        return None;
    }
    let text = str::from_utf8(line).ok()?;
    let mut found = None;
    let mut json = <Scanner>::new(text);
    let scanned = json.member("result", |json| {
        json.member("structuredContent", |json| {
            found = Some((json.mark()?, json.raw()?));
            Ok(())
        })
    });
    let (start, structured) = scanned.ok().and(found)?;
    let end = start + structured.len();
    (structured.len() > MAX_STRUCTURED_BYTES)
        .then(|| ([&text[..start], "null", &text[end..]].concat(), structured))
}

/// A response that cannot be mended becomes an error for its request.
fn parse_or_mend(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    if let Ok(message) = serde_json::from_slice(line) {
        return Some(message);
    }
    // JavaScript writes half a character when it cuts a string inside an emoji.
    let text = mend_surrogates(&String::from_utf8_lossy(line), LoneSurrogate::Replace);
    let mut members = Members::default();
    let scanned = <Scanner>::new(&text).object(|json, key| members.read(json, key));
    // Some servers also write their log to this stream, and a line of it can have an `id`.
    if !members.has_version || !members.has_answer || members.has_method {
        return None;
    }
    let id = members.id?;
    if scanned.is_ok()
        && let [(key, value)] = members.answers[..]
        && let Ok(message) =
            serde_json::from_str(&format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#))
    {
        return Some(message);
    }
    let id = serde_json::from_str(id).ok()?;
    let error = ErrorData::internal_error("the server's response cannot be read", None);
    Some(ServerJsonRpcMessage::error(error, Some(id)))
}

/// What a message holds, as far as its JSON is valid.
#[derive(Default)]
struct Members<'a> {
    has_version: bool,
    has_method: bool,
    /// Whether a `result` or an `error` has begun.
    has_answer: bool,
    id: Option<&'a str>,
    /// The key and the text of each of those that is not null. Some servers write both, and null for the unused one.
    answers: Vec<(&'a str, &'a str)>,
}

impl<'a> Members<'a> {
    fn read(&mut self, json: &mut Scanner<'a>, key: &'a str) -> Result<(), SyntaxError> {
        let is_answer = matches!(key, "result" | "error");
        self.has_version |= key == "jsonrpc";
        self.has_method |= key == "method";
        self.has_answer |= is_answer;
        let value = json.raw()?;
        if key == "id" {
            self.id = Some(value);
        } else if is_answer && value != "null" {
            self.answers.push((key, value));
        }
        Ok(())
    }
}
