//! Which tools go out in strict mode, and with which schema.

use serde_json::Value;

use crate::provider::models::ModelRules;
use crate::schema::{Dialect, Rendered};
use crate::{Provider, Tool};

/// The schemas that a model takes.
pub(crate) struct ToolRules {
    /// For a tool that is not sent in strict mode.
    pub(crate) dialect: Dialect,
    pub(crate) strict: Option<StrictMode>,
}

pub(crate) struct StrictMode {
    pub(crate) dialect: Dialect,
    pub(crate) limits: StrictLimits,
}

/// The limits on the strict tools of one request together.
pub(crate) struct StrictLimits {
    pub(crate) tools: usize,
    pub(crate) optionals: usize,
    pub(crate) unions: usize,
    /// The optional and union parameters of any one tool.
    pub(crate) choices_per_tool: usize,
}

impl StrictLimits {
    pub(crate) const NONE: Self = Self {
        tools: usize::MAX,
        optionals: usize::MAX,
        unions: usize::MAX,
        choices_per_tool: usize::MAX,
    };
}

/// One tool as it is sent.
pub(crate) struct Offer<'a> {
    pub(crate) name: &'a str,
    pub(crate) description: &'a str,
    /// JSON text.
    pub(crate) schema: &'a str,
    /// Why it is not sent in strict mode, where the provider has one.
    pub(crate) not_strict: Option<String>,
}

impl Offer<'_> {
    /// The members `name` and `description` as JSON text. A legal name needs no escaping.
    pub(crate) fn name_and_description(&self) -> String {
        let description = Value::from(self.description);
        format!(r#""name":"{}","description":{description}"#, self.name)
    }
}

/// Tools get strict mode in their order, so the same ones always miss out.
pub(super) fn plan<C>(provider: Provider, tools: &[Tool<C>]) -> Vec<Offer<'_>> {
    let rules = provider.wire().tool_rules(&ModelRules::UNKNOWN);
    let mut used = StrictUsage::default();
    let mut offers = Vec::with_capacity(tools.len());
    for tool in tools {
        let mut dialect = &rules.dialect;
        let mut not_strict = None;
        if let Some(strict) = &rules.strict {
            let rendered = tool.model().rendered(&strict.dialect);
            match check_strict(tool, rendered).and_then(|()| used.add(rendered, &strict.limits)) {
                Ok(()) => dialect = &strict.dialect,
                Err(reason) => not_strict = Some(reason),
            }
        }
        offers.push(Offer {
            name: tool.name(),
            description: tool.description(),
            schema: &tool.model().rendered(dialect).schema,
            not_strict,
        });
    }
    offers
}

fn check_strict<C>(tool: &Tool<C>, rendered: &Rendered) -> Result<(), String> {
    if !tool.wants_strict() {
        return Err("it has `strict = false`".to_owned());
    }
    match &rendered.strict_error {
        None => Ok(()),
        Some(error) if error.path.is_empty() => Err(error.message.clone()),
        Some(error) => Err(format!("at `{}`, {}", error.path, error.message)),
    }
}

/// How much of the [`StrictLimits`] the tools so far have used.
#[derive(Default)]
struct StrictUsage {
    tools: usize,
    optionals: usize,
    unions: usize,
}

impl StrictUsage {
    fn add(&mut self, schema: &Rendered, limits: &StrictLimits) -> Result<(), String> {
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
