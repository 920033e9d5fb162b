//! Who a request is for. A few rules depend on the model, which only its name can tell.

use crate::provider::Provider;

const MISTRAL_FAMILIES: &[&str] = &[
    "mistral",
    "mixtral",
    "ministral",
    "magistral",
    "codestral",
    "devstral",
    "pixtral",
    "voxtral",
    "mathstral",
];

#[derive(Clone, Copy)]
pub(in crate::provider) struct Target<'a> {
    pub(in crate::provider) provider: Provider,
    pub(in crate::provider) model: &'a str,
    /// Whether a Mistral model reads the request, perhaps behind a relay.
    pub(in crate::provider) mistral_rules: bool,
}

pub(in crate::provider) fn is_mistral_model(model: &str) -> bool {
    let model = model.to_ascii_lowercase();
    MISTRAL_FAMILIES.iter().any(|family| model.contains(family))
}

impl Target<'_> {
    /// OpenAI's newer models refuse `max_tokens`. Other servers refuse its successor, or silently ignore it.
    pub(in crate::provider) fn token_limit_key(self) -> &'static str {
        let model = self
            .model
            .strip_prefix("ft:")
            .unwrap_or(self.model)
            .to_ascii_lowercase();
        let model = model.strip_prefix("openai/").unwrap_or(&model);
        let is_openai = matches!(model.as_bytes(), [b'o', b'1'..=b'9', ..])
            || model.starts_with("chatgpt")
            || model.starts_with("gpt-") && !model.starts_with("gpt-oss");
        if is_openai && !self.mistral_rules {
            "max_completion_tokens"
        } else {
            "max_tokens"
        }
    }

    /// While it thinks, DeepSeek's own API refuses a turn that has calls and no `reasoning_content`.
    pub(super) fn needs_reasoning_content(self) -> bool {
        self.provider == Provider::OpenAiChat
            && self.model.starts_with("deepseek-")
            && !self.model.contains(['/', ':'])
            && !self.model.contains("distill")
    }

    /// Gemini before version 3 takes no images in results.
    pub(super) fn is_old_gemini(self) -> bool {
        ["gemini-1.", "gemini-2."]
            .iter()
            .any(|old| self.model.contains(old))
    }

    /// From version 3, Gemini refuses a turn whose first call has no signature.
    pub(super) fn checks_signatures(self) -> bool {
        self.model.contains("gemini-") && !self.is_old_gemini()
    }
}
