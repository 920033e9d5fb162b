//! The repairs of lenient mode for a string that stands where the declared type wants something else.

use super::{Reader, Step};
use crate::arguments::{RepairKind, syntax};
use crate::schema::{JsonType, Kind, NodeId, Route};

impl Reader<'_, '_> {
    /// Reads the next string as what it spells, if the node cannot take it as a string.
    pub(super) fn repair_string(&mut self, node: NodeId) -> Option<Step> {
        if matches!(self.model.kind(node), Kind::String(_) | Kind::Any(_)) {
            return None;
        }
        if self.model.takes(node, JsonType::Null) {
            match self.skip_placeholder(node) {
                Ok(false) => {}
                skipped => return Some(skipped.and_then(|_| self.nested("null", node, self.mode))),
            }
        }
        if self.can_be_string(node, None) {
            return None;
        }
        let mut scout = self.source;
        let text = scout.owned_string().ok()?;
        let kind = match syntax::check(&text, self.levels)
            .ok()
            .filter(|&held| self.model.takes_any_form(node, held))?
        {
            JsonType::Number | JsonType::Bool => RepairKind::QuotedScalar,
            JsonType::Array | JsonType::Object => RepairKind::EncodedJson,
            JsonType::String | JsonType::Null => return None,
        };
        if self.can_be_string(node, Some(&text)) {
            return None;
        }
        self.source = scout;
        self.repaired(kind);
        Some(self.nested(&text, node, self.mode))
    }

    /// Steps over `""` or `"null"`, if that is the next string and the node cannot take it.
    pub(super) fn skip_placeholder(&mut self, node: NodeId) -> Step<bool> {
        let mut scout = self.source;
        let is_placeholder = !self.can_be_string(node, None)
            && scout.string(&mut Vec::new(), |text| {
                matches!(text, "" | "null") && !self.can_be_string(node, Some(text))
            })?;
        if is_placeholder {
            self.skip()?;
            self.repaired(RepairKind::Placeholder);
        }
        Ok(is_placeholder)
    }

    /// Whether the node takes free text, or has `choice` among its fixed values.
    fn can_be_string(&self, node: NodeId, choice: Option<&str>) -> bool {
        match self.model.kind(node) {
            Kind::Any(_) => true,
            Kind::String(rule) => rule
                .choices
                .as_ref()
                .is_none_or(|choices| choice.is_some_and(|choice| choices.find(choice).is_some())),
            Kind::Union(union) => match union.route(JsonType::String) {
                Route::Refuse => false,
                Route::One(branch) => self.can_be_string(*branch, choice),
                // Several kinds of string: it was surely meant as one of them.
                _ => true,
            },
            _ => false,
        }
    }
}
