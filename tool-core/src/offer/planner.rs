//! Which tools go out in strict mode, and with which schema.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::definitions::ListEntry;
use super::strict::{StrictMode, StrictUsage};
use super::{Definitions, Provider};
use crate::arguments::reshape;
use crate::dispatch::{Definition, Listing};
use crate::schema::Dialect;

/// How one model takes its tools, within its format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[expect(clippy::struct_excessive_bools, reason = "the traits are independent")]
pub(crate) struct ToolStyle {
    /// It has its format's strict mode.
    pub(crate) strict: bool,
    /// Its server may be llama.cpp, which turns each schema into a grammar.
    pub(crate) grammar: bool,
    /// Its examples go in the description, even if the format has a field for them.
    pub(crate) describes_examples: bool,
    /// Its arguments must be asked for as they are written, or they come only once they are whole.
    pub(crate) streams_arguments: bool,
    /// Hidden tools are listed too, and it sees one only once a search's result refers to it.
    pub(crate) defers_hidden: bool,
}

impl ToolStyle {
    pub(crate) const PLAIN: Self = Self {
        strict: false,
        grammar: false,
        describes_examples: false,
        streams_arguments: false,
        defers_hidden: false,
    };

    /// For a format that local servers speak too.
    pub(super) const ANY_SERVER: Self = Self {
        strict: true,
        grammar: true,
        ..Self::PLAIN
    };
}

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
    pub(super) is_deferred: bool,
    pub(super) style: ToolStyle,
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
    pub(super) style: ToolStyle,
    used: StrictUsage,
}

/// The lists that have been written for one set of tools.
#[derive(Default)]
struct WrittenLists(Mutex<HashMap<(Provider, ToolStyle), Definitions>>);

impl Planner {
    pub(crate) fn new(provider: Provider, style: ToolStyle) -> Self {
        Self {
            provider,
            style,
            used: StrictUsage::default(),
        }
    }

    pub(crate) fn offer<'t>(&mut self, tool: &'t Definition) -> Offer<'t> {
        let format = self.provider.tool_format();
        let mut dialect = self.for_server(format.dialect);
        let mut is_strict = false;
        let mut not_strict = None;
        if let Some(mode) = format.strict.filter(|_| self.style.strict) {
            let mode = StrictMode {
                dialect: self.for_server(mode.dialect),
                ..mode
            };
            match self.used.add(tool, &mode) {
                Ok(()) => (dialect, is_strict) = (mode.dialect, true),
                Err(reason) => not_strict = Some(reason),
            }
        }
        let in_dialect = |example| reshape(tool.model(), &dialect, example);
        Offer {
            name: &tool.name,
            description: tool.description(),
            schema: &tool.model().rendered(&dialect).schema,
            examples: tool.examples.iter().map(in_dialect).collect(),
            is_strict,
            not_strict,
            is_deferred: self.defers(tool),
            style: self.style,
        }
    }

    /// The JSON text of the tool's definition.
    pub(crate) fn entry(&mut self, tool: &Definition) -> String {
        (self.provider.tool_format().entry)(&self.offer(tool))
    }

    /// The tools that are not hidden, and then any that are deferred. The list is written only the first time.
    pub(crate) fn list(self, listing: &Listing) -> Definitions {
        let lists = listing.derived::<WrittenLists>();
        let mut lists = lists.0.lock().unwrap_or_else(PoisonError::into_inner);
        let list = lists.entry((self.provider, self.style)).or_insert_with(|| {
            let mut tools: Vec<_> = listing.shown().collect();
            tools.extend(listing.tools.iter().filter(|tool| self.defers(tool)));
            self.write(tools)
        });
        list.clone()
    }

    /// These tools, in a list that is not kept.
    pub(crate) fn write(mut self, tools: Vec<&Definition>) -> Definitions {
        let mut entries = Vec::with_capacity(tools.len());
        for tool in tools {
            entries.push(ListEntry {
                name: tool.name.clone(),
                json: self.entry(tool),
                is_deferred: self.defers(tool),
            });
        }
        Definitions::new(self.provider, entries)
    }

    fn defers(&self, tool: &Definition) -> bool {
        self.style.defers_hidden && tool.is_hidden()
    }

    fn for_server(&self, dialect: Dialect) -> Dialect {
        if self.style.grammar {
            dialect.for_grammar()
        } else {
            dialect
        }
    }
}
