//! Reading a response that rmcp would drop, which would leave its call to wait for the deadline, or be exhausted by.

use rmcp::ErrorData;
use rmcp::model::{ContentBlock, ServerJsonRpcMessage, ServerResult};

use crate::json::JsonIndex;
use crate::json::escapes::{LoneSurrogate, mend_surrogates};

/// Structured content can take a hundred times its size once it is parsed, so any more than this stays text.
const MAX_STRUCTURED_BYTES: usize = 2 << 20;

/// The message on a line.
pub(super) fn parse(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    let Some((rest, structured)) = split_large_content(line) else {
        let mut message = parse_or_mend(line)?;
        keep_execution(&mut message, line);
        return Some(message);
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

/// rmcp drops the member `execution` when it reads a tool, so it is moved to the tool's `_meta`.
fn keep_execution(message: &mut ServerJsonRpcMessage, line: &[u8]) {
    if let ServerJsonRpcMessage::Response(response) = message
        && let ServerResult::ListToolsResult(list) = &mut response.result
        && let Ok(json) = JsonIndex::new(str::from_utf8(line).unwrap_or_default())
    {
        let entries = json.root().get("result").get("tools").items();
        for (tool, entry) in list.tools.iter_mut().zip(entries) {
            if let Ok(execution) = serde_json::from_str(entry.get("execution").raw()) {
                let meta = tool.meta.get_or_insert_default();
                meta.0.insert("execution".into(), execution);
            }
        }
    }
}

/// The line with null for its structured content, and that content, if it is too large to parse.
fn split_large_content(line: &[u8]) -> Option<(String, &str)> {
    if line.len() <= MAX_STRUCTURED_BYTES {
        return None;
    }
    let text = str::from_utf8(line).ok()?;
    let json = JsonIndex::new(text).ok()?;
    let structured = json.root().get("result").get("structuredContent");
    let [before, structured, after] = structured.split(text)?;
    (structured.len() > MAX_STRUCTURED_BYTES)
        .then(|| ([before, "null", after].concat(), structured))
}

/// A response that cannot be mended becomes an error for its request.
fn parse_or_mend(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    if let Ok(message) = serde_json::from_slice(line) {
        return Some(message);
    }
    // JavaScript writes half a character when it cuts a string inside an emoji.
    let text = mend_surrogates(&String::from_utf8_lossy(line), LoneSurrogate::Replace);
    let json = JsonIndex::new(&text);
    let response = match &json {
        Ok(json) => json.root(),
        Err(error) => error.valid_start(&text),
    };
    let has = |key| response.all(key).next().is_some();
    // Some servers also write their log to this stream, and a line of it can have an `id`.
    if !has("jsonrpc") || !(has("result") || has("error")) || has("method") {
        return None;
    }
    let id = response.get("id").raw();
    // Some servers write both, and null for the unused one.
    let mut answers = response
        .members()
        .filter(|(key, value)| matches!(*key, "result" | "error") && !value.is_null())
        .map(|(key, value)| (key, value.raw()));
    if json.is_ok()
        && let (Some((key, value)), None) = (answers.next(), answers.next())
        && let Ok(message) =
            serde_json::from_str(&format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#))
    {
        return Some(message);
    }
    let id = serde_json::from_str(id).ok()?;
    let error = ErrorData::internal_error("the server's response cannot be read", None);
    Some(ServerJsonRpcMessage::error(error, Some(id)))
}
