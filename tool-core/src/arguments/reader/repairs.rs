//! The repairs of lenient mode for a value of another JSON type than the declared one.

use jiter::Peek;

use super::source::SourceText;
use super::{ReadResult, Reader};
use crate::arguments::{RepairKind, syntax};
use crate::schema::{JsonType, Kind, Model, NodeId, Routing};

/// What models write to mean that there is no value.
const PLACEHOLDERS: [&str; 3] = ["", "null", "None"];

impl<'j> Reader<'_, 'j> {
    /// Reads the next value with a repair, if the node cannot take it as it is and one applies.
    pub(super) fn repair(&mut self, node: NodeId, peek: Peek) -> Option<ReadResult> {
        match peek {
            Peek::String => self.repair_string(node),
            Peek::Null | Peek::Array | Peek::Object => None,
            _ if takes_only_strings(self.model, node) => Some(self.value_as_text(node)),
            _ => None,
        }
    }

    /// Reads the next string as what it spells.
    fn repair_string(&mut self, node: NodeId) -> Option<ReadResult> {
        if matches!(self.model.kind(node), Kind::String(_) | Kind::Any(_)) {
            return None;
        }
        if self.model.takes(node, JsonType::Null) {
            match self.skip_placeholder(node) {
                Ok(false) => {}
                Ok(true) => return Some(self.nested("null", node, self.mode)),
                Err(fail) => return Some(Err(fail)),
            }
        }
        if can_be_string(self.model, node, None) {
            return None;
        }
        let mut scout = self.source;
        let text = scout.string(self.text).ok()?;
        let json = match &*text {
            "True" => "true",
            "False" => "false",
            other => other,
        };
        let held = syntax::check(json, self.levels).ok()?;
        if !self.model.takes_any_form(node, held) || can_be_string(self.model, node, Some(&text)) {
            return None;
        }
        let kind = match held {
            JsonType::Bool if json != text => RepairKind::PythonBool,
            JsonType::Number | JsonType::Bool => RepairKind::QuotedScalar,
            JsonType::Array | JsonType::Object => RepairKind::EncodedJson,
            JsonType::String | JsonType::Null => return None,
        };
        self.source = scout;
        self.repaired(kind);
        Some(self.nested(json, node, self.mode))
    }

    /// Steps over a placeholder, if that is the next string and the node cannot take it.
    pub(super) fn skip_placeholder(&mut self, node: NodeId) -> ReadResult<bool> {
        if can_be_string(self.model, node, None) {
            return Ok(false);
        }
        let mut scout = self.source;
        let text = &*scout.string(self.text)?;
        let is_placeholder =
            PLACEHOLDERS.contains(&text) && !can_be_string(self.model, node, Some(text));
        if is_placeholder {
            self.source = scout;
            self.repaired(RepairKind::Placeholder);
        }
        Ok(is_placeholder)
    }

    /// Reads the next number or boolean as the string that holds its text, byte for byte.
    fn value_as_text(&mut self, node: NodeId) -> ReadResult {
        let (text, rest) = self.next_text()?;
        self.source = rest;
        self.repaired(RepairKind::ValueAsText);
        let string = serde_json::Value::from(text).to_string();
        self.nested(&string, node, self.mode)
    }

    /// Reads the next value as a list of one, if the node wants a list and the value is a valid item as it is.
    pub(super) fn repair_single_item(&mut self, node: NodeId, peek: Peek) -> ReadResult<bool> {
        let sent = syntax::type_of(peek);
        let wants_list = self.model.takes(node, JsonType::Array)
            && !self.model.takes_any_form(node, sent)
            && sent != JsonType::Null;
        if !wants_list {
            return Ok(false);
        }
        if sent == JsonType::String {
            let mut scout = self.source;
            let text = scout.string(self.text)?;
            // A union may also take what the string spells, such as a number, and that would be a second reading.
            let held = syntax::check(&text, self.levels);
            let spells_other_type = held.is_ok_and(|held| self.model.takes_any_form(node, held));
            if spells_other_type || may_mean_a_list(&text) {
                return Ok(false);
            }
        }

        let (text, rest) = self.next_text()?;
        let mark = self.tape.mark();
        let strict_trial = self.mode.strict().on_trial();
        let result = self.nested(&format!("[{text}]"), node, strict_trial);
        if !self.passed(result)? {
            self.tape.rewind(mark);
            return Ok(false);
        }
        self.source = rest;
        self.repaired(RepairKind::SingleItem);
        Ok(true)
    }

    /// The text of the next value, and what follows it.
    fn next_text(&self) -> ReadResult<(&'j str, SourceText<'j>)> {
        let mut rest = self.source;
        rest.skip(self.levels)?;
        Ok((rest.since(self.source), rest))
    }
}

/// Whether text could be meant as no items, as several, or as a list whose syntax is broken.
fn may_mean_a_list(text: &str) -> bool {
    let text = text.trim();
    PLACEHOLDERS.contains(&text)
        || text.starts_with(['[', '(', '{', '"', '\''])
        || text.ends_with(']')
        || text.contains([',', ';', '\n'])
}

fn takes_only_strings(model: &Model, node: NodeId) -> bool {
    let types = model.types(node).filter(|&one| one != JsonType::Null);
    types.eq([JsonType::String])
}

/// Whether the node takes free text, or has `choice` among its fixed values.
pub(in crate::arguments) fn can_be_string(
    model: &Model,
    node: NodeId,
    choice: Option<&str>,
) -> bool {
    match model.kind(node) {
        Kind::Any(_) => true,
        Kind::String(rule) => match &rule.choices {
            Some(choices) => choice.is_some_and(|choice| choices.find(choice).is_some()),
            None => true,
        },
        Kind::Union(union) => match union.route(JsonType::String) {
            Routing::Refuse => false,
            Routing::One(branch) => can_be_string(model, *branch, choice),
            // The union has several kinds of string, so the text was surely meant as one of them.
            _ => true,
        },
        _ => false,
    }
}
