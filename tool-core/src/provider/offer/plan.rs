//! Which tools go out in strict mode, and with which schema.

use crate::schema::{Dialect, Rendered};
use crate::{Provider, Tool};

/// Anthropic's limits on the strict tools of one request together.
const ANTHROPIC_TOOLS: usize = 20;
const ANTHROPIC_OPTIONALS: usize = 24;
const ANTHROPIC_UNIONS: usize = 16;
/// Its limit on one schema is not published. It has refused 16 unions, and 24 optionals, as too complex.
const ANTHROPIC_CHOICES_PER_SCHEMA: usize = 12;

pub(super) struct Offer<'a> {
    pub(super) name: &'a str,
    pub(super) description: &'a str,
    pub(super) schema: &'a str,
    /// Why it is not sent in strict mode, where the provider has one.
    pub(super) not_strict: Option<String>,
}

/// Tools get strict mode in their order, so the same ones always miss out.
pub(super) fn plan<C>(provider: Provider, tools: &[Tool<C>]) -> Vec<Offer<'_>> {
    let dialect = match provider {
        Provider::OpenAiChat | Provider::OpenAiResponses | Provider::Mistral => {
            &Dialect::OPENAI_STRICT
        }
        Provider::Anthropic => &Dialect::ANTHROPIC_STRICT,
        Provider::Gemini => &Dialect::GEMINI,
    };
    let mut budget = Budget::default();
    let offer = |tool| {
        let tool: &Tool<C> = tool;
        let wanted = tool.model().rendered(dialect);
        let not_strict = match &wanted.strict_error {
            _ if provider == Provider::Gemini => None,
            _ if !tool.wants_strict() => Some("it has `strict = false`".to_owned()),
            Some(error) if error.path.is_empty() => Some(error.message.clone()),
            Some(error) => Some(format!("at `{}`, {}", error.path, error.message)),
            None if provider == Provider::Anthropic => budget.take(wanted).err(),
            None => None,
        };
        let schema = &if not_strict.is_some() {
            tool.model().rendered(&Dialect::PLAIN)
        } else {
            wanted
        }
        .schema;
        Offer {
            name: tool.name(),
            description: tool.description(),
            schema,
            not_strict,
        }
    };
    tools.iter().map(offer).collect()
}

#[derive(Default)]
struct Budget {
    tools: usize,
    optionals: usize,
    unions: usize,
}

impl Budget {
    fn take(&mut self, schema: &Rendered) -> Result<(), String> {
        let after = Self {
            tools: self.tools + 1,
            optionals: self.optionals + schema.optionals,
            unions: self.unions + schema.unions,
        };
        let limits = [
            (
                schema.optionals + schema.unions,
                ANTHROPIC_CHOICES_PER_SCHEMA,
                "optional or union parameters in one strict tool",
            ),
            (after.tools, ANTHROPIC_TOOLS, "strict tools in a request"),
            (
                after.optionals,
                ANTHROPIC_OPTIONALS,
                "optional parameters in a request's strict tools",
            ),
            (
                after.unions,
                ANTHROPIC_UNIONS,
                "union parameters in a request's strict tools",
            ),
        ];
        if let Some((_, limit, what)) = limits.into_iter().find(|(used, limit, _)| used > limit) {
            return Err(format!("it would pass the limit of {limit} {what}"));
        }
        *self = after;
        Ok(())
    }
}
