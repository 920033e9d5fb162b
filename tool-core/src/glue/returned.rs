//! What is known of a tool's output when the tool is defined.

use std::any::type_name;

use schemars::JsonSchema;

use super::{McpOutput, SchemaFn, TypeOf};
use crate::dispatch::output::Verbatim;
use crate::schema::SchemaError;

/// The types of rmcp that are a message to a client, and not data. Before version 3 a block was a `RawContent`.
const RMCP_RESULTS: [&str; 3] = ["CallToolResult", "ContentBlock", "RawContent"];

pub struct Output {
    pub(super) schema: Option<SchemaFn>,
    /// The name of the success's type, if that is sent as JSON.
    json_type: &'static str,
    error_type: &'static str,
}

impl Output {
    /// For a function that returns nothing, or a type that cannot be named.
    pub const UNKNOWN: Self = Self {
        schema: None,
        json_type: "",
        error_type: "",
    };

    fn unstructured<E>() -> Self {
        Self {
            error_type: type_name::<E>(),
            ..Self::UNKNOWN
        }
    }

    fn json<T, E>(schema: Option<SchemaFn>) -> Self {
        Self {
            schema,
            json_type: type_name::<T>(),
            error_type: type_name::<E>(),
        }
    }

    /// Refuses rmcp's types where they would lose their meaning. No trait can tell them without the feature `mcp`, or
    /// in another version of rmcp, so their public names are matched.
    pub(super) fn check(&self, shows_errors: bool) -> Result<(), SchemaError> {
        let loses_message = !cfg!(feature = "mcp") && !shows_errors;
        let result = find_rmcp_type(self.json_type, &RMCP_RESULTS);
        let error = find_rmcp_type(self.error_type, &["ErrorData"]).filter(|_| loses_message);
        let Some(name) = result.or(error) else {
            return Ok(());
        };
        Err(SchemaError {
            path: String::new(),
            message: format!(
                "rmcp's `{name}` would lose its meaning; turn on tool-core's feature `mcp`, use the version \
                 that is `tool_core::mcp::rmcp`, and return it alone or in a `Result`"
            ),
        })
    }
}

fn find_rmcp_type<'a>(type_name: &'a str, names: &[&str]) -> Option<&'a str> {
    let paths = type_name.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    paths
        .filter_map(|path| path.strip_prefix("rmcp::")?.rsplit("::").next())
        .find(|name| names.contains(name))
}

/// Text and files are not sent as JSON, so they have no schema.
pub trait IsUnstructured<E> {
    fn __tool_output(&self) -> Output {
        Output::unstructured::<E>()
    }
}

impl<T: Verbatim, E> IsUnstructured<E> for &&&TypeOf<Result<T, E>> {}
impl<T: McpOutput, E> IsUnstructured<E> for &&TypeOf<Result<T, E>> {}

pub trait HasSchema<T: JsonSchema, E> {
    fn __tool_output(&self) -> Output {
        Output::json::<T, E>(Some(T::json_schema))
    }
}

impl<E> HasSchema<(), E> for &&&TypeOf<Result<(), E>> {}
impl<T: JsonSchema, E> HasSchema<T, E> for &TypeOf<Result<T, E>> {}

pub trait HasNoSchema<T, E> {
    fn __tool_output(&self) -> Output {
        Output::json::<T, E>(None)
    }
}

impl<T, E> HasNoSchema<T, E> for TypeOf<Result<T, E>> {}
