//! What a client is told about a tool.

use std::sync::Arc;

use rmcp::model::{self, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::{RestrictFormats, Transform as _};
use serde_json::{Value, json};

use crate::dispatch::SchemaFn;
use crate::schema::Model;
use crate::{Tool, arguments};

pub(super) fn describe<C>(tool: &Tool<C>, is_for_legacy_client: bool) -> model::Tool {
    let mut input_schema = model::object(tool.schema());
    if !tool.examples().is_empty() {
        input_schema.insert("examples".into(), tool.examples().into());
    }
    let name = tool.name().to_owned();
    let mut entry = model::Tool::new(name, tool.description().to_owned(), input_schema);
    entry.title = tool.title().map(str::to_owned);
    entry.annotations = Some(hints(tool));
    let output_schema =
        ResultSchema::of(tool, is_for_legacy_client).and_then(ResultSchema::advertised);
    entry.output_schema = output_schema.map(|schema| Arc::new(model::object(schema)));
    entry
}

/// Clients ask their user before a call unless it is read-only, and warn if it is destructive.
fn hints<C>(tool: &Tool<C>) -> ToolAnnotations {
    let is_harmless = tool.is_read_only() && !tool.needs_confirmation();
    let mut hints = ToolAnnotations::new()
        .read_only(is_harmless)
        .idempotent(tool.is_idempotent());
    // Revision 2025-03-26 has the title only here, and so this is where directories look.
    hints.title = tool.title().map(str::to_owned);
    hints.destructive_hint = match tool.options.destructive {
        None if tool.needs_confirmation() => Some(true),
        None if is_harmless => Some(false),
        declared => declared,
    };
    hints
}

/// The schema of a tool's return type.
#[derive(Clone, Copy)]
pub(super) struct ResultSchema {
    generate: SchemaFn,
    is_for_legacy_client: bool,
}

impl ResultSchema {
    pub(super) fn of<C>(tool: &Tool<C>, is_for_legacy_client: bool) -> Option<Self> {
        Some(Self {
            generate: tool.options.output_schema?,
            is_for_legacy_client,
        })
    }

    /// The schema that the client is promised, if it says anything and the client's revision can take it.
    pub(super) fn advertised(self) -> Option<Value> {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let meta_schema = settings.meta_schema.clone()?;
        let mut generator = settings.into_generator();
        let mut schema = (self.generate)(&mut generator);
        let definitions = generator.take_definitions(true);
        if !definitions.is_empty() {
            schema.insert("$defs".into(), definitions.into());
        }
        // This drops formats such as `uint32`, of which validators warn. It needs to know the draft.
        schema.insert("$schema".into(), meta_schema.into());
        RestrictFormats::default().transform(&mut schema);
        schema.remove("$schema");

        let schema = schema.to_value();
        let is_unsupported = self.is_for_legacy_client && schema["type"] != "object";
        if is_unsupported || schema == json!({}) {
            return None;
        }
        Some(schema)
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
