//! Strict mode, and the limits on it.

use crate::dispatch::Definition;
use crate::schema::{Dialect, Rendered};

#[derive(Clone, Copy)]
pub(super) struct StrictMode {
    pub(super) dialect: Dialect,
    pub(super) limits: StrictLimits,
}

/// The limits on the strict tools of one request together.
#[derive(Clone, Copy)]
pub(super) struct StrictLimits {
    pub(super) tools: usize,
    pub(super) optionals: usize,
    pub(super) unions: usize,
    /// The optional and union parameters of any one tool.
    pub(super) choices_per_tool: usize,
}

impl StrictLimits {
    pub(super) const NONE: Self = Self {
        tools: usize::MAX,
        optionals: usize::MAX,
        unions: usize::MAX,
        choices_per_tool: usize::MAX,
    };
}

fn check_fit(tool: &Definition, dialect: &Dialect, rendered: &Rendered) -> Result<(), String> {
    if !tool.options.strict {
        return Err("it has `strict = false`".to_owned());
    }
    // A model that has to send null for "leave it" would clear the value.
    let nulls = &tool.model().declared.readings.meaningful_nulls;
    if dialect.strict.is_some_and(|strict| strict.requires_all)
        && let Some((_, path)) = nulls.first()
    {
        return Err(format!(
            "at `{path}`, null may mean something else than absence, and this strict mode cannot leave a field out; \
             if it is a plain `Option`, remove its serde attributes and derive `Serialize` on the parameter"
        ));
    }
    match &rendered.strict_error {
        None => Ok(()),
        Some(error) if error.path.is_empty() => Err(error.message.clone()),
        Some(error) => Err(format!("at `{}`, {}", error.path, error.message)),
    }
}

/// How much of the [`StrictLimits`] the tools so far have used.
#[derive(Default)]
pub(super) struct StrictUsage {
    tools: usize,
    optionals: usize,
    unions: usize,
}

impl StrictUsage {
    /// Counts the tool as strict, or says why it cannot be.
    pub(super) fn add(&mut self, tool: &Definition, mode: &StrictMode) -> Result<(), String> {
        let schema = tool.model().rendered(&mode.dialect);
        check_fit(tool, &mode.dialect, schema)?;
        let limits = &mode.limits;
        let check = |used: usize, limit: usize, what: &str| {
            if used > limit {
                return Err(format!("it would pass the limit of {limit} {what}"));
            }
            Ok(())
        };
        let after = Self {
            tools: self.tools + 1,
            optionals: self.optionals + schema.optionals,
            unions: self.unions + schema.unions,
        };
        let choices = schema.optionals + schema.unions;
        check(
            choices,
            limits.choices_per_tool,
            "optional or union parameters in one strict tool",
        )?;
        check(after.tools, limits.tools, "strict tools in a request")?;
        check(
            after.optionals,
            limits.optionals,
            "optional parameters in a request's strict tools",
        )?;
        check(
            after.unions,
            limits.unions,
            "union parameters in a request's strict tools",
        )?;
        *self = after;
        Ok(())
    }
}
