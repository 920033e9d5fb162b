//! Telling a call that the model meant to make from one that it only quotes.
//!
//! A model ends its turn with its calls. So a call is quoted if it stands in code or a block quote, or if prose both
//! leads up to it and follows it. Plain JSON can be an example too, so any prose after that makes it a quote.

use super::parser::{Parser, split_word};
use super::templates::{UNMARKED_STARTS, starts_with_marker};
use crate::text::prefix;

/// Reading markup that turns out to be broken can take a pass over the text, so only so many are tried.
const MAX_BROKEN: usize = 16;
/// Whole markup can take such a pass too, if broken markup follows it.
const MAX_QUOTED: usize = 64;
/// How far after a marker the name of a broken call is looked for.
const NAME_WINDOW_BYTES: usize = 512;

/// The offered tool that the text tries to call, if any.
pub(super) fn attempted_call<'a>(
    text: &'a str,
    is_offered: &dyn Fn(&str) -> bool,
) -> Option<&'a str> {
    let mut text = text.trim();
    let mut rest = text;
    let mut broken_marked = 0;
    let mut broken_unmarked = 0;
    let mut quoted = 0;
    while !rest.is_empty() && broken_marked < MAX_BROKEN && quoted < MAX_QUOTED {
        let before = text[..text.len() - rest.len()].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        let is_marked = starts_with_marker(rest);
        let may_be_unmarked =
            starts_line && rest.starts_with(['{', '[']) && broken_unmarked < MAX_BROKEN;
        if !is_marked && !may_be_unmarked {
            rest = skip_prose(rest, starts_line);
            continue;
        }

        let mut parser = Parser::new(rest);
        if parser.markup().is_some() {
            // A second call that is cut off is no prose.
            let after = parser.rest.trim_start();
            let is_last = after.is_empty() || after.starts_with(['<', '[', '{']);
            let mut names = parser.calls.iter().map(|call| call.name);
            let name = names.find(|name| is_offered(name));
            if name.is_some() && (is_last || is_marked && before.is_empty()) {
                return name;
            }
            if parser.calls.is_empty() && before.is_empty() {
                // This was a header or reasoning, so no prose has come yet.
                text = after;
            }
            quoted += 1;
            rest = after;
            continue;
        }

        let name = if is_marked {
            name_in_markup(rest, is_offered)
        } else {
            let names = UNMARKED_STARTS.iter();
            let mut names = names.filter_map(|words| Parser::name_in(rest, words));
            names.find(|name| is_offered(name))
        };
        let starts_sentence = before.ends_with(['.', '!', '?', '。']);
        let ends_in_markup = text.ends_with(['>', '}', ']']);
        if name.is_some() && (starts_line || starts_sentence || ends_in_markup) {
            return name;
        }
        if is_marked {
            broken_marked += 1;
        } else {
            broken_unmarked += 1;
        }
        rest = skip_prose(rest, false);
    }
    None
}

/// Steps over code, a quoted line or one character, and then on to where a call or one of those could start.
fn skip_prose(text: &str, starts_line: bool) -> &str {
    let after_ticks = text.trim_start_matches('`');
    let ticks = &text[..text.len() - after_ticks.len()];
    let rest = if starts_line && text.starts_with('>') {
        text.trim_start_matches(|c| c != '\n')
    } else if ticks.is_empty() {
        let mut chars = text.chars();
        chars.next();
        chars.as_str()
    } else {
        match after_ticks.split_once(ticks) {
            Some((_, after_code)) => after_code,
            // A fence that is never closed runs to the end, and a stray backtick is just a character.
            None if ticks.len() >= 3 => "",
            None => after_ticks,
        }
    };
    let bytes = rest.as_bytes();
    let is_stop = |&at: &usize| {
        matches!(
            bytes[at..],
            [b'<' | b'>' | b'[' | b'{' | b'`', ..] | [b't', b'o', b'=', ..]
        )
    };
    let next = (0..bytes.len()).find(is_stop);
    next.map_or("", |at| &rest[at..])
}

/// The first offered name that follows a token of the markup. A name that follows a space is a word of the prose.
fn name_in_markup<'a>(markup: &'a str, is_offered: &dyn Fn(&str) -> bool) -> Option<&'a str> {
    let window = prefix(markup, NAME_WINDOW_BYTES);
    window
        .match_indices(['"', '\'', '=', '>', ']', '.', '\n'])
        .map(|(at, _)| split_word(&window[at + 1..]).0)
        .find(|word| is_offered(word))
}
