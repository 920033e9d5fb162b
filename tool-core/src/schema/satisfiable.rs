//! Whether any call at all can fit a schema.
//!
//! The check may miss a contradiction, such as one between two patterns, but it never refuses a usable schema.

use super::{Kind, Model, NodeId, SchemaError, StringRule};

/// A schema that is not settled after so many passes over its nodes is taken to be usable.
const MAX_PASSES: usize = 16;

impl Model {
    pub(super) fn check_satisfiable(&self) -> Result<(), SchemaError> {
        // This works outwards from the leaves, so a type that can only contain itself is never reached.
        let mut has_value = vec![false; self.nodes.len()];
        for _ in 0..MAX_PASSES {
            let mut is_settled = true;
            // Most nodes come after the one that holds them, so one pass from the end settles most schemas.
            for index in (0..self.nodes.len()).rev() {
                if !has_value[index] && self.has_a_value(NodeId(index), &has_value) {
                    has_value[index] = true;
                    is_settled = false;
                }
            }
            if has_value[self.root.0] {
                break;
            }
            if is_settled {
                return Err(SchemaError::new(
                    &self.path_to_contradiction(&has_value),
                    "no call can fit the schema, since no value can stand here; check its type, bounds and required keys",
                ));
            }
        }
        Ok(())
    }

    /// `known` says which nodes are known to have one.
    fn has_a_value(&self, node: NodeId, known: &[bool]) -> bool {
        match self.kind(node) {
            Kind::Never => false,
            Kind::Any(_) | Kind::Null | Kind::Bool(_) => true,
            Kind::Number(rule) => rule.is_satisfiable(),
            Kind::String(rule) => is_satisfiable(rule),
            Kind::Union(union) => union.nodes().any(|branch| known[branch.0]),
            Kind::Array(rule) => {
                let mut distinct_items = 0..rule.count.min.min(rule.prefix.len() + 1);
                rule.count.min <= rule.count.max
                    && distinct_items.all(|index| known[rule.item(index).0])
            }
            Kind::Object(rule) => {
                let mut required = self.fields_of(rule).iter().filter(|field| field.required);
                let most_keys = match rule.free() {
                    Some(_) => rule.count.max,
                    None => rule.count.max.min(rule.fields.len()),
                };
                rule.count.min.max(rule.required) <= most_keys
                    && required.all(|field| known[field.slot.node.0])
            }
        }
    }

    /// Follows required properties that have no value as far as they go.
    fn path_to_contradiction(&self, has_value: &[bool]) -> String {
        let mut path = String::from("#");
        let mut is_seen = vec![false; self.nodes.len()];
        let mut node = self.root;
        while !is_seen[node.0]
            && let Some(rule) = self.object(node)
            && let Some(field) = self
                .fields_of(rule)
                .iter()
                .find(|field| field.required && !has_value[field.slot.node.0])
        {
            is_seen[node.0] = true;
            path.push_str("/properties/");
            path.push_str(&field.name);
            node = field.slot.node;
        }
        path
    }
}

fn is_satisfiable(rule: &StringRule) -> bool {
    match &rule.choices {
        Some(choices) => choices
            .iter()
            .any(|choice| rule.length.allows(choice.chars().count())),
        None => rule.length.min <= rule.length.max,
    }
}
