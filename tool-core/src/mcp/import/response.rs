//! Reading a response that rmcp would drop, which would leave its call to wait for the deadline.

use rmcp::ErrorData;
use rmcp::model::ServerJsonRpcMessage;

use crate::provider::wire::common::escapes::{LoneSurrogate, mend_surrogates};
use crate::provider::wire::common::scanner::{self, Scanner};

/// The message on a line. A response that cannot be mended becomes an error for its request.
pub(super) fn parse(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    if let Ok(message) = serde_json::from_slice(line) {
        return Some(message);
    }
    // JavaScript writes half a character when it cuts a string inside an emoji.
    let text = mend_surrogates(&String::from_utf8_lossy(line), LoneSurrogate::Replace);
    let mut members = Members::default();
    let scanned = Scanner::new(&text).object(|json, key| members.read(json, key));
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
    fn read(&mut self, json: &mut Scanner<'a>, key: &'a str) -> scanner::Result {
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
