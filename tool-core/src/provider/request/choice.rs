//! Whether a request makes the model call a tool, or answer in a given shape.

use std::fmt;

use serde_json::value::RawValue;

use super::Request;
use crate::provider::model_rules::Support;
use crate::provider::wire::common::json::{Object, object};
use crate::text::Echo;

/// Whether the model must call a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides. Every provider does this by default.
    Auto,
    /// The model must not call a tool.
    None,
    /// The model must call at least one tool.
    Required,
    /// The model must call this tool.
    Named(String),
}

/// A [`ToolChoice`] that names a tool which the request does not offer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotOffered(String);

impl fmt::Display for NotOffered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the tool choice names {}, which is not among the tools offered",
            Echo(&self.0)
        )
    }
}

impl std::error::Error for NotOffered {}

/// The schema that a model's answer must fit.
#[derive(Clone, Debug)]
pub(crate) struct OutputSchema {
    pub(crate) name: String,
    pub(crate) schema: Box<RawValue>,
    pub(crate) is_strict: bool,
}

impl OutputSchema {
    /// The members `name`, `schema` and `strict`.
    pub(crate) fn members(&self) -> Object<'_> {
        object! { "name": self.name.as_str(), "schema": &*self.schema, "strict": self.is_strict }
    }
}

impl Request<'_> {
    /// Says whether the model must call a tool. With no tools, no choice is sent.
    ///
    /// Some models cannot be forced to call one, as [`Provider`](crate::Provider) says. For those, a request with
    /// `Required` or `Named` fails to serialize.
    ///
    /// # Errors
    ///
    /// If the choice names a tool that the registry does not have.
    pub fn tool_choice(mut self, choice: ToolChoice) -> Result<Self, NotOffered> {
        if let ToolChoice::Named(name) = &choice
            && self.tool_names().all(|offered| offered != name)
        {
            return Err(NotOffered(name.clone()));
        }
        self.tool_choice = Some(choice);
        Ok(self.with_planned_tools())
    }

    pub(crate) fn forces_call(&self) -> bool {
        matches!(
            self.tool_choice,
            Some(ToolChoice::Required | ToolChoice::Named(_))
        )
    }

    /// Whether the choice is none, also if the application set that as an extra field.
    pub(crate) fn forbids_calls(&self) -> bool {
        let is_none =
            |(field, value): &(String, _)| (self.provider.wire().forbids_calls)(field, value);
        self.tool_choice == Some(ToolChoice::None) || self.extra.iter().any(is_none)
    }

    /// Whether the body has any tools, the application's extra ones included.
    pub(crate) fn offers_tools(&self) -> bool {
        match self.extra_field(self.provider.wire().tools_key) {
            Some(tools) => !tools.is_null(),
            None => self.has_tools(),
        }
    }

    /// Whether it is safe to force a call.
    pub(crate) fn can_force_call(&self) -> bool {
        (self.provider.wire().forced_calls)(self) == Support::Yes
    }

    pub(crate) fn refuses_forced_call(&self) -> bool {
        (self.provider.wire().forced_calls)(self) == Support::No
    }

    /// Asks for an answer that is the first tool's arguments, unless the model cannot be given that schema. The tools
    /// are then those of `other`, or none, and cannot be called.
    pub(crate) fn structured(mut self, other: Option<&Request<'_>>) -> Option<Self> {
        if !self.profile.structured_output {
            return None;
        }
        // The schema shares the limits of strict mode with the tools.
        let kept = other.map(|other| other.listing.clone()).unwrap_or_default();
        let own = std::mem::replace(&mut self.listing, kept);
        let must_be_strict = !self.features().loose_output_schema;
        let planner = self.planner_with(self.profile.strict_tools || must_be_strict);
        let offer = planner
            .after(self.listing.tools.iter())
            .offer(own.tools.first()?);
        if must_be_strict && !offer.is_strict {
            return None;
        }
        self.output = Some(OutputSchema {
            name: offer.name.to_owned(),
            schema: RawValue::from_string(offer.schema.to_owned()).expect("a schema is JSON"),
            is_strict: offer.is_strict,
        });
        self.found = other.map(|other| other.found.clone()).unwrap_or_default();
        self.tool_choice = Some(ToolChoice::None);
        Some(self.settled())
    }
}
