//! From a function's parameters to the model.

use std::sync::Arc;

use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Map, Value};

use super::format::Format;
use super::generated::Schemas;
use super::lower::Lowering;
use super::model::NodeSlot;
use super::{
    Field, JsonType, Kind, Model, Names, NodeId, Number, ObjectRule, Origin, Others, SchemaError,
};
use crate::text::Echo;

/// Works out a parameter's default as JSON. It gives `None` if serializing fails.
pub type DefaultJson = Arc<dyn Fn() -> Option<Value> + Send + Sync>;

/// One parameter of a `#[tool]` function, as the macro describes it.
pub struct Parameter {
    pub(crate) name: &'static str,
    pub(super) schema: fn(&mut SchemaGenerator) -> Schema,
    /// What the attributes add to the type's schema.
    keywords: Map<String, Value>,
    has_default: bool,
    default_json: Option<DefaultJson>,
    pub(super) flatten: bool,
    pub(crate) is_serialize: bool,
}

impl Parameter {
    pub(crate) fn new(name: &'static str, schema: fn(&mut SchemaGenerator) -> Schema) -> Self {
        Self {
            name,
            schema,
            keywords: Map::new(),
            has_default: false,
            default_json: None,
            flatten: false,
            is_serialize: false,
        }
    }

    /// Adds a keyword, such as `description` or `minimum`. What JSON cannot hold is refused later, as null.
    pub fn with(&mut self, keyword: &str, value: impl Serialize) -> &mut Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.keywords.insert(keyword.to_owned(), value);
        self
    }

    /// Bounds the length of a string, a list or a map. `side` is `min` or `max`.
    pub fn length(&mut self, side: &str, length: impl Serialize + Copy) -> &mut Self {
        for unit in ["Length", "Items", "Properties"] {
            self.with(&format!("{side}{unit}"), length);
        }
        self
    }

    /// Makes the parameter optional. `json` is `None` if its type cannot be serialized.
    pub fn default(&mut self, json: Option<DefaultJson>) -> &mut Self {
        self.has_default = true;
        self.default_json = json;
        if let Some(default) = self.current_default() {
            self.keywords.insert("default".to_owned(), default);
        }
        self
    }

    /// Says whether the type is `Serialize`.
    pub fn serializable(&mut self, is_serialize: bool) -> &mut Self {
        self.is_serialize = is_serialize;
        self
    }

    /// Puts the type's fields at the top level.
    pub fn flatten(&mut self) -> &mut Self {
        self.flatten = true;
        self
    }

    pub(crate) fn current_default(&self) -> Option<Value> {
        self.default_json.as_ref()?()
    }

    pub(crate) fn hides_default(&self) -> bool {
        self.has_default && !self.keywords.contains_key("default")
    }
}

impl std::fmt::Debug for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl Model {
    /// The nodes and fields for these parameters, whose types have these schemas.
    pub(super) fn from_schemas(
        parameters: &[Parameter],
        schemas: &Schemas,
    ) -> Result<Self, SchemaError> {
        let added: Vec<Value> = parameters
            .iter()
            .map(|parameter| parameter.keywords.clone().into())
            .collect();
        let mut lowering = Lowering::new(&schemas.document, Origin::Rust);
        let mut slots = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            parameter.name.clone_into(&mut lowering.path);
            let (slot, _) = lowering.slot(&[&added[index], &schemas.types[index]], false)?;
            slots.push(slot);
        }
        lowering.link()?;
        lowering.check_enums()?;
        lowering.add_root(parameters, &added, slots)?;
        Ok(lowering.finish())
    }

    fn fields_for(
        &self,
        parameter: &Parameter,
        added: &Value,
        slot: NodeSlot,
    ) -> Result<Vec<Field>, &'static str> {
        self.check_fit(slot.node, added)?;
        match self.kind(slot.node) {
            Kind::Object(rule) if parameter.flatten && rule.free().is_none() => {
                Ok(self.fields_of(rule).to_vec())
            }
            _ if parameter.flatten && self.takes_only_objects(slot.node) => Err(
                "a flattened enum or map takes all the arguments; remove the other parameters, or write `name: Type`",
            ),
            _ if parameter.flatten => Err(
                "only a struct with named fields, a map or a tagged enum can be flattened; write `name: Type`, without `flatten`",
            ),
            kind => {
                let is_option =
                    !matches!(kind, Kind::Any(_)) && self.takes(slot.node, JsonType::Null);
                let required = !(is_option || parameter.has_default);
                let default = added.get("default").cloned();
                Ok(vec![Field {
                    null_is_absent: !required,
                    ..Field::new(parameter.name, slot, required, default)
                }])
            }
        }
    }

    fn takes_only_objects(&self, node: NodeId) -> bool {
        self.types(node).eq([JsonType::Object])
    }

    /// Makes sure that each `#[arg]` constraint binds every value of the type, null aside.
    fn check_fit(&self, node: NodeId, added: &Value) -> Result<(), &'static str> {
        let kind = self.kind(node);
        match kind {
            Kind::Null => return Ok(()),
            Kind::Union(union) => {
                return union
                    .nodes()
                    .try_for_each(|branch| self.check_fit(branch, added));
            }
            _ => {}
        }
        for bound in ["minimum", "maximum"]
            .into_iter()
            .filter_map(|keyword| Number::from_json(added.get(keyword)?))
        {
            match kind {
                Kind::Number(rule) if rule.width.contains(&bound) => {}
                Kind::Number(_) => {
                    return Err(
                        "the `range` is wider than the type can hold; narrow it, or widen the type",
                    );
                }
                _ => return Err("`range` needs a number; for a string or a list, write `length`"),
            }
        }
        let has = |keyword| added.get(keyword).is_some();
        let has_length = match kind {
            Kind::Object(rule) => rule.pair.is_some(),
            _ => matches!(kind, Kind::String(_) | Kind::Array(_)),
        };
        if (has("minLength") || has("maxLength")) && !has_length {
            return Err("`length` needs a string, a list or a map; for a number, write `range`");
        }
        if (has("pattern") || has("format")) && !matches!(kind, Kind::String(_)) {
            return Err(
                "`pattern` and `format` need a string; for a list's items, use a newtype with `#[schemars(..)]`",
            );
        }
        match added.get("format").and_then(Value::as_str) {
            Some(name) if Format::named(name).is_none() => {
                Err("this `format` says nothing that can be checked; use a `pattern`")
            }
            _ => Ok(()),
        }
    }
}

impl Lowering<'_> {
    /// Refuses the enums that serde cannot read.
    fn check_enums(&mut self) -> Result<(), SchemaError> {
        for (node, path) in std::mem::take(&mut self.unions) {
            let Kind::Union(union) = self.model.kind(node) else {
                continue;
            };
            self.path = path;
            self.model
                .check_buffered(union)
                .map_err(|why| self.error(why))?;
        }
        Ok(())
    }

    /// Makes the object whose fields are the parameters.
    fn add_root(
        &mut self,
        parameters: &[Parameter],
        added: &[Value],
        slots: Vec<NodeSlot>,
    ) -> Result<(), SchemaError> {
        if let ([only], [slot]) = (parameters, &slots[..])
            && only.flatten
            && self.model.takes_only_objects(slot.node)
        {
            self.add_whole_root(slot.node);
            return Ok(());
        }
        let mut fields = Vec::new();
        let mut names = Names::default();
        for ((parameter, added), slot) in parameters.iter().zip(added).zip(slots) {
            parameter.name.clone_into(&mut self.path);
            let own = self.model.fields_for(parameter, added, slot);
            let own = own.map_err(|why| self.error(why))?;
            if let Some(repeated) = own.iter().find(|field| !names.insert(&field.name)) {
                let name = Echo(&repeated.name);
                return Err(
                    self.error(format!("{name} is already a parameter; rename one of them"))
                );
            }
            let first = self.model.fields.len() + fields.len();
            self.model.parameters.push(first..first + own.len());
            fields.extend(own);
        }
        let root = self.closed_object(fields);
        self.model.root = self.add_node(Kind::Object(Box::new(root)));
        Ok(())
    }

    /// Makes the root for a type that is all the arguments.
    fn add_whole_root(&mut self, node: NodeId) {
        let Some(rule) = self.model.object(node) else {
            self.model.parameters.push(0..0);
            self.model.root = node;
            return;
        };
        // The root is a copy, because no list of pairs may stand for it as for a map elsewhere.
        let others = match &rule.others {
            Others::Allowed(slot) => Others::Allowed(slot.clone()),
            _ => Others::Refused,
        };
        let (keys, count) = (rule.keys, rule.count);
        let fields = self.model.fields_of(rule).to_vec();
        let root = ObjectRule {
            others,
            keys,
            count,
            ..self.closed_object(fields)
        };
        self.model.parameters.push(root.fields.clone());
        self.model.root = self.add_node(Kind::Object(Box::new(root)));
    }
}
