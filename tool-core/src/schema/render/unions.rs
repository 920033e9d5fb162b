//! Writing unions, nullable values among them.

use std::mem;

use super::subschema::{append, list};
use super::{Nullability, Renderer, Subschema};
use crate::schema::model::NodeSlot;
use crate::schema::{Kind, NodeId, Union};

impl Renderer<'_> {
    pub(super) fn union(&mut self, union: &Union, mut null: Nullability) -> Subschema {
        if union.exclusive {
            self.not_strict(
                "a strict schema cannot have a `oneOf` whose branches overlap; give them a tag, or use `anyOf`",
            );
            let branches: Vec<String> = union.branches.iter().map(|one| self.slot(one)).collect();
            return self.with_null(Subschema::with("oneOf", list(&branches)), null);
        }
        let is_null = |branch: &NodeSlot| matches!(self.model.kind(branch.node), Kind::Null);
        let values: Vec<&NodeSlot> = union.branches.iter().filter(|one| !is_null(one)).collect();
        if null == Nullability::AsDeclared && values.len() < union.branches.len() {
            null = Nullability::Added;
        }
        let schema = match values[..] {
            [] => return Subschema::typed("null"),
            [only] => return self.only_branch(only, null),
            _ if self.can_list_types(union) => self.type_list(&values),
            _ => self.alternatives(&values, union.tag()),
        };
        self.with_null(schema, null)
    }

    fn only_branch(&mut self, branch: &NodeSlot, null: Nullability) -> Subschema {
        let mut schema = self.node(branch.node, null, None);
        schema.prepend_notes(&branch.notes);
        if let Some(description) = self.model.description(branch) {
            schema.notes.insert(0, description.to_owned());
        }
        schema
    }

    fn alternatives(&mut self, branches: &[&NodeSlot], tag: Option<&str>) -> Subschema {
        let mut written = Vec::new();
        for branch in branches {
            let schema = self.node(branch.node, Nullability::AsDeclared, tag);
            written.push(self.describe(schema, branch));
        }
        self.any_of(&written)
    }

    fn can_list_types(&self, union: &Union) -> bool {
        let has_choices = |branch: &NodeSlot| self.has_choices(branch.node);
        union.is_type_list
            && self.dialect.strict.is_none()
            && !union.branches.iter().any(has_choices)
    }

    fn has_choices(&self, node: NodeId) -> bool {
        match self.model.kind(node) {
            Kind::Bool(only) => only.is_some(),
            Kind::Number(rule) => rule.choices.is_some(),
            Kind::String(rule) => rule.choices.is_some(),
            Kind::Array(rule) => rule.choices.is_some(),
            Kind::Object(rule) => rule.choices.is_some(),
            _ => false,
        }
    }

    /// Each keyword applies to one type alone, so the branches can share a schema.
    fn type_list(&mut self, branches: &[&NodeSlot]) -> Subschema {
        // Setting `type` now keeps it first.
        let mut merged = Subschema::with("type", String::new());
        let mut types = Vec::new();
        for branch in branches {
            let mut schema = self.inline(branch.node, Nullability::AsDeclared, None);
            types.extend(schema.remove("type"));
            merged.extend(schema);
        }
        merged.set("type", list(&types));
        merged
    }

    fn any_of(&mut self, branches: &[String]) -> Subschema {
        self.totals.unions += 1;
        Subschema::with("anyOf", list(branches))
    }

    /// Makes the keywords the only branch of an `anyOf`, and keeps the notes outside it.
    pub(super) fn wrap_in_any_of(&mut self, mut schema: Subschema) -> Subschema {
        let notes = mem::take(&mut schema.notes);
        let mut wrapper = self.any_of(&[schema.finish(None)]);
        wrapper.notes = notes;
        wrapper
    }

    /// Lets the schema take null too, if that is asked for.
    pub(super) fn with_null(&mut self, mut schema: Subschema, null: Nullability) -> Subschema {
        if null != Nullability::Added {
            return schema;
        }
        // Checkers of strict schemas look for objects by `"type": "object"`, so that is never made a list.
        if let Some(types) = schema.get_mut("type")
            && self.dialect.type_lists
            && types != r#""object""#
        {
            if !types.starts_with('[') {
                *types = format!("[{types}]");
            }
            append(types, &[r#""null""#]);
            if let Some(choices) = schema.get_mut("enum") {
                append(choices, &["null"]);
                self.totals.enum_values += 1;
                self.check_limits();
            }
            return schema;
        }
        if !schema.has("anyOf") {
            schema = self.wrap_in_any_of(schema);
        }
        if let Some(branches) = schema.get_mut("anyOf") {
            append(branches, &[r#"{"type":"null"}"#]);
        }
        schema
    }
}
