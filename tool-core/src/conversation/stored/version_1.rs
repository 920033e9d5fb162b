//! The migration from version 1, which kept reasoning and citations only in their native form.
//!
//! The members that are named here are those that the release with version 1 stored, so the list is closed.

use serde_json::Value;

use crate::conversation::turn::{Block, Body};
use crate::conversation::{Citation, Conversation, Role, Turn};

/// Makes reasoning and citations readable. The native forms stay as they are.
pub(super) fn migrate(conversation: &mut Conversation) {
    for turn in &mut conversation.turns {
        if turn.role == Role::Model {
            migrate_turn(turn);
        }
    }
}

fn migrate_turn(turn: &mut Turn) {
    for block in &mut turn.blocks {
        match &mut block.body {
            Body::Reasoning(text) => *text = reasoning_of_part(&parse(&block.native)),
            Body::Text(_) => block.citations = citations(&parse(&block.native)),
            _ => {}
        }
    }
    // A pause was not recorded. It shows in a turn that ends with one of the provider's own tools.
    let ends_in_native = matches!(
        turn.blocks.last(),
        Some(Block {
            body: Body::Opaque,
            ..
        })
    );
    turn.paused = ends_in_native && turn.calls().next().is_none();

    let message = parse(&turn.native);
    let reasoning = first_text(
        &message,
        &["reasoning_content", "reasoning", "reasoning_details"],
    );
    if !reasoning.is_empty() {
        turn.blocks
            .insert(0, Block::from(Body::Reasoning(reasoning)));
    }
}

fn parse(native: &str) -> Value {
    serde_json::from_str(native).unwrap_or_default()
}

fn reasoning_of_part(native: &Value) -> String {
    first_text(native, &["thinking", "text", "summary", "content"])
}

/// The text of the first of these members that has any: a string, or a list of objects that have one.
fn first_text(object: &Value, members: &[&str]) -> String {
    let mut texts = members.iter().map(|member| match &object[member] {
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let pieces = items
                .iter()
                .filter_map(|item| first_string(item, &["text", "summary"]));
            pieces.collect::<Vec<_>>().join("\n\n")
        }
        _ => String::new(),
    });
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

fn first_string(object: &Value, members: &[&str]) -> Option<String> {
    let string = members.iter().find_map(|member| object[member].as_str());
    string.map(str::to_owned)
}

fn citations(native: &Value) -> Vec<Citation> {
    let annotations = items(&native["content"]).flat_map(|part| items(&part["annotations"]));
    let sources = items(&native["citations"]).chain(annotations);
    let citations = sources.map(|source| Citation {
        url: first_string(source, &["url"]),
        title: first_string(source, &["title", "document_title", "filename"]),
        quote: first_string(source, &["cited_text"]),
    });
    citations
        .filter(|citation| *citation != Citation::default())
        .collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
