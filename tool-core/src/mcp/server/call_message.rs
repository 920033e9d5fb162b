//! Reading a `tools/call` message so that its arguments stay text.
//!
//! rmcp copies a message into several trees before it has a `Value`, which takes most of a call's time, rounds wide
//! integers and hides repeated keys. So an ordinary call is read here, and every other message is left to rmcp.
//!
//! The scanner steps over long text in under half the time that serde takes for a `RawValue`.

use std::mem;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, RequestId, RequestMetaObject,
};

use crate::Call;
use crate::json::{Scanner, SyntaxError};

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
        let mut json = <Scanner>::new(text);
        let mut members = Members::default();
        json.object(|json, key| members.read(json, key)).ok()?;
        let arguments = members.arguments?;
        let is_ordinary_call = !members.is_unusual
            && members.jsonrpc == Some(r#""2.0""#)
            && members.method == Some(r#""tools/call""#)
            && arguments.starts_with('{')
            && json.rest().trim_matches([' ', '\t', '\r', '\n']).is_empty();
        if !is_ordinary_call {
            return None;
        }
        Some(Self {
            id: serde_json::from_str(members.id?).ok()?,
            name: serde_json::from_str(members.name?).ok()?,
            arguments,
            before_arguments: &text[..members.arguments_start],
            after_arguments: &text[members.arguments_start + arguments.len()..],
            meta: members.meta,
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

/// The text of each member of a message and of its `params`.
#[derive(Default)]
struct Members<'a> {
    jsonrpc: Option<&'a str>,
    id: Option<&'a str>,
    method: Option<&'a str>,
    has_params: bool,
    name: Option<&'a str>,
    arguments: Option<&'a str>,
    arguments_start: usize,
    meta: Option<&'a str>,
    /// Whether a key is unknown or repeated.
    is_unusual: bool,
}

impl<'a> Members<'a> {
    fn read(&mut self, json: &mut Scanner<'a>, key: &str) -> Result<(), SyntaxError> {
        let member = match key {
            "jsonrpc" => &mut self.jsonrpc,
            "id" => &mut self.id,
            "method" => &mut self.method,
            "params" => {
                self.is_unusual |= mem::replace(&mut self.has_params, true);
                return json.object(|json, key| self.read_param(json, key));
            }
            _ => return self.skip_unknown(json),
        };
        self.is_unusual |= member.replace(json.raw()?).is_some();
        Ok(())
    }

    fn read_param(&mut self, json: &mut Scanner<'a>, key: &str) -> Result<(), SyntaxError> {
        let member = match key {
            "name" => &mut self.name,
            "arguments" => {
                self.arguments_start = json.mark()?;
                &mut self.arguments
            }
            "_meta" => &mut self.meta,
            _ => return self.skip_unknown(json),
        };
        self.is_unusual |= member.replace(json.raw()?).is_some();
        Ok(())
    }

    fn skip_unknown(&mut self, json: &mut Scanner<'a>) -> Result<(), SyntaxError> {
        self.is_unusual = true;
        json.skip()
    }
}
