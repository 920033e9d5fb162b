//! Reading a `tools/call` message so that its arguments stay text.
//!
//! rmcp copies a message into several trees before it has a `Value`, which takes most of a call's time, rounds wide
//! integers and hides repeated keys. So an ordinary call is read here, and every other message is left to rmcp.

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, RequestId, RequestMetaObject,
};

use crate::Call;
use crate::json::{JsonIndex, JsonNode};

pub(super) struct CallMessage<'a> {
    id: RequestId,
    name: String,
    arguments: &'a str,
    before_arguments: &'a str,
    after_arguments: &'a str,
    meta: Option<&'a str>,
}

impl<'a> CallMessage<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let json = JsonIndex::new(text).ok()?;
        let message = json.root();
        let params = message.get("params");
        let is_ordinary_call = has_only(message, &["jsonrpc", "id", "method", "params"])
            && has_only(params, &["name", "arguments", "_meta"])
            && message.get("jsonrpc").raw() == r#""2.0""#
            && message.get("method").raw() == r#""tools/call""#
            && params.get("arguments").is_object()
            && json.rest().trim_matches([' ', '\t', '\r', '\n']).is_empty();
        if !is_ordinary_call {
            return None;
        }
        let [before_arguments, arguments, after_arguments] = params.get("arguments").split(text)?;
        Some(Self {
            id: serde_json::from_str(message.get("id").raw()).ok()?,
            name: serde_json::from_str(params.get("name").raw()).ok()?,
            arguments,
            before_arguments,
            after_arguments,
            meta: params.get("_meta").split(text).map(|[_, meta, _]| meta),
        })
    }

    pub(super) fn call(&self) -> Call {
        Call::new(self.id.to_string(), &self.name, self.arguments)
    }

    pub(super) fn with_empty_arguments(&self) -> String {
        [self.before_arguments, "{}", self.after_arguments].concat()
    }

    /// A request without arguments, whose extensions hold the whole [`Call`]. `None` if its `_meta` is malformed.
    pub(super) fn into_request(self) -> Option<ClientJsonRpcMessage> {
        let call = self.call();
        let mut request = CallToolRequest::new(CallToolRequestParams::new(self.name));
        request.extensions.insert(call);
        let meta: Option<RequestMetaObject> =
            serde_json::from_str(self.meta.unwrap_or("null")).ok()?;
        if let Some(meta) = meta {
            request.extensions.insert(meta);
        }
        Some(ClientJsonRpcMessage::request(request.into(), self.id))
    }
}

/// Whether no key of an object is unknown or repeated.
fn has_only(object: JsonNode<'_>, keys: &[&str]) -> bool {
    let known = keys.iter().filter(|key| object.get(key).exists());
    object.members().count() == known.count()
}
