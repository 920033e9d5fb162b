//! From a function's parameters to the model.

use std::sync::{Arc, OnceLock};

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Map, Value};

use super::SchemaError;
use super::format::Format;
use super::lower::Lowering;
use super::model::Slot;
use super::{
    Field, FieldId, JsonType, Kind, Model, Names, NodeId, Number, ObjectRule, Origin, Others,
    Readings, Writing, wording,
};
use crate::text::Echo;

/// Works out a parameter's default as JSON. It gives `None` if serializing fails.
pub type DefaultJson = Arc<dyn Fn() -> Option<Value> + Send + Sync>;

/// One parameter of a `#[tool]` function, as the macro describes it.
#[derive(Clone)]
pub struct Parameter {
    pub(super) name: &'static str,
    schema: fn(&mut SchemaGenerator) -> Schema,
    /// What the attributes add to the type's schema.
    keywords: Map<String, Value>,
    has_default: bool,
    default_json: Option<DefaultJson>,
    flatten: bool,
    pub(super) is_serialize: bool,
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

    pub(super) fn current_default(&self) -> Option<Value> {
        self.default_json.as_ref()?()
    }

    pub(super) fn hides_default(&self) -> bool {
        self.has_default && !self.keywords.contains_key("default")
    }
}

impl std::fmt::Debug for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// What the model of a Rust tool keeps besides its nodes. It is empty for a run-time tool.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    pub(super) parameters: Vec<Parameter>,
    /// Kept only if there are defaults, to notice when one has changed.
    pub(super) schemas: Option<Schemas>,
    /// The fields that stand for the keys of a map whose key type is an enum.
    pub(super) enum_keys: Vec<FieldId>,
    pub(crate) readings: Readings,
    /// One for each field. Few tools need them, so they are worked out on demand.
    pub(super) writings: OnceLock<Vec<Writing>>,
}

/// What schemars generates for a function's parameters.
#[derive(Debug, PartialEq)]
pub(super) struct Schemas {
    /// One for each parameter's type.
    types: Vec<Value>,
    /// What their references point into.
    document: Value,
}

impl Schemas {
    pub(super) fn generate(parameters: &[Parameter], mut settings: SchemaSettings) -> Self {
        // Behind a `$ref`, schemars silently drops the constraints on a newtype.
        settings.inline_subschemas = true;
        Self::with_references(parameters, settings)
    }

    pub(super) fn with_references(parameters: &[Parameter], settings: SchemaSettings) -> Self {
        let mut generator = settings.into_generator();
        let types = parameters
            .iter()
            .map(|parameter| (parameter.schema)(&mut generator).into())
            .collect();
        let document = Value::from_iter([("$defs", generator.take_definitions(false))]);
        Self { types, document }
    }

    /// Each schema, at any depth, that lists properties.
    pub(super) fn objects(&self) -> Vec<&Value> {
        let mut objects = Vec::new();
        let mut pending: Vec<&Value> = self.types.iter().chain([&self.document]).collect();
        while let Some(value) = pending.pop() {
            if value["properties"].is_object() {
                objects.push(value);
            }
            match value {
                Value::Object(members) => pending.extend(members.values()),
                Value::Array(items) => pending.extend(items),
                _ => {}
            }
        }
        objects
    }
}

impl Model {
    pub(crate) fn from_parameters(parameters: Vec<Parameter>) -> Result<Self, SchemaError> {
        let schemas = Schemas::generate(&parameters, SchemaSettings::draft2020_12());
        Self::from_schemas(parameters, schemas)
    }

    pub(super) fn from_schemas(
        parameters: Vec<Parameter>,
        schemas: Schemas,
    ) -> Result<Self, SchemaError> {
        let added: Vec<Value> = parameters
            .iter()
            .map(|parameter| parameter.keywords.clone().into())
            .collect();
        let mut lowering = Lowering::new(&schemas.document, Origin::Rust);
        let mut slots = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            parameter.name.clone_into(&mut lowering.path);
            let (slot, _) = lowering.slot(&[&added[index], &schemas.types[index]])?;
            slots.push(slot);
        }
        lowering.link()?;
        lowering.check_enums()?;
        lowering.add_root(&parameters, &added, slots)?;

        let mut model = lowering.finish();
        model.normalize_defaults();
        let has_defaults = model.fields.iter().any(|field| field.default.is_some());
        model.declared = Declared {
            enum_keys: model.enum_keys(&parameters),
            readings: Readings::default(),
            writings: OnceLock::new(),
            schemas: has_defaults.then_some(schemas),
            parameters,
        };
        Ok(model)
    }

    pub(super) fn is_struct(&self, object: &ObjectRule) -> bool {
        is_struct(&self.declared.parameters, object)
    }

    /// The parameter that this field is the whole of.
    pub(super) fn parameter_of(&self, field: FieldId) -> Option<&Parameter> {
        let mut ranges = self.parameters.iter();
        let position = ranges.position(|fields| fields.contains(&field))?;
        Some(&self.declared.parameters[position]).filter(|parameter| !parameter.flatten)
    }

    /// schemars writes a map with an enum's keys as a closed object whose optional properties are all alike.
    fn enum_keys(&self, parameters: &[Parameter]) -> Vec<FieldId> {
        let mut keys = Vec::new();
        for node in &self.nodes {
            if let Kind::Object(rule) = &node.kind
                && matches!(rule.others, Others::Refused)
                && rule.required == 0
                && self.are_alike(self.fields_of(rule))
                && !is_struct(parameters, rule)
            {
                keys.extend(rule.fields.clone());
            }
        }
        keys
    }

    fn are_alike(&self, fields: &[Field]) -> bool {
        let expected = |field: &Field| wording::expected(self, field.slot.node);
        let [first, _, ..] = fields else {
            return false;
        };
        let mut fields = fields.iter();
        fields.all(|field| field.default.is_none() && expected(field) == expected(first))
    }

    fn fields_for(
        &self,
        parameter: &Parameter,
        added: &Value,
        slot: Slot,
    ) -> Result<Vec<Field>, &'static str> {
        self.check_fit(slot.node, added)?;
        match self.kind(slot.node) {
            Kind::Object(rule)
                if parameter.flatten && !matches!(rule.others, Others::Allowed(_)) =>
            {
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
        let is_taken = |json_type| self.takes(node, json_type) == (json_type == JsonType::Object);
        JsonType::ALL.into_iter().all(is_taken)
    }

    /// Makes sure that each `#[arg]` constraint binds every value of the type, null aside.
    fn check_fit(&self, node: NodeId, added: &Value) -> Result<(), &'static str> {
        let kind = self.kind(node);
        match kind {
            Kind::Null => return Ok(()),
            Kind::Union(union) => {
                return union
                    .branches
                    .iter()
                    .try_for_each(|branch| self.check_fit(branch.node, added));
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
        slots: Vec<Slot>,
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

/// Whether an object is a struct, and not a variant with named fields. Only a struct gets a definition from schemars.
fn is_struct(parameters: &[Parameter], object: &ObjectRule) -> bool {
    let mut generator = SchemaGenerator::default();
    for parameter in parameters {
        (parameter.schema)(&mut generator);
    }
    let definitions = generator.definitions().values();
    definitions
        .filter_map(|definition| definition.get("properties")?.as_object())
        .filter(|fields| fields.len() == object.names.len())
        .any(|fields| object.names.iter().all(|name| fields.contains_key(name)))
}
