//! What a client is told about a tool.

use std::sync::Arc;

use rmcp::model::{self, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::{RestrictFormats, Transform as _};
use serde_json::{Value, json};

use crate::dispatch::SchemaFn;
use crate::schema::Model;
use crate::{Tool, arguments};

pub(super) fn describe<C>(tool: &Tool<C>) -> model::Tool {
    let mut input_schema = model::object(tool.schema());
    if !tool.examples().is_empty() {
        input_schema.insert("examples".into(), tool.examples().into());
    }
    let name = tool.name().to_owned();
    let mut entry = model::Tool::new(name, tool.description().to_owned(), input_schema);
    entry.annotations = Some(hints(tool));
    let output_schema = OutputSchema::of(tool).and_then(OutputSchema::advertised);
    entry.output_schema = output_schema.map(|schema| Arc::new(model::object(schema)));
    entry
}

/// Clients ask their user before a call unless it is read-only, and warn if it is destructive.
fn hints<C>(tool: &Tool<C>) -> ToolAnnotations {
    let hints = ToolAnnotations::new().idempotent(tool.is_idempotent());
    if tool.needs_confirmation() {
        hints.read_only(false).destructive(true)
    } else if tool.is_read_only() {
        hints.read_only(true).destructive(false)
    } else {
        hints.read_only(false)
    }
}

/// The schema of a tool's return type.
#[derive(Clone, Copy)]
pub(super) struct OutputSchema(SchemaFn);

impl OutputSchema {
    pub(super) fn of<C>(tool: &Tool<C>) -> Option<Self> {
        tool.output_schema().map(Self)
    }

    /// The schema that clients are promised.
    ///
    /// A type that can be null has none, because the Python SDK takes a null result for a missing one and raises an
    /// error (mcp, client/session.py).
    pub(super) fn advertised(self) -> Option<Value> {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let meta_schema = settings.meta_schema.clone()?;
        let mut generator = settings.into_generator();
        let mut schema = (self.0)(&mut generator);
        let definitions = generator.take_definitions(true);
        if !definitions.is_empty() {
            schema.insert("$defs".into(), definitions.into());
        }
        // This drops formats such as `uint32`, of which validators warn. It needs to know the draft.
        schema.insert("$schema".into(), meta_schema.into());
        RestrictFormats::default().transform(&mut schema);
        schema.remove("$schema");

        let schema = schema.to_value();
        (!can_be_null(&schema)).then_some(schema)
    }
}

/// Whether a schema from schemars allows null, or says nothing of the type.
fn can_be_null(schema: &Value) -> bool {
    match &schema["type"] {
        Value::String(name) => name == "null",
        Value::Array(names) => names.contains(&json!("null")),
        _ => match schema.get("anyOf").or(schema.get("oneOf")) {
            Some(Value::Array(branches)) => branches.iter().any(can_be_null),
            _ => schema.get("$ref").is_none(),
        },
    }
}

/// Whether a value that did not come straight from the tool fits the advertised schema.
pub(super) fn fits(mut schema: Value, value: &Value) -> bool {
    // The validator reads objects, so the value is put in one.
    let definitions = schema
        .as_object_mut()
        .and_then(|schema| schema.remove("$defs"));
    let wrapper = json!({
        "type": "object",
        "properties": { "result": schema },
        "$defs": definitions.unwrap_or(json!({})),
    });
    let Ok(model) = Model::from_imported(&wrapper) else {
        return false;
    };
    arguments::fits(&model, model.root, &json!({ "result": value }))
}
