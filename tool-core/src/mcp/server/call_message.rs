//! Reading a `tools/call` message so that its arguments stay text.
//!
//! rmcp copies a message into several trees before it has a `Value`, which takes most of a call's time, rounds wide
//! integers and hides repeated keys. So an ordinary call is read here, and every other message is left to rmcp.

use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage,
    JsonRpcVersion2_0, RequestId, RequestMetaObject,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Call;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CallMessage<'a> {
    jsonrpc: JsonRpcVersion2_0,
    id: RequestId,
    method: CallToolRequestMethod,
    #[serde(borrow)]
    params: Params<'a>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Params<'a> {
    name: String,
    #[serde(borrow, skip_serializing)]
    arguments: &'a RawValue,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<RequestMetaObject>,
}

impl<'a> CallMessage<'a> {
    pub(super) fn parse(json: &'a [u8]) -> Option<Self> {
        let message: Self = serde_json::from_str(str::from_utf8(json).ok()?).ok()?;
        let has_object = message.params.arguments.get().starts_with('{');
        has_object.then_some(message)
    }

    pub(super) fn call(&self) -> Call {
        let params = &self.params;
        Call::new(self.id.to_string(), &params.name, params.arguments.get())
    }

    pub(super) fn to_json_without_arguments(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it was read from JSON")
    }

    /// A request without arguments, whose extensions hold the whole [`Call`].
    pub(super) fn into_request(self) -> ClientJsonRpcMessage {
        let call = self.call();
        let mut request = CallToolRequest::new(CallToolRequestParams::new(self.params.name));
        request.extensions.insert(call);
        if let Some(meta) = self.params.meta {
            request.extensions.insert(meta);
        }
        ClientJsonRpcMessage::request(request.into(), self.id)
    }
}
