//! A few words that say what kinds of tools there are.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::words::for_each_word;

/// Every request carries the topics, so they stay short.
const MAX_TOPICS: usize = 40;

/// The words that most of these tools' names are about, the commonest first.
///
/// Each tool votes for the word of its name that the most tools share. So fifty `github_` tools give one topic, and
/// leave room for the rest.
pub(super) fn topics<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<Vec<String>> = names.map(subjects).collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for word in names.iter().flatten() {
        *uses.entry(word).or_default() += 1;
    }
    let mut votes: HashMap<&str, usize> = HashMap::new();
    for words in &names {
        if let Some(word) = words.iter().min_by_key(|word| Reverse(uses[word.as_str()])) {
            *votes.entry(word).or_default() += 1;
        }
    }
    let mut topics: Vec<&str> = votes.keys().copied().collect();
    topics.sort_unstable_by_key(|&topic| (Reverse(votes[topic]), topic));
    if topics.len() > MAX_TOPICS {
        topics.truncate(MAX_TOPICS);
        topics.push("and more");
    }
    topics.join(", ")
}

/// The words of a name that can say what the tool is about.
fn subjects(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each_word(name, &mut |word| {
        let is_word = word.len() > 1 && word.starts_with(|first: char| first.is_ascii_alphabetic());
        if is_word && !is_generic(word) {
            words.push(word.to_owned());
        }
    });
    words
}

/// Words that names have whatever their subject.
#[rustfmt::skip]
fn is_generic(word: &str) -> bool {
    matches!(
        word,
        "add" | "all" | "api" | "check" | "create" | "data" | "delete" | "details" | "edit" | "execute" | "fetch"
        | "find" | "generate" | "get" | "id" | "in" | "info" | "list" | "mcp" | "new" | "on" | "query" | "read"
        | "remove" | "run" | "search" | "set" | "tool" | "update" | "write"
    )
}
