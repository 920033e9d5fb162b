//! The wire formats, by name.

use std::fmt;
use std::str::FromStr;

use crate::text::Echo;

/// A wire format for talking to a model.
///
/// ```
/// use tool_core::Provider;
///
/// assert_eq!("openai-chat".parse(), Ok(Provider::OpenAiChat));
/// assert_eq!(Provider::Gemini.to_string(), "gemini");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI Chat Completions, and the servers compatible with it.
    OpenAiChat,
    /// OpenAI Responses.
    OpenAiResponses,
    /// Anthropic Messages.
    ///
    /// It requires a limit on a reply's tokens. The default is all that the model is known to allow, and otherwise 4096.
    Anthropic,
    /// Mistral chat completions.
    Mistral,
    /// Gemini `generateContent`. It takes the model and streaming in the URL, and has no setting for parallel calls.
    Gemini,
    /// Gemini Interactions, in its stateless form. It has no setting for parallel calls.
    GeminiInteractions,
    /// Amazon Bedrock Converse. It takes the model and streaming in the URL, and has no setting for parallel calls.
    Bedrock,
}

impl Provider {
    /// Every provider.
    pub const ALL: &[Self] = &[
        Self::OpenAiChat,
        Self::OpenAiResponses,
        Self::Anthropic,
        Self::Mistral,
        Self::Gemini,
        Self::GeminiInteractions,
        Self::Bedrock,
    ];

    /// The name that the provider parses from and prints as.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiResponses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Mistral => "mistral",
            Self::Gemini => "gemini",
            Self::GeminiInteractions => "gemini-interactions",
            Self::Bedrock => "bedrock",
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Provider {
    type Err = UnknownProvider;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().find(|provider| provider.as_str() == name);
        known
            .copied()
            .ok_or_else(|| UnknownProvider(name.to_owned()))
    }
}

/// A name that is not a [`Provider`]'s.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownProvider(String);

impl fmt::Display for UnknownProvider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Provider::ALL
            .iter()
            .map(|provider| provider.as_str())
            .collect();
        write!(
            f,
            "unknown provider {}; expected one of {}",
            Echo(&self.0),
            names.join(", ")
        )
    }
}

impl std::error::Error for UnknownProvider {}
