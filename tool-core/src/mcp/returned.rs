//! rmcp's own types, as what a tool of ours returns.

use rmcp::handler::server::tool::IntoCallToolResult;
use rmcp::model::{CallToolResponse, CallToolResult, ErrorCode};
use rmcp::{ErrorData, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::import::results::{to_content, to_failure};
use crate::__private::{HasSchema, IsMcpError, IsText, McpOutput, TypeOf};
use crate::dispatch::output::serialize;
use crate::{Content, DynamicOutput, ErrorKind, ToolError};

impl<T: IntoCallToolResult> McpOutput for T {
    fn into_success(self, is_shown: bool) -> Result<Content, ToolError> {
        read(complete(self.into_call_tool_result(), is_shown)?)
    }

    fn into_failure(self, is_shown: bool) -> ToolError {
        match complete(self.into_call_tool_result(), is_shown) {
            Ok(result) => to_failure(result),
            Err(error) => error,
        }
    }
}

// `Json` is serialized as our own results are, so that an `Err` inside it stays private.
impl<T: Serialize> IsText for &&TypeOf<Json<T>> {}
impl<T: JsonSchema, E> HasSchema<T, E> for &&&TypeOf<Result<Json<T>, E>> {}

// Its `From` cannot know of `show_errors`.
impl IsMcpError for &&&&TypeOf<ErrorData> {}

impl<T: Serialize> DynamicOutput for Json<T> {
    fn into_content(self, max_bytes: usize) -> Result<Content, ToolError> {
        serialize(&self.0, max_bytes)
    }
}

impl DynamicOutput for CallToolResult {
    fn into_content(self, _: usize) -> Result<Content, ToolError> {
        read(self)
    }
}

/// The model reads the message and the data, unless the code says that the error is internal.
impl From<ErrorData> for ToolError {
    fn from(error: ErrorData) -> Self {
        Self::from_error_data(error, false)
    }
}

impl ToolError {
    pub(crate) fn from_error_data(error: ErrorData, is_shown: bool) -> Self {
        let kind = match error.code {
            ErrorCode::INTERNAL_ERROR if !is_shown => return Self::internal(error),
            ErrorCode::INVALID_PARAMS => ErrorKind::InvalidArguments,
            _ => ErrorKind::Failed,
        };
        match error.data {
            Some(data) => Self::new(kind, format!("{}\n{data}", error.message)),
            None => Self::new(kind, error.message),
        }
    }
}

fn complete(
    response: Result<CallToolResponse, ErrorData>,
    is_shown: bool,
) -> Result<CallToolResult, ToolError> {
    match response {
        Ok(CallToolResponse::Complete(result)) => Ok(result),
        Ok(_) => Err(ToolError::internal(
            "the tool asked for input or started a task, and neither is supported",
        )),
        Err(error) => Err(ToolError::from_error_data(error, is_shown)),
    }
}

/// Reads a result as an imported tool's is read. If its text is its structured content, a server sends both again.
fn read(result: CallToolResult) -> Result<Content, ToolError> {
    let mut content = to_content(result)?;
    content.json = content.data().is_some_and(|structured| {
        serde_json::from_str::<Value>(content.as_text()).is_ok_and(|text| text == *structured)
    });
    Ok(content)
}
