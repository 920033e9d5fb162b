//! Calls that a model wrote out as text, as they arrive from a server whose tool parser is off or has failed.

mod parser;
mod prose;
mod python;
mod templates;

use self::parser::{Parser, RawArguments, Written};
use crate::arguments;
use crate::dispatch::{Call, Registry};

/// The markup of calls to offered tools, in a reply that has no real call.
#[derive(Debug)]
pub(crate) enum Markup {
    /// The reply is whole calls and nothing else. They have no ids, and their arguments are not checked yet.
    Calls(Vec<Call>),
    /// The model tried to call this tool, but the call is cut off, broken, ambiguous or mixed with prose. It must not run.
    Unreadable { tool: String },
}

/// Gives `None` if the text is an answer, which may quote a call.
pub(crate) fn find<C>(text: &str, offered: &Registry<C>) -> Option<Markup> {
    if let Some(calls) = whole_calls(text, offered) {
        return Some(Markup::Calls(calls));
    }
    let name = prose::attempted_call(text, &|name| offered.find(name).is_some())?;
    let tool = offered.find(name)?.name().to_owned();
    Some(Markup::Unreadable { tool })
}

impl Markup {
    /// The first tool that it calls.
    pub(crate) fn tool(&self) -> &str {
        match self {
            Self::Calls(calls) => calls.first().map_or("", Call::name),
            Self::Unreadable { tool } => tool,
        }
    }
}

fn whole_calls<C>(text: &str, offered: &Registry<C>) -> Option<Vec<Call>> {
    let mut parser = Parser::new(text);
    parser.markup()?;
    if parser.calls.is_empty() || !parser.rest.trim().is_empty() {
        return None;
    }
    let to_call = |Written { name, arguments }| {
        let tool = offered.find(name)?;
        let json = match arguments {
            RawArguments::Json(json) => json,
            RawArguments::Parameters(parameters) => arguments::from_text(tool.model(), parameters)?,
        };
        Some(Call::new("", name, json))
    };
    parser.calls.into_iter().map(to_call).collect()
}
