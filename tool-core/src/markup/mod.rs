//! Calls that a model wrote out as text, as they arrive from a server whose tool parser is off or has failed.

mod literal;
mod parser;
mod prose;
mod shape;
mod templates;
mod tokens;

use self::parser::{Parser, RawArguments};
use crate::arguments;
use crate::dispatch::{Call, Registry};

/// The markup of calls to offered tools, in a reply that has no real call.
#[derive(Debug)]
pub(crate) enum Markup {
    /// The reply is whole calls and nothing else. They have no ids, and their arguments are not checked yet.
    Calls(Vec<Call>),
    /// It seems to be several, with a side effect. Its values are not escaped, so one of them may hold the other calls.
    Unseparated { tool: String },
    /// The model tried to call this tool, but the call is cut off, broken, ambiguous or mixed with prose.
    Unreadable { tool: String },
}

/// Gives `None` if the text is an answer, which may quote a call.
pub(crate) fn find<C>(reasoning: &str, text: &str, offered: &Registry<C>) -> Option<Markup> {
    if templates::opens_raw_value(reasoning) {
        // The `</think>` between the two may have been part of that value, so they are one text, and nothing runs.
        let whole = format!("{reasoning}\n{text}");
        return attempted_call(text, offered).or_else(|| attempted_call(&whole, offered));
    }
    whole_calls(text, offered).or_else(|| attempted_call(text, offered))
}

fn attempted_call<C>(text: &str, offered: &Registry<C>) -> Option<Markup> {
    let tool = prose::attempted_call(text, offered)?.name().to_owned();
    Some(Markup::Unreadable { tool })
}

impl Markup {
    /// The first tool that it calls.
    pub(crate) fn tool(&self) -> &str {
        match self {
            Self::Calls(calls) => calls.first().map_or("", Call::name),
            Self::Unseparated { tool } | Self::Unreadable { tool } => tool,
        }
    }
}

fn whole_calls<C>(text: &str, offered: &Registry<C>) -> Option<Markup> {
    let mut parser = Parser::new(text);
    parser.markup()?;
    if parser.calls.is_empty() || !parser.rest.trim().is_empty() {
        return None;
    }
    let mut calls = Vec::new();
    let mut has_raw_value = text.contains(templates::RAW_QUOTE);
    let mut has_effect = false;
    for written in parser.calls {
        let tool = offered.find(&written.name)?;
        has_effect |= !tool.is_read_only();
        let json = match written.arguments {
            RawArguments::Json(json) => json,
            RawArguments::Parameters(parameters) => {
                has_raw_value |= !parameters.is_empty();
                arguments::from_text(tool.model(), parameters)?
            }
        };
        calls.push(Call::new("", written.name, json));
    }
    if calls.len() > 1 && has_raw_value && has_effect {
        let tool = calls[0].name().to_owned();
        return Some(Markup::Unseparated { tool });
    }
    Some(Markup::Calls(calls))
}
