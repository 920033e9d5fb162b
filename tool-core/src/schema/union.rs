//! Unions, and how a value finds its branch.

use super::model::NodeSlot;
use super::{JsonType, Model, Names, NodeId, ObjectRule, Origin, Others};

#[derive(Clone, Debug, Default)]
pub(crate) struct Union {
    pub(crate) branches: Vec<NodeSlot>,
    /// A `oneOf` whose branches may overlap, so a value that fits two is refused.
    pub(crate) exclusive: bool,
    /// Whether it was written as `anyOf`, which is how schemars marks an untagged enum.
    pub(crate) is_any_of: bool,
    /// One schema with several types, as in `"type": ["string", "null"]`.
    pub(super) is_type_list: bool,
    /// One for each JSON type. They are planned last, when every node is known.
    pub(super) routes: [Routing; 6],
}

/// Where the values of one JSON type go.
#[derive(Clone, Debug, Default)]
pub(crate) enum Routing {
    #[default]
    Refuse,
    One(NodeId),
    /// By the value of one field.
    Tagged(Box<str>, Table),
    /// By the object's only key.
    Keyed(Table),
    /// To the first of these that fits.
    Try(Vec<NodeId>),
}

/// The branch for each name, at the same position.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) names: Names,
    pub(crate) branches: Vec<NodeId>,
}

impl Union {
    #[inline]
    pub(crate) fn route(&self, json_type: JsonType) -> &Routing {
        &self.routes[json_type as usize]
    }

    pub(crate) fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.branches.iter().map(|branch| branch.node)
    }

    /// Whether a value of some type may fit several branches.
    pub(super) fn has_trials(&self) -> bool {
        self.routes.iter().any(|one| matches!(one, Routing::Try(_)))
    }

    /// The field that tells the objects among the branches apart.
    pub(super) fn tag(&self) -> Option<&str> {
        match self.route(JsonType::Object) {
            Routing::Tagged(tag, _) => Some(tag),
            _ => None,
        }
    }

    /// The keys that tell the objects apart, if each has just one.
    pub(super) fn only_keys_mut(&mut self) -> Option<&mut Names> {
        match &mut self.routes[JsonType::Object as usize] {
            Routing::Keyed(table) => Some(&mut table.names),
            _ => None,
        }
    }
}

impl Model {
    pub(super) fn plan_route(&self, branches: &[NodeSlot], json_type: JsonType) -> Routing {
        let mut candidates = Vec::new();
        let mut stand_ins = Vec::new();
        for branch in branches {
            if self.takes(branch.node, json_type) {
                candidates.push(branch.node);
            } else if self.takes_any_form(branch.node, json_type) {
                stand_ins.push(branch.node);
            }
        }
        // Stand-ins come last, so that `[]` is read as a list before it is read as a map's entries.
        candidates.append(&mut stand_ins);
        match candidates[..] {
            [] => Routing::Refuse,
            [only] => Routing::One(only),
            _ if json_type == JsonType::Object => self
                .plan_by_name(&candidates)
                .unwrap_or(Routing::Try(candidates)),
            _ => Routing::Try(candidates),
        }
    }

    /// A route that needs no trials, if a tag or an only key tells the objects apart.
    fn plan_by_name(&self, branches: &[NodeId]) -> Option<Routing> {
        let objects: Option<Vec<&ObjectRule>> =
            branches.iter().map(|&node| self.object(node)).collect();
        let objects = objects?;
        for key in objects[0].names.iter() {
            let tags = objects.iter().map(|object| self.tag_value(object, key));
            if let Some(table) = Table::of_distinct(tags, branches) {
                return Some(Routing::Tagged(key.into(), table));
            }
        }
        let only_keys = objects.iter().map(|object| self.only_key(object));
        Table::of_distinct(only_keys, branches).map(Routing::Keyed)
    }

    fn tag_value(&self, object: &ObjectRule, key: &str) -> Option<&str> {
        let field = &self.fields[object.field(key)?];
        self.only_choice(field.slot.node).filter(|_| field.required)
    }

    fn only_key<'a>(&self, object: &'a ObjectRule) -> Option<&'a str> {
        let is_closed = match object.others {
            Others::Refused => true,
            Others::Unlisted => self.origin == Origin::Rust,
            Others::Allowed(_) => false,
        };
        let has_one_key = object.names.len() == 1 && object.required == 1;
        (is_closed && has_one_key).then(|| object.names.get(0))
    }
}

impl Table {
    /// A table, if every branch has a name and no two have the same.
    fn of_distinct<'a>(
        name_of_each: impl Iterator<Item = Option<&'a str>>,
        branches: &[NodeId],
    ) -> Option<Self> {
        let mut names = Names::default();
        for name in name_of_each {
            if !names.insert(name?) {
                return None;
            }
        }
        Some(Self {
            names,
            branches: branches.to_vec(),
        })
    }
}
