//! One tool: its name, its schema, how it may be run, and its handler.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Handler;
use crate::arguments;
use crate::schema::{Dialect, JsonType, Kind, Model, Parameter, SchemaError};
use crate::text::Echo;

/// serde_json reads 127 levels, and a default or a request adds some to a schema's own.
const MAX_SCHEMA_LEVELS: usize = 100;

/// A tool's dispatch entry. `C` is the context that the host passes to it. Cloning is cheap.
///
/// `#[tool]` makes one as `my_function::tool()`, and [`Tool::dynamic`] makes one at run time.
pub struct Tool<C = ()> {
    pub(super) name: Arc<str>,
    pub(super) manner: Manner,
    definition: Arc<Definition>,
    pub(super) handler: Handler<C>,
}

struct Definition {
    description: Box<str>,
    /// Empty if there is an error, which a registry reports.
    model: Model,
    error: Option<SchemaError>,
}

/// The options of `#[tool(..)]`.
#[derive(Clone, Copy, Debug)]
#[expect(
    missing_docs,
    clippy::struct_excessive_bools,
    reason = "each field is the option of the same name"
)]
pub struct Manner {
    pub read_only: bool,
    pub idempotent: bool,
    pub confirm: bool,
    pub once: bool,
    pub strict: bool,
    pub timeout: Option<Duration>,
}

impl Manner {
    /// No options.
    pub const DEFAULT: Self = Self {
        read_only: false,
        idempotent: false,
        confirm: false,
        once: false,
        strict: true,
        timeout: None,
    };
}

impl Tool {
    /// The same tool, for a registry with any context. A `#[tool]` function needs no such step.
    pub fn for_context<C>(self) -> Tool<C> {
        let Self {
            name,
            manner,
            definition,
            handler,
        } = self;
        Tool {
            name,
            manner,
            definition,
            handler: handler.for_context(),
        }
    }
}

impl<C> Tool<C> {
    pub(crate) fn from_parameters(
        name: &str,
        description: &str,
        manner: Manner,
        parameters: Vec<Parameter>,
        handler: Handler<C>,
    ) -> Self {
        let definition = Definition::new(description, model_of(parameters, manner.strict));
        Self {
            name: name.into(),
            manner,
            definition,
            handler,
        }
    }

    pub(super) fn from_schema(
        name: &str,
        description: &str,
        schema: &Value,
        handler: Handler<C>,
    ) -> Self {
        let definition = Definition::new(description, Model::from_json(schema));
        Self {
            name: name.into(),
            manner: Manner::DEFAULT,
            definition,
            handler,
        }
    }

    pub(super) fn check(&self) -> Result<(), DefinitionError> {
        self.definition.check(&self.name)?;
        match self
            .model()
            .hidden_defaults
            .first()
            .filter(|_| self.manner.once)
        {
            None => Ok(()),
            Some(&parameter) => {
                let message = "`once` must know this default to tell that two calls are equal; derive `Serialize` on its type";
                Err(DefinitionError {
                    path: parameter.into(),
                    ..DefinitionError::new(&self.name, message)
                })
            }
        }
    }

    /// The name that the model calls it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the model is told about it.
    pub fn description(&self) -> &str {
        &self.definition.description
    }

    /// Its parameters in plain JSON Schema, with no provider's restrictions.
    pub fn schema(&self) -> Value {
        serde_json::from_str(&self.model().rendered(&Dialect::STANDALONE).schema)
            .unwrap_or_default()
    }

    /// Whether it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.manner.read_only
    }

    /// Whether running it again does no harm, as `read_only` and `idempotent` both say.
    pub fn is_idempotent(&self) -> bool {
        self.manner.read_only || self.manner.idempotent
    }

    /// Whether it runs only with an approval.
    pub fn needs_confirmation(&self) -> bool {
        self.manner.confirm
    }

    /// Gives it another name. A registry checks the name.
    #[must_use]
    pub fn renamed(self, name: &str) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// As `read_only` on `#[tool]`: its calls may overlap, have a deadline, and may be repeated.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.manner.read_only = true;
        self
    }

    /// As `idempotent` on `#[tool]`: its calls have a deadline, and may be repeated.
    #[must_use]
    pub fn idempotent(mut self) -> Self {
        self.manner.idempotent = true;
        self
    }

    /// As `confirm` on `#[tool]`: it runs only if the [approver](crate::Registry::approver) allows it.
    #[must_use]
    pub fn confirm(mut self) -> Self {
        self.manner.confirm = true;
        self
    }

    /// As `once` on `#[tool]`: it runs at most once for equal arguments in one [scope](crate::Registry::scoped).
    #[must_use]
    pub fn once(mut self) -> Self {
        self.manner.once = true;
        self
    }

    /// As `timeout` on `#[tool]`: its future is dropped after this long. A handler that blocks its thread cannot
    /// be stopped.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.manner.timeout = Some(timeout);
        self
    }

    pub(crate) fn wants_strict(&self) -> bool {
        self.manner.strict
    }

    #[inline]
    pub(crate) fn model(&self) -> &Model {
        &self.definition.model
    }
}

impl Definition {
    fn new(description: &str, model: Result<Model, SchemaError>) -> Arc<Self> {
        let (model, error) = match model.and_then(within_depth) {
            Ok(model) => (model, None),
            Err(error) => (
                Model::from_parameters(Vec::new()).expect("no parameters, no error"),
                Some(error),
            ),
        };
        Arc::new(Self {
            description: description.trim().into(),
            model,
            error,
        })
    }

    fn check(&self, name: &str) -> Result<(), DefinitionError> {
        let is_legal = name.len() <= 64
            && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-');
        if !is_legal {
            let rule = "a name has 1 to 64 ASCII letters, digits, `_` or `-`, and starts with a letter or `_`";
            return Err(DefinitionError::new(name, rule));
        }
        if self.description.is_empty() {
            return Err(DefinitionError::new(
                name,
                "the description is empty; say what the tool does and when to call it",
            ));
        }
        let Some(SchemaError { path, message }) = self.error.clone() else {
            return Ok(());
        };
        Err(DefinitionError {
            tool: name.to_owned(),
            path,
            message,
        })
    }
}

fn model_of(parameters: Vec<Parameter>, strict: bool) -> Result<Model, SchemaError> {
    let model = Model::from_parameters(parameters)?;
    for field in model
        .parameters
        .iter()
        .flat_map(|fields| &model.fields[fields.clone()])
    {
        // An enum or a struct may serialize to something other than what it reads.
        let is_plain = matches!(
            model.kind(field.slot.node),
            Kind::Number(_) | Kind::String(_) | Kind::Array(_)
        );
        let default = field
            .default
            .as_ref()
            .filter(|default| is_plain && model.takes(field.slot.node, JsonType::of(default)));
        if let Some(default) =
            default.filter(|default| !arguments::fits(&model, field.slot.node, default))
        {
            let message = format!(
                "the default, {default}, breaks the constraints; change it, or take an `Option`"
            );
            return Err(SchemaError {
                path: field.name.to_string(),
                message,
            });
        }
    }
    match strict
        .then(|| model.rendered(&Dialect::OPENAI_STRICT).strict_error.clone())
        .flatten()
    {
        Some(SchemaError { path, message }) => Err(SchemaError {
            path,
            message: message + ", or write `#[tool(strict = false)]`",
        }),
        None => Ok(model),
    }
}

fn within_depth(model: Model) -> Result<Model, SchemaError> {
    match arguments::check_syntax(
        &model.rendered(&Dialect::OPENAI_STRICT).schema,
        MAX_SCHEMA_LEVELS,
    ) {
        Ok(_) => Ok(model),
        Err(_) => Err(SchemaError {
            path: String::new(),
            message: "the schema nests too deeply; flatten it".into(),
        }),
    }
}

impl<C> Clone for Tool<C> {
    fn clone(&self) -> Self {
        let Self {
            name,
            manner,
            definition,
            handler,
        } = self;
        Self {
            name: name.clone(),
            manner: *manner,
            definition: definition.clone(),
            handler: handler.clone(),
        }
    }
}

impl<C> fmt::Debug for Tool<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool")
            .field("name", &self.name)
            .field("manner", &self.manner)
            .finish_non_exhaustive()
    }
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
