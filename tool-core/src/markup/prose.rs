//! Telling a call that the model meant to make from one that it only quotes.
//!
//! A reply is no answer if it begins with a call, or ends with one in markup or on lines of its own. A call is quoted if
//! it is part of a sentence, if prose stands on both sides of it, or if prose sets it apart in code or a block quote.

use super::parser::Parser;
use super::shape::Stretch;
use super::templates::{starts_with_marker, strip_special_token};
use super::tokens::split_word;
use crate::dispatch::{Registry, Tool};
use crate::text::prefix;

/// Reading markup can take a pass over the text, if it or what follows it is broken. So only so many are tried.
const MAX_MARKERS: usize = 64;
/// How far after a marker the name of a broken call is looked for.
const NAME_WINDOW_BYTES: usize = 512;

/// The offered tool that the text tries to call, if any.
pub(super) fn attempted_call<'r, C>(text: &str, offered: &'r Registry<C>) -> Option<&'r Tool<C>> {
    let text = text.trim();
    opening_call(text, offered).or_else(|| later_call(text, offered))
}

fn opening_call<'r, C>(text: &str, offered: &'r Registry<C>) -> Option<&'r Tool<C>> {
    let line = text.lines().next()?.trim_end();
    let is_inline_code = line.starts_with('`') && !line.starts_with("```") && !line.ends_with('`');
    let is_set_apart = line.starts_with(['>', '|']) && !line.starts_with(">>>");
    if is_inline_code || is_set_apart {
        return None;
    }
    let stretch = Stretch::read(text);
    let is_sentence = line.starts_with(char::is_alphabetic) && line.ends_with(['.', '!', '?']);
    if is_sentence && !stretch.starts_with_tool(offered) {
        return None;
    }
    stretch.called(offered)
}

fn later_call<'r, C>(text: &str, offered: &'r Registry<C>) -> Option<&'r Tool<C>> {
    let mut rest = text;
    let mut markers = 0;
    // No text is read as a stretch twice.
    let mut unread = text.len();
    while !rest.is_empty() && markers < MAX_MARKERS {
        let before = text[..text.len() - rest.len()].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with('\n');

        if starts_with_marker(rest) {
            markers += 1;
            let mut parser = Parser::new(rest);
            if parser.markup().is_some() {
                rest = parser.rest.trim_start();
                let tool = parser
                    .calls
                    .iter()
                    .find_map(|call| offered.find(&call.name));
                // A second call that is cut off is no prose.
                let is_last = rest.is_empty() || rest.starts_with(['<', '[', '{']);
                if tool.is_some() && (is_last || before.is_empty()) {
                    return tool;
                }
                if parser.calls.is_empty() && before.is_empty() {
                    // This was a header or reasoning, so the reply begins only now.
                    return attempted_call(rest, offered);
                }
                continue;
            }
            let starts_sentence = starts_line || before.ends_with(['.', '!', '?', '。']);
            let is_meant = starts_sentence || text.ends_with(['>', '}', ']']);
            if is_meant && let Some(tool) = name_in_markup(rest, offered) {
                return Some(tool);
            }
        } else if rest.len() <= unread && may_be_call(rest, starts_line) {
            let stretch = Stretch::read(rest);
            unread = stretch.rest.len();
            let is_last = unread == 0 && !text.ends_with(['.', '!', '?']);
            if is_last && let Some(tool) = stretch.called(offered) {
                return Some(tool);
            }
        }
        rest = skip_prose(rest, starts_line);
    }
    None
}

fn may_be_call(text: &str, starts_line: bool) -> bool {
    let (_, after_word) = split_word(text);
    starts_line && after_word.starts_with(['<', '[', '{', '('])
        || strip_special_token(text).is_some()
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
        let is_mark = matches!(
            bytes[at..],
            [b'<' | b'>' | b'[' | b'{' | b'`', ..] | [b't', b'o', b'=', ..]
        );
        is_mark || bytes[at].is_ascii_alphabetic() && bytes[..at].ends_with(b"\n")
    };
    let next = (0..bytes.len()).find(is_stop);
    next.map_or("", |at| &rest[at..])
}

/// The first offered name that follows a token of the markup. A name that follows a space is a word of the prose.
fn name_in_markup<'r, C>(markup: &str, offered: &'r Registry<C>) -> Option<&'r Tool<C>> {
    let window = prefix(markup, NAME_WINDOW_BYTES);
    window
        .match_indices(['"', '\'', '=', '>', ']', '.', ':', '\n'])
        .find_map(|(at, _)| offered.find(split_word(&window[at + 1..]).0))
}
