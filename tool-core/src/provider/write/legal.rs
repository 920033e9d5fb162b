//! What a model wrote, in a form that a provider takes back.

use std::borrow::Cow;

use crate::provider::Provider;

/// A tool's name, with `_` for each character that the provider refuses.
pub(super) fn name(provider: Provider, name: &str) -> Cow<'_, str> {
    let gemini = provider == Provider::Gemini;
    let (marks, max) = if gemini { ("_-.:", 128) } else { ("_-", 64) };
    let allowed = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
    let starts_well = name.starts_with(|c: char| !gemini || c.is_ascii_alphabetic() || c == '_');
    if starts_well && name.len() <= max && name.chars().all(allowed) {
        return name.into();
    }
    let mended = name.chars().map(|c| if allowed(c) { c } else { '_' });
    (!starts_well).then_some('_').into_iter().chain(mended).take(max).collect()
}
