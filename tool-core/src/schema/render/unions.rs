//! Writing unions, nullable values among them.

use serde_json::{Map, Value, json};

use super::{Draft, Null, Renderer};
use crate::schema::model::Slot;
use crate::schema::{JsonType, Kind, NodeId, Others, Route, Union};

impl Renderer<'_> {
    pub(super) fn union(&mut self, union: &Union, null: Null) -> Draft {
        if union.exclusive {
            self.not_strict(
                "a strict schema cannot have a `oneOf` whose branches overlap; give them a tag, or use `anyOf`",
            );
            return Draft::with(
                "oneOf",
                union
                    .branches
                    .iter()
                    .map(|branch| self.schema(branch))
                    .collect(),
            );
        }
        let values: Vec<&Slot> = union
            .branches
            .iter()
            .filter(|branch| !matches!(self.model.kind(branch.node), Kind::Null))
            .collect();
        let null = match null {
            Null::AsDeclared if values.len() < union.branches.len() => Null::Added,
            other => other,
        };
        let draft = match values[..] {
            [] => return Draft::typed("null"),
            [only] => {
                let mut draft = self.draft(only.node, null, None);
                draft
                    .notes
                    .splice(..0, self.model.description(only).map(str::to_owned));
                return draft;
            }
            _ if union.is_type_list
                && self.strict().is_none()
                && !values.iter().any(|value| self.has_choices(value.node)) =>
            {
                self.type_list(&values)
            }
            _ => {
                let tag = if let Route::Tagged(key, _) = union.route(JsonType::Object) {
                    Some(&**key)
                } else {
                    None
                };
                let branch = |slot: &&Slot| {
                    let draft = self.draft(slot.node, Null::AsDeclared, tag);
                    self.described(draft, slot)
                };
                let branches = values.iter().map(branch).collect();
                self.any_of(branches)
            }
        };
        if null == Null::Added {
            self.or_null(draft)
        } else {
            draft
        }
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
    fn type_list(&mut self, branches: &[&Slot]) -> Draft {
        let (mut all, mut types) = (Draft::with("type", Value::Null), Vec::new());
        for branch in branches {
            let draft = self.inline(branch.node, Null::AsDeclared, None);
            types.extend(draft.keywords.get("type").cloned());
            all.keywords.extend(draft.keywords);
            all.notes.extend(draft.notes);
        }
        all.set("type", types.into());
        all
    }

    pub(super) fn any_of(&mut self, branches: Vec<Value>) -> Draft {
        self.tally.unions += 1;
        Draft::with("anyOf", branches.into())
    }

    pub(super) fn or_null(&mut self, mut draft: Draft) -> Draft {
        let null = json!({ "type": "null" });
        if let Some(Value::Array(branches)) = draft.keywords.get_mut("anyOf") {
            branches.push(null);
            return draft;
        }
        // Checkers of strict schemas look for objects by `"type": "object"`.
        let types = draft
            .keywords
            .get_mut("type")
            .filter(|types| self.dialect.type_lists && *types != "object");
        let Some(types) = types else {
            return Draft {
                notes: draft.notes,
                ..self.any_of(vec![draft.keywords.into(), null])
            };
        };
        match types {
            Value::Array(names) => names.push("null".into()),
            name => *name = json!([name, "null"]),
        }
        if let Some(Value::Array(choices)) = draft.keywords.get_mut("enum") {
            choices.push(Value::Null);
            self.tally.enum_values += 1;
            self.check_limits();
        }
        draft
    }

    /// No provider takes a union at the root. There, the branches' properties are listed together, and the
    /// description says which of them go together.
    pub(super) fn root(&mut self) -> Draft {
        let root = self.model.root;
        if !matches!(self.model.kind(root), Kind::Union(_)) {
            return self.inline(root, Null::AsDeclared, None);
        }
        let mut draft = Draft::typed("object");
        if self.dialect.keeps_layout {
            draft
                .keywords
                .extend(self.inline(root, Null::AsDeclared, None).keywords);
            return draft;
        }
        self.not_strict("a strict schema cannot have a union at its root; move it into a field");
        let (mut options, mut sets, mut is_open) = (Map::new(), Vec::new(), false);
        let (mut pending, mut seen) = (vec![root], vec![false; self.model.nodes.len()]);
        while let Some(node) = pending.pop() {
            match self.model.kind(node) {
                _ if std::mem::replace(&mut seen[node.0], true) => {}
                Kind::Union(union) => {
                    pending.extend(union.branches.iter().rev().map(|branch| branch.node))
                }
                Kind::Object(rule) => {
                    is_open |= matches!(rule.others, Others::Allowed(_));
                    let fields = self.model.fields_of(rule);
                    sets.push(
                        fields
                            .iter()
                            .filter(|field| field.required)
                            .map(|field| &*field.name)
                            .collect::<Value>(),
                    );
                    for field in fields {
                        let schema = self.schema(&field.slot);
                        let known = options
                            .entry(&*field.name)
                            .or_insert(json!([]))
                            .as_array_mut();
                        known
                            .filter(|known| !known.contains(&schema))
                            .into_iter()
                            .for_each(|known| known.push(schema.clone()));
                    }
                }
                _ => {}
            }
        }
        for schemas in options.values_mut() {
            *schemas = if schemas.get(1).is_none() {
                schemas[0].take()
            } else {
                json!({ "anyOf": schemas.take() })
            };
        }
        draft.set("properties", options.into());
        draft.set("additionalProperties", is_open.into());
        draft.note(&format!(
            "send the fields of one of these sets: {}",
            Value::from(sets)
        ));
        draft
    }
}
