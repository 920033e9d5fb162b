//! How each wire format lists tools.

mod anthropic;
mod bedrock;
mod gemini;
mod openai;

use super::planner::{Offer, ToolStyle};
use super::provider::Provider;
use super::strict::StrictMode;
use crate::schema::Dialect;

pub(super) struct ToolFormat {
    /// For a tool that is not sent in strict mode.
    pub(super) dialect: Dialect,
    pub(super) strict: Option<StrictMode>,
    /// What is safe for a model of which nothing is known.
    pub(super) style: ToolStyle,
    /// The JSON text of one tool's definition.
    pub(super) entry: fn(&Offer<'_>) -> String,
    /// The JSON text of the list of tools, given its entries joined by commas.
    pub(super) list: fn(&str) -> String,
}

impl Provider {
    pub(super) fn tool_format(self) -> &'static ToolFormat {
        match self {
            Self::OpenAiChat | Self::Mistral => &openai::CHAT,
            Self::OpenAiResponses => &openai::RESPONSES,
            Self::Anthropic => &anthropic::MESSAGES,
            Self::Gemini => &gemini::GENERATE_CONTENT,
            Self::GeminiInteractions => &gemini::INTERACTIONS,
            Self::Bedrock => &bedrock::CONVERSE,
        }
    }

    /// How tools are written for a model of which nothing is known.
    pub(crate) fn tool_style(self) -> ToolStyle {
        self.tool_format().style
    }
}

fn plain_list(entries: &str) -> String {
    format!("[{entries}]")
}
