//! Whether any call at all can fit a schema.
//!
//! The check may miss a contradiction, such as one between two patterns, but it never refuses a usable schema.

use super::{Kind, Model, NodeId, Others, SchemaError, StringRule};

/// What it takes for a node to have a value.
enum Condition {
    Impossible,
    /// Each of these has one. An empty list is met from the start.
    All(Vec<NodeId>),
    Any(Vec<NodeId>),
}

impl Model {
    pub(super) fn check_satisfiable(&self) -> Result<(), SchemaError> {
        let has_value = self.nodes_with_a_value();
        if has_value[self.root.0] {
            return Ok(());
        }
        Err(SchemaError::new(
            &self.path_to_contradiction(&has_value),
            "no call can fit the schema, since no value can stand here; check its type, bounds and required keys",
        ))
    }

    /// Works outwards from the leaves, so a type that can only contain itself is never reached.
    fn nodes_with_a_value(&self) -> Vec<bool> {
        let mut missing = Vec::new();
        let mut dependents = vec![Vec::new(); self.nodes.len()];
        let mut ready = Vec::new();
        for index in 0..self.nodes.len() {
            let (needed, inputs) = match self.condition(NodeId(index)) {
                Condition::Impossible => (1, Vec::new()),
                Condition::All(inputs) => (inputs.len(), inputs),
                Condition::Any(inputs) => (1, inputs),
            };
            for input in inputs {
                dependents[input.0].push(index);
            }
            if needed == 0 {
                ready.push(index);
            }
            missing.push(needed);
        }
        while let Some(index) = ready.pop() {
            for &dependent in &dependents[index] {
                if missing[dependent] == 1 {
                    ready.push(dependent);
                }
                missing[dependent] = missing[dependent].saturating_sub(1);
            }
        }
        missing.into_iter().map(|count| count == 0).collect()
    }

    fn condition(&self, node: NodeId) -> Condition {
        let mut needed = Vec::new();
        let is_possible = match self.kind(node) {
            Kind::Union(_) => return Condition::Any(self.children(node)),
            Kind::Never => false,
            Kind::Any(_) | Kind::Null | Kind::Bool(_) => true,
            Kind::Number(rule) => rule.is_satisfiable(),
            Kind::String(rule) => is_satisfiable(rule),
            Kind::Array(rule) => {
                let distinct_items = rule.count.min.min(rule.prefix.len() + 1);
                needed.extend((0..distinct_items).map(|index| rule.item(index)));
                rule.count.min <= rule.count.max
            }
            Kind::Object(rule) => {
                let required = self.fields_of(rule).iter().filter(|field| field.required);
                needed.extend(required.map(|field| field.slot.node));
                let most_keys = match rule.others {
                    Others::Allowed(_) => rule.count.max,
                    _ => rule.count.max.min(rule.fields.len()),
                };
                rule.count.min.max(rule.required) <= most_keys
            }
        };
        if is_possible {
            Condition::All(needed)
        } else {
            Condition::Impossible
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
