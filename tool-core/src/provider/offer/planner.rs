//! Which tools go out in strict mode, and with which schema.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use serde_json::value::RawValue;

use super::Definitions;
use super::strict::{StrictUsage, ToolRules};
use crate::arguments::reshape;
use crate::dispatch::{ListedTool, Listing, RenderedTools};
use crate::provider::Provider;
use crate::provider::model_rules::ModelRules;

/// One tool as it is sent.
pub(crate) struct Offer<'a> {
    pub(crate) name: &'a str,
    pub(crate) description: &'a str,
    /// JSON text.
    pub(crate) schema: &'a str,
    /// Examples of its arguments, in the shape of `schema`.
    pub(crate) examples: Vec<Value>,
    pub(crate) is_strict: bool,
    /// Why it is not sent in strict mode, where the model has one.
    pub(crate) not_strict: Option<String>,
    /// The model sees it only once a search's result refers to it.
    pub(crate) is_deferred: bool,
    /// Its arguments must be asked for as they are written, or they come only once they are whole.
    pub(crate) streams_arguments: bool,
}

impl Offer<'_> {
    /// The members `name` and `description` as JSON text, for a format that has no other place for examples.
    pub(crate) fn name_and_description(&self) -> String {
        let mut description = self.description.to_owned();
        for example in &self.examples {
            description += "\nExample arguments: ";
            description += &example.to_string();
        }
        // A legal name needs no escaping.
        format!(
            r#""name":"{}","description":{}"#,
            self.name,
            Value::from(description)
        )
    }
}

/// Writes the tools of one request. They get strict mode in their order, so the same ones always miss out.
pub(crate) struct Planner {
    provider: Provider,
    rules: &'static ToolRules,
    streams_arguments: bool,
    defers_hidden: bool,
    used: StrictUsage,
}

impl Planner {
    pub(crate) fn new(provider: Provider, model: &ModelRules, is_streamed: bool) -> Self {
        let wire = provider.wire();
        Self {
            provider,
            rules: wire.tool_rules(model),
            streams_arguments: is_streamed && wire.features(model).buffers_arguments,
            defers_hidden: false,
            used: StrictUsage::default(),
        }
    }

    /// Goes on after these tools, which have taken their share of strict mode.
    pub(crate) fn after<'t>(mut self, tools: impl Iterator<Item = &'t ListedTool>) -> Self {
        for tool in tools {
            self.offer(tool);
        }
        self
    }

    pub(crate) fn offer<'t>(&mut self, tool: &'t ListedTool) -> Offer<'t> {
        let mut dialect = &self.rules.dialect;
        let mut not_strict = None;
        if let Some(strict) = &self.rules.strict {
            match self.used.add(tool, strict) {
                Ok(()) => dialect = &strict.dialect,
                Err(reason) => not_strict = Some(reason),
            }
        }
        let in_dialect = |example| reshape(tool.model(), dialect, example);
        Offer {
            name: &tool.name,
            description: tool.description(),
            schema: &tool.model().rendered(dialect).schema,
            examples: tool.examples.iter().map(in_dialect).collect(),
            is_strict: self.rules.strict.is_some() && not_strict.is_none(),
            not_strict,
            is_deferred: self.defers_hidden && tool.is_hidden,
            streams_arguments: self.streams_arguments,
        }
    }

    /// The JSON text of the tool's definition.
    pub(crate) fn entry(&mut self, tool: &ListedTool) -> String {
        self.provider.wire().tool_entry(&self.offer(tool))
    }

    /// The tools that are not hidden.
    pub(crate) fn list(self, listing: &Listing) -> Definitions {
        Definitions(listing.rendered(&self.cache_key(), || self.write(listing.shown())))
    }

    /// The tools that are not hidden, and then the others as deferred ones.
    pub(crate) fn list_with_deferred(mut self, listing: &Listing) -> Definitions {
        self.defers_hidden = true;
        let hidden = listing.tools.iter().filter(|tool| tool.is_hidden);
        Definitions(listing.rendered(&self.cache_key(), || {
            self.write(listing.shown().chain(hidden))
        }))
    }

    /// These tools, in a list that is not kept.
    pub(crate) fn render<'t>(self, tools: impl Iterator<Item = &'t ListedTool>) -> Definitions {
        Definitions(Arc::new(self.write(tools)))
    }

    /// Names all that a list's bytes depend on.
    fn cache_key(&self) -> String {
        let Self {
            provider,
            rules,
            streams_arguments,
            defers_hidden,
            used: _,
        } = self;
        format!(
            "{provider} {:p} {streams_arguments} {defers_hidden}",
            *rules
        )
    }

    fn write<'t>(mut self, tools: impl Iterator<Item = &'t ListedTool>) -> RenderedTools {
        let mut names = Vec::new();
        let mut entries = Vec::new();
        for tool in tools {
            names.push(Box::from(&*tool.name));
            entries.push(self.entry(tool));
        }
        let json = self.provider.wire().tool_list(&entries.join(","));
        RenderedTools {
            names,
            json: RawValue::from_string(json).expect("made of JSON"),
            value: OnceLock::new(),
        }
    }
}
