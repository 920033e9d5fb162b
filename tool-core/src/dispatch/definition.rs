//! What the model is told about a tool, and why a tool cannot be registered.

use std::sync::Arc;
use std::{fmt, iter};

use serde_json::Value;

use super::{Options, Purpose, name};
use crate::arguments;
use crate::schema::{Dialect, JsonType, Kind, Model, SchemaError};
use crate::text::Echo;

/// All of a [`Tool`](crate::Tool) but its handler, and so with no type of context.
#[derive(Clone)]
pub struct Definition {
    pub(crate) name: Arc<str>,
    pub(crate) description: Arc<str>,
    pub(super) title: Option<Arc<str>>,
    /// Examples of its arguments, as the application wrote them.
    pub(crate) examples: Arc<[Value]>,
    pub(crate) options: Options,
    pub(crate) purpose: Purpose,
    /// Empty if there is an error.
    pub(crate) model: Arc<Model>,
    /// `#[tool]` cannot fail at run time, so the error is kept for the registry to report.
    error: Option<Arc<SchemaError>>,
}

impl Definition {
    pub(super) fn new(name: &str, description: &str, model: Result<Model, SchemaError>) -> Self {
        let (model, error) = match model.and_then(|model| model.check_readable().map(|()| model)) {
            Ok(model) => (model, None),
            Err(error) => {
                let empty = Model::from_parameters(Vec::new());
                (empty.expect("no parameters are always valid"), Some(error))
            }
        };
        Self {
            name: name.into(),
            description: description.trim().into(),
            title: None,
            examples: Arc::default(),
            options: Options::DEFAULT,
            purpose: Purpose::Plain,
            model: Arc::new(model),
            error: error.map(Arc::new),
        }
    }

    pub(crate) fn description(&self) -> &str {
        &self.description
    }

    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.purpose, Purpose::Hidden(_))
    }

    #[inline]
    pub(crate) fn model(&self) -> &Model {
        &self.model
    }

    /// The tool's parameters in plain JSON Schema, with no provider's restrictions.
    pub fn schema(&self) -> Value {
        serde_json::from_str(&self.model.rendered(&Dialect::STANDALONE).schema).unwrap_or_default()
    }

    pub(super) fn check(&self) -> Result<(), DefinitionError> {
        let tool = &self.name;
        if !name::is_legal(tool) {
            return Err(DefinitionError::new(tool, name::RULE));
        }
        if self.description.is_empty() {
            let message = "the description is empty; say what the tool does and when to call it";
            return Err(DefinitionError::new(tool, message));
        }
        match &self.error {
            Some(error) => Err(DefinitionError::new(tool, &error.message).at(&error.path)),
            None => Ok(()),
        }
    }
}

/// Refuses what is wrong with the model of a Rust function's parameters.
pub(crate) fn check_model(
    mut model: Model,
    strict: bool,
    builder: &dyn arguments::Builder,
) -> Result<Model, SchemaError> {
    arguments::survey(&mut model, builder)?;
    check_defaults(&model)?;
    if strict {
        model.check_strict()?;
    }
    Ok(model)
}

/// Refuses a default that the model would not be allowed to send.
fn check_defaults(model: &Model) -> Result<(), SchemaError> {
    let parameters = model.parameters.iter();
    for field in parameters.flat_map(|fields| &model.fields[fields.clone()]) {
        let Some(default) = &field.shown_default else {
            continue;
        };
        let node = field.slot.node;
        // An enum or a struct may serialize to something other than what it reads.
        let is_plain = matches!(
            model.kind(node),
            Kind::Number(_) | Kind::String(_) | Kind::Array(_)
        );
        let is_comparable = is_plain && model.takes(node, JsonType::of(default));
        if is_comparable && !arguments::fits(model, node, default) {
            return Err(SchemaError {
                path: field.name.to_string(),
                message: format!(
                    "the default, {default}, breaks the constraints; change it, or take an `Option`"
                ),
            });
        }
    }
    Ok(())
}

/// The tools that cannot be registered. For each, it names the tool and the field, and says what to write instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefinitionError {
    tool: String,
    path: String,
    message: String,
    /// The errors of the tools after this one.
    others: Vec<Self>,
}

impl DefinitionError {
    pub(crate) fn new(tool: &str, message: &str) -> Self {
        Self {
            tool: tool.to_owned(),
            path: String::new(),
            message: message.to_owned(),
            others: Vec::new(),
        }
    }

    /// One error for all of these, if there are any.
    pub(super) fn joined(errors: Vec<Self>) -> Option<Self> {
        let mut errors = errors.into_iter();
        let first = errors.next()?;
        Some(Self {
            others: errors.collect(),
            ..first
        })
    }

    pub(super) fn at(mut self, path: &str) -> Self {
        path.clone_into(&mut self.path);
        self
    }

    /// The name of the first tool.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The name of each tool, in the order in which they were given.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        iter::once(self).chain(&self.others).map(Self::tool)
    }
}

impl fmt::Display for DefinitionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tool {}", Echo(&self.tool))?;
        if !self.path.is_empty() {
            write!(f, ", at `{}`", self.path)?;
        }
        write!(f, ": {}", self.message)?;
        let mut others = self.others.iter();
        others.try_for_each(|other| write!(f, "\n{other}"))
    }
}

impl std::error::Error for DefinitionError {}
