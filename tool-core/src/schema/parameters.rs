//! From a function's parameters to the model.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Map, Value};

use super::format::Format;
use super::lower::{Lowering, SchemaError};
use super::model::Slot;
use super::{Field, JsonType, Kind, Model, Names, NodeId, Number, ObjectRule, Origin, Others};
use crate::text::Echo;

/// One parameter of a `#[tool]` function, as the macro describes it.
pub struct Parameter {
    name: &'static str,
    schema: fn(&mut SchemaGenerator) -> Schema,
    /// What the attributes add to the type's schema.
    keywords: Map<String, Value>,
    has_default: bool,
    flatten: bool,
}

impl Parameter {
    pub(crate) fn new(name: &'static str, schema: fn(&mut SchemaGenerator) -> Schema) -> Self {
        Self {
            name,
            schema,
            keywords: Map::new(),
            has_default: false,
            flatten: false,
        }
    }

    /// Adds a keyword, such as `description` or `minimum`. What JSON cannot hold is refused later, as null.
    pub fn with(&mut self, keyword: &str, value: impl Serialize) -> &mut Self {
        self.keywords.insert(
            keyword.to_owned(),
            serde_json::to_value(value).unwrap_or_default(),
        );
        self
    }

    /// Bounds the length of a string, a list or a map. `side` is `min` or `max`.
    pub fn length(&mut self, side: &str, length: impl Serialize + Copy) -> &mut Self {
        ["Length", "Items", "Properties"]
            .into_iter()
            .fold(self, |this, of| this.with(&[side, of].concat(), length))
    }

    /// `shown` is the default as JSON, if its type can be serialized.
    pub fn default(&mut self, shown: Option<Value>) -> &mut Self {
        self.keywords
            .extend(shown.map(|shown| ("default".to_owned(), shown)));
        self.has_default = true;
        self
    }

    /// Puts the type's fields at the top level.
    pub fn flatten(&mut self) -> &mut Self {
        self.flatten = true;
        self
    }
}

impl Model {
    pub(crate) fn from_parameters(mut parameters: Vec<Parameter>) -> Result<Self, SchemaError> {
        // Behind a `$ref`, schemars silently drops the constraints on a newtype.
        let mut generator = SchemaSettings::draft2020_12()
            .with(|settings| settings.inline_subschemas = true)
            .into_generator();
        let schemas: Vec<[Value; 2]> = parameters
            .iter_mut()
            .map(|parameter| {
                [
                    std::mem::take(&mut parameter.keywords).into(),
                    (parameter.schema)(&mut generator).into(),
                ]
            })
            .collect();
        let document = Value::from_iter([("$defs", generator.take_definitions(false))]);

        let mut lowering = Lowering::new(&document, Origin::Rust);
        let mut slots = Vec::new();
        for (parameter, [added, own]) in parameters.iter().zip(&schemas) {
            parameter.name.clone_into(&mut lowering.path);
            slots.push(lowering.slot(&[added, own])?.0);
        }
        lowering.link()?;
        for (node, path) in std::mem::take(&mut lowering.unions) {
            let Kind::Union(union) = lowering.model.kind(node) else {
                continue;
            };
            lowering.path = path;
            lowering
                .model
                .check_for_serde(union, &|object| is_struct(&parameters, object))
                .map_err(|why| lowering.error(why))?;
        }

        let (mut fields, mut names) = (Vec::new(), Names::default());
        for ((parameter, [added, _]), slot) in parameters.iter().zip(&schemas).zip(slots) {
            parameter.name.clone_into(&mut lowering.path);
            let own = lowering
                .model
                .fields_for(parameter, added, slot)
                .map_err(|why| lowering.error(why))?;
            if let Some(repeated) = own.iter().find(|field| !names.insert(&field.name)) {
                return Err(lowering.error(format!(
                    "{} is already a parameter; rename one of them",
                    Echo(&repeated.name)
                )));
            }
            let first = lowering.model.fields.len() + fields.len();
            lowering.model.parameters.push(first..first + own.len());
            lowering.model.hidden_defaults.extend(
                (parameter.has_default && added.get("default").is_none()).then_some(parameter.name),
            );
            fields.extend(own);
        }
        let root = lowering.closed_object(fields);
        lowering.model.tidy_defaults();
        lowering.model.root = lowering.add_node(Kind::Object(Box::new(root)));
        Ok(lowering.model)
    }

    /// Makes defaults read as they were written, and the same on every run, whatever order a `HashSet` is in.
    fn tidy_defaults(&mut self) {
        for index in 0..self.fields.len() {
            let is_set =
                matches!(self.kind(self.fields[index].slot.node), Kind::Array(rule) if rule.unique);
            match &mut self.fields[index].default {
                Some(Value::Array(items)) if is_set => {
                    items.sort_by_cached_key(Value::to_string);
                }
                Some(number @ Value::Number(_)) if number.is_f64() => {
                    *number = Number::Float(number.as_f64().unwrap_or_default())
                        .as_written()
                        .to_json();
                }
                Some(Value::Object(map)) => map.sort_keys(),
                _ => {}
            }
        }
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
            _ if parameter.flatten => Err(
                "`flatten` needs a struct with named fields, without a flattened enum or map; remove `flatten`",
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

/// Whether an object is a struct, and not a variant with named fields. Only a struct gets a definition from schemars.
fn is_struct(parameters: &[Parameter], object: &ObjectRule) -> bool {
    let mut generator = SchemaGenerator::default();
    for parameter in parameters {
        (parameter.schema)(&mut generator);
    }
    let mut fields = generator
        .definitions()
        .values()
        .filter_map(|definition| definition.get("properties")?.as_object());
    fields.any(|fields| {
        fields.len() == object.names.len()
            && object.names.iter().all(|name| fields.contains_key(name))
    })
}
