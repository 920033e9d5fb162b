//! Unions, and how a value finds its branch. This runs last, when every node is known.

use super::lower::{Lowering, SchemaError};
use super::model::Slot;
use super::{JsonType, Kind, Model, Names, NodeId, ObjectRule, Origin, Others, StringRule};

/// How deep unions may stand directly inside one another. It bounds the validator's stack.
const MAX_HEIGHT: usize = 8;

#[derive(Debug)]
pub(crate) struct Union {
    pub(crate) branches: Vec<Slot>,
    /// A `oneOf` whose branches may overlap, so a value that fits two is refused.
    pub(crate) exclusive: bool,
    /// One schema with several types, as in `"type": ["string", "null"]`.
    pub(super) is_type_list: bool,
    routes: [Route; 6],
}

/// Where the values of one JSON type go.
#[derive(Debug, Default)]
pub(crate) enum Route {
    #[default]
    Refuse,
    One(NodeId),
    /// By the value of the field with this name.
    Tagged(Box<str>, Table),
    /// By the object's only key.
    Keyed(Table),
    /// To the first of these that fits.
    Try(Vec<NodeId>),
}

#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) names: Names,
    pub(crate) branches: Vec<NodeId>,
}

impl Union {
    pub(super) fn new(branches: Vec<Slot>, exclusive: bool) -> Self {
        Self {
            branches,
            exclusive,
            is_type_list: false,
            routes: Default::default(),
        }
    }

    pub(super) fn of_types(branches: Vec<Slot>) -> Self {
        Self {
            is_type_list: true,
            ..Self::new(branches, false)
        }
    }

    #[inline]
    pub(crate) fn route(&self, json_type: JsonType) -> &Route {
        &self.routes[json_type as usize]
    }
}

impl Lowering<'_> {
    /// Works out what needs the whole graph: each union's routes, and what null means in each field.
    pub(super) fn link(&mut self) -> Result<(), SchemaError> {
        let mut heights = vec![None; self.model.nodes.len()];
        let outside = self.path.clone();
        for (union, path) in self.unions.clone() {
            self.path = path;
            self.link_union(union, 0, &mut heights)?;
        }
        self.path = outside;
        for index in 0..self.model.fields.len() {
            let field = &self.model.fields[index];
            let has_rust_default = self.model.origin == Origin::Rust && field.default.is_some();
            let is_absent = !field.required
                && (has_rust_default || !self.model.takes(field.slot.node, JsonType::Null));
            self.model.fields[index].null_is_absent |= is_absent;
        }
        Ok(())
    }

    fn link_union(
        &mut self,
        node: NodeId,
        depth: usize,
        heights: &mut [Option<usize>],
    ) -> Result<usize, SchemaError> {
        let Kind::Union(union) = self.model.kind(node) else {
            return Ok(0);
        };
        let height = heights[node.0];
        if depth + height.unwrap_or(1) > MAX_HEIGHT {
            return Err(self.error(
                "unions nest too deeply, or one is its own branch; put a named field between them",
            ));
        }
        if let Some(height) = height {
            return Ok(height);
        }
        let mut union = Union {
            is_type_list: union.is_type_list,
            ..Union::new(union.branches.clone(), union.exclusive)
        };
        let mut height = 1;
        for branch in &union.branches {
            height = height.max(1 + self.link_union(branch.node, depth + 1, heights)?);
        }
        union
            .branches
            .retain(|branch| !matches!(self.model.kind(branch.node), Kind::Never));
        self.join_choices(&mut union)?;
        self.spend(
            union
                .branches
                .iter()
                .map(|branch| 1 + self.model.children(branch.node).len())
                .sum(),
        )?;
        union.routes =
            JsonType::ALL.map(|json_type| self.model.plan_route(&union.branches, json_type));
        union.exclusive &= union
            .routes
            .iter()
            .any(|route| matches!(route, Route::Try(_)));
        self.model.nodes[node.0].kind = if union.branches.is_empty() {
            Kind::Never
        } else {
            Kind::Union(Box::new(union))
        };
        heights[node.0] = Some(height);
        Ok(height)
    }

    /// Makes one enum of the branches that are fixed strings, which is how schemars writes documented variants.
    fn join_choices(&mut self, union: &mut Union) -> Result<(), SchemaError> {
        let (mut names, mut meanings) = (Names::default(), Vec::new());
        let (mut others, mut position, mut size) = (Vec::new(), None, 0);
        for branch in &union.branches {
            let Some((rule, choices)) = self.model.choices(branch.node) else {
                others.push(branch.clone());
                continue;
            };
            position.get_or_insert(others.len());
            size += choices
                .iter()
                .map(|choice| 16 + choice.len())
                .sum::<usize>();
            let repeats = choices
                .iter()
                .filter(|choice| !names.insert(choice))
                .count();
            if repeats > 0 && union.exclusive {
                return self.spend(size);
            }
            meanings.extend(rule.meanings.iter().cloned());
            let listed = || choices.iter().collect::<Vec<_>>().join(", ").into();
            meanings.extend(
                branch
                    .description
                    .clone()
                    .map(|meaning| (listed(), meaning)),
            );
        }
        if let Some(position) = position.filter(|_| union.branches.len() - others.len() > 1) {
            let rule = StringRule {
                choices: Some(names),
                meanings,
                ..StringRule::default()
            };
            others.insert(
                position,
                Slot {
                    node: self.add_node(Kind::String(Box::new(rule))),
                    description: None,
                },
            );
            union.branches = others;
        }
        self.spend(size)
    }
}

impl Model {
    pub(super) fn choices(&self, node: NodeId) -> Option<(&StringRule, &Names)> {
        let Kind::String(rule) = self.kind(node) else {
            return None;
        };
        rule.choices
            .as_ref()
            .filter(|_| rule.is_bare())
            .map(|choices| (&**rule, choices))
    }

    pub(super) fn object(&self, node: NodeId) -> Option<&ObjectRule> {
        if let Kind::Object(rule) = self.kind(node) {
            Some(rule)
        } else {
            None
        }
    }

    fn plan_route(&self, branches: &[Slot], json_type: JsonType) -> Route {
        // `[]` is a list before it is a map's pairs.
        let (mut candidates, mut stand_ins) = (Vec::new(), Vec::new());
        for &Slot { node, .. } in branches {
            if self.takes(node, json_type) {
                candidates.push(node);
            } else if self.takes_any_form(node, json_type) {
                stand_ins.push(node);
            }
        }
        candidates.append(&mut stand_ins);
        match candidates[..] {
            [] => Route::Refuse,
            [only] => Route::One(only),
            _ if json_type == JsonType::Object => self
                .plan_by_name(&candidates)
                .unwrap_or(Route::Try(candidates)),
            _ => Route::Try(candidates),
        }
    }

    /// A route that needs no guessing, if a tag or an only key tells the objects apart.
    fn plan_by_name(&self, branches: &[NodeId]) -> Option<Route> {
        let objects: Vec<&ObjectRule> = branches
            .iter()
            .map(|&node| self.object(node))
            .collect::<Option<_>>()?;
        let table = |names: Option<Names>| {
            Some(Table {
                names: names.filter(|names| names.len() == branches.len())?,
                branches: branches.to_vec(),
            })
        };
        let tag_of = |object: &ObjectRule, key: &str| {
            let field = &self.fields_of(object)[object.names.find(key)?];
            let (_, choices) = self.choices(field.slot.node)?;
            (field.required && choices.len() == 1).then(|| choices.get(0))
        };
        for key in objects[0].names.iter() {
            if let Some(table) = table(objects.iter().map(|object| tag_of(object, key)).collect()) {
                return Some(Route::Tagged(key.into(), table));
            }
        }
        let only_keys = objects.iter().map(|object| {
            let is_closed = match object.others {
                Others::Refused => true,
                Others::Unlisted => self.origin == Origin::Rust,
                Others::Allowed(_) => false,
            };
            (is_closed && object.names.len() == 1 && object.required == 1)
                .then(|| object.names.get(0))
        });
        table(only_keys.collect()).map(Route::Keyed)
    }
}
