//! What the model is told about a tool, and why a tool cannot be registered.

use std::fmt;

use crate::arguments;
use crate::schema::{JsonType, Kind, Model, Parameter, SchemaError};
use crate::text::Echo;

pub(crate) struct Definition {
    pub(crate) description: Box<str>,
    /// Empty if there is an error.
    pub(crate) model: Model,
    /// `#[tool]` cannot fail at run time, so the error is kept for the registry to report.
    error: Option<SchemaError>,
}

impl Definition {
    pub(super) fn new(description: &str, model: Result<Model, SchemaError>) -> Self {
        let description = description.trim().into();
        match model.and_then(|model| model.check_depth().map(|()| model)) {
            Ok(model) => Self {
                description,
                model,
                error: None,
            },
            Err(error) => Self {
                description,
                model: Model::from_parameters(Vec::new()).expect("no parameters are always valid"),
                error: Some(error),
            },
        }
    }

    pub(super) fn check(&self, tool: &str) -> Result<(), DefinitionError> {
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

/// The model of a Rust function's parameters.
pub(super) fn model_of(
    parameters: Vec<Parameter>,
    strict: bool,
    builder: &dyn arguments::Builder,
) -> Result<Model, SchemaError> {
    let mut model = Model::from_parameters(parameters)?;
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
        let Some(default) = model.shown_default(field) else {
            continue;
        };
        let node = field.slot.node;
        // An enum or a struct may serialize to something other than what it reads.
        let is_plain = matches!(
            model.kind(node),
            Kind::Number(_) | Kind::String(_) | Kind::Array(_)
        );
        let is_comparable = is_plain && model.takes(node, JsonType::of(&default));
        if is_comparable && !arguments::fits(model, node, &default) {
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

/// A tool that cannot be registered. It names the tool and the field, and says what to write instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefinitionError {
    tool: String,
    path: String,
    message: String,
}

impl DefinitionError {
    pub(crate) fn new(tool: &str, message: &str) -> Self {
        Self {
            tool: tool.to_owned(),
            path: String::new(),
            message: message.to_owned(),
        }
    }

    pub(super) fn at(mut self, path: &str) -> Self {
        path.clone_into(&mut self.path);
        self
    }

    /// The name of the tool.
    pub fn tool(&self) -> &str {
        &self.tool
    }
}

impl fmt::Display for DefinitionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tool {}", Echo(&self.tool))?;
        if !self.path.is_empty() {
            write!(f, ", at `{}`", self.path)?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for DefinitionError {}
